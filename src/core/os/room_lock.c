#include "core/os/room_lock.h"

#include "core/os/pages.h"
#include "core/os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/file.h>
#include <unistd.h>

/* In milliseconds: how long the holder may be idle, and how long it may take in all. A request for
 * a small part of the room has little to lose in a race. */
enum { PATIENCE_IF_AMPLE = 100, PATIENCE_IF_TIGHT = 1000, LONGEST_WAIT = 10000 };
enum { AMPLE_FACTOR = 8, RETRY_MICROSECONDS = 1000 };

/* How long the holder has been seen idle. It carries over from call to call until the lock is won,
 * so that a suspended job costs this process one wait, and not one for each array. */
static _Atomic int64_t idle_milliseconds;

static int64_t milliseconds(void) { return (int64_t)(stow_seconds() * 1000); }

static bool is_held_by_another(int lock) {
    if (flock(lock, LOCK_EX | LOCK_NB) != 0) return errno == EWOULDBLOCK;
    idle_milliseconds = 0;
    return false;
}

/* A holder at work makes the free room shrink. */
static void wait_for(int lock, int64_t bytes) {
    int64_t least_room = stow_shared_room();
    const bool is_ample = bytes <= stow_min64(least_room, stow_memory_room()) / AMPLE_FACTOR;
    const int64_t patience = is_ample ? PATIENCE_IF_AMPLE : PATIENCE_IF_TIGHT;
    const int64_t began = milliseconds();
    int64_t now = began, last_sign = began - idle_milliseconds;
    while (now - last_sign < patience && now - began < LONGEST_WAIT) {
        usleep(RETRY_MICROSECONDS);
        if (!is_held_by_another(lock)) return;
        now = milliseconds();
        int64_t room = stow_shared_room();
        if (room < least_room) last_sign = now;
        least_room = stow_min64(least_room, room);
    }
    idle_milliseconds = stow_max64(now - last_sign, patience);
}

int stow_lock_room(int64_t bytes) {
    int lock = open(stow_shared_directory(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock >= 0 && is_held_by_another(lock)) wait_for(lock, bytes);
    return lock;
}

void stow_unlock_room(int lock) {
    if (lock < 0) return;
    flock(lock, LOCK_UN); /* a forked child may hold a copy of the descriptor */
    close(lock);
}
