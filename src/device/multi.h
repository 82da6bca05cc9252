/* The inside of a multi-device array. */
#ifndef STOW_DEVICE_MULTI_H
#define STOW_DEVICE_MULTI_H

#include "core/geometry/layout.h"
#include "device/array.h"

#include <stowage/multi_array.h>

struct stow_multi_array {
    stow_form form;
    stow_device_list devices;
    stow_layout *layout;
    stow_device_array *parts[STOW_MAX_DEVICES];
};

/* -1 if it is not there. */
int stow_device_position(const stow_device_list *list, const stow_device *device);

#endif
