/* Who is alive. Each fact is a lock on one byte of the segment's file, which the kernel drops when
 * its holder dies; process ids would get reused, and differ between PID namespaces. The locks
 * belong to an open file, so two handles in one process count as two users. */
#ifndef STOW_SHM_SEGMENT_LOCKS_H
#define STOW_SHM_SEGMENT_LOCKS_H

#include "shm/segment/place.h"

/* Bytes from 1 up are the roles that a kind of segment gives out, such as sender. */
enum { STOW_CREATOR_BYTE = 0, STOW_NO_ROLE = 0 };

/* Users share it, and whoever removes the name holds it alone. Each name of a file has its own. */
static inline int64_t stow_use_byte(const stow_place *place) {
    return ((int64_t)1 << 32) + (int64_t)(stow_place_hash(place) >> 4);
}

typedef enum stow_hold { STOW_FREE, STOW_SHARED, STOW_ALONE } stow_hold;

/* Never waits. Sets `taken`, and fails only where there are no locks. */
stow_status stow_byte_take(int descriptor, int64_t byte, stow_hold how, bool *taken);

/* How others hold it. */
stow_hold stow_byte_holder(int descriptor, int64_t byte);

/* A lock is worth nothing once the name has gone to another file. */
bool stow_is_named(int descriptor, const stow_place *place);

#endif
