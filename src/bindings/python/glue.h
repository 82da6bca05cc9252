/* What Python cannot call directly. */
#ifndef STOW_PYTHON_GLUE_H
#define STOW_PYTHON_GLUE_H

#include <stowage/team.h>

#include <stdbool.h>

/* Whether an MPI that is running, with this MPI_COMM_WORLD, is the library's own. */
bool glue_is_our_mpi(uintptr_t world, size_t handle_bytes);

/* `comm` is the address of an MPI_Comm. */
stow_status glue_team_create(uintptr_t comm, const stow_team_options *options, stow_team **out);

/* Collective. Prints the profile, as destroying the team would. */
void glue_team_end_profile(stow_team *team);

/* Has this process exit with 1 where it would exit with 0. Python's own handlers cannot do that. */
void glue_fail_at_exit(void);

/* It counts them all, and stores as many as there is room for. */
typedef struct glue_numbers {
    int64_t *items;
    int64_t room, count;
} glue_numbers;

stow_status glue_generations_list(const char *path, glue_numbers *numbers);

#endif
