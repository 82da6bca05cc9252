/* What is different about an array on devices. */
#ifndef STOW_ARRAY_ON_DEVICES_H
#define STOW_ARRAY_ON_DEVICES_H

#include "array/array.h"

/* Collective. Gives a designed array its tiles. */
stow_status stow_array_take_devices(stow_array *array);

/* The axis along which a rank's cells are cut into tiles. */
static inline int stow_device_cut_axis(const stow_spec *spec) {
    return spec->ndim > 0 ? stow_nested_axis(spec->order, spec->ndim, 0) : 0;
}

/* Part of an exchange that reads or writes this rank's tiles. */
typedef struct stow_staging {
    stow_stage *stage;
    const stow_array *array;
    int64_t skipped, bytes; /* of each element */
} stow_staging;

/* Makes room in the stage for the box, which for an upload may be of ghosts, and lists its lifts.
 * Gives a view of that room, with no data, and where it lies. */
stow_status stow_stage_box(const stow_staging *staging, const stow_box *box,
                           stow_direction direction, stow_view *room, int64_t *at);

/* Lists the ghosts that a rank's tiles get from each other. */
stow_status stow_stage_inner_ghosts(stow_stage *stage, const stow_array *array);

#endif
