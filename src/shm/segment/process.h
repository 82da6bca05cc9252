/* What a process knows of its segments: so that a fork takes no lock along, an exit leaves nothing
 * behind, and each file is mapped once. */
#ifndef STOW_SHM_SEGMENT_PROCESS_H
#define STOW_SHM_SEGMENT_PROCESS_H

#include "shm/segment/segment.h"

/* Keeps other threads from forking. Needed while a descriptor that holds locks is open. It nests.
 */
void stow_process_enter(void);
void stow_process_leave(void);

/* Between those two: moves the descriptor's locks to a mapping of the header, which no child
 * inherits, and enrols the segment. The caller then closes the descriptor. */
stow_status stow_segment_anchor(stow_segment *segment, int descriptor);

/* Maps the file through `probe`, or finds that mapping. */
stow_status stow_segment_map(stow_segment *segment, bool writable);

/* For the creator, whose mapping nobody shares yet. */
stow_status stow_segment_protect(stow_segment *segment);

/* Undoes all of that. The last user also removes the name. */
void stow_segment_withdraw(stow_segment *segment);

#endif
