/* The order of the library's work and the caller's, and what runs beside the host. */
#include "device/native.h"
#include "device/rig.h"
#include "support/cells.h"
#include "support/property.h"

#include <string.h>

enum { MARK = 0x3c };

/* Does what a kernel would, with only what the view says, and the same to the model. */
static void enqueue_marking(const stow_device_array *array, void *queue, const stow_view *model) {
    stow_device_view view = stow_device_array_view(array);
    FOR_EACH_CELL(c, 2, box_of_shape(2, view.cells.shape)) {
        int64_t offset =
            view.offset + c.index[0] * view.cells.strides[0] + c.index[1] * view.cells.strides[1];
        native->fill(view.device, queue, view.buffer, offset, 8, MARK);
        memset((char *)model->data + c.index[0] * model->strides[0] +
                   c.index[1] * model->strides[1],
               MARK, 8);
    }
}

/* Sets, marks and gets with no wait between them. */
static void check_order(stow_device *device, stow_queue *queue, void *native_queue) {
    const stow_slice some[] = {stow_range(3, 0, -2), stow_range(1, 6, 2)};
    stow_view host = host_of(F64_FORM(4, 6)), got = host_of(F64_FORM(4, 6));
    stow_view expected = host_of(F64_FORM(4, 6)), marked;
    stow_device_array *array = array_of(device, &got), *part = NULL;
    copy_cells(&expected, &host);
    assert_ok(stow_view_slice(&expected, 2, some, &marked));
    assert_ok(stow_device_array_slice(array, 2, some, &part));

    assert_ok(stow_device_array_set(array, &host, queue));
    enqueue_marking(part, native_queue, &marked);
    assert_ok(stow_device_array_get(array, &got, queue));
    if (queue) native->finish(device, native_queue);
    assert_cells_equal(&got, &expected);
    stow_device_array_destroy(part);
    stow_device_array_destroy(array);
}

static void ordering(void) {
    lane l = random_lane(random_device());
    if (l.callers_own) assert_ptr_equal(stow_queue_native(l.queue), l.callers_own);
    check_order(l.device, l.queue, stow_queue_native(l.queue));
    close_lane(&l);
}

TEST(a_queue_orders_transfers_and_the_callers_work) { check_property(20, ordering); }

TEST(blocking_calls_come_after_the_devices_own_queue) {
    stow_device *device = devices.devices[devices.count - 1];
    stow_queue_destroy(own_queue(device)); /* which does nothing */
    check_order(device, NULL, stow_queue_native(own_queue(device)));
}

TEST(blocking_calls_come_after_cudas_default_stream) {
    if (!is_cuda()) skip();
    check_order(devices.devices[0], NULL, NULL);
}

TEST(transfers_with_a_queue_return_before_they_are_done) {
    stow_device *device = devices.devices[0];
    stow_view host = host_of(F64_FORM(40, 60)), got = host;
    stow_pinned *pinned = NULL;
    stow_queue *queue = NULL;
    assert_ok(stow_pinned_create(device, 40 * 60 * 8, &pinned));
    assert_ok(stow_queue_create(device, &queue));
    got.data = memset(stow_pinned_data(pinned), 0, 40 * 60 * 8);
    stow_device_array *first = array_of(device, &got), *second = array_of(device, &got);

    void *held = native->hold(device, stow_queue_native(queue));
    assert_ok(stow_device_array_set(first, &host, queue));
    assert_ok(stow_device_array_copy(second, first, queue));
    assert_ok(stow_device_array_get(second, &got, queue));
    if (held) assert_memory_not_equal(got.data, host.data, 8);
    native->let_go(device, held);
    stow_queue_destroy(queue); /* which finishes it */
    assert_cells_equal(&got, &host);
    stow_device_array_destroy(first);
    stow_device_array_destroy(second);
    stow_pinned_destroy(pinned);
}

/* The host packs a reversed view, but only once the queue has filled it. */
TEST(rearranging_waits_for_earlier_work_on_the_queue) {
    stow_device *device = devices.devices[0];
    const stow_slice backwards[] = {stow_range(STOW_NONE, STOW_NONE, -1)};
    stow_view host = host_of(F64_FORM(5000)), between = host_of(F64_FORM(5000)), reversed;
    stow_device_array *first = array_of(device, &host), *second = array_of(device, &between);
    stow_queue *queue = NULL;
    assert_ok(stow_queue_create(device, &queue));
    assert_ok(stow_view_slice(&between, 1, backwards, &reversed));
    assert_ok(stow_device_array_get(first, &between, queue));
    assert_ok(stow_device_array_set(second, &reversed, queue));
    stow_queue_destroy(queue);
    assert_ok(stow_view_slice(&host, 1, backwards, &reversed));
    assert_holds(second, &reversed);
    stow_device_array_destroy(first);
    stow_device_array_destroy(second);
}

static void destroying_early(void) {
    lane l = random_lane(random_device());
    stow_view host = host_of(F64_FORM(300, 200)), got = host_of(F64_FORM(300, 200));
    stow_device_array *first = array_of(l.device, &host), *second = array_of(l.device, &got);
    assert_ok(stow_device_array_copy(second, first, l.queue));
    stow_device_array_destroy(first);
    assert_ok(stow_device_array_get(second, &got, l.queue));
    stow_device_array_destroy(second);
    assert_cells_equal(&got, &host);
    close_lane(&l);
}

TEST(a_buffer_outlasts_its_transfers) { check_property(10, destroying_early); }

TEST(a_wrapped_queue_is_only_borrowed) {
    stow_device *device = devices.devices[0];
    void *mine = native->create_queue(device);
    for (int round = 0; round < 2; round++) {
        stow_queue *queue = NULL;
        assert_ok(stow_queue_wrap(device, mine, &queue));
        check_order(device, queue, mine);
        stow_queue_destroy(queue);
    }
    native->destroy_queue(device, mine);
}

TEST(the_callers_cuda_context_stays_current) {
    if (!is_cuda()) skip();
    stow_device *other = devices.devices[devices.count - 1];
    set_cuda_context(other, context_of(other));
    check_property(6, ordering);
    check_property(6, destroying_early);
    assert_ptr_equal(current_cuda_context(other), context_of(other));
    set_cuda_context(other, NULL);
}

int test_queues(void) {
    const struct CMUnitTest queues[] = {
        DEVICE_TEST(a_queue_orders_transfers_and_the_callers_work),
        DEVICE_TEST(blocking_calls_come_after_the_devices_own_queue),
        DEVICE_TEST(blocking_calls_come_after_cudas_default_stream),
        DEVICE_TEST(transfers_with_a_queue_return_before_they_are_done),
        DEVICE_TEST(rearranging_waits_for_earlier_work_on_the_queue),
        DEVICE_TEST(a_buffer_outlasts_its_transfers),
        DEVICE_TEST(a_wrapped_queue_is_only_borrowed),
        DEVICE_TEST(the_callers_cuda_context_stays_current),
    };
    return cmocka_run_group_tests(queues, NULL, NULL);
}
