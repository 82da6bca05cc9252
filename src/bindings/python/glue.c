#include "glue.h"

#include "team/profile.h"

#include <stdlib.h>
#include <stowage/generations.h>
#include <unistd.h>

/* A second copy of the same MPI may have the same handles, but nobody has initialised it. */
bool glue_is_our_mpi(uintptr_t world, size_t handle_bytes) {
    int is_started = 0;
    return handle_bytes == sizeof(MPI_Comm) && world == (uintptr_t)MPI_COMM_WORLD &&
           MPI_Initialized(&is_started) == MPI_SUCCESS && is_started;
}

stow_status glue_team_create(uintptr_t comm, const stow_team_options *options, stow_team **out) {
    return stow_team_create(*(MPI_Comm *)comm, options, out); // NOLINT(performance-no-int-to-ptr)
}

void glue_team_end_profile(stow_team *team) { stow_profile_finish(team); }

static pid_t failed_process; /* a forked child inherits the handler, but not the failure */

/* Called again, glibc's exit() runs the remaining handlers and gives the new status. */
static void at_exit(int status, void *unused) {
    (void)unused;
    if (status == EXIT_SUCCESS && failed_process == getpid()) exit(EXIT_FAILURE);
}

void glue_fail_at_exit(void) {
    if (failed_process || on_exit(at_exit, NULL) == 0) failed_process = getpid();
}

/* A callback into Python would swallow a KeyboardInterrupt. */
static void note(void *context, int64_t generation) {
    glue_numbers *numbers = context;
    if (numbers->count < numbers->room) numbers->items[numbers->count] = generation;
    numbers->count++;
}

stow_status glue_generations_list(const char *path, glue_numbers *numbers) {
    return stow_generations_list(path, note, numbers);
}
