/* A commit, from its call until a later call has seen it end.
 *
 * The call lists, lays out and captures. Then each aggregator
 * drains its share and leaves a receipt, and rank 0 collects the receipts and publishes. Those are
 * two tasks: in an asynchronous commit they have threads, and otherwise the call runs them. */
#ifndef STOW_SHELF_COMMIT_COMMIT_H
#define STOW_SHELF_COMMIT_COMMIT_H

#include "core/os/task.h"
#include "shelf/io/receipts.h"
#include "shelf/io/writer.h"
#include "shelf/local/local.h"
#include "shelf/storage/publish.h"

typedef enum stow_origin {
    STOW_FROM_MEMORY,
    STOW_FROM_SHELF, /* copied from where it is stored */
    STOW_FROM_SOURCE,
    STOW_RELINKED /* already in its place */
} stow_origin;

typedef struct stow_commit {
    stow_shelf *shelf;
    stow_catalog catalog; /* this and the next go by the shelf's entries */
    stow_origin *origins;
    stow_file_ids linked; /* that it writes */
    int64_t bytes;        /* the same */
    bool has_sources, writes_spares;
    uint64_t random[2];
    stow_draft draft;
    bool sweeps; /* on rank 0 */

    stow_extents extents;
    stow_schedule schedule;
    bool has_snapshot; /* otherwise the data was written during the call */
    bool has_returned;

    stow_writer writer;
    stow_receipts receipts;
    stow_task draining, publishing;
    stow_pruning *pruning;
    double began, published;
} stow_commit;

static inline int64_t stow_commit_number(const stow_commit *commit) {
    return stow_catalog_number(&commit->catalog);
}

/* Then it goes past the page cache. A smaller one is quicker through it. */
static inline bool stow_commit_is_large(const stow_commit *commit) {
    return commit->bytes >= 64 * STOW_MIB;
}

/* The files to write, for `which` from 0 to linked.count: the generation's own comes first. */
static inline const stow_file_id *stow_commit_file(const stow_commit *commit, int64_t which) {
    return which == 0 ? &commit->catalog.generation.id : &commit->linked.items[which - 1];
}

/* Collective. All of a commit but waiting for the one before. */
stow_status stow_commit_run(stow_shelf *shelf, const stow_commit_options *options, double began);

/* Collective. Waits for a commit that is under way; the second also prints its failure, for when
 * the caller may well ignore that. */
stow_status stow_commit_wait(stow_shelf *shelf);
stow_status stow_commit_wait_aloud(stow_shelf *shelf);
stow_status stow_commit_test(stow_shelf *shelf, bool *done);

/* Collective. Waits for the commit and the pruning, and does any that is owed. */
stow_status stow_commit_conclude(stow_shelf *shelf);

/* In seconds; 0 before the first. On rank 0 one that is under way counts with its time so far. */
double stow_shelf_longest_commit(const stow_shelf *shelf);

/* ---- The steps ---- */

/* Collective. Refuses a commit that would lose something, or on which the ranks disagree. */
stow_status stow_commit_check(const stow_shelf *shelf, const stow_commit_options *options);

/* Collective. Describes the entries, and decides which are linked and which must be written. */
stow_status stow_commit_list(stow_commit *commit);
stow_status stow_commit_link(stow_commit *commit);

/* Describes those that are declared, for a local commit. */
stow_status stow_list_declared(const stow_shelf *shelf, stow_catalog *catalog);

/* Collective. Creates the files, all but the arrays' data, and deals that out to the aggregators.
 */
stow_status stow_draft_create(stow_commit *commit, int64_t buffer_bytes);

/* Once nobody writes any more. Rank 0 deletes the files. */
void stow_draft_discard(stow_commit *commit);

/* Collective. Creates the draft again, and captures the data unless there is a snapshot. */
stow_status stow_commit_write_again(stow_commit *commit);

/* The work of the two tasks. */
stow_status stow_commit_drain(void *commit);
stow_status stow_commit_publish(void *commit);

/* Collective. Ends the shelf's commit, waiting for it unless `status`, agreed, is a failure. */
stow_status stow_commit_end(stow_shelf *shelf, stow_status status);

/* Has MPI_Finalize(), or for one rank the exit, wait for the shelf's threads, while it has any. */
void stow_watch_threads(stow_shelf *shelf);

#endif
