/* Finding the device of memory and streams that the caller made. */
#ifndef STOW_DEVICE_CALLERS_H
#define STOW_DEVICE_CALLERS_H

#include "device/array.h"

#include <stowage/device_memory.h>

/* For a view that has elements. Gives NULL, and no failure, for the host's memory. */
stow_status stow_wrap_callers_memory(const stow_view *memory, const stow_device_memory *where,
                                     stow_device_array **out);

/* Moves it to another buffer of the same device. */
stow_status stow_rewrap_callers_memory(stow_device_array *array, void *buffer, int64_t alignment);

#endif
