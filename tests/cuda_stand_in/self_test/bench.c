#include "bench.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

void *use_device(int ordinal) {
    void *context = NULL;
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&context, ordinal));
    OK(cuCtxSetCurrent(context));
    return context;
}

stow_cu_address new_buffer(size_t bytes) {
    stow_cu_address address = 0;
    OK(cuMemAlloc_v2(&address, bytes));
    return address;
}

void *new_stream(void) {
    void *stream = NULL;
    OK(cuStreamCreate(&stream, STOW_CU_STREAM_NON_BLOCKING));
    return stream;
}

void *new_event(void) {
    void *event = NULL;
    OK(cuEventCreate(&event, STOW_CU_EVENT_INTERPROCESS | STOW_CU_EVENT_DISABLE_TIMING));
    return event;
}

void *contents_of(stow_cu_address address) {
    return stand_in_contents((void *)(uintptr_t)address, 1); /* NOLINT(performance-no-int-to-ptr) */
}

int byte_at(stow_cu_address address) { return *(unsigned char *)contents_of(address); }

void launch_body(const char *body, unsigned threads, stow_cu_address buffer) {
    char text[2048];
    snprintf(text, sizeof text,
             ".visible .entry k(.param .u64 out) {\n"
             ".reg .pred %%p<4>; .reg .b32 %%t, %%r<8>; .reg .b64 %%out, %%d<8>;\n"
             "ld.param.u64 %%out, [out]; mov.u32 %%t, %%tid.x;\n%s }",
             body);
    void *module = NULL, *function = NULL;
    OK(cuModuleLoadData(&module, text));
    OK(cuModuleGetFunction(&function, module, "k"));
    OK(cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, 0, NULL, (void *[]){&buffer}, NULL));
}

void assert_aborts(void (*function)(void), const char *words) {
    FILE *errors = tmpfile();
    assert_non_null(errors);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        dup2(fileno(errors), STDERR_FILENO);
        function();
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    char text[512] = "";
    assert_true(pread(fileno(errors), text, sizeof text - 1, 0) >= 0);
    fclose(errors);
    assert_that(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT && strstr(text, words),
                "wanted \"%s\", and got status %#x with \"%s\"", words, status, text);
}
