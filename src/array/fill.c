/* Setting every cell of an array to one value. */
#include "array/on_devices.h"
#include "core/base/hash.h"
#include "core/copy/view.h"
#include "device/elementwise.h"

#include <stowage/enqueue.h>

static stow_status fill_tiles(const stow_array *array, stow_dtype dtype, const void *value) {
    STOW_TRY(stow_check_filling(&array->local, dtype, value));
    for (int i = 0; i < array->tiles->count; i++) {
        const stow_device_tile *tile = &array->tiles->tiles[i];
        STOW_TRY(stow_enqueue_fill(stow_tile_queue(tile), &tile->cells->view, value));
    }
    return STOW_OK;
}

static stow_status fill(stow_array *array, stow_dtype dtype, const void *value, bool waits) {
    STOW_TIME_AS(array->team, STOW_COMPUTING, 1);
    stow_profile_bytes(array->team, STOW_COMPUTING, stow_array_own_bytes(array));
    STOW_TRY(stow_array_check_idle(array));
    if (array->tiles) return stow_conclude_on_tiles(array, fill_tiles(array, dtype, value), waits);
    bool is_shared = array->partition.by_node || array->access;
    if (is_shared) STOW_TRY(stow_array_sync(array));
    stow_status status = stow_view_fill(&array->local, dtype, value);
    if (is_shared) STOW_TRY(stow_array_sync(array));
    return status;
}

/* A record may have padding, which differs between ranks. */
static uint64_t hash_value(const stow_array *array, stow_dtype dtype, const void *value) {
    if (!array->team->checks || dtype == STOW_OPAQUE ||
        stow_check_filling(&array->local, dtype, value) != STOW_OK)
        return 0;
    return stow_hash(value, (size_t)array->spec.itemsize, 0);
}

stow_status stow_fill(stow_array *array, stow_dtype dtype, const void *value) {
    STOW_NEED(array);
    STOW_COLLECTIVE_ON_BOTH(array, NULL, .arguments = hash_value(array, dtype, value));
    return fill(array, dtype, value, true);
}

stow_status stow_fill_enqueue(stow_array *array, stow_dtype dtype, const void *value) {
    STOW_NEED(array);
    STOW_COLLECTIVE_ON_BOTH(array, NULL, .arguments = hash_value(array, dtype, value));
    return fill(array, dtype, value, false);
}
