/* Preloaded into a program, it spoils commits as STOW_TEST_MEDDLE says:
 *     quota     the first write beyond a file's first MiB meets a full quota
 *     sync      every fsync off the main thread fails
 *     threads   Stowage gets no threads, though MPI does */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef void *thread_routine(void *);
typedef int thread_creator(pthread_t *, const pthread_attr_t *, thread_routine *, void *);

static bool meddles_with(const char *what) {
    const char *wanted = getenv("STOW_TEST_MEDDLE");
    return wanted && strcmp(wanted, what) == 0;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int fsync(int descriptor) {
    if (!meddles_with("sync") || syscall(SYS_gettid) == getpid())
        return (int)syscall(SYS_fsync, descriptor);
    errno = EIO;
    return -1;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t pwrite(int descriptor, const void *data, size_t bytes, off_t offset) {
    static atomic_flag has_failed = ATOMIC_FLAG_INIT;
    if (!meddles_with("quota") || offset < 1 << 20 || bytes < 1 << 16 ||
        atomic_flag_test_and_set(&has_failed))
        return syscall(SYS_pwrite64, descriptor, data, bytes, offset);
    errno = EDQUOT;
    return -1;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int pthread_create(pthread_t *thread, const pthread_attr_t *options, thread_routine *routine,
                   void *argument) {
    Dl_info caller;
    if (meddles_with("threads") && dladdr(__builtin_return_address(0), &caller) &&
        strstr(caller.dli_fname, "libstowage"))
        return EAGAIN;
    thread_creator *create = NULL;
    void *next = dlsym(RTLD_NEXT, "pthread_create");
    memcpy(&create, &next, sizeof create);
    return create(thread, options, routine, argument);
}
