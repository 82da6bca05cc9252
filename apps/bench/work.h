/* The work of a case, as every contender is given it, and small helpers for setting it up. */
#ifndef BENCH_WORK_H
#define BENCH_WORK_H

#include <stddef.h>
#include <stowage/stowage.h>

enum { WORK_DIMS = 3 };

/* A row-major float64 array, cut into one slab for each rank. */
typedef struct work {
    int ndim;
    int64_t shape[WORK_DIMS];
    int cut_axis;
    bool periodic;
    stow_grain grain;
    bool transposes; /* a copy turns the array; otherwise it goes from rows to columns */
    bool uses_files;
    bool uses_local; /* and a directory on each host */
    bool is_message; /* the array is one, which pairs of ranks send to and fro if it `replies` */
    bool replies;
    enum { NO_ACCESS, GETS, FETCHES_AND_ADDS, ACCUMULATES, GATHERS } access; /* see reach.h */
    int operations; /* in one run, if there are several */

    /* Known only at run time. */
    int rank, ranks;
    MPI_Comm comm; /* MPI_COMM_WORLD, unless the case is on one device */
    stow_team *team;
    struct rig *rig; /* see device/rig.h */
    const char *directory, *local;
    int edition; /* each has other values in every cell; see pattern.h */
} work;

/* The first index of `rank`'s slab along `axis`. Every contender cuts as Stowage does. */
int64_t slab_start(const work *w, int axis, int rank);

/* This rank's slab as a packed view with no memory yet. */
stow_view slab_view(const work *w, int axis);

/* The same with memory, which the caller frees. */
stow_view slab_allocate(const work *w, int axis);

static inline size_t slab_bytes(stow_view slab) {
    return (size_t)(slab.shape[0] * slab.strides[0]);
}

/* `slab` as it lies in packed `memory` that has one ghost on every side. */
stow_view slab_within_ghosts(stow_view slab, double *memory);

/* The spec of the work's array, cut along `axis`, without ghosts. */
stow_spec slab_spec(const work *w, int axis);

/* For a work whose rows are arrays of their own: their spec, and their names. */
typedef struct label {
    char text[32];
} label;

stow_spec row_spec(const work *w);
label row_name(int64_t row);

enum { HUGE_PAGE = 2 << 20 };

/* As Stowage's memory is: zeroed, touched and aligned to a cache line, or from HUGE_PAGE bytes on
 * to a huge page, which it asks for. Never NULL. */
void *allocate(size_t bytes);

/* Ends the job, naming the call that failed. */
#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition, __FILE__, __LINE__))
_Noreturn void give_up(const char *condition, const char *file, int line);

#endif
