/* Removing the names of segments that nobody uses. */
#ifndef STOW_SHM_SEGMENT_RECLAIM_H
#define STOW_SHM_SEGMENT_RECLAIM_H

#include "shm/segment/header.h"

/* How long to wait for another process to finish a removal, which takes microseconds. */
#define STOW_REMOVAL_PATIENCE 10.0

typedef enum stow_clean_level {
    STOW_WORTHLESS, /* leftovers that nobody can salvage */
    STOW_LEFTOVERS, /* those that are neither kept nor handed over */
    STOW_DAMAGED_TOO,
    STOW_EVERYTHING
} stow_clean_level;

typedef enum stow_outcome {
    STOW_REMOVED,
    STOW_SPARED,   /* the state says why */
    STOW_UNSETTLED /* it is absent, or another process is removing or replacing it */
} stow_outcome;

/* Never waits. `seen` is what the segment was. */
stow_status stow_reclaim(const stow_place *place, stow_clean_level level, stow_segment_state *seen,
                         stow_outcome *outcome);

/* The same for a leftover, when nobody needs to know. It leaves the error message alone. */
void stow_reclaim_quietly(const stow_place *place);

/* Reclaims this user's leftovers in the directory, but leaves to another namespace what can be
 * salvaged there. */
void stow_sweep(const stow_place *within);

/* The same, but among many segments only now and then, so that it costs each call little. */
void stow_sweep_if_due(const stow_place *within);

stow_status stow_removal_is_stuck(void);

#endif
