#include "device/tiles.h"

#include <stdlib.h>

static stow_status move_tile(const stow_device_tile *tile, const stow_view *host,
                             stow_direction direction) {
    const stow_device_view *cells = &tile->cells->view;
    stow_box has = stow_view_box(&cells->cells), wanted = stow_view_box(host), both;
    if (!stow_box_intersect(host->ndim, &has, &wanted, &both)) return STOW_OK;
    stow_device_view part = stow_device_view_of_box(cells, &both);
    stow_view host_part = stow_view_of_box(host, &both);
    return stow_device_transfer(stow_tile_queue(tile), &part, &host_part, direction);
}

stow_status stow_tiles_move(const stow_device_tiles *tiles, const stow_view *host,
                            stow_direction direction) {
    stow_status status = STOW_OK;
    for (int i = 0; i < tiles->count && status == STOW_OK; i++)
        status = move_tile(&tiles->tiles[i], host, direction);
    for (int i = 0; i < tiles->count; i++)
        status = stow_queue_drain(stow_tile_queue(&tiles->tiles[i]), status);
    return status;
}

/* The caller's kernels may still be using them. */
void stow_tiles_free(stow_device_tiles *tiles) {
    for (int i = 0; tiles && i < tiles->count; i++) {
        if (tiles->tiles[i].with_ghosts) tiles->tiles[i].with_ghosts->buffer->may_be_busy = true;
        stow_device_array_destroy(tiles->tiles[i].cells);
        stow_device_array_destroy(tiles->tiles[i].with_ghosts);
    }
    free(tiles);
}
