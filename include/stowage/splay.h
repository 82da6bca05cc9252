/* Splays: rules that cut a shape into one box per part. The parts of an array are its ranks, or at
 * node grain its nodes. Everything here is local, thread-safe and works without MPI. */
#ifndef STOWAGE_SPLAY_H
#define STOWAGE_SPLAY_H

#include <stowage/view.h>

typedef enum stow_splay_kind {
    /* A grid of blocks that leaves the fewest parts empty, and then has the least surface between
     * them. Parts are numbered through the grid in row-major order, and each axis is cut as
     * STOW_SPLAY_EQUAL cuts its one. */
    STOW_SPLAY_GRID = 0,
    /* Slabs along the outermost axis (the first if row-major, the last if column-major). Of n
     * rows, the first n % parts parts get one more than the rest. */
    STOW_SPLAY_EQUAL = 1,
    /* A grid, cut where `cuts` says. */
    STOW_SPLAY_CUTS = 2,
    /* Every part holds everything. An array of no dimensions is always cloned. */
    STOW_SPLAY_CLONE = 3,
    /* Whatever `function` says. The boxes must cover the shape. Two of them may be identical,
     * which makes them clones of each other, but must not overlap in any other way. */
    STOW_SPLAY_CUSTOM = 4
} stow_splay_kind;

/* Sets `box`, which arrives zeroed, to what `part` holds. It must give the same answers on every
 * rank. It is called once for each part, and not after the call that was handed the splay. */
typedef void stow_splay_function(int ndim, const int64_t *shape, int parts, int part, void *context,
                                 stow_box *box);

typedef struct stow_splay {
    stow_splay_kind kind;
    /* GRID and CUTS: the number of parts along each axis, whose product is the number of parts.
     * 1 keeps an axis whole. 0 leaves the choice to the library (GRID) or means 1 (CUTS). */
    int grid[STOW_MAX_DIMS];
    /* CUTS: for each axis, the grid[a] - 1 indices at which a new part begins, not decreasing. */
    const int64_t *cuts[STOW_MAX_DIMS];
    /* CUSTOM */
    stow_splay_function *function;
    void *context;
    int64_t reserved[8];
} stow_splay;

/* A splay applied to a shape and a number of parts. Arrays make their own; make one to see how an
 * array would be cut without creating it. */
typedef struct stow_layout stow_layout;

/* A NULL `splay` is the default grid. The caller destroys the result. */
STOW_CHECKED stow_status stow_layout_create(const stow_splay *splay, int ndim, const int64_t *shape,
                                            stow_order order, int parts, stow_layout **out);

STOW_API void stow_layout_destroy(stow_layout *layout);

/* What `part` holds. The box is empty when there is not enough to go round. */
STOW_CHECKED stow_status stow_layout_box(const stow_layout *layout, int part, stow_box *box);

/* The part that holds `index`; among clones, the lowest. */
STOW_CHECKED stow_status stow_layout_owner(const stow_layout *layout, const int64_t *index,
                                           int *part);

#endif
