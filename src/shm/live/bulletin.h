/* The segment of a live view. Its table is the array's form, then a row for each of the host's
 * ranks; its data is a stow_desks, then a stow_post for each rank.
 *
 * Ranks count their offers. A viewer posts the number of an offer that none has made yet, and each
 * rank that comes to it copies its cells into that viewer's own segment, the snapshot. If one had
 * passed it after all, the viewer asks for a later one. So ranks never wait, and only write where
 * the viewer has asked them to. */
#ifndef STOW_SHM_LIVE_BULLETIN_H
#define STOW_SHM_LIVE_BULLETIN_H

#include "core/copy/form.h"
#include "shm/segment/segment.h"

#include <stowage/viewer.h>

typedef struct stow_desks {
    _Alignas(128) _Atomic int64_t wanted[STOW_MAX_VIEWERS]; /* the number of an offer, from 1 */
    _Atomic uint64_t snapshots[STOW_MAX_VIEWERS];           /* the numbers in their names */
} stow_desks;

typedef struct stow_post {
    _Alignas(128) _Atomic int64_t offers; /* that are over */
    stow_seat seat;
    _Atomic uint64_t unreachable[STOW_MAX_VIEWERS]; /* a snapshot that it failed to fill */
} stow_post;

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

typedef struct stow_bulletin {
    stow_segment *segment;
    stow_form form;
    int ranks;
    stow_tile_row *rows;
    int64_t *offsets; /* of the tiles in a snapshot, and of its end */
} stow_bulletin;

/* The roles: a viewer's desk, and a rank's post. */
static inline int stow_desk_role(int desk) { return 1 + desk; }
static inline int stow_post_role(int rank) { return 1 + STOW_MAX_VIEWERS + rank; }

static inline stow_desks *stow_bulletin_desks(const stow_bulletin *bulletin) {
    return (stow_desks *)bulletin->segment->data;
}

static inline stow_post *stow_bulletin_post(const stow_bulletin *bulletin, int rank) {
    return (stow_post *)(stow_bulletin_desks(bulletin) + 1) + rank;
}

/* Creates it as the host's rank 0, not yet ready. Free the bulletin whatever the status. */
stow_status stow_bulletin_create(stow_bulletin *bulletin, const stow_place *place,
                                 const stow_form *form, int ranks, const stow_tile_row *rows);

/* Fills in all but the segment from a table that is not to be trusted. */
stow_status stow_bulletin_parse(stow_bulletin *bulletin, const stow_segment *segment);

void stow_bulletin_free(stow_bulletin *bulletin);

stow_place stow_snapshot_place(const stow_bulletin *bulletin, uint64_t number);

/* With the global index in `start`. */
stow_view stow_snapshot_tile(const stow_bulletin *bulletin, const stow_segment *snapshot, int rank);

#endif
