/* The temporary directory that holds the files of a run. */
#ifndef BENCH_SCRATCH_H
#define BENCH_SCRATCH_H

#include "work.h"

#include <limits.h>

typedef struct path {
    char text[PATH_MAX];
} path;

/* Collective. Makes a new directory under `parent`. Returns 0 or an errno, alike on all ranks. */
int scratch_create(const char *parent, path *directory);

path scratch_path(const work *w, const char *name);

/* Collective. Removes a file or a tree, if it exists, and waits until the file system has done
 * with it, so that the next writer does not pay for the removal. */
void scratch_remove(const path *doomed);

#endif
