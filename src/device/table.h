/* Many boxes in few launches. A table is described once, lies on the device, and is then run many
 * times. */
#ifndef STOW_DEVICE_TABLE_H
#define STOW_DEVICE_TABLE_H

#include "device/scratch.h"
#include "device/tiles.h"
#include "device/walk.h"

/* One side of a box: in a tile, or else in a buffer that stays. */
typedef struct stow_table_side {
    stow_tile_place tile;
    void *buffer;
    int64_t offset; /* from the tile's first cell, or the buffer's start */
    int64_t strides[STOW_MAX_DIMS];
} stow_table_side;

typedef struct stow_table_row {
    stow_table_side to, from;
    const void *value; /* if set, it is written instead of `from` */
    stow_dtype added_as;
    stow_box written; /* for one that adds: in the indices of the array */
    int ndim;
    int64_t itemsize, shape[STOW_MAX_DIMS];
} stow_table_row;

/* Where the side lies now, as a view of the row's shape. */
stow_device_view stow_table_view(stow_device *device, const stow_table_row *row,
                                 const stow_table_side *side);

typedef struct stow_table stow_table;

/* All rows add, in their order, or none does. With no rows the table is NULL. Destroy it whatever
 * the status. */
stow_status stow_table_create(stow_device *device, const stow_table_row *rows, int64_t count,
                              stow_table **out);
stow_status stow_table_enqueue(const stow_table *table, const stow_queue *queue);

/* No queue may still be running it. */
void stow_table_destroy(stow_table *table);

#endif
