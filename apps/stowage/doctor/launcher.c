#include "launcher.h"

#include "words.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#define SRUN_CURE                                                                                  \
    "use srun --mpi=pmix, or the entry of `srun --mpi=list` that your MPI was built for, or "      \
    "start the job with that MPI's mpirun"
#define MPIRUN_CURE                                                                                \
    "start it with the mpirun of the MPI that Stowage was built with: compare `which mpirun` "     \
    "with `ldd $(which stowage)`, and load the same MPI module on every node"

static int number_in(const char *variable) {
    char *text = getenv(variable);
    int64_t number = 0;
    return text && read_count(text, 0, &number) && number <= INT_MAX ? (int)number : 0;
}

/* A batch script has SLURM_NTASKS and SLURM_PROCID too, but is no step. The shell of `srun --pty`
 * is one, whose other tasks do not run what is typed into it. */
static bool is_typed_into_a_step(void) { return getenv("SLURM_PTY_PORT") && isatty(STDIN_FILENO); }

/* Slurm comes last: an mpirun starts its daemons with srun, whose variables the ranks inherit. */
launcher find_launcher(void) {
    if (getenv("OMPI_COMM_WORLD_RANK"))
        return (launcher){"mpirun", MPIRUN_CURE, number_in("OMPI_COMM_WORLD_RANK"),
                          number_in("OMPI_COMM_WORLD_SIZE"), true};
    const int step_tasks = number_in("SLURM_STEP_NUM_TASKS");
    if (getenv("MPI_LOCALRANKID") || (getenv("PMI_RANK") && step_tasks == 0))
        return (launcher){"mpiexec", MPIRUN_CURE, number_in("PMI_RANK"), number_in("PMI_SIZE"),
                          true};
    if (is_typed_into_a_step()) return (launcher){0};
    const bool offers_mpi = getenv("PMIX_RANK") || getenv("PMI_RANK");
    if (step_tasks > 1 || (step_tasks == 1 && offers_mpi))
        return (launcher){"srun", SRUN_CURE, number_in("SLURM_PROCID"), step_tasks, offers_mpi};
    if (offers_mpi) return (launcher){"the launcher", MPIRUN_CURE, number_in("PMIX_RANK"), 0, true};
    return (launcher){0};
}
