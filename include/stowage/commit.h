/* Commits with a step, a time or a pin, and commits that write in the background. */
#ifndef STOWAGE_COMMIT_H
#define STOWAGE_COMMIT_H

#include <stowage/shelf.h>

typedef struct stow_commit_options {
    const int64_t *step; /* to record with the generation, or NULL */
    const double *time;  /* the same for the simulation's time, which must be finite */
    bool pinned;         /* no pruning removes the generation */
    /* Return after a snapshot, and write it in the background. The generation is published when it
     * is durable, with no further call. Without room for a snapshot, the call does it all. */
    bool asynchronous;
    /* Commit to the shelf's local directory, with parity on other hosts: see local.h. That holds
     * the declared names and continues the newest generation. A commit that must do more goes to
     * the shelf instead: one that is pinned, leaves a later commit behind, or has something
     * set, removed or annotated besides. Only then does `asynchronous` matter. */
    bool local;
    int64_t reserved[13];
} stow_commit_options;

/* Collective. stow_shelf_commit() with options, which may be NULL.
 *
 * After an asynchronous commit the program may change, swap or destroy its arrays at once. The
 * next collective call on the shelf, other than stow_shelf_test(), first waits for that commit. If
 * the commit failed, the call gives its failure on every rank and does nothing else. The threads
 * never call HDF5, and MPI only under MPI_THREAD_MULTIPLE, with which each rank need only copy its
 * own cells. The snapshot's memory is kept for reuse, unless a new array needs it.
 *
 * MPI_Finalize() waits for the commit too, as does the exit of a team of one rank. */
STOW_CHECKED stow_status stow_shelf_commit_with(stow_shelf *shelf,
                                                const stow_commit_options *options);

/* Collective. Sets `done`, the same on every rank, to whether no commit is under way any more. A
 * failure of the commit is given once. */
STOW_CHECKED stow_status stow_shelf_test(stow_shelf *shelf, bool *done);

/* Collective. Returns when no commit is under way, with the failure of the one that was. */
STOW_CHECKED stow_status stow_shelf_wait(stow_shelf *shelf);

typedef enum stow_commit_way {
    STOW_COMMIT_FOREGROUND = 0, /* as asked */
    STOW_COMMIT_BACKGROUND = 1,
    STOW_COMMIT_NO_ROOM = 2, /* in the foreground, for want of room for a snapshot or a thread */
    STOW_COMMIT_LOCAL = 3    /* it made no generation; the one that it continues is given */
} stow_commit_way;

typedef struct stow_commit_info {
    int64_t generation;    /* 0 if there has been no commit, or the last one failed */
    int64_t bytes_written; /* of arrays and values, by all ranks together */
    int64_t bytes_linked;  /* of those that needed no writing */
    double stall_seconds;  /* that this rank spent in the call, waiting for the one before too */
    double total_seconds;  /* from the call until the generation was published; 0 until finished */
    stow_commit_way way;
    bool is_finished; /* a call has seen it published */
    int64_t reserved[10];
} stow_commit_info;

/* Local. Describes the latest commit, which may still be under way. */
STOW_CHECKED stow_status stow_shelf_describe_commit(const stow_shelf *shelf,
                                                    stow_commit_info *info);

#endif
