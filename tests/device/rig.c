#include "device/rig.h"

#include "device/native.h"
#include "support/cells.h"
#include "support/generate.h"
#include "support/property.h"
#include "support/random.h"

#include <stdlib.h>

enum { MOST_SPARE_BLOCKS = 8, STREAMS_KEPT = 2 /* the device's own, and native.c's */ };

stow_device_list devices;

stow_device *random_device(void) { return devices.devices[random_below(devices.count)]; }

bool is_cuda(void) { return stow_device_info_of(devices.devices[0])->backend == STOW_CUDA; }

bool is_stand_in(void) { return STAND_IN(devices.devices[0], stand_in_take_counts); }

stand_in_counts take_counts(void) { return STAND_IN(devices.devices[0], stand_in_take_counts)(); }

stow_queue *own_queue(stow_device *device) {
    stow_queue *queue = NULL;
    assert_ok(stow_device_queue(device, &queue));
    return queue;
}

int check_tidiness(void **state) {
    (void)state;
    free_case_memory();
    if (is_cuda()) assert_null(current_cuda_context(devices.devices[0]));
    if (!is_stand_in()) return 0;
    stand_in_counts left = take_counts();
    assert_int_equal(left.buffers, 0);
    assert_int_equal(left.pending, 0);
    assert_int_equal(left.streams, STREAMS_KEPT * devices.count);
    assert_in_range(left.pinned_blocks, 0, MOST_SPARE_BLOCKS * devices.count);
    return 0;
}

stow_view host_of(stow_form form) {
    stow_view type = {
        .dtype = form.dtype, .ndim = form.ndim, .itemsize = stow_dtype_size(form.dtype)};
    for (int a = 0; a < form.ndim; a++) type.shape[a] = form.shape[a];
    stow_view host = random_model(type);
    free_after_case(host.data);
    return host;
}

stow_device_array *array_of(stow_device *device, const stow_view *host) {
    stow_device_array *array = NULL;
    assert_ok(stow_device_array_create(device, NULL, host, NULL, &array));
    return array;
}

void assert_holds(const stow_device_array *array, const stow_view *expected) {
    stow_view got;
    assert_ok(stow_device_array_get_new(array, NULL, &got));
    assert_int_equal(got.ndim, expected->ndim);
    for (int a = 0; a < got.ndim; a++) {
        assert_int_equal(got.shape[a], expected->shape[a]);
        got.start[a] = expected->start[a];
    }
    assert_cells_equal(&got, expected);
    free(got.data);
}

lane random_lane(stow_device *device) {
    lane l = {.device = device};
    switch (random_below(is_cuda() ? 4 : 3)) {
    case 0: l.queue = own_queue(device); break;
    case 1: assert_ok(stow_queue_create(device, &l.queue)); break;
    case 2:
        l.callers_own = native->create_queue(device);
        assert_ok(stow_queue_wrap(device, l.callers_own, &l.queue));
        break;
    default: assert_ok(stow_queue_wrap(device, NULL, &l.queue)); /* the legacy default stream */
    }
    return l;
}

lane random_lane_or_none(stow_device *device) {
    return one_in(2) ? random_lane(device) : (lane){.device = device};
}

void wait_for_lane(const lane *l) {
    if (!l->queue) return;
    if (one_in(2))
        assert_ok(stow_queue_finish(l->queue));
    else
        native->finish(l->device, stow_queue_native(l->queue));
}

void close_lane(const lane *l) {
    stow_queue_destroy(l->queue);
    if (l->callers_own) native->destroy_queue(l->device, l->callers_own);
}

static void assert_is_current(stow_device *device) {
    if (is_cuda()) assert_ptr_equal(current_cuda_context(device), context_of(device));
}

static void *allocate_on_account(void *context, stow_device *device, int64_t bytes) {
    ledger *accounts = context;
    assert_is_current(device);
    if (accounts->most > 0 && accounts->allocated == accounts->most) return NULL;
    accounts->allocated++;
    accounts->last_bytes = bytes;
    return accounts->last_buffer = native->allocate(device, bytes - accounts->shortfall);
}

static void release_on_account(void *context, stow_device *device, void *native_buffer,
                               int64_t bytes) {
    ledger *accounts = context;
    accounts->released++;
    accounts->released_bytes += bytes;
    native->release(device, native_buffer);
}

stow_allocator allocator_of(ledger *accounts) {
    return (stow_allocator){allocate_on_account, release_on_account, .context = accounts};
}
