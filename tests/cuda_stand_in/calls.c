/* What every call goes through: the lock, its preconditions, and failures on demand. */
#include "driver.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

stand_in_counts counts = {.numa_policy = -1};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local const char *calling = "";

static struct {
    char function[64];
    int calls_left, error;
} failure;

static void complain(const char *format, va_list arguments) {
    char text[256];
    vsnprintf(text, sizeof text, format, arguments);
    fprintf(stderr, "CUDA stand-in: %s%s%s\n", calling, *calling ? ": " : "", text);
}

int refuse(int error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    return error;
}

void die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    abort();
}

void *allocate_or_die(size_t bytes) {
    void *memory = calloc(1, bytes);
    if (!memory) die("the host has no room for %zu bytes", bytes);
    return memory;
}

/* A caller can do nothing about a failure of these. */
static bool only_tidies(const char *function) {
    static const char *const words[] = {"Free",   "Destroy", "Close",
                                        "Unload", "Current", "stand_in"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strstr(function, words[i])) return true;
    return false;
}

static bool is_to_fail(const char *function) {
    if (failure.calls_left <= 0) return false;
    bool matches =
        *failure.function == '*' ? !only_tidies(function) : strcmp(failure.function, function) == 0;
    return matches && --failure.calls_left == 0;
}

__attribute__((constructor)) static void read_failure(void) {
    const char *wanted = getenv("STAND_IN_FAIL");
    failure.error = UNKNOWN;
    if (wanted && *wanted &&
        sscanf(wanted, "%63[^:]:%d:%d", failure.function, &failure.calls_left, &failure.error) < 2)
        die("STAND_IN_FAIL must be FUNCTION:N or FUNCTION:N:ERROR");
}

void lock_driver(void) { pthread_mutex_lock(&mutex); }

void unlock_driver(void) { pthread_mutex_unlock(&mutex); }

int begin_call(const char *function, need needed) {
    lock_driver();
    calling = function;
    if (needed >= NEEDS_INIT && gpu_count == 0)
        return refuse(NOT_INITIALIZED, "cuInit must succeed first");
    if (needed >= NEEDS_CONTEXT && !current_gpu()) die("no context is current");
    if (!is_to_fail(function)) return SUCCESS;
    counts.injected_failures++;
    counts.failed_function = function;
    return failure.error;
}

void end_call(const int *result) {
    (void)result;
    calling = "";
    unlock_driver();
}

void stand_in_fail(const char *function, int nth, int error) {
    HOLD_CALL(NEEDS_NOTHING);
    snprintf(failure.function, sizeof failure.function, "%s", function);
    failure.calls_left = nth;
    failure.error = error;
}

stand_in_counts stand_in_take_counts(void) {
    HOLD_CALL(NEEDS_NOTHING);
    stand_in_counts taken = counts;
    memset(&counts, 0, offsetof(stand_in_counts, buffers));
    return taken;
}

int cuGetErrorString(int error, const char **text) {
    switch (error) {
    case SUCCESS: *text = "no error"; break;
    case INVALID_VALUE: *text = "invalid argument"; break;
    case OUT_OF_MEMORY: *text = "out of memory"; break;
    case NOT_INITIALIZED: *text = "initialization error"; break;
    case NO_DEVICE: *text = "no CUDA-capable device is detected"; break;
    case INVALID_DEVICE: *text = "invalid device ordinal"; break;
    case INVALID_CONTEXT: *text = "invalid device context"; break;
    case PEER_ACCESS_UNSUPPORTED:
        *text = "peer access is not supported between these two devices";
        break;
    case INVALID_HANDLE: *text = "invalid resource handle"; break;
    case NOT_FOUND: *text = "named symbol not found"; break;
    case NOT_READY: *text = "device not ready"; break;
    case PEER_ACCESS_ALREADY_ENABLED: *text = "peer access is already enabled"; break;
    case NOT_SUPPORTED: *text = "operation not supported"; break;
    case UNKNOWN: *text = "unknown error"; break;
    default: *text = NULL; return INVALID_VALUE;
    }
    return SUCCESS;
}
