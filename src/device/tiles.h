/* A rank's part of a distributed array, as a tile on each of its devices. */
#ifndef STOW_DEVICE_TILES_H
#define STOW_DEVICE_TILES_H

#include "device/array.h"

typedef struct stow_device_tile {
    stow_device_array *cells, *with_ghosts;
} stow_device_tile;

typedef struct stow_device_tiles {
    int count;
    stow_device_tile tiles[];
} stow_device_tiles;

/* A box of cells or ghosts on its way between the tiles and the host. */
typedef struct stow_lift {
    stow_direction direction;
    stow_view host;  /* its `start` and its shape say which */
    int64_t skipped; /* only the view's `itemsize` bytes of each element move, from this one on */
    int ghosts_of;   /* the tile whose ghosts these are; or -1, for the own cells of whichever tiles
                      */
} stow_lift;

/* Enqueues it. Then drain the tiles, whatever the status. */
stow_status stow_tiles_lift(const stow_device_tiles *tiles, const stow_lift *lift);
stow_status stow_tiles_drain(const stow_device_tiles *tiles, stow_status status);

/* Both at once, for own cells. */
stow_status stow_tiles_move(const stow_device_tiles *tiles, const stow_view *host,
                            stow_direction direction);

void stow_tiles_free(stow_device_tiles *tiles);

#endif
