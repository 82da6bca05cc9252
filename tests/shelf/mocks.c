#undef _FORTIFY_SOURCE /* which would define pread() itself */
#include "shelf/mocks.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REPLACEMENT __attribute__((visibility("default")))

atomic_bool lacks_locks, is_disk_full_for_threads, has_stale_cache;
atomic_long spoilt_offset, bytes_read[2];
atomic_int uncached_reads;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
REPLACEMENT int fcntl(int descriptor, int command, ...) {
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (!lacks_locks || (command != F_OFD_SETLK && command != F_OFD_GETLK))
        return (int)syscall(SYS_fcntl, descriptor, command, argument);
    errno = ENOLCK;
    return -1;
}

static bool is_named(int descriptor, const char *pattern) {
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, path, sizeof path - 1) > 0 && fnmatch(pattern, path, 0) == 0;
}

REPLACEMENT ssize_t pwrite(int descriptor, const void *data, size_t bytes, off_t offset) {
    if (is_disk_full_for_threads && syscall(SYS_gettid) != getpid()) {
        errno = ENOSPC;
        return -1;
    }
    const ssize_t written = syscall(SYS_pwrite64, descriptor, data, bytes, offset);
    const long at = spoilt_offset - offset;
    if (spoilt_offset && at >= 0 && at < written && is_named(descriptor, "*/.draft-*[0-9a-f]"))
        syscall(SYS_pwrite64, descriptor, &(char){(char)~((const char *)data)[at]}, 1, offset + at);
    return written;
}

REPLACEMENT ssize_t pread(int descriptor, void *data, size_t bytes, off_t offset) {
    const ssize_t got = syscall(SYS_pread64, descriptor, data, bytes, offset);
    if (got > 0) bytes_read[syscall(SYS_gettid) != getpid()] += got;
    if (got <= 0 || !has_stale_cache) return got;
    if (!is_named(descriptor, "*.receipts") && !is_named(descriptor, "*/.verdicts-*")) return got;
    if (fcntl(descriptor, F_GETFL, NULL) & O_DIRECT)
        uncached_reads++;
    else
        memset(data, 0, (size_t)got);
    return got;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
