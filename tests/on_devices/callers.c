#include "on_devices/callers.h"

#include "support/random.h"

#include <stowage/on_devices.h>

enum { MOST_KEPT = 64 };

static stow_device_array *buffers[MOST_KEPT];
static stow_queue *streams[MOST_KEPT];
static int buffer_count, stream_count;

void *create_own_stream(stow_device *device) {
    assert_true(stream_count < MOST_KEPT);
    assert_ok(stow_queue_create(device, &streams[stream_count]));
    return stow_queue_native(streams[stream_count++]);
}

own_buffer create_own_buffer(int device, int64_t bytes) {
    stow_device_list found;
    assert_ok(stow_devices_find(STOW_ANY_BACKEND, &found));
    own_buffer b = {.device = found.devices[device % found.count]};
    const stow_form form = {.dtype = STOW_U8, .ndim = 1, .shape = {bytes}};
    assert_true(buffer_count < MOST_KEPT);
    assert_ok(stow_device_array_create(b.device, &form, NULL, NULL, &b.bytes));
    buffers[buffer_count++] = b.bytes;
    b.native = stow_device_array_view(b.bytes).buffer;
    b.where.stream = create_own_stream(b.device);
    if (stow_device_info_of(b.device)->backend == STOW_OPENCL) b.where.backend = STOW_OPENCL;
    return b;
}

void release_own_buffers(void) {
    while (stream_count > 0) stow_queue_destroy(streams[--stream_count]);
    while (buffer_count > 0) stow_device_array_destroy(buffers[--buffer_count]);
}

stow_array *random_wrapped_device_array(const crew *c, const stow_view *type) {
    wrapping w = random_wrapping(c, type, random_order());
    const own_buffer b = create_own_buffer(c->rank + random_below(2), w.memory.bytes);
    const int64_t offset = (char *)w.memory.view.data - w.memory.memory;
    const bool uses_default_stream = one_in(3);
    w.options.device = b.where;
    if (b.where.backend == STOW_OPENCL) {
        w.memory.view.data = b.native;
        w.options.device.offset = offset;
    } else {
        w.memory.view.data = (char *)b.native + offset;
        if (uses_default_stream) w.options.device.stream = NULL;
    }
    stow_array *array = NULL;
    assert_ok(stow_array_wrap(c->team, &w.memory.view, &w.box, &w.options, &array));
    assert_int_equal(stow_array_spec(array)->memory, STOW_MEMORY_DEVICE);
    return array;
}

static void (*current_property)(const crew *c);

static void run_and_release(const crew *c) {
    current_property(c);
    release_own_buffers();
}

void check_device_property(int cases, void (*property)(const crew *c)) {
    current_property = property;
    check_crew_property(cases, run_and_release);
}
