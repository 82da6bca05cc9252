#include "device/event.h"

stow_status stow_event_record(stow_event *event, const stow_queue *queue) {
    event->device = queue->device;
    return STOW_ON_DEVICE(queue->device, record(queue->native, &event->native));
}

stow_status stow_event_await(const stow_event *event, const stow_queue *queue) {
    if (!event->native) return STOW_OK;
    return STOW_ON_DEVICE(queue->device, await(queue->native, event->native));
}

stow_status stow_event_poll(const stow_event *event, bool *is_done) {
    *is_done = true;
    return event->native ? STOW_ON_DEVICE(event->device, poll(event->native, is_done)) : STOW_OK;
}

stow_status stow_event_synchronize(const stow_event *event) {
    return event->native ? STOW_ON_DEVICE(event->device, synchronize(event->native)) : STOW_OK;
}

void stow_event_destroy(stow_event *event) {
    if (event->native && stow_device_enter(event->device) == STOW_OK) {
        event->device->ops->destroy_event(event->native);
        event->device->ops->leave();
    }
    *event = (stow_event){0};
}

stow_status stow_queue_follow(const stow_queue *queue, const stow_queue *earlier) {
    if (queue->device == earlier->device && queue->native == earlier->native) return STOW_OK;
    stow_event event = {0};
    stow_status status = stow_event_record(&event, earlier);
    if (status == STOW_OK) status = stow_event_await(&event, queue);
    stow_event_destroy(&event);
    return status;
}
