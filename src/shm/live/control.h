/* The segment of a live view. Its table is the array's form, then a row for each of the host's
 * ranks; its data is a stow_viewer_slots, then a stow_rank_slot for each rank.
 *
 * Ranks count their offers. A viewer writes the number of an offer that none has made yet, and each
 * rank that comes to it copies its cells into that viewer's own segment, the snapshot. If one had
 * passed it after all, the viewer asks for a later one. So ranks never wait, and only write where
 * the viewer has asked them to. */
#ifndef STOW_SHM_LIVE_CONTROL_H
#define STOW_SHM_LIVE_CONTROL_H

#include "core/copy/form.h"
#include "shm/segment/segment.h"

#include <stowage/viewer.h>

typedef struct stow_viewer_slots {
    _Alignas(128) _Atomic int64_t wanted[STOW_MAX_VIEWERS]; /* the number of an offer, from 1 */
    _Atomic uint64_t snapshots[STOW_MAX_VIEWERS];           /* the numbers in their names */
} stow_viewer_slots;

typedef struct stow_rank_slot {
    _Alignas(128) _Atomic int64_t offers; /* that are over */
    stow_presence_word presence_word;
    _Atomic uint64_t unreachable[STOW_MAX_VIEWERS]; /* a snapshot that it failed to fill */
} stow_rank_slot;

/* A snapshot's data is one of these for each rank, then the tiles. */
typedef struct stow_answer {
    _Atomic int64_t offer;
    int64_t step;
} stow_answer;

/* A rank's part of the table. A box of no dimensions cannot be empty, hence the flag. */
typedef struct stow_tile_row {
    stow_box box;
    int64_t is_tile; /* 0 for a rank with no cells, and for a second clone */
} stow_tile_row;

typedef struct stow_control {
    stow_segment *segment;
    stow_form form;
    int ranks;
    stow_tile_row *rows;
    int64_t *offsets; /* of the tiles in a snapshot, and of its end */
} stow_control;

/* The roles: a viewer's slot, and a rank's. */
static inline int stow_viewer_slot_role(int viewer_slot) { return 1 + viewer_slot; }
static inline int stow_rank_slot_role(int rank) { return 1 + STOW_MAX_VIEWERS + rank; }

static inline stow_viewer_slots *stow_control_viewer_slots(const stow_control *control) {
    return (stow_viewer_slots *)control->segment->data;
}

static inline stow_rank_slot *stow_control_rank_slot(const stow_control *control, int rank) {
    return (stow_rank_slot *)(stow_control_viewer_slots(control) + 1) + rank;
}

/* Creates it as the host's rank 0, not yet ready. Free the control whatever the status. */
stow_status stow_control_create(stow_control *control, const stow_place *place,
                                const stow_form *form, int ranks, const stow_tile_row *rows);

/* Fills in all but the segment from a table that is not to be trusted. */
stow_status stow_control_parse(stow_control *control, const stow_segment *segment);

void stow_control_free(stow_control *control);

stow_place stow_snapshot_place(const stow_control *control, uint64_t number);

/* With the global index in `start`. */
stow_view stow_snapshot_tile(const stow_control *control, const stow_segment *snapshot, int rank);

#endif
