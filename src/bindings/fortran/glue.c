/* What the Fortran module needs and only C can say. */
#include "team/abort.h"

#include <signal.h>
#include <stdlib.h>
#include <stowage/team.h>

stow_status stow_fortran_team_create(int64_t comm, const stow_team_options *options,
                                     stow_team **out);
void stow_fortran_abort(void);
void stow_fortran_ignore_signals(void);

/* Without MPI even the conversion is fatal, and the library has a better answer. */
stow_status stow_fortran_team_create(int64_t comm, const stow_team_options *options,
                                     stow_team **out) {
    return stow_team_create(stow_mpi_is_running() ? MPI_Comm_f2c((MPI_Fint)comm) : MPI_COMM_NULL,
                            options, out);
}

void stow_fortran_abort(void) {
    stow_abort_job();
    exit(EXIT_FAILURE);
}

void stow_fortran_ignore_signals(void) {
    signal(SIGUSR1, SIG_IGN);
    signal(SIGUSR2, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
}
