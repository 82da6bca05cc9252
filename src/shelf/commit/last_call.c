/* A program that ends, with or without closing its shelf, still gets its last commit and the
 * pruning, or hears why not. */
#include "shelf/commit/commit.h"

#include <stdio.h>
#include <unistd.h>

/* In the order of their calls, which is one in which all ranks can wait for them. */
static TAILQ_HEAD(, stow_shelf) watched = TAILQ_HEAD_INITIALIZER(watched);
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_int untold_failures; /* that no close has given the program */

stow_status stow_commit_wait_aloud(stow_shelf *shelf) {
    stow_status status = stow_commit_wait(shelf);
    if (status != STOW_OK && shelf->io.team->rank == 0)
        fprintf(stderr, "stowage: warning: %s\n", stow_error_message());
    return status;
}

stow_status stow_commit_conclude(stow_shelf *shelf) {
    stow_status status = stow_commit_wait_aloud(shelf);
    stow_pruning_finish(&shelf->pruning);
    if (shelf->owes_pruning && status == STOW_OK) {
        shelf->pruning = stow_pruning_create(&shelf->inventory, &shelf->catalog);
        stow_pruning_start(shelf->pruning, &shelf->catalog, &shelf->catalog, 0);
        stow_pruning_release(shelf->pruning);
        stow_pruning_finish(&shelf->pruning);
    }
    shelf->owes_pruning = false;
    stow_watch_threads(shelf);
    if (shelf->last_failure == STOW_OK) return status;
    untold_failures--;
    return STOW_FAIL(shelf->last_failure, "the last commit to shelf %s failed",
                     shelf->io.directory.path.text);
}

static stow_shelf *first_watched(bool needs_mpi) {
    pthread_mutex_lock(&mutex);
    stow_shelf *shelf = TAILQ_FIRST(&watched);
    while (shelf && (shelf->process != getpid() || (shelf->io.team->size > 1) != needs_mpi))
        shelf = TAILQ_NEXT(shelf, queue);
    pthread_mutex_unlock(&mutex);
    return shelf;
}

/* HDF5 may have shut down by now, so pruning that is owed is left to the next run. */
static void wait_for_all(bool needs_mpi) {
    for (stow_shelf *shelf; (shelf = first_watched(needs_mpi));) {
        STOW_COLLECTIVE(shelf->io.team, "stow_shelf_wait", .first = &shelf->label);
        shelf->last_failure = stow_commit_wait_aloud(shelf);
        untold_failures += shelf->last_failure != STOW_OK;
        stow_pruning_finish(&shelf->pruning);
        shelf->owes_pruning = false;
        stow_watch_threads(shelf);
    }
}

/* A job script must see that the last commit failed. Called again, glibc's exit() runs the
 * remaining handlers and gives the new status. */
static void at_exit(int status, void *unused) {
    (void)unused;
    wait_for_all(false);
    if (status == EXIT_SUCCESS && untold_failures > 0) exit(EXIT_FAILURE);
}

/* MPI_Finalize() deletes the attributes of MPI_COMM_SELF first, while all of MPI still works. */
static int at_finalize(MPI_Comm comm, int key, void *value, void *context) {
    (void)comm, (void)key, (void)value, (void)context;
    wait_for_all(true);
    return MPI_SUCCESS;
}

void stow_watch_threads(stow_shelf *shelf) {
    static bool watches_exit, watches_finalize;
    const bool has_threads = shelf->commit || shelf->pruning || shelf->owes_pruning;
    if (has_threads == (shelf->process != 0)) return;
    int key = 0;
    pthread_mutex_lock(&mutex);
    if (!watches_exit) watches_exit = on_exit(at_exit, NULL) == 0;
    if (!watches_finalize && shelf->io.team->size > 1)
        watches_finalize =
            MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_finalize, &key, NULL) == MPI_SUCCESS &&
            MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL) == MPI_SUCCESS;
    shelf->process = has_threads ? getpid() : 0;
    if (has_threads)
        TAILQ_INSERT_TAIL(&watched, shelf, queue);
    else
        TAILQ_REMOVE(&watched, shelf, queue);
    pthread_mutex_unlock(&mutex);
}
