/* What the launcher's environment says of the node's other processes. */
#include "device/affinity/plan.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_NUMBER = 1 << 20 };

/* The number that the text starts with, or -1. */
static int number_in(const char *text) {
    if (!text || *text < '0' || *text > '9') return -1;
    const long number = strtol(text, NULL, 10);
    return number <= LARGEST_NUMBER ? (int)number : -1;
}

/* From a list such as 4(x2),3, which has an entry for each node, or for so many. A batch script has
 * a SLURM_LOCALID, but no such list. */
static int slurm_local_size(void) {
    const char *at = getenv("SLURM_STEP_TASKS_PER_NODE");
    for (int node = number_in(getenv("SLURM_NODEID")); at && *at && node >= 0; at += *at == ',') {
        const char *after = at + strcspn(at, "(,");
        node -= strncmp(after, "(x", 2) == 0 ? number_in(after + 2) : 1;
        if (node < 0) return number_in(at);
        at += strcspn(at, ",");
    }
    return -1;
}

/* Slurm comes last, since mpirun's ranks inherit the variables of the srun that started its
 * daemons. */
stow_launch_info stow_own_launch_info(void) {
    static const struct {
        const char *rank, *size;
    } launchers[] = {{"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
                     {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"}, /* MPICH and Intel MPI */
                     {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
                     {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
                     {"SLURM_LOCALID", NULL}};
    size_t i = 0;
    while (launchers[i].size && !getenv(launchers[i].rank)) i++;
    const int rank = number_in(getenv(launchers[i].rank));
    const int size = launchers[i].size ? number_in(getenv(launchers[i].size)) : slurm_local_size();
    const int gpus = number_in(getenv("SLURM_GPUS_ON_NODE"));
    if (rank < 0 || rank >= size) return (stow_launch_info){0};
    return (stow_launch_info){
        .local_rank = rank, .local_size = size, .job_gpus = gpus > 0 ? gpus : 0};
}
