/* Using a device through its back end. */
#ifndef STOW_DEVICE_DEVICE_H
#define STOW_DEVICE_DEVICE_H

#include "device/backend/backend.h"

/* Gives it a context and its own queue, once. That takes memory on the device. */
stow_status stow_device_open(stow_device *device);

/* Opens it if need be, and makes it current until stow_device_leave(). */
stow_status stow_device_enter(stow_device *device);

/* The open device that works in this context; NULL if there is none. */
stow_device *stow_open_device_with(void *context, void *native);

/* Returns `status`. */
stow_status stow_device_leave(const stow_device *device, stow_status status);

/* Evaluates to the status of a call to the back end, on a device that is open. */
#define STOW_ON_DEVICE(device, call)                                                               \
    (stow_device_enter(device) == STOW_OK ? stow_device_leave(device, (device)->ops->call)         \
                                          : STOW_ERR_DEVICE)

/* Waits for every queue that the library knows of: on this device, and on all that are open. */
stow_status stow_device_settle(stow_device *device);
stow_status stow_devices_settle(void);

/* "CUDA device 1 (NAME)" */
stow_text stow_device_text(const stow_device *device);

/* The given queue, checked, or for NULL the device's own. */
stow_status stow_queue_for(stow_device *device, stow_queue *given, stow_queue **queue);

/* A queue for copies to or from the host, which then run beside kernels and each other. */
stow_status stow_copy_queue(stow_device *device, stow_direction direction, stow_queue **queue);

/* Enqueues a copy between the host and a run of bytes in a buffer. */
stow_status stow_copy_run(const stow_queue *queue, void *buffer, int64_t offset, void *host,
                          int64_t bytes, stow_direction direction);

/* Whether kernels on `device` can read the library's buffers on `other`, which it then lets them.
 */
bool stow_device_reaches(stow_device *device, stow_device *other);

/* Waits for the queue whatever `status` is, so that nothing is left using the host's memory. A
 * failure in `status` keeps its message. */
stow_status stow_queue_drain(stow_queue *queue, stow_status status);

/* Pinned memory for the library's own use, of at least so many bytes. Pinning is slow, so a few
 * blocks that were given back are kept. */
stow_status stow_pinned_take(stow_device *device, int64_t bytes, stow_pinned **out);
void stow_pinned_give_back(stow_pinned *pinned);

#endif
