/* Each thread's stack of contexts, and their access to each other. */
#include "driver.h"

#include <pthread.h>

enum { DEEPEST = 16 };

/* The bottom is not pushed, but only set. */
static _Thread_local gpu *stack[DEEPEST];
static _Thread_local int pushes;
static pthread_key_t at_thread_exit;

gpu *current_gpu(void) { return stack[pushes]; }

static void check_balance(void *unused) {
    (void)unused;
    if (pushes > 0) die("a thread ends with %d contexts pushed and not popped", pushes);
}

__attribute__((constructor)) static void start(void) {
    pthread_key_create(&at_thread_exit, check_balance);
}

__attribute__((destructor)) static void end(void) { check_balance(NULL); }

static int check_context(const void *context) {
    for (int i = 0; i < gpu_count; i++)
        if (context == &gpus[i] && gpus[i].is_retained) return SUCCESS;
    return refuse(INVALID_CONTEXT, "%p is not a context that was retained", context);
}

int cuCtxPushCurrent_v2(void *context) {
    BEGIN_CALL(NEEDS_INIT);
    if (check_context(context) != SUCCESS) return INVALID_CONTEXT;
    if (pushes == DEEPEST - 1) die("%d contexts were pushed and not popped", pushes);
    stack[++pushes] = context;
    pthread_setspecific(at_thread_exit, context);
    return SUCCESS;
}

int cuCtxPopCurrent_v2(void **context) {
    BEGIN_CALL(NEEDS_INIT);
    if (pushes == 0) die("no context was pushed");
    if (context) *context = stack[pushes];
    pushes--;
    return SUCCESS;
}

int cuCtxGetCurrent(void **context) {
    BEGIN_CALL(NEEDS_INIT);
    *context = current_gpu();
    return SUCCESS;
}

int cuCtxSetCurrent(void *context) {
    BEGIN_CALL(NEEDS_INIT);
    if (context && check_context(context) != SUCCESS) return INVALID_CONTEXT;
    if (!context && pushes > 0)
        pushes--;
    else
        stack[pushes] = context;
    return SUCCESS;
}

int cuCtxEnablePeerAccess(void *context, unsigned flags) {
    BEGIN_CALL(NEEDS_CONTEXT);
    if (check_context(context) != SUCCESS) return INVALID_CONTEXT;
    gpu *g = current_gpu(), *peer = context;
    if (peer == g) return refuse(INVALID_CONTEXT, "a context is not its own peer");
    if (flags != 0) return refuse(INVALID_VALUE, "the flags must be 0");
    if (!has_peer_access) return PEER_ACCESS_UNSUPPORTED;
    if (g->peers >> peer->ordinal & 1) return PEER_ACCESS_ALREADY_ENABLED;
    g->peers |= 1ULL << peer->ordinal;
    return SUCCESS;
}
