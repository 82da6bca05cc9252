/* Page-locked host memory. */
#include "core/os/pages.h"
#include "device/affinity/machine.h"
#include "device/device.h"

#include <stdlib.h>

#define LEAST_BLOCK (64 * STOW_KIB)
#define LARGEST_SPARE (64 * STOW_MIB)

/* A driver takes its pages by the calling thread's policy, at once or when they are first touched.
 */
static stow_status pin_and_touch(void *context) {
    stow_pinned *pinned = context;
    STOW_TRY(stow_device_open(pinned->device));
    STOW_TRY(STOW_ON_DEVICE(pinned->device, pin(pinned)));
    for (int64_t at = 0, page = stow_page_bytes(); at < pinned->bytes; at += page)
        ((volatile char *)pinned->data)[at] = 0;
    return STOW_OK;
}

stow_status stow_pinned_create(stow_device *device, int64_t bytes, stow_pinned **out) {
    STOW_CLEAR_OUT(out);
    STOW_NEED(device);
    if (bytes < 0 || bytes > STOW_MAX_BYTES)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "pinned memory must have 0 to 2^58 bytes");
    int64_t room = stow_memory_room();
    if (bytes > room) return stow_no_memory_room(bytes, room);
    stow_pinned *pinned = malloc(sizeof *pinned);
    if (!pinned) return STOW_NO_MEMORY();
    *pinned = (stow_pinned){.device = device,
                            .bytes = stow_round_up(stow_max64(bytes, 1), stow_page_bytes())};
    stow_status status = stow_allocate_near(&device->info, pin_and_touch, pinned);
    if (status == STOW_OK)
        *out = pinned;
    else
        free(pinned);
    return stow_explain(status, "cannot pin %" PRId64 " bytes", bytes);
}

void *stow_pinned_data(const stow_pinned *pinned) { return pinned ? pinned->data : NULL; }

void stow_pinned_destroy(stow_pinned *pinned) {
    if (pinned && stow_device_enter(pinned->device) == STOW_OK) {
        pinned->device->ops->unpin(pinned);
        pinned->device->ops->leave();
    }
    free(pinned);
}

/* Sizes that may be kept are powers of two, so that they fit again. */
stow_status stow_pinned_take(stow_device *device, int64_t bytes, stow_pinned **out) {
    int64_t size = bytes > LARGEST_SPARE ? bytes : LEAST_BLOCK;
    while (size < bytes) size *= 2;
    *out = NULL;
    pthread_mutex_lock(&device->mutex);
    for (stow_pinned **spare = device->spares; spare < device->spares + STOW_SPARE_BLOCKS && !*out;
         spare++) {
        if (!*spare || (*spare)->bytes != size) continue;
        *out = *spare;
        *spare = NULL;
    }
    pthread_mutex_unlock(&device->mutex);
    return *out ? STOW_OK : stow_pinned_create(device, size, out);
}

/* It goes to the front, and pushes the others on as far as a vacancy; the oldest may fall out. */
void stow_pinned_give_back(stow_pinned *pinned) {
    if (pinned && pinned->bytes <= LARGEST_SPARE) {
        stow_device *device = pinned->device;
        pthread_mutex_lock(&device->mutex);
        for (int i = 0; i < STOW_SPARE_BLOCKS && pinned; i++) {
            stow_pinned *older = device->spares[i];
            device->spares[i] = pinned;
            pinned = older;
        }
        pthread_mutex_unlock(&device->mutex);
    }
    stow_pinned_destroy(pinned);
}
