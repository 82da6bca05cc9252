#include "device/native.h"

#include "support/check.h"

const native_operations *native;

static void *side_queues[STOW_MAX_DEVICES];

void *context_of(stow_device *device) {
    void *context = NULL;
    assert_ok(stow_device_context(device, &context));
    return context;
}

void start_native(const stow_device_list *list) {
    bool is_cuda = stow_device_info_of(list->devices[0])->backend == STOW_CUDA;
    native = is_cuda ? &native_cuda : &native_opencl;
    for (int i = 0; i < list->count; i++) side_queues[i] = native->create_queue(list->devices[i]);
}

static void *side_queue(const stow_device *device) {
    return side_queues[stow_device_info_of(device)->ordinal];
}

void write_buffer(stow_device *device, void *buffer, const void *from, int64_t bytes) {
    if (bytes == 0) return;
    native->write(device, side_queue(device), buffer, from, bytes);
    native->finish(device, side_queue(device));
}

void read_buffer(stow_device *device, void *buffer, void *to, int64_t bytes) {
    if (bytes == 0) return;
    native->read(device, side_queue(device), buffer, to, bytes);
    native->finish(device, side_queue(device));
}
