/* A commit, from its call until a later call has seen it end.
 *
 * The call does all that needs MPI or HDF5. Then each lane writes its share and leaves a receipt,
 * and rank 0 collects the receipts and publishes. Those are two tasks: in an asynchronous commit
 * they have threads, and otherwise the call runs them itself. */
#ifndef STOW_SHELF_COMMIT_COMMIT_H
#define STOW_SHELF_COMMIT_COMMIT_H

#include "core/os/task.h"
#include "shelf/commit/writer.h"
#include "shelf/shelf.h"
#include "shelf/storage/clear.h"

#include <semaphore.h>
#include <sys/queue.h>

/* What the ranks have learnt, by talking, about all the lanes' writing. */
typedef enum stow_verdict { STOW_UNDECIDED, STOW_ALL_WRITTEN, STOW_ABANDONED } stow_verdict;

typedef struct stow_commit {
    stow_shelf *shelf;
    stow_manifest manifest;
    bool is_pinned;
    stow_clearance clearance; /* this and the next: on rank 0 */
    bool has_draft;           /* it was created, and this commit has not renamed it */

    stow_cargoes cargoes;
    stow_lanes lanes;
    int64_t receipt_bytes; /* of each lane's slot; 0 if only the first lane has work */
    bool has_snapshot;     /* otherwise the data was written during the call */

    stow_writer writer;
    stow_task writing, publishing;
    _Atomic stow_verdict verdict;
    sem_t news; /* wakes the publisher */
    double began, published;

    pid_t process; /* once enlisted; a forked child has none of the threads */
    TAILQ_ENTRY(stow_commit) queue;
} stow_commit;

static inline int64_t stow_commit_number(const stow_commit *commit) {
    return commit->manifest.generation.file.generation;
}

/* Collective. Refuses a commit that would lose something, or on which the ranks disagree. */
stow_status stow_commit_check(const stow_shelf *shelf, const stow_commit_options *options);

/* Collective. Lists the entries, and decides which are linked and which must be written. */
stow_status stow_commit_list_items(stow_shelf *shelf, stow_manifest *manifest);

/* Collective. Sets `differs[i]` if cargo i's array is not what its berth holds. */
stow_status stow_compare_cargoes(const stow_shelf *shelf, stow_cargoes *cargoes, int64_t *differs);

/* Collective. Creates the files, all but the arrays' data, and deals that out to the lanes. */
stow_status stow_draft_create(stow_commit *commit, int64_t window_bytes);

/* On rank 0, once nobody writes any more. */
void stow_draft_discard(stow_commit *commit);

/* The receipts are one file, with a slot for each lane but the first: its hashes, and theirs. */
int64_t stow_receipt_bytes(const stow_lanes *lanes);
stow_status stow_receipts_create(const stow_commit *commit);
stow_status stow_receipt_leave(stow_commit *commit);

/* Waits for every lane, and writes its hashes to the tables. */
stow_status stow_receipts_collect(stow_commit *commit, stow_writer *tables);

/* The work of the two tasks. */
stow_status stow_commit_write(void *commit);
stow_status stow_commit_publish(void *commit);

/* Has MPI_Finalize(), or for one rank the exit, wait for a commit in the background; and undoes
 * that. */
void stow_commit_enlist(stow_commit *commit);
void stow_commit_discharge(stow_commit *commit);

/* Collective. Ends the shelf's commit, waiting for it unless `status`, agreed, is a failure. */
stow_status stow_commit_settle(stow_shelf *shelf, stow_status status);

#endif
