/* From strided views to the walks that kernels follow, and launching those. */
#ifndef STOW_DEVICE_WALK_H
#define STOW_DEVICE_WALK_H

#include "core/copy/strided.h"
#include "device/device.h"
#include "device/kernels/arguments.h"

#include <stowage/device_array.h>

/* A walk before it is cut into patches. */
typedef struct stow_loops {
    stow_walk walk; /* with its operation, types and operands, and where it begins */
    int depth;
    stow_loop loops[STOW_WALK_LOOPS]; /* innermost first */
    bool is_one_sided;                /* the `from` side is not in memory */
} stow_loops;

stow_number_type stow_number_type_of(stow_dtype dtype);

/* These take views of one shape that is not empty. `misfit` has bits that may be set in the
 * addresses, beside those that the views show. */
stow_loops stow_loops_to_copy(const stow_device_view *to, const stow_device_view *from,
                              int64_t misfit);

/* For an element of up to STOW_LARGEST_FILL bytes. */
enum { STOW_LARGEST_FILL = 16 };
stow_loops stow_loops_to_fill(const stow_device_view *to, const void *value, int64_t misfit);

/* Over the numbers of the dtype of `to`. If `by_parts`, a complex one counts as two real ones. */
stow_loops stow_loops_over_numbers(const stow_device_view *to, const stow_device_view *from,
                                   uint32_t operation, bool by_parts);

/* As stow_strided_pair(): makes `loops` also do a thin `twin`, which has the same buffers. */
bool stow_loops_pair(stow_loops *loops, const stow_loops *twin);

/* Cuts it into patches that suit the device. */
stow_status stow_walk_of(const stow_device *device, stow_loops loops, stow_walk *walk);

/* Compiles it if this is its first use. */
stow_status stow_kernel_load(stow_device *device, stow_kernel kernel);
stow_status stow_kernel_launch(const stow_queue *queue, stow_kernel kernel,
                               const stow_launch *launch);

/* `buffers` are `to`, `from` and the results. There is a group for each patch, or at most as many
 * as `groups` says, which then gets their number; it may be NULL. */
stow_status stow_walk_launch(const stow_queue *queue, stow_kernel kernel, const stow_loops *loops,
                             void *const buffers[3], int64_t *groups);

#endif
