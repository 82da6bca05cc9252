/* A splay applied to a shape. The built-in kinds are grids, whose boxes are computed and never
 * listed, so that their cost does not grow with the number of parts. */
#ifndef STOW_CORE_GEOMETRY_LAYOUT_H
#define STOW_CORE_GEOMETRY_LAYOUT_H

#include "core/geometry/box_set.h"
#include "core/geometry/placement.h"

#include <stowage/splay.h>

struct stow_layout {
    stow_splay_kind kind; /* never DERIVED or RAGGED: those end up as one of the others */
    int ndim, parts;
    int64_t shape[STOW_MAX_DIMS];
    int grid[STOW_MAX_DIMS];
    int64_t *cuts[STOW_MAX_DIMS]; /* NULL: cut evenly */
    bool is_even[STOW_MAX_DIMS];  /* the cuts are given, but fall where even ones would */
    stow_places places;
    stow_box_set custom;
    const struct stow_partition *partition; /* if it is an array's */
};

/* stow_layout_create() for parts that are the ranks of these nodes; they may be NULL. */
stow_status stow_layout_make(const stow_splay *splay, int ndim, const int64_t *shape,
                             stow_order order, int parts, const stow_nodes *nodes,
                             stow_layout **out);

/* Where block `block` of an axis begins. */
int64_t stow_layout_cut(const stow_layout *layout, int axis, int block);

/* Copies and checks the grid[axis] - 1 cuts of an axis. */
stow_status stow_layout_take_cuts(stow_layout *layout, int axis, const int64_t *cuts);

stow_box stow_layout_part(const stow_layout *layout, int part);

/* Visits the parts that reach into `region`, but of clones only the first. */
stow_status stow_layout_visit(const stow_layout *layout, const stow_box *region,
                              stow_visitor *visit, void *context);

/* The parts with the same box as `part`, itself included, in ascending order. */
int stow_layout_clone_count(const stow_layout *layout, int part);
int stow_layout_clone(const stow_layout *layout, int part, int which);

/* Points `splay`, from which the layout was made, at the layout's copies of its tables. */
void stow_layout_adopt_splay(stow_layout *layout, stow_splay *splay);

/* Equal for layouts that give every part the same box, if both are grids or both are custom. */
uint64_t stow_layout_hash(const stow_layout *layout);

#endif
