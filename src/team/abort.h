/* Ending the job. It is inline because the Fortran module's library needs it too. */
#ifndef STOW_TEAM_ABORT_H
#define STOW_TEAM_ABORT_H

#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

static inline bool stow_mpi_is_running(void) {
    int started = 0, finished = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    return started && !finished;
}

/* It returns only if MPI is not running. MPICH's launcher drops what it has not read by the abort,
 * so it gets up to a second to take the reason from stderr. */
static inline void stow_abort_job(void) {
    if (!stow_mpi_is_running()) return;
    struct stat about;
    const bool is_pipe = fstat(STDERR_FILENO, &about) == 0 && S_ISFIFO(about.st_mode);
    for (int naps = 0, unread = 0; is_pipe && naps < 1000; naps++) {
        if (ioctl(STDERR_FILENO, FIONREAD, &unread) != 0 || unread == 0) break;
        usleep(1000);
    }
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

#endif
