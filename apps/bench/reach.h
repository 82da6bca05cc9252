/* The cases of global access, as all their contenders see them. Every rank reaches into the slab of
 * the next, or gathers from all. Cells hold their own position, so that sums are exact. */
#ifndef BENCH_REACH_H
#define BENCH_REACH_H

#include "work.h"

enum { PATCH_EDGE = 64, ELEMENTS_PER_RUN = 1024, GATHERED = 100000 };

typedef union cell {
    double real;
    int64_t whole; /* for fetch-add, which Global Arrays has for integers only */
} cell;

typedef struct reach {
    const work *work;
    int target;          /* the next rank */
    stow_box patch;      /* at the start of its slab; the counter is its first cell */
    int64_t count;       /* of values, and of indices */
    int64_t (*index)[2]; /* random, in the patch or for a gather anywhere */
    cell *values;        /* read, or for an accumulate added */
    int64_t runs;        /* since the last reach_prepare(); the contender counts them */
} reach;

reach reach_create(const work *w);
void reach_free(reach *r);

/* These take this rank's slab. The contender synchronises around them. */
void reach_prepare(reach *r, stow_view slab);
bool reach_is_right(const reach *r, stow_view slab);

/* Collective. Why the cases cannot run, or NULL. */
const char *reach_obstacle(const work *w);

#endif
