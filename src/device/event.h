/* Marks in a queue, for other queues and the host to wait for. */
#ifndef STOW_DEVICE_EVENT_H
#define STOW_DEVICE_EVENT_H

#include "device/device.h"

/* A zeroed one has never been recorded, and counts as done. It stays with one device. */
typedef struct stow_event {
    stow_device *device;
    void *native;
} stow_event;

/* Moves it to the present end of the queue. Those who await it already keep its earlier place. */
stow_status stow_event_record(stow_event *event, const stow_queue *queue);

/* Later work on the queue comes after the event; the host goes on. With CUDA the queue may be of
 * another device. */
stow_status stow_event_await(const stow_event *event, const stow_queue *queue);

/* After a failure it counts as done. */
stow_status stow_event_poll(const stow_event *event, bool *is_done);
stow_status stow_event_synchronize(const stow_event *event);

void stow_event_destroy(stow_event *event);

/* Later work on `queue` comes after all that is now on `earlier`. */
stow_status stow_queue_follow(const stow_queue *queue, const stow_queue *earlier);

#endif
