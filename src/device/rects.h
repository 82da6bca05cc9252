/* A strided copy as the fewest rectangles: the 3-D copies that drivers offer. */
#ifndef STOW_DEVICE_RECTS_H
#define STOW_DEVICE_RECTS_H

#include "core/copy/strided.h"
#include "device/device.h"

/* In the nest and its loops `to` is the near side, which is on the device, and `from` the far one,
 * whichever way the bytes go. */
typedef struct stow_rects {
    stow_nest nest; /* the loops around the calls */
    int64_t width;
    stow_loop rows, slices;
    int64_t classes; /* call c takes the slices c, c + classes, and so on */
    int64_t calls;
} stow_rects;

/* For a shape that is not empty. */
stow_rects stow_rects_plan(const stow_device *device, const stow_view *near,
                           const int64_t *far_strides);

/* With the device current. The sides are where element (0, ..., 0) lies. */
stow_status stow_rects_enqueue(const stow_rects *rects, const stow_queue *queue,
                               stow_rect_side near, stow_rect_side far, bool writes_near);

#endif
