#include "scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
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

void scratch_remove_alone(const path *doomed) {
    if (access(doomed->text, F_OK) != 0) return;
    REQUIRE(nftw(doomed->text, remove_entry, MOST_OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS) == 0);
    sync_parent(*doomed);
}

void scratch_remove(const path *doomed) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (is_first_rank()) scratch_remove_alone(doomed);
    MPI_Barrier(MPI_COMM_WORLD);
}

typedef struct host {
    int first_rank, ranks;
} host;

static host find_host(const work *w) {
    MPI_Comm comm;
    host h = {.first_rank = w->rank};
    MPI_Comm_split_type(w->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    MPI_Comm_size(comm, &h.ranks);
    MPI_Bcast(&h.first_rank, 1, MPI_INT, 0, comm);
    MPI_Comm_free(&comm);
    return h;
}

bool is_first_of_host(const work *w) { return find_host(w).first_rank == w->rank; }

/* The host is in the name, in case several see the same directory. */
path scratch_local(const work *w) {
    char host_name[HOST_NAME_MAX + 1] = "";
    path local;
    gethostname(host_name, HOST_NAME_MAX);
    REQUIRE(snprintf(local.text, PATH_MAX, "%s%s-%s", w->local, strrchr(w->directory, '/'),
                     host_name) < PATH_MAX);
    return local;
}

/* Each of two contenders has two commits at once, and across hosts as much again to protect them.
 */
static int make_local(const work *w, int ranks) {
    const size_t copies = ranks < w->ranks ? 8 : 4;
    const size_t bytes = copies * (size_t)ranks * slab_bytes(slab_view(w, w->cut_axis));
    struct statvfs room;
    if (statvfs(w->local, &room) != 0) return errno;
    if (room.f_blocks > 0 && room.f_bavail * room.f_frsize <= bytes) return ENOSPC;
    return mkdir(scratch_local(w).text, 0700) == 0 ? 0 : errno;
}

const char *scratch_create_local(const work *w) {
    static char why[PATH_MAX];
    const host h = find_host(w);
    int error = h.first_rank == w->rank ? make_local(w, h.ranks) : 0;
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_INT, MPI_MAX, w->comm);
    if (!error) return NULL;
    scratch_remove_local(w);
    snprintf(why, sizeof why, "%s: %s; see --local", w->local, strerror(error));
    return why;
}

void scratch_remove_local(const work *w) {
    const path local = scratch_local(w);
    MPI_Barrier(w->comm);
    if (is_first_of_host(w)) scratch_remove_alone(&local);
    MPI_Barrier(w->comm);
}
