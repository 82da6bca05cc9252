/* The inside of a device array. */
#ifndef STOW_DEVICE_ARRAY_H
#define STOW_DEVICE_ARRAY_H

#include "core/numerics/dtype.h"
#include "device/transfer.h"

typedef struct stow_device_buffer {
    stow_device *device;
    void *native;
    int64_t own_bytes; /* if the library allocated it */
    stow_allocator allocator;
    int64_t callers_bytes; /* if the caller did */
    stow_queue *queue;     /* the caller's stream, if its work is ordered on one */
    _Atomic int references;
    _Atomic bool may_be_busy; /* a transfer was left on a queue */
} stow_device_buffer;

/* The queue that a transfer uses if it is given none. The device must be open. */
static inline stow_queue *stow_buffer_queue(const stow_device_buffer *buffer) {
    return buffer->queue ? buffer->queue : buffer->device->own_queue;
}

/* From now on its work is ordered on this native queue, after all that came before. */
stow_status stow_buffer_set_stream(stow_device_buffer *buffer, void *stream);

struct stow_device_array {
    stow_device_buffer *buffer;
    stow_device_view view;
};

/* Another array in the same buffer. */
stow_status stow_device_array_share(const stow_device_array *array, const stow_device_view *view,
                                    stow_device_array **out);

/* The queue to use, of which stow_device_array_end() then takes leave: it waits unless the caller
 * gave the queue and all went well. */
stow_status stow_device_array_begin(const stow_device_array *array, stow_queue *given,
                                    stow_queue **queue);
stow_status stow_device_array_end(stow_queue *given, stow_queue *queue, stow_status status);

/* Refuses a host view that is not of this dtype and shape, showing both. */
stow_status stow_check_host_view(const stow_form *form, const stow_view *host);

/* A packed view of new memory, which the caller frees. */
stow_status stow_host_view_create(const stow_form *form, stow_view *out);

/* Frees it after a failure. */
stow_status stow_host_view_keep_if(stow_status status, stow_view *view);

#endif
