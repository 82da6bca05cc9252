/* What is different about an array on devices. */
#ifndef STOW_ARRAY_ON_DEVICES_H
#define STOW_ARRAY_ON_DEVICES_H

#include "array/array.h"

/* Collective. Gives a designed array its tiles: beside those of `model`, which may be NULL. */
stow_status stow_array_take_devices(stow_array *array, const stow_array *model);

/* Local. Gives a wrapped array its one tile, or with a NULL buffer none. It takes the buffer over,
 * whatever the status; that has the ghosts inside, and the global index in its `start`. */
stow_status stow_array_adopt_tile(stow_array *array, stow_device_array *buffer, int64_t alignment);

/* The axis along which a rank's cells are cut into tiles. */
static inline int stow_device_cut_axis(const stow_spec *spec) {
    return spec->ndim > 0 ? stow_nested_axis(spec->order, spec->ndim, 0) : 0;
}

static inline uint64_t stow_device_key(const stow_device *device) { return (uintptr_t)device; }

/* The tiles of any rank. An array on the host counts as one, with key 0. */
typedef struct stow_tiling {
    stow_box box; /* of the rank's cells */
    int axis, count;
    uint64_t first_key; /* of a port; the others follow */
} stow_tiling;

stow_tiling stow_tiling_of(const stow_array *array, int rank);
stow_box stow_tiling_box(const stow_tiling *tiling, int position);

/* Collective if it `waits`. Ends a call that has enqueued work on the array's tiles: it waits and
 * agrees, or else keeps a failure for later. */
stow_status stow_conclude_on_tiles(const stow_array *array, stow_status status, bool waits);

/* Enqueues work on a tile of each of two aligned arrays, after what is on either's queue and before
 * what comes next there. It runs on the queue of `a`. `b` may be NULL. */
typedef stow_status stow_tile_work(void *context, stow_queue *queue, const stow_device_view *a,
                                   const stow_device_view *b);
stow_status stow_for_each_tile(const stow_array *a, const stow_array *b, stow_tile_work *work,
                               void *context);

#endif
