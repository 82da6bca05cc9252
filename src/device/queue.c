/* Opening a device, and its queues. */
#include "device/device.h"

#include "device/failure.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static stow_device *_Atomic last_opened;

/* With the device current and `queues_mutex` held, unless it is still being opened. */
static stow_status add_queue(stow_device *device, stow_queue model, bool is_own, stow_queue **out) {
    stow_queue *queue =
        STOW_RESERVE(&device->queues, device->queues.count + 1) ? malloc(sizeof *queue) : NULL;
    if (!queue) return STOW_NO_MEMORY();
    stow_status status = model.is_borrowed
                             ? device->ops->check_queue(device, model.native)
                             : device->ops->create_queue(device, is_own, &model.native);
    *queue = model;
    if (status == STOW_OK)
        *out = device->queues.items[device->queues.count++] = queue;
    else
        free(queue);
    return status;
}

static stow_status open_device(stow_device *device) {
    if (!device->context) STOW_TRY(device->ops->open(device));
    STOW_TRY(device->ops->describe_threads(device));
    STOW_TRY(device->ops->enter(device));
    STOW_TRY(stow_device_leave(
        device, add_queue(device, (stow_queue){.device = device}, true, &device->own_queue)));
    device->opened_before = last_opened;
    while (!atomic_compare_exchange_weak(&last_opened, &device->opened_before, device)) continue;
    return STOW_OK;
}

stow_status stow_device_open(stow_device *device) {
    if (device->is_open) return STOW_OK;
    pthread_mutex_lock(&device->mutex);
    stow_status status = device->is_open ? STOW_OK : open_device(device);
    device->is_open = status == STOW_OK;
    pthread_mutex_unlock(&device->mutex);
    return status == STOW_OK
               ? status
               : stow_explain(status, "cannot open %s", stow_device_text(device).text);
}

stow_device *stow_open_device_with(void *context, void *native) {
    stow_device *device = last_opened;
    while (device && (device->context != context || device->info.native != native))
        device = device->opened_before;
    return device;
}

stow_status stow_device_enter(stow_device *device) {
    STOW_TRY(stow_device_open(device));
    stow_status status = device->ops->enter(device);
    return status == STOW_OK ? status
                             : stow_explain(status, "cannot use %s", stow_device_text(device).text);
}

stow_status stow_device_leave(const stow_device *device, stow_status status) {
    device->ops->leave();
    return status == STOW_OK ? status : stow_explain(status, "%s", stow_device_text(device).text);
}

stow_status stow_device_queue(stow_device *device, stow_queue **queue) {
    STOW_CLEAR_OUT(queue);
    STOW_NEED(device);
    STOW_TRY(stow_device_open(device));
    *queue = device->own_queue;
    return STOW_OK;
}

stow_status stow_device_context(stow_device *device, void **context) {
    STOW_CLEAR_OUT(context);
    STOW_TRY(stow_device_queue(device, &(stow_queue *){NULL}));
    *context = device->context;
    return STOW_OK;
}

static stow_status make_queue(stow_queue model, stow_queue **out) {
    stow_device *device = model.device;
    STOW_TRY(stow_device_enter(device));
    pthread_mutex_lock(&device->queues_mutex);
    stow_status status = add_queue(device, model, false, out);
    pthread_mutex_unlock(&device->queues_mutex);
    return stow_device_leave(device, status);
}

stow_status stow_queue_create(stow_device *device, stow_queue **out) {
    STOW_CLEAR_OUT(out);
    STOW_NEED(device);
    return make_queue((stow_queue){.device = device}, out);
}

stow_status stow_queue_wrap(stow_device *device, void *native, stow_queue **out) {
    STOW_CLEAR_OUT(out);
    STOW_NEED(device);
    return make_queue((stow_queue){.device = device, .native = native, .is_borrowed = true}, out);
}

void *stow_queue_native(const stow_queue *queue) { return queue ? queue->native : NULL; }

static stow_status finish(const stow_queue *queue) {
    return STOW_ON_DEVICE(queue->device, finish(queue->native));
}

stow_status stow_queue_finish(stow_queue *queue) {
    STOW_NEED(queue);
    return stow_keep_device_failure(finish(queue));
}

stow_status stow_queue_drain(stow_queue *queue, stow_status status) {
    if (status == STOW_OK) return finish(queue);
    char message[STOW_MESSAGE_BYTES];
    snprintf(message, sizeof message, "%s", stow_error_message());
    return finish(queue) == STOW_OK ? status : STOW_FAIL(status, "%s", message);
}

void stow_queue_destroy(stow_queue *queue) {
    if (!queue || queue == queue->device->own_queue || queue->is_of_array) return;
    stow_device *device = queue->device;
    bool is_current = stow_device_enter(device) == STOW_OK;
    if (is_current) stow_keep_failure(device->ops->finish(queue->native));
    pthread_mutex_lock(&device->queues_mutex);
    int64_t at = 0;
    while (device->queues.items[at] != queue) at++;
    STOW_DELETE(&device->queues, at);
    pthread_mutex_unlock(&device->queues_mutex);
    if (is_current && !queue->is_borrowed) device->ops->destroy_queue(queue->native);
    if (is_current) device->ops->leave();
    free(queue);
}

stow_status stow_device_settle(stow_device *device) {
    stow_status status = STOW_OK;
    STOW_TRY(stow_device_open(device));
    pthread_mutex_lock(&device->queues_mutex);
    for (int64_t i = 0; i < device->queues.count; i++)
        status = stow_queue_drain(device->queues.items[i], status);
    pthread_mutex_unlock(&device->queues_mutex);
    return status;
}

stow_status stow_devices_settle(void) {
    stow_status status = STOW_OK;
    for (stow_device *device = last_opened; device && status == STOW_OK;
         device = device->opened_before)
        status = stow_device_settle(device);
    return status;
}

stow_status stow_queue_for(stow_device *device, stow_queue *given, stow_queue **queue) {
    if (!given) return stow_device_queue(device, queue);
    *queue = given;
    if (given->device == device) return STOW_OK;
    return STOW_FAIL(STOW_ERR_MISMATCH, "the queue is of %s, but the array is on %s",
                     stow_device_text(given->device).text, stow_device_text(device).text);
}

stow_status stow_copy_queue(stow_device *device, stow_direction direction, stow_queue **queue) {
    STOW_TRY(stow_device_enter(device));
    pthread_mutex_lock(&device->queues_mutex);
    stow_queue **kept = &device->copy_queues[direction];
    stow_status status =
        *kept ? STOW_OK : add_queue(device, (stow_queue){.device = device}, false, kept);
    *queue = *kept;
    pthread_mutex_unlock(&device->queues_mutex);
    return stow_device_leave(device, status);
}

bool stow_device_reaches(stow_device *device, stow_device *other) {
    const stow_sharing *sharing = device->ops == other->ops ? device->ops->sharing : NULL;
    if (!sharing || stow_device_open(other) != STOW_OK || stow_device_enter(device) != STOW_OK)
        return false;
    const bool reaches = sharing->reach(device, other);
    device->ops->leave();
    return reaches;
}

stow_status stow_copy_run(const stow_queue *queue, void *buffer, int64_t offset, void *host,
                          int64_t bytes, stow_direction direction) {
    const stow_rect_side near = {buffer, false, offset, bytes, bytes};
    const stow_rect_side far = {host, true, 0, bytes, bytes};
    const bool uploads = direction == STOW_UPLOAD;
    const stow_rect rect = {uploads ? near : far, uploads ? far : near, bytes, 1, 1};
    return STOW_ON_DEVICE(queue->device, copy(queue->native, &rect));
}
