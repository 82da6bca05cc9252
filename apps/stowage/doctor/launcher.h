/* What the environment says of the launcher that started this process, before MPI is asked. */
#ifndef DOCTOR_LAUNCHER_H
#define DOCTOR_LAUNCHER_H

#include <stdbool.h>

typedef struct launcher {
    const char *name; /* NULL for a plain run, which starts no MPI */
    const char *cure; /* for tasks that do not find each other */
    int task, tasks;  /* `tasks` is 0 if the launcher does not tell */
    bool offers_mpi;  /* in a way that is known here; if not, MPI_Init may well abort */
} launcher;

launcher find_launcher(void);

#endif
