/* The temporary directories that hold the files of a run. */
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

/* Local. The same by this rank alone. */
void scratch_remove_alone(const path *doomed);

/* The run's directory on this host, under the work's `local`. */
path scratch_local(const work *w);

/* Collective. Makes it on every host. Gives NULL, or why it cannot or has too little room. */
const char *scratch_create_local(const work *w);
void scratch_remove_local(const work *w);

/* Collective. */
bool is_first_of_host(const work *w);

#endif
