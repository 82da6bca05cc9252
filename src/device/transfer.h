/* Moving strided elements to, from and between devices. Nothing is checked. */
#ifndef STOW_DEVICE_TRANSFER_H
#define STOW_DEVICE_TRANSFER_H

#include "core/copy/view.h"
#include "device/device.h"

#include <stowage/device_array.h>

/* The part inside `box`, which is in the indices of the whole array. */
stow_device_view stow_device_view_of_box(const stow_device_view *view, const stow_box *box);

/* These enqueue, and may or may not wait. Drain the queue whatever the status. */
stow_status stow_device_transfer(stow_queue *queue, const stow_device_view *cells,
                                 const stow_view *host, stow_direction direction);

/* `source_queue` is what work on `from` is ordered on, or NULL for its device's own. */
stow_status stow_device_copy(stow_queue *queue, const stow_device_view *to,
                             const stow_device_view *from, stow_queue *source_queue);

#endif
