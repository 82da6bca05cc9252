/* Kernels on views of the queue's device. Nothing is checked, and they only enqueue. Two views have
 * one shape, and do not overlap unless they are the very same. */
#ifndef STOW_DEVICE_ELEMENTWISE_H
#define STOW_DEVICE_ELEMENTWISE_H

#include "core/copy/combine.h"
#include "device/scratch.h"

#include <stowage/device_array.h>

/* `from` may also be in a buffer of another device that this one reaches. */
stow_status stow_enqueue_move(stow_queue *queue, const stow_device_view *to,
                              const stow_device_view *from);

/* It has read the value when it returns, and for a record above 1 KiB has waited for the queue. */
stow_status stow_enqueue_fill(stow_queue *queue, const stow_device_view *to, const void *value);

/* For STOW_RULE_SCALE and STOW_RULE_AXPBY. */
stow_status stow_enqueue_combine(stow_queue *queue, const stow_device_view *to,
                                 const stow_device_view *from, const stow_formula *formula);

/* `search` is NULL, or holds the results of a search for misfits; if that found one, nothing is
 * written. */
stow_status stow_enqueue_convert(stow_queue *queue, const stow_device_view *to,
                                 const stow_device_view *from, const stow_scratch *search);

#endif
