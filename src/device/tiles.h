/* A rank's part of a distributed array, as a tile on each of its devices. */
#ifndef STOW_DEVICE_TILES_H
#define STOW_DEVICE_TILES_H

#include "device/array.h"

typedef struct stow_device_tile {
    stow_device_array *cells, *with_ghosts;
} stow_device_tile;

typedef struct stow_device_tiles {
    int count;
    int64_t alignment; /* of each tile's first cell, and of any that a swap may bring */
    stow_device_tile tiles[];
} stow_device_tiles;

/* A tile that is looked up at each use, so that it follows a swap. */
typedef struct stow_tile_place {
    stow_device_tiles *const *tiles;
    int position;
} stow_tile_place;

static inline const stow_device_tile *stow_tile_at(stow_tile_place place) {
    return &(*place.tiles)->tiles[place.position];
}

/* That its work is ordered on. */
static inline stow_queue *stow_tile_queue(const stow_device_tile *tile) {
    return stow_buffer_queue(tile->cells->buffer);
}

/* Copies between the host and own cells, which the view's `start` and shape name, and waits. */
stow_status stow_tiles_move(const stow_device_tiles *tiles, const stow_view *host,
                            stow_direction direction);

void stow_tiles_free(stow_device_tiles *tiles);

#endif
