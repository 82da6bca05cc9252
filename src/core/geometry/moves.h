/* Planning: pure functions that list the boxes which one rank sends and receives.
 *
 * Two ranks list the moves between them in the same order, so they agree on the contents of a
 * message without talking. The cost follows a rank's partners, not the size of the job. */
#ifndef STOW_CORE_GEOMETRY_MOVES_H
#define STOW_CORE_GEOMETRY_MOVES_H

#include "core/base/list.h"
#include "core/geometry/partition.h"

#include <stowage/ghosts.h>

/* Everything is indexed by the axes of the source. */
typedef struct stow_move {
    int source, target;        /* ranks */
    stow_box from;             /* the cells that are read */
    int64_t to[STOW_MAX_DIMS]; /* the lowest index that is written */
    unsigned flipped;          /* a bit for each axis along which the cells are reversed */
    /* If not 0, nothing is read: the target writes the value of a fixed boundary. `from` gives only
     * the shape. */
    int fixed;
} stow_move;

/* What `fixed` is for a side of an axis. */
static inline int stow_fixed_number(int axis, int side) { return 1 + 2 * axis + side; }

typedef struct stow_planner {
    int rank; /* whose moves these are */
    stow_status (*emit)(void *context, const stow_move *move);
    void *context;
} stow_planner;

/* The moves that bring `wanted->from` to `wanted->target`, from whichever ranks own it. */
stow_status stow_moves_fetch(const stow_planner *planner, const stow_partition *source,
                             const stow_move *wanted);

/* `region` between its owners and one rank, which uses the same indices. */
stow_status stow_moves_collect(const stow_planner *planner, const stow_partition *source,
                               const stow_box *region, int collector);
stow_status stow_moves_spread(const stow_planner *planner, const stow_partition *target,
                              const stow_box *region, int sender);

/* This rank's own part of a `region` that it has at hand. */
stow_status stow_moves_keep(const stow_planner *planner, const stow_partition *target,
                            const stow_box *region);

/* Box `from` of the source goes to box `to` of the target, whose axis a is the source's axes[a]. */
typedef struct stow_box_map {
    stow_box from, to;
    int axes[STOW_MAX_DIMS];
} stow_box_map;

stow_status stow_moves_copy(const stow_planner *planner, const stow_partition *target,
                            const stow_partition *source, const stow_box_map *mapping);

/* Adds to `readers` the ranks that own cells of `region` in `target` and might read from
 * `rank`'s part of `source`. */
stow_status stow_find_readers(const stow_partition *source, int rank, const stow_partition *target,
                              const stow_box *region, stow_ints *readers);

#endif
