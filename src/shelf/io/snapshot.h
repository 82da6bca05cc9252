/* What an asynchronous commit writes from. Fresh pages cost many times the copy, so a shelf keeps
 * the memory from one commit to the next.
 *
 * It holds each aggregator's loads, one after another. Where that would take messages or a
 * download, and threads may do those, it holds shadows of each rank's own cells instead. */
#ifndef STOW_SHELF_IO_SNAPSHOT_H
#define STOW_SHELF_IO_SNAPSHOT_H

#include "array/shadow.h"
#include "core/os/loans.h"
#include "shelf/io/schedule.h"

typedef struct stow_snapshot {
    char *memory;
    int64_t bytes;
    stow_loan loan, device_loan;
    bool is_spoilt; /* it was recalled, or a download failed */

    STOW_LIST(stow_shadow) shadows; /* by the extents' places in the schedule; none for loads */
    char *buffer, *inbox;           /* in the memory, each of the schedule's size */
    bool has_comm;
    MPI_Comm comm; /* the threads' own */
} stow_snapshot;

/* Collective. `is_taken` is false if some rank has no room, and then none keeps any memory. */
stow_status stow_snapshot_take(stow_snapshot *snapshot, const stow_schedule *schedule,
                               int64_t most_on_a_node, bool *is_taken);

/* Lets allocations wait for the memory, until stow_snapshot_drain() has done with it. */
void stow_snapshot_lend(stow_snapshot *snapshot);

/* Gives this rank's aggregator its segments. With shadows every rank calls it, on any thread. */
stow_status stow_snapshot_drain(stow_snapshot *snapshot, const stow_schedule *schedule,
                                stow_segment_taker *take, void *context);

/* Collective, with no drain under way. False if it cannot be drained again. */
bool stow_snapshot_keep(stow_snapshot *snapshot, const stow_team *team);

/* Between commits the program has the first claim to the memory. */
void stow_snapshot_yield(stow_snapshot *snapshot);
void stow_snapshot_free(stow_snapshot *snapshot);

/* The drain of shadows. It first agrees on `status`. */
stow_status stow_shuffle(const stow_snapshot *snapshot, const stow_schedule *schedule,
                         stow_segment_taker *take, void *context, stow_status status);

#endif
