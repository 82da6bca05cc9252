/* One arbitrary box per part, checked to tile a shape and indexed for finding them by region. */
#ifndef STOW_CORE_GEOMETRY_BOX_SET_H
#define STOW_CORE_GEOMETRY_BOX_SET_H

#include "core/base/list.h"
#include "core/geometry/box.h"

/* Parts with the same box. */
typedef struct stow_clone_group {
    const int *parts; /* ascending */
    int count;
    stow_box bounds; /* of the subtree that this group is the root of */
} stow_clone_group;

typedef struct stow_box_set {
    int ndim, part_count, group_count;
    stow_box *boxes;          /* by part */
    int *sorted_parts;        /* what the groups point into */
    int *group_of;            /* by part; -1 for an empty one */
    stow_clone_group *groups; /* a binary tree: the root of any range is its middle */
} stow_box_set;

/* Zeroes the boxes, for the caller to fill in before indexing them. */
stow_status stow_box_set_init(stow_box_set *set, int ndim, int part_count);

/* Refuses boxes outside the shape, partial overlaps and gaps. */
stow_status stow_box_set_index(stow_box_set *set, const int64_t *shape);

void stow_box_set_free(stow_box_set *set);

/* The parts of some group that has two or more; NULL if no box is cloned. */
const int *stow_box_set_find_clones(const stow_box_set *set);

/* Visits the first part of each group that reaches into `region`. */
stow_status stow_box_set_visit(const stow_box_set *set, const stow_box *region, stow_visitor *visit,
                               void *context);

#endif
