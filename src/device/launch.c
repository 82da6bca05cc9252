/* Loading and launching the library's kernels. */
#include "device/walk.h"

static const struct {
    stow_program program;
    const char *name;
} kernels[STOW_KERNELS] = {[STOW_MOVE_KERNEL] = {STOW_MOVE_PROGRAM, "move"},
                           [STOW_MOVE_TABLE_KERNEL] = {STOW_MOVE_PROGRAM, "move_table"},
                           [STOW_COMBINE_KERNEL] = {STOW_COMPUTE_PROGRAM, "combine"},
                           [STOW_ADD_TABLE_KERNEL] = {STOW_COMPUTE_PROGRAM, "add_table"},
                           [STOW_CONVERT_KERNEL] = {STOW_COMPUTE_PROGRAM, "convert"},
                           [STOW_SUM_KERNEL] = {STOW_REDUCE_PROGRAM, "sum"},
                           [STOW_SEARCH_KERNEL] = {STOW_REDUCE_PROGRAM, "search"}};

/* With the device current and its mutex held. */
static stow_status load(stow_device *device, stow_kernel kernel) {
    if (device->kernels[kernel]) return STOW_OK;
    const stow_program program = kernels[kernel].program;
    if (program != STOW_MOVE_PROGRAM && !device->computes)
        return STOW_FAIL(STOW_ERR_UNSUPPORTED, "it lacks float64, subnormal float32 or 64-bit "
                                               "atomics, so it cannot give the host's results");
    if (!device->programs[program])
        STOW_TRY(device->ops->load(device, program, &device->programs[program]));
    return device->ops->find_kernel(device->programs[program], kernels[kernel].name,
                                    &device->kernels[kernel]);
}

/* An OpenCL kernel holds its arguments, so only one thread may launch at a time. */
static stow_status use_kernel(stow_device *device, stow_kernel kernel, const stow_queue *queue,
                              const stow_launch *launch) {
    STOW_TRY(stow_device_enter(device));
    pthread_mutex_lock(&device->mutex);
    stow_status status = load(device, kernel);
    if (status == STOW_OK && launch)
        status = device->ops->launch(queue->native, device, device->kernels[kernel], launch);
    pthread_mutex_unlock(&device->mutex);
    return stow_device_leave(device, status);
}

stow_status stow_kernel_load(stow_device *device, stow_kernel kernel) {
    return use_kernel(device, kernel, NULL, NULL);
}

stow_status stow_kernel_launch(const stow_queue *queue, stow_kernel kernel,
                               const stow_launch *launch) {
    return use_kernel(queue->device, kernel, queue, launch);
}

stow_status stow_walk_launch(const stow_queue *queue, stow_kernel kernel, const stow_loops *loops,
                             void *const buffers[3], int64_t *groups) {
    stow_walk walk;
    STOW_TRY(stow_walk_of(queue->device, *loops, &walk));
    stow_launch launch = {walk.patches, &walk, sizeof walk, buffers, 3};
    if (groups) launch.groups = *groups = stow_min64(*groups, walk.patches);
    return stow_kernel_launch(queue, kernel, &launch);
}
