/* The folder that `stowage doctor` makes in the directory. It touches nothing outside it. */
#ifndef DOCTOR_SCRATCH_H
#define DOCTOR_SCRATCH_H

#include "exam.h"

typedef struct scratch_path {
    char text[PATH_MAX + 64];
} scratch_path;

/* Collective. Rank 0 makes it under a new name, and all set `folder`. Returns 0 or its errno. */
int make_scratch(exam *e);

scratch_path in_scratch(const exam *e, const char *name);

/* The file that the first rank of that node writes. */
scratch_path file_of_node(const exam *e, int node);

/* Creates or overwrites a small file. Returns 0 or errno. */
int write_sample(const char *path, bool syncs);

/* With all that it holds. Returns 0 or errno. */
int remove_scratch(const char *folder);

#endif
