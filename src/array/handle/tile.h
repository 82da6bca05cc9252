/* Where the cells of a tile lie in its memory. Any rank can work this out for any other. */
#ifndef STOW_ARRAY_HANDLE_TILE_H
#define STOW_ARRAY_HANDLE_TILE_H

#include "core/geometry/partition.h"

#include <stowage/array.h>

typedef struct stow_tile {
    stow_box box; /* without the ghosts */
    int64_t strides[STOW_MAX_DIMS];
    int64_t first; /* the offset of the cell at box.lo */
    int64_t bytes; /* with the ghosts; 0 if the box is empty */
} stow_tile;

/* Refuses a tile that is too large, or that the spec's strides would fold onto itself. */
stow_status stow_tile_check(const stow_spec *spec, const stow_box *box);

/* For a box that has passed the check. */
stow_tile stow_tile_of(const stow_spec *spec, const stow_box *box);

/* How many bytes of its tile `rank` touches first. A node's shares follow each other. */
int64_t stow_tile_share(const stow_spec *spec, const stow_partition *partition, int rank);

#endif
