/* Device memory for the library's own use. Allocating and freeing stop the device, so a few blocks
 * that were given back are kept, and pass from one queue to the next with no wait by the host. */
#ifndef STOW_DEVICE_SCRATCH_H
#define STOW_DEVICE_SCRATCH_H

#include "device/event.h"

typedef struct stow_scratch {
    stow_device *device;
    void *native;
    int64_t bytes;
    stow_event last_use;
} stow_scratch;

/* At least so many bytes, for work that goes on the queue from now on. */
stow_status stow_scratch_take(const stow_queue *queue, int64_t bytes, stow_scratch **out);

/* The same for any queue, or another process: it waits until the block is idle. */
stow_status stow_scratch_take_idle(stow_device *device, int64_t bytes, stow_scratch **out);

/* Only the queue may still have work that uses it; NULL if nothing does. */
void stow_scratch_give_back(stow_scratch *scratch, stow_queue *queue);

/* Blocks are kept only while the device has arrays. */
void stow_scratch_free_spares(stow_device *device);

/* Allocates a buffer. If the device is full, the blocks that are kept make room. */
stow_status stow_device_allocate(stow_device *device, int64_t bytes, void **buffer);

#endif
