/* Random device arrays, each with a model of its whole buffer on the host. */
#ifndef TESTS_DEVICE_SPECIMEN_H
#define TESTS_DEVICE_SPECIMEN_H

#include "device/rig.h"

typedef struct specimen {
    stow_device_array *array;
    stow_view model; /* the array's elements in the shadow; `start` is zero */
    char *shadow;    /* what the buffer should hold, gaps included; it lasts as long as the case */
    int64_t bytes;
} specimen;

/* With any strides and offset, made in any of the ways, and full of random bytes. */
specimen random_specimen(stow_device *device, stow_view type);

/* A type with room for windows of the given one: as large or larger, and perhaps with one more
 * axis. */
stow_view roomier_type(stow_view type);

/* A slice of that type, with any steps. `whole` is of a roomier type. */
specimen random_window(const specimen *whole, stow_view type);

/* A specimen, or a window whose whole has been destroyed. */
specimen random_specimen_or_window(stow_device *device, stow_view type);

/* Another array of that type, wrapped around the same buffer, which it does not keep alive. */
specimen random_alias(const specimen *whole, stow_view type);

/* Reads the buffer through the driver. */
void assert_matches_shadow(const specimen *s);

#endif
