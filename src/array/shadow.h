/* A rank's own cells of an array, packed into memory that outlives any change to the array.
 *
 * A range of a dataset's bytes meets a box in one range of the box's packed bytes, since both go in
 * the same order. So a shadow is sent as it lies. */
#ifndef STOW_ARRAY_SHADOW_H
#define STOW_ARRAY_SHADOW_H

#include "array/array.h"

typedef struct stow_shadow {
    stow_form form; /* of the whole array */
    stow_box box;
    int64_t bytes; /* 0 for all clones but the first */
    char *memory;
    STOW_LIST(stow_device_view) copies; /* of its tiles, until they are downloaded */
} stow_shadow;

/* It has no memory yet. */
stow_shadow stow_shadow_of(const stow_array *array);

/* Copies the cells. Those on a device stay there if it has room, until stow_shadow_land(). */
stow_status stow_shadow_capture(stow_shadow *shadow, const stow_array *array);

/* On any thread. Frees what is on devices, once it is downloaded unless `status` is a failure. */
stow_status stow_shadow_land(stow_shadow *shadow, stow_status status);

/* How many of a box's bytes come before byte `at` of the whole. */
int64_t stow_bytes_before(const stow_form *form, const stow_box *box, int64_t at);

/* `to` is to hold the whole's bytes from `start` to `end`, and `from` has the box's of those. */
void stow_shadow_scatter(const stow_form *form, const stow_box *box, int64_t start, int64_t end,
                         char *to, const char *from);

#endif
