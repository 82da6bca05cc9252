#include "support/scratch.h"

#include "support/crew.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

const char *make_scratch(void) {
    static char path[32];
    snprintf(path, sizeof path, "scratch.XXXXXX");
    if (world.rank == 0) assert_non_null(mkdtemp(path));
    if (world.size > 1) MPI_Bcast(path, sizeof path, MPI_CHAR, 0, world.comm);
    return path;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)info, (void)kind, (void)place;
    return remove(path);
}

void remove_scratch(const char *path) {
    if (world.size > 1) MPI_Barrier(world.comm);
    if (world.rank == 0) assert_int_equal(nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
}
