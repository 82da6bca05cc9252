/* Device memory and streams of the test's own, as an existing GPU code has them. */
#ifndef TESTS_ON_DEVICES_CALLERS_H
#define TESTS_ON_DEVICES_CALLERS_H

#include "support/wrapped.h"

#include <stowage/device_array.h>

typedef struct own_buffer {
    stow_device *device;
    stow_device_array *bytes; /* to reach it by */
    void *native;
    stow_device_memory where; /* with a stream of its own */
} own_buffer;

/* On any of the devices, whichever the team has. Both last until release_own_buffers(). */
own_buffer create_own_buffer(int device, int64_t bytes);
void *create_own_stream(stow_device *device);
void release_own_buffers(void);

/* As random_wrapped_array(), on a device. */
stow_array *random_wrapped_device_array(const crew *c, const stow_view *type);

/* check_crew_property(), releasing the buffers after each case. */
void check_device_property(int cases, void (*property)(const crew *c));

#endif
