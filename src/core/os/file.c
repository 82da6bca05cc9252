#include "core/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { HOLDING_ATTEMPTS = 200, RETRY_MICROSECONDS = 10000 };

stow_status stow_file_open_at(stow_file *file, int directory, const char *name, const char *path,
                              int flags) {
    *file = (stow_file){0};
    snprintf(file->path.text, sizeof file->path.text, "%s", path);
    struct stat info;
    if ((flags & O_TMPFILE) != O_TMPFILE && fstatat(directory, name, &info, 0) == 0 &&
        !S_ISREG(info.st_mode))
        return STOW_FAIL(STOW_ERR_IO, "%s is not a regular file", path);
    do file->descriptor = openat(directory, name, flags | O_CLOEXEC, 0666);
    while (file->descriptor < 0 && errno == EINTR);
    file->is_open = file->descriptor >= 0;
    if (file->is_open) return STOW_OK;
    file->error = errno;
    return stow_io_error(flags & O_CREAT ? "create" : "open", path);
}

stow_status stow_file_open(stow_file *file, const char *path, int flags) {
    return stow_file_open_at(file, AT_FDCWD, path, path, flags);
}

stow_status stow_file_size(const stow_file *file, int64_t *bytes) {
    struct stat info;
    if (fstat(file->descriptor, &info) != 0) return stow_io_error("examine", file->path.text);
    *bytes = info.st_size;
    return STOW_OK;
}

stow_status stow_file_resize(const stow_file *file, int64_t bytes) {
    int result;
    do result = ftruncate(file->descriptor, bytes);
    while (result != 0 && errno == EINTR);
    return result == 0 ? STOW_OK : stow_io_error("extend", file->path.text);
}

stow_status stow_file_read(const stow_file *file, void *data, int64_t bytes, int64_t offset) {
    for (int64_t done = 0; done < bytes;) {
        ssize_t got =
            pread(file->descriptor, (char *)data + done, (size_t)(bytes - done), offset + done);
        if (got < 0 && errno == EINTR) continue;
        if (got < 0) return stow_io_error("read", file->path.text);
        if (got == 0)
            return STOW_FAIL(STOW_ERR_DAMAGED, "%s is truncated: it ends before byte %" PRId64,
                             file->path.text, offset + bytes);
        done += got;
    }
    return STOW_OK;
}

stow_status stow_file_write(const stow_file *file, const void *data, int64_t bytes,
                            int64_t offset) {
    for (int64_t done = 0; done < bytes;) {
        ssize_t put = pwrite(file->descriptor, (const char *)data + done, (size_t)(bytes - done),
                             offset + done);
        if (put < 0 && errno == EINTR) continue;
        if (put == 0) errno = ENOSPC;
        if (put <= 0) return stow_io_error("write", file->path.text);
        done += put;
    }
    return STOW_OK;
}

/* Other file systems write zeros for it, or stop compressing. A lack of room shows at the write. */
void stow_file_preallocate(const stow_file *file) {
    struct statfs about;
    int64_t bytes = 0;
    if (fstatfs(file->descriptor, &about) == 0 &&
        (about.f_type == EXT4_SUPER_MAGIC || about.f_type == XFS_SUPER_MAGIC) &&
        stow_file_size(file, &bytes) == STOW_OK)
        fallocate(file->descriptor, 0, 0, bytes);
}

/* Without a flag that waits, this consumes no error: the sync still reports any. */
void stow_file_start_writeback(const stow_file *file, int64_t bytes, int64_t offset) {
    sync_file_range(file->descriptor, offset, bytes, SYNC_FILE_RANGE_WRITE);
}

static int sync_descriptor(int descriptor) {
    int result;
    do result = fsync(descriptor);
    while (result != 0 && errno == EINTR);
    return result;
}

stow_status stow_file_sync(const stow_file *file) {
    return sync_descriptor(file->descriptor) == 0 ? STOW_OK
                                                  : stow_io_error("sync", file->path.text);
}

stow_status stow_file_close(stow_file *file, stow_status status) {
    if (!file->is_open) return status;
    file->is_open = false;
    if (close(file->descriptor) == 0 || status != STOW_OK) return status;
    return stow_io_error("close", file->path.text);
}

void stow_file_drop(stow_file *file) { (void)stow_file_close(file, STOW_ERR_IO); }

void stow_file_drop_cache(const stow_file *file) {
    posix_fadvise(file->descriptor, 0, 0, POSIX_FADV_DONTNEED);
}

/* These locks belong to the open file, not to the process, so two shelves in one process exclude
 * each other too. Any other failure means that there are no locks here. */
static bool is_refused(const stow_file *file, short type) {
    struct flock range = {.l_type = type, .l_whence = SEEK_SET};
    return fcntl(file->descriptor, F_OFD_SETLK, &range) != 0 &&
           (errno == EAGAIN || errno == EACCES);
}

bool stow_file_seize(const stow_file *file) { return !is_refused(file, F_WRLCK); }

void stow_file_hold(const stow_file *file) {
    for (int attempt = 0; attempt < HOLDING_ATTEMPTS && is_refused(file, F_RDLCK); attempt++)
        usleep(RETRY_MICROSECONDS);
}

/* HDF5 takes its locks with flock(), which on most file systems are another kind. Ours is brief,
 * since HDF5 does not wait for one. */
bool stow_file_is_held(const stow_file *file) {
    struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(file->descriptor, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK) return true;
    if (flock(file->descriptor, LOCK_EX | LOCK_NB) != 0) return errno == EWOULDBLOCK;
    flock(file->descriptor, LOCK_UN);
    return false;
}

stow_status stow_sync_directory(int parent, const char *name, const char *path) {
    int descriptor = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return stow_io_error("open", path);
    /* EINVAL: this file system has no such operation, and needs none. */
    stow_status status =
        sync_descriptor(descriptor) == 0 || errno == EINVAL ? STOW_OK : stow_io_error("sync", path);
    close(descriptor);
    return status;
}

int64_t stow_disk_room(int descriptor) {
    struct statvfs info;
    int64_t bytes = 0;
    if (fstatvfs(descriptor, &info) != 0 || info.f_blocks == 0) return INT64_MAX;
    fsblkcnt_t blocks = geteuid() == 0 ? info.f_bfree : info.f_bavail;
    return __builtin_mul_overflow(blocks, info.f_frsize, &bytes) ? INT64_MAX : bytes;
}

bool stow_failed_for_room(void) {
    return strstr(stow_error_message(), stow_errno_text(ENOSPC).text) ||
           strstr(stow_error_message(), stow_errno_text(EDQUOT).text);
}

void stow_reserve_standard_descriptors(void) {
    int descriptor;
    do descriptor = open("/", O_PATH | O_CLOEXEC);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    if (descriptor >= 0) close(descriptor);
}

bool stow_is_same_file(int directory, const char *a, const char *b) {
    struct stat first, second;
    return fstatat(directory, a, &first, 0) == 0 && fstatat(directory, b, &second, 0) == 0 &&
           first.st_ino == second.st_ino && first.st_dev == second.st_dev;
}

stow_path stow_parent_path(const char *path) {
    const char *slash = strrchr(path, '/');
    stow_path parent = {"."};
    if (slash) snprintf(parent.text, sizeof parent.text, "%.*s", (int)(slash + 1 - path), path);
    return parent;
}
