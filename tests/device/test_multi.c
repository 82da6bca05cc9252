/* Multi-device arrays, by example. */
#include "device/native.h"
#include "device/rig.h"
#include "support/cells.h"

#include <stdlib.h>
#include <string.h>

static const stow_splay clone = {.kind = STOW_SPLAY_CLONE};

static stow_multi_array *multi_of(const stow_device_list *list, const stow_view *host,
                                  const stow_splay *splay) {
    stow_multi_array *array = NULL;
    assert_ok(
        stow_multi_array_create(list, NULL, host, &(stow_multi_options){.splay = splay}, &array));
    return array;
}

static void assert_whole_is(const stow_multi_array *array, const stow_view *expected) {
    stow_view got;
    assert_ok(stow_multi_array_get_new(array, NULL, &got));
    assert_cells_equal(expected, &got);
    free(got.data);
}

TEST(the_default_is_equal_slabs_of_zeros_along_the_outermost_axis) {
    const int n = devices.count;
    for (stow_order order = STOW_ROW_MAJOR; order <= STOW_COLUMN_MAJOR; order++) {
        stow_form form = F64_FORM(2 * n + 1, 2 * n + 1);
        form.order = order;
        stow_multi_array *array = NULL;
        assert_ok(stow_multi_array_create(&devices, &form, NULL, NULL, &array));
        for (int i = 0, axis = order == STOW_COLUMN_MAJOR; i < n; i++) {
            stow_view part = stow_device_array_view(stow_multi_array_part(array, i)).cells;
            assert_int_equal(part.start[axis], i == 0 ? 0 : 2 * i + 1);
            assert_int_equal(part.shape[axis], i == 0 ? 3 : 2);
            assert_true(part.shape[!axis] == 2 * n + 1 && part.strides[!axis] == 8);
            assert_ptr_equal(stow_multi_array_devices(array)->devices[i], devices.devices[i]);
        }
        assert_true(!stow_multi_array_part(array, -1) && !stow_multi_array_part(array, n));
        assert_int_equal(stow_multi_array_devices(array)->count, n);
        assert_memory_equal(stow_multi_array_form(array)->shape, form.shape, sizeof form.shape);
        stow_view zeros = host_of(form);
        memset(zeros.data, 0, (size_t)(8 * stow_view_count(&zeros)));
        assert_whole_is(array, &zeros);
        stow_multi_array_destroy(array);
    }
}

TEST(every_clone_is_set_and_the_first_is_got) {
    stow_view host = host_of(F64_FORM(4, 6)), other = host_of(F64_FORM(4, 6));
    stow_multi_array *array = multi_of(&devices, &host, &clone);
    for (int i = 0; i < devices.count; i++) assert_holds(stow_multi_array_part(array, i), &host);
    assert_ok(stow_device_array_set(stow_multi_array_part(array, 0), &other, NULL));
    assert_ok(stow_multi_array_copy(array, array, NULL));
    assert_whole_is(array, &other);
    stow_multi_array_destroy(array);
}

TEST(the_callers_allocator_serves_each_part_and_is_repaid_if_it_fails) {
    ledger accounts = {.most = 2 * devices.count - 1};
    stow_multi_options options = {.allocator = allocator_of(&accounts)};
    stow_view host = host_of(F64_FORM(devices.count, 6));
    stow_multi_array *array = NULL, *second = NULL;
    assert_ok(stow_multi_array_create(&devices, NULL, &host, &options, &array));
    assert_true(accounts.allocated == devices.count && accounts.last_bytes == 48);
    assert_whole_is(array, &host);
    assert_refused(stow_multi_array_create(&devices, NULL, &host, &options, &second),
                   STOW_ERR_MEMORY, "allocator");
    assert_true(!second && accounts.released == devices.count - 1);
    stow_multi_array_destroy(array);
    assert_int_equal(accounts.released, accounts.allocated);
}

TEST(assembled_parts_are_shared_and_must_fit_the_splay) {
    stow_view host = host_of(F64_FORM(4, 6)), other = host_of(F64_FORM(4, 6));
    stow_multi_options options = {.splay = &clone};
    stow_device_array *parts[STOW_MAX_DEVICES] = {NULL};
    stow_multi_array *array = NULL;
    for (int i = 0; i < devices.count; i++) parts[i] = array_of(devices.devices[i], &host);
    assert_refused(
        stow_multi_array_assemble(devices.count, parts, &F64_FORM(4, 7), &options, &array),
        STOW_ERR_MISMATCH, "part 0", "(4, 6)", "(4, 7)");
    assert_ok(stow_multi_array_assemble(devices.count, parts, &F64_FORM(4, 6), &options, &array));
    assert_ok(stow_multi_array_set(array, &other, NULL));
    stow_multi_array_destroy(array);
    for (int i = 0; i < devices.count; i++) {
        assert_holds(parts[i], &other);
        stow_device_array_destroy(parts[i]);
    }
}

TEST(another_set_of_devices_is_refused) {
    if (devices.count < 2) skip();
    stow_view host = host_of(F64_FORM(4, 6));
    stow_device *a = devices.devices[0], *b = devices.devices[1];
    stow_multi_array *both = multi_of(&(stow_device_list){2, {a, b}}, &host, NULL);
    stow_multi_array *first = multi_of(&(stow_device_list){1, {a}}, &host, NULL);
    stow_multi_array *second = multi_of(&(stow_device_list){1, {b}}, &host, NULL);
    assert_refused(stow_multi_array_copy(both, first, NULL), STOW_ERR_MISMATCH,
                   "only the destination", "device 1");
    assert_refused(stow_multi_array_copy(second, both, NULL), STOW_ERR_MISMATCH, "only the source",
                   "device 0");
    assert_refused(stow_multi_array_copy(first, second, NULL), STOW_ERR_MISMATCH, "devices differ");
    stow_queue *swapped[] = {own_queue(b), own_queue(a)}, *lacking[] = {own_queue(a), NULL};
    assert_refused(stow_multi_array_set(both, &host, swapped), STOW_ERR_MISMATCH, "device 0",
                   "device 1");
    assert_refused(stow_multi_array_get(both, &host, lacking), STOW_ERR_ARGUMENT, "queue 1");
    stow_multi_array_destroy(both);
    stow_multi_array_destroy(first);
    stow_multi_array_destroy(second);
}

TEST(a_device_that_is_held_up_does_not_hold_up_the_others) {
    if (devices.count < 2) skip();
    stow_view old = host_of(F64_FORM(40, 60)), host = host_of(F64_FORM(40, 60));
    stow_multi_array *from = multi_of(&devices, &old, &clone),
                     *to = multi_of(&devices, &old, &clone);
    stow_queue *queues[STOW_MAX_DEVICES] = {NULL};
    for (int i = 0; i < devices.count; i++)
        assert_ok(stow_queue_create(devices.devices[i], &queues[i]));

    void *held = native->hold(devices.devices[0], stow_queue_native(queues[0]));
    assert_ok(stow_multi_array_set(from, &host, queues));
    assert_ok(stow_multi_array_copy(to, from, queues));
    for (int i = 1; i < devices.count; i++) {
        stow_queue_destroy(queues[i]);
        assert_holds(stow_multi_array_part(to, i), &host);
    }
    if (held && is_cuda()) assert_holds(stow_multi_array_part(to, 0), &old);
    native->let_go(devices.devices[0], held);
    stow_queue_destroy(queues[0]);
    assert_holds(stow_multi_array_part(to, 0), &host);
    stow_multi_array_destroy(from);
    stow_multi_array_destroy(to);
}

int test_multi(void) {
    const struct CMUnitTest multi[] = {
        DEVICE_TEST(the_default_is_equal_slabs_of_zeros_along_the_outermost_axis),
        DEVICE_TEST(every_clone_is_set_and_the_first_is_got),
        DEVICE_TEST(the_callers_allocator_serves_each_part_and_is_repaid_if_it_fails),
        DEVICE_TEST(assembled_parts_are_shared_and_must_fit_the_splay),
        DEVICE_TEST(another_set_of_devices_is_refused),
        DEVICE_TEST(a_device_that_is_held_up_does_not_hold_up_the_others),
    };
    return cmocka_run_group_tests(multi, NULL, NULL);
}
