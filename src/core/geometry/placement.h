/* Which part has which block of a grid. Blocks are numbered in row-major order. */
#ifndef STOW_CORE_GEOMETRY_PLACEMENT_H
#define STOW_CORE_GEOMETRY_PLACEMENT_H

#include "core/geometry/box.h"
#include "core/geometry/nodes.h"

#include <stowage/splay.h>

/* The rules are computed, and only the caller's own order is a table. Zeroed, it is row-major. */
typedef struct stow_places {
    bool is_column_major;
    const stow_nodes *nodes;  /* if placed by node */
    int brick[STOW_MAX_DIMS]; /* a node's blocks along each axis; zeros if the nodes differ */
    int *part_of, *block_of;  /* one allocation */
} stow_places;

/* For a layout whose grid is settled. `nodes` is NULL unless the parts are ranks. */
stow_status stow_place_parts(stow_layout *layout, const stow_splay *splay, const stow_nodes *nodes);

/* Gives the blocks the parts that they have in `parent`. Axis a is the parent's parent_axis[a], or
 * has one block if that is negative. */
stow_status stow_place_as(stow_layout *layout, const stow_layout *parent, const int *parent_axis,
                          const stow_nodes *nodes);

int stow_part_of_block(const stow_layout *layout, int block);
int stow_block_of_part(const stow_layout *layout, int part);

/* Zero for every way of saying row-major. */
uint64_t stow_places_hash(const stow_layout *layout);

#endif
