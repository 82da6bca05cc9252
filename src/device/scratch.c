#include "device/scratch.h"

#include "core/os/loans.h"

#include "core/geometry/box.h"
#include "device/failure.h"

#include <stdlib.h>

#define LEAST_BLOCK (4 * STOW_KIB)
#define LARGEST_SPARE (16 * STOW_MIB)

static void destroy(stow_scratch *scratch) {
    if (!scratch) return;
    stow_device *device = scratch->device;
    stow_keep_failure(stow_event_synchronize(&scratch->last_use));
    if (scratch->native && stow_device_enter(device) == STOW_OK) {
        device->ops->release(scratch->native);
        device->ops->leave();
    }
    stow_event_destroy(&scratch->last_use);
    free(scratch);
}

/* Of this size, or for 0 of any. NULL if there is none. */
static stow_scratch *take_spare(stow_device *device, int64_t bytes) {
    stow_scratch *found = NULL;
    pthread_mutex_lock(&device->mutex);
    for (int i = 0; i < STOW_SPARE_BLOCKS && !found; i++) {
        stow_scratch **spare = &device->spare_scratch[i];
        if (!*spare || (bytes > 0 && (*spare)->bytes != bytes)) continue;
        found = *spare;
        *spare = NULL;
    }
    pthread_mutex_unlock(&device->mutex);
    return found;
}

void stow_scratch_free_spares(stow_device *device) {
    for (stow_scratch *spare; (spare = take_spare(device, 0));) destroy(spare);
}

stow_status stow_device_allocate(stow_device *device, int64_t bytes, void **buffer) {
    STOW_TRY(stow_device_open(device));
    for (;;) {
        stow_status status = STOW_ON_DEVICE(device, allocate(device, bytes, buffer));
        stow_scratch *spare = status == STOW_ERR_MEMORY ? take_spare(device, 0) : NULL;
        if (spare)
            destroy(spare);
        else if (status != STOW_ERR_MEMORY || !stow_loans_recall(STOW_DEVICE_MEMORY))
            return status;
    }
}

/* Sizes that may be kept are powers of two, so that they fit again. */
static stow_status take(stow_device *device, int64_t bytes, stow_scratch **out) {
    int64_t size = bytes > LARGEST_SPARE ? bytes : LEAST_BLOCK;
    while (size < bytes) size *= 2;
    if ((*out = take_spare(device, size))) return STOW_OK;
    if (!(*out = malloc(sizeof **out))) return STOW_NO_MEMORY();
    **out = (stow_scratch){.device = device, .bytes = size};
    return stow_explain(stow_device_allocate(device, size, &(*out)->native),
                        "cannot have %" PRId64 " bytes for buffers", size);
}

static stow_status keep_if(stow_status status, stow_scratch **out) {
    if (status == STOW_OK) return status;
    destroy(*out);
    *out = NULL;
    return status;
}

stow_status stow_scratch_take(const stow_queue *queue, int64_t bytes, stow_scratch **out) {
    stow_status status = take(queue->device, bytes, out);
    return keep_if(status == STOW_OK ? stow_event_await(&(*out)->last_use, queue) : status, out);
}

stow_status stow_scratch_take_idle(stow_device *device, int64_t bytes, stow_scratch **out) {
    stow_status status = take(device, bytes, out);
    return keep_if(status == STOW_OK ? stow_event_synchronize(&(*out)->last_use) : status, out);
}

/* It goes to the front, and pushes the others on as far as a vacancy; the oldest may fall out. */
void stow_scratch_give_back(stow_scratch *scratch, stow_queue *queue) {
    if (!scratch) return;
    if (queue && stow_event_record(&scratch->last_use, queue) != STOW_OK)
        stow_keep_failure(stow_queue_drain(queue, STOW_OK));
    stow_device *device = scratch->device;
    const bool keeps = scratch->bytes <= LARGEST_SPARE && device->buffers > 0;
    pthread_mutex_lock(&device->mutex);
    for (int i = 0; i < STOW_SPARE_BLOCKS && scratch && keeps; i++) {
        stow_scratch *older = device->spare_scratch[i];
        device->spare_scratch[i] = scratch;
        scratch = older;
    }
    pthread_mutex_unlock(&device->mutex);
    destroy(scratch);
}
