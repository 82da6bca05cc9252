#include "shm/segment/locks.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

static struct flock range_of(int64_t byte, stow_hold how) {
    return (struct flock){.l_type = how == STOW_SHARED ? F_RDLCK : F_WRLCK,
                          .l_whence = SEEK_SET,
                          .l_start = byte,
                          .l_len = 1};
}

stow_status stow_byte_take(int descriptor, int64_t byte, stow_hold how, bool *taken) {
    struct flock range = range_of(byte, how);
    *taken = fcntl(descriptor, F_OFD_SETLK, &range) == 0;
    if (*taken || errno == EAGAIN || errno == EACCES) return STOW_OK;
    return stow_explain(stow_io_error("lock", "it"), "the directory must have locks, as tmpfs has");
}

/* In doubt nobody is declared dead. */
stow_hold stow_byte_holder(int descriptor, int64_t byte) {
    struct flock range = range_of(byte, STOW_ALONE);
    if (fcntl(descriptor, F_OFD_GETLK, &range) != 0 || range.l_type == F_RDLCK) return STOW_SHARED;
    return range.l_type == F_UNLCK ? STOW_FREE : STOW_ALONE;
}

bool stow_is_named(int descriptor, const stow_place *place) {
    struct stat opened, named;
    return fstat(descriptor, &opened) == 0 && lstat(stow_place_path(place).text, &named) == 0 &&
           opened.st_ino == named.st_ino && opened.st_dev == named.st_dev;
}
