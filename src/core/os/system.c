#include "core/os/system.h"

#include "core/base/hash.h"

#include <errno.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

stow_status stow_io_error(const char *verb, const char *path) {
    stow_text cause = stow_errno_text(errno);
    return STOW_FAIL(STOW_ERR_IO, "cannot %s %s: %s", verb, path, cause.text);
}

double stow_seconds(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

uint64_t stow_random_identity(void) {
    uint64_t token = (uint64_t)getpid();
    if (getrandom(&token, sizeof token, GRND_NONBLOCK) == sizeof token) return token;
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    return STOW_HASH(now, token);
}
