#include "device/tiles.h"

#include <stdlib.h>

static stow_status lift_tile(const stow_device_view *tile, const stow_lift *lift) {
    stow_box has = stow_view_box(&tile->cells), wanted = stow_view_box(&lift->host), both;
    if (!stow_box_intersect(tile->cells.ndim, &has, &wanted, &both)) return STOW_OK;
    stow_device_view part = stow_device_view_of_box(tile, &both);
    stow_view host = stow_view_of_box(&lift->host, &both);
    part.offset += lift->skipped;
    part.cells.itemsize = host.itemsize;
    return stow_device_transfer(tile->device->own_queue, &part, &host, lift->direction);
}

stow_status stow_tiles_lift(const stow_device_tiles *tiles, const stow_lift *lift) {
    if (lift->ghosts_of >= 0)
        return lift_tile(&tiles->tiles[lift->ghosts_of].with_ghosts->view, lift);
    for (int i = 0; i < tiles->count; i++) STOW_TRY(lift_tile(&tiles->tiles[i].cells->view, lift));
    return STOW_OK;
}

stow_status stow_tiles_drain(const stow_device_tiles *tiles, stow_status status) {
    for (int i = 0; i < tiles->count; i++)
        status = stow_queue_drain(tiles->tiles[i].cells->view.device->own_queue, status);
    return status;
}

stow_status stow_tiles_move(const stow_device_tiles *tiles, const stow_view *host,
                            stow_direction direction) {
    stow_lift lift = {.direction = direction, .host = *host, .ghosts_of = -1};
    return stow_tiles_drain(tiles, stow_tiles_lift(tiles, &lift));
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
