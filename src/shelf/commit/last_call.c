/* A program that ends without closing its shelf still gets its last commit, or hears why not. */
#include "shelf/commit/commit.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* In the order of their calls, which is one in which all ranks can settle them. */
static TAILQ_HEAD(, stow_commit) under_way = TAILQ_HEAD_INITIALIZER(under_way);
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

stow_status stow_shelf_wait_aloud(stow_shelf *shelf) {
    stow_status status = stow_shelf_wait(shelf);
    if (status != STOW_OK && shelf->team->rank == 0)
        fprintf(stderr, "stowage: warning: %s\n", stow_error_message());
    return status;
}

static stow_shelf *first_under_way(bool needs_mpi) {
    stow_shelf *shelf = NULL;
    pthread_mutex_lock(&mutex);
    for (const stow_commit *c = TAILQ_FIRST(&under_way); c && !shelf; c = TAILQ_NEXT(c, queue))
        if (c->process == getpid() && (c->shelf->team->size > 1) == needs_mpi) shelf = c->shelf;
    pthread_mutex_unlock(&mutex);
    return shelf;
}

static void settle_all(bool needs_mpi) {
    for (stow_shelf *shelf; (shelf = first_under_way(needs_mpi));) {
        stow_status status = stow_shelf_wait_aloud(shelf);
        shelf->last_failure = status;
    }
}

static void at_exit(void) { settle_all(false); }

/* MPI_Finalize() deletes the attributes of MPI_COMM_SELF first, while all of MPI still works. */
static int at_finalize(MPI_Comm comm, int key, void *value, void *context) {
    (void)comm, (void)key, (void)value, (void)context;
    settle_all(true);
    return MPI_SUCCESS;
}

void stow_commit_enlist(stow_commit *c) {
    static bool watches_exit, watches_finalize;
    int key = 0;
    pthread_mutex_lock(&mutex);
    if (!watches_exit) watches_exit = atexit(at_exit) == 0;
    if (!watches_finalize && c->shelf->team->size > 1)
        watches_finalize =
            MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_finalize, &key, NULL) == MPI_SUCCESS &&
            MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL) == MPI_SUCCESS;
    c->process = getpid();
    TAILQ_INSERT_TAIL(&under_way, c, queue);
    pthread_mutex_unlock(&mutex);
}

void stow_commit_discharge(stow_commit *c) {
    if (!c->process) return;
    pthread_mutex_lock(&mutex);
    TAILQ_REMOVE(&under_way, c, queue);
    pthread_mutex_unlock(&mutex);
}
