/* A struct that MPI reduces over ranks, with a function of ours. */
#ifndef STOW_TEAM_COMBINER_H
#define STOW_TEAM_COMBINER_H

#include "team/team.h"

#include <stdatomic.h>

/* It must be static. The caller sets the first three members. */
typedef struct stow_combiner {
    size_t bytes;               /* a multiple of 8 */
    MPI_User_function *combine; /* which commutes */
    void (*at_finalize)(void);  /* may be NULL; all of MPI still works then */
    MPI_Datatype type;
    MPI_Op op;
    atomic_bool is_made;
    bool is_hooked;
} stow_combiner;

/* Before each use of `type` and `op`. MPI_Finalize() frees them, but may go on to run callbacks
 * that need them again. */
stow_status stow_combiner_prepare(stow_combiner *combiner);

#endif
