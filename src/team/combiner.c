#include "team/combiner.h"

#include <pthread.h>

/* MPI_Finalize() deletes the attributes of MPI_COMM_SELF before anything else. */
static int unmake(MPI_Comm comm, int key, void *combiner, void *unused) {
    (void)comm, (void)unused;
    stow_combiner *c = combiner;
    if (c->at_finalize) c->at_finalize();
    c->is_made = false;
    MPI_Type_free(&c->type);
    MPI_Op_free(&c->op);
    return MPI_Comm_free_keyval(&key);
}

static stow_status make(stow_combiner *c) {
    const int words = (int)(c->bytes / sizeof(int64_t));
    STOW_TRY(STOW_MPI(MPI_Type_contiguous, words, MPI_INT64_T, &c->type));
    STOW_TRY(STOW_MPI(MPI_Type_commit, &c->type));
    STOW_TRY(STOW_MPI(MPI_Op_create, c->combine, true, &c->op));
    if (!c->is_hooked) {
        int key = MPI_KEYVAL_INVALID;
        STOW_TRY(STOW_MPI(MPI_Comm_create_keyval, MPI_COMM_NULL_COPY_FN, unmake, &key, NULL));
        STOW_TRY(STOW_MPI(MPI_Comm_set_attr, MPI_COMM_SELF, key, c));
    }
    c->is_made = c->is_hooked = true;
    return STOW_OK;
}

stow_status stow_combiner_prepare(stow_combiner *combiner) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    if (combiner->is_made) return STOW_OK;
    pthread_mutex_lock(&mutex);
    const stow_status status = combiner->is_made ? STOW_OK : make(combiner);
    pthread_mutex_unlock(&mutex);
    return status;
}
