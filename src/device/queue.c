/* Opening a device, and its queues. */
#include "device/device.h"

#include <stdio.h>
#include <stdlib.h>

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
    STOW_TRY(device->ops->enter(device));
    return stow_device_leave(
        device, add_queue(device, (stow_queue){.device = device}, true, &device->own_queue));
}

stow_status stow_device_open(stow_device *device) {
    pthread_mutex_lock(&device->mutex);
    stow_status status = device->own_queue ? STOW_OK : open_device(device);
    pthread_mutex_unlock(&device->mutex);
    return status == STOW_OK
               ? status
               : stow_explain(status, "cannot open %s", stow_device_text(device).text);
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
    return make_queue((stow_queue){device, native, true}, out);
}

void *stow_queue_native(const stow_queue *queue) { return queue ? queue->native : NULL; }

stow_status stow_queue_finish(stow_queue *queue) {
    STOW_NEED(queue);
    return STOW_ON_DEVICE(queue->device, finish(queue->native));
}

stow_status stow_queue_drain(stow_queue *queue, stow_status status) {
    if (status == STOW_OK) return stow_queue_finish(queue);
    char message[STOW_MESSAGE_BYTES];
    snprintf(message, sizeof message, "%s", stow_error_message());
    return stow_queue_finish(queue) == STOW_OK ? status : STOW_FAIL(status, "%s", message);
}

void stow_queue_destroy(stow_queue *queue) {
    if (!queue || queue == queue->device->own_queue) return;
    stow_device *device = queue->device;
    bool is_current = stow_device_enter(device) == STOW_OK;
    if (is_current) device->ops->finish(queue->native);
    pthread_mutex_lock(&device->queues_mutex);
    int64_t at = 0;
    while (device->queues.items[at] != queue) at++;
    STOW_DELETE(&device->queues, at);
    pthread_mutex_unlock(&device->queues_mutex);
    if (is_current && !queue->is_borrowed) device->ops->destroy_queue(queue->native);
    if (is_current) device->ops->leave();
    free(queue);
}

void stow_device_settle(stow_device *device) {
    if (stow_device_enter(device) != STOW_OK) return;
    pthread_mutex_lock(&device->queues_mutex);
    for (int64_t i = 0; i < device->queues.count; i++)
        device->ops->finish(device->queues.items[i]->native);
    pthread_mutex_unlock(&device->queues_mutex);
    device->ops->leave();
}

stow_status stow_queue_for(stow_device *device, stow_queue *given, stow_queue **queue) {
    if (!given) return stow_device_queue(device, queue);
    *queue = given;
    if (given->device == device) return STOW_OK;
    return STOW_FAIL(STOW_ERR_MISMATCH, "the queue is of %s, but the array is on %s",
                     stow_device_text(given->device).text, stow_device_text(device).text);
}
