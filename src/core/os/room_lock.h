/* Keeps other Stowage jobs on the host from taking room between a check and its use. */
#ifndef STOW_CORE_OS_ROOM_LOCK_H
#define STOW_CORE_OS_ROOM_LOCK_H

#include <stdint.h>

/* For a caller that wants so many bytes. It waits only while the holder is seen to take memory,
 * since a missing lock merely reopens the race. Pass the result to the unlock. */
int stow_lock_room(int64_t bytes);
void stow_unlock_room(int lock);

#endif
