/* Planning ghost updates. Each cell of a tile's margin is filled by the rank whose own cells are
 * nearest to it, which at rank grain is the tile's only rank. */
#ifndef STOW_CORE_GEOMETRY_HALO_H
#define STOW_CORE_GEOMETRY_HALO_H

#include "core/geometry/moves.h"

#define STOW_MAX_GHOST_WIDTH 65535

typedef struct stow_widths {
    int of[STOW_MAX_DIMS][2];
} stow_widths;

typedef struct stow_halo {
    const stow_partition *partition;
    const stow_axis *axis;
    bool corners;
    const stow_widths *widths; /* by rank, if some are narrower than `axis` says; or NULL */
} stow_halo;

stow_status stow_check_axis(const stow_axis *axis, int number);

stow_status stow_moves_ghosts(const stow_planner *planner, const stow_halo *halo);

/* Adds the other ranks of the tile that read the cells of `rank` in place, or whose cells it reads.
 * The relation is symmetric. */
stow_status stow_halo_tile_neighbours(const stow_halo *halo, int rank, stow_ints *neighbours);

/* True if some ghosts of `rank` may lie in a part of the margin that a neighbour fills. */
bool stow_halo_needs_neighbours_margin(const stow_halo *halo, int rank);

#endif
