#include "scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_OPEN_DIRECTORIES = 8 };

static bool is_first_rank(void) {
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank == 0;
}

static bool join(path *joined, const char *parent, const char *name) {
    return snprintf(joined->text, PATH_MAX, "%s/%s", parent, name) < PATH_MAX;
}

int scratch_create(const char *parent, path *directory) {
    int error = join(directory, parent, "stowage-bench-XXXXXX") ? 0 : ENAMETOOLONG;
    if (is_first_rank() && !error && !mkdtemp(directory->text)) error = errno;
    MPI_Bcast(&error, 1, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Bcast(directory->text, PATH_MAX, MPI_CHAR, 0, MPI_COMM_WORLD);
    return error;
}

path scratch_path(const work *w, const char *name) {
    path joined;
    REQUIRE(join(&joined, w->directory, name));
    return joined;
}

static int remove_entry(const char *name, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(name);
}

static void sync_parent(path child) {
    int parent = open(dirname(child.text), O_RDONLY | O_DIRECTORY);
    if (parent < 0) return;
    fsync(parent);
    close(parent);
}

void scratch_remove(const path *doomed) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (is_first_rank() && access(doomed->text, F_OK) == 0) {
        REQUIRE(nftw(doomed->text, remove_entry, MOST_OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS) == 0);
        sync_parent(*doomed);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}
