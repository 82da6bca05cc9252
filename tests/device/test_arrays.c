/* Devices, and who owns an array's buffer. */
#include "device/native.h"
#include "device/rig.h"

#include <string.h>

TEST(devices_are_described_and_stay_the_same) {
    stow_device_list again;
    assert_ok(stow_devices_find(is_cuda() ? STOW_CUDA : STOW_OPENCL, &again));
    for (int i = 0; i < devices.count; i++) {
        const stow_device_info *info = stow_device_info_of(devices.devices[i]);
        assert_ptr_equal(again.devices[i], devices.devices[i]);
        assert_int_equal(info->ordinal, i);
        assert_true(*info->name && info->memory_bytes >= 64 * MIB);
        assert_true(strlen(info->pci) == 0 || strlen(info->pci) >= strlen("0000:d1:00.0"));
        assert_true(strlen(info->uuid) == 0 || strlen(info->uuid) == 36);
        assert_null(stow_device_function(devices.devices[i], "noSuchFunction"));
        if (is_cuda())
            assert_ptr_equal(context_of(devices.devices[i]),
                             primary_cuda_context(devices.devices[i]));
    }
}

TEST(an_array_from_the_host_keeps_its_order) {
    stow_view host = host_of(F64_FORM(4, 6)), transposed;
    assert_ok(stow_view_transpose(&host, NULL, &transposed));
    stow_device_array *array = array_of(devices.devices[0], &transposed);
    stow_device_view view = stow_device_array_view(array);
    assert_true(view.offset == 0 && view.cells.strides[0] == 8 && view.cells.strides[1] == 48);
    assert_holds(array, &transposed);
    stow_device_array_destroy(array);
}

TEST(the_callers_allocator_is_asked_once_and_repaid_by_the_last_view) {
    ledger accounts = {0};
    stow_device_options options = {
        .strides = {64, 8}, .offset = 24, .allocator = allocator_of(&accounts)};
    stow_view host = host_of(F64_FORM(4, 6)), expected;
    stow_device_array *array = NULL, *rows = NULL, *row = NULL;
    assert_ok(stow_device_array_create(devices.devices[0], NULL, &host, &options, &array));
    assert_int_equal(accounts.last_bytes, 24 + 3 * 64 + 6 * 8);
    assert_ok(stow_device_array_slice(array, 1, (stow_slice[]){stow_range(1, 4, 2)}, &rows));
    assert_ok(stow_device_array_slice(rows, 1, (stow_slice[]){stow_index(-1)}, &row));
    stow_device_array_destroy(array);
    stow_device_array_destroy(rows);
    assert_int_equal(accounts.released, 0);
    assert_ptr_equal(stow_device_array_view(row).buffer, accounts.last_buffer);
    assert_ok(stow_view_slice(&host, 1, (stow_slice[]){stow_index(3)}, &expected));
    assert_holds(row, &expected);
    stow_device_array_destroy(row);
    assert_true(accounts.allocated == 1 && accounts.released == 1);
    assert_int_equal(accounts.released_bytes, accounts.last_bytes);
}

TEST(an_allocator_is_not_asked_for_nothing) {
    ledger accounts = {0};
    stow_device_options options = {.allocator = allocator_of(&accounts)};
    stow_device_array *array = NULL;
    assert_ok(
        stow_device_array_create(devices.devices[0], &F64_FORM(4, 0), NULL, &options, &array));
    stow_device_array_destroy(array);
    assert_true(accounts.allocated == 0 && accounts.released == 0);
}

TEST(an_allocator_may_fail_or_fall_short) {
    ledger accounts = {.most = 1, .shortfall = 1};
    stow_device_options options = {.allocator = allocator_of(&accounts)};
    stow_device *device = devices.devices[0];
    stow_device_array *array = NULL;
    assert_refused(stow_device_array_create(device, &F64_FORM(100), NULL, &options, &array),
                   STOW_ERR_ARGUMENT, "799 bytes", "needs 800");
    assert_refused(stow_device_array_create(device, &F64_FORM(100), NULL, &options, &array),
                   STOW_ERR_MEMORY, "allocator", "800 bytes");
    assert_true(!array && accounts.released == 1);
}

TEST(a_wrapped_buffer_is_only_borrowed) {
    stow_device *device = devices.devices[0];
    stow_view first = host_of(F64_FORM(4, 6)), second = host_of(F64_FORM(4, 6));
    void *memory = native->allocate(device, 192);
    write_buffer(device, memory, first.data, 192);
    stow_device_array *array = NULL;
    assert_ok(stow_device_array_wrap(device, memory, 0, &F64_FORM(4, 6), NULL, &array));
    assert_holds(array, &first);
    assert_ok(stow_device_array_set(array, &second, NULL));
    stow_device_array_destroy(array);
    read_buffer(device, memory, first.data, 192);
    assert_memory_equal(first.data, second.data, 192);
    native->release(device, memory);
}

TEST(a_buffer_that_is_too_small_is_refused_and_stays_the_callers) {
    stow_device *device = devices.devices[0];
    void *memory = native->allocate(device, 192);
    ledger accounts = {0};
    const struct {
        int64_t declared, offset, stride;
        const char *has, *needs;
    } cases[] = {{0, 1, 8, "has 192", "needs 193"},
                 {0, 0, 16, "has 192", "needs 376"},
                 {191, 0, 8, "has 191", "needs 192"},
                 {4096, 8, 8, "has 192", "needs 200"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        stow_device_options options = {.strides = {cases[i].stride},
                                       .offset = cases[i].offset,
                                       .allocator = allocator_of(&accounts)};
        stow_device_array *array = NULL;
        assert_refused(stow_device_array_wrap(device, memory, cases[i].declared, &F64_FORM(24),
                                              &options, &array),
                       STOW_ERR_ARGUMENT, cases[i].has, cases[i].needs);
        assert_true(!array && accounts.released == 0);
    }
    native->release(device, memory);
}

/* As a pool hands them out. */
TEST(cuda_pointers_into_one_allocation_are_measured_and_may_overlap) {
    if (!is_cuda()) skip();
    stow_device *device = devices.devices[0];
    stow_view host = host_of(F64_FORM(24)), expected;
    stow_device_array *whole = array_of(device, &host), *front = NULL, *back = NULL;
    char *memory = stow_device_array_view(whole).buffer;
    assert_refused(stow_device_array_wrap(device, memory + 32, 0, &F64_FORM(21), NULL, &back),
                   STOW_ERR_ARGUMENT, "has 160");
    assert_ok(stow_device_array_wrap(device, memory + 32, 0, &F64_FORM(20), NULL, &back));
    assert_ok(stow_device_array_wrap(device, memory, 0, &F64_FORM(20), NULL, &front));
    assert_ok(stow_device_array_copy(back, front, NULL));
    assert_ok(stow_view_slice(&host, 1, (stow_slice[]){stow_range(0, 20, 1)}, &expected));
    assert_holds(back, &expected);
    stow_device_array_destroy(front);
    stow_device_array_destroy(back);
    stow_device_array_destroy(whole);
}

TEST(the_callers_opencl_context_is_adopted_and_retained) {
    if (is_cuda()) skip();
    stow_device *found = devices.devices[0], *adopted = NULL, *again = NULL;
    void *context = create_opencl_context(found), *id = stow_device_info_of(found)->native;
    assert_ok(stow_device_adopt_opencl(context, id, &adopted));
    assert_ok(stow_device_adopt_opencl(context, id, &again));
    if (devices.count > 1)
        assert_refused(stow_device_adopt_opencl(context,
                                                stow_device_info_of(devices.devices[1])->native,
                                                &(stow_device *){NULL}),
                       STOW_ERR_ARGUMENT, "not one of the context's");
    release_opencl_context(found, context);
    assert_true(again == adopted && adopted != found && context_of(adopted) == context);
    assert_int_equal(stow_device_info_of(adopted)->ordinal, -1);

    stow_view host = host_of(F64_FORM(4, 6));
    void *memory = native->allocate(adopted, 192), *commands = native->create_queue(adopted);
    stow_device_array *source = array_of(found, &host), *array = NULL;
    stow_queue *queue = NULL;
    assert_refused(stow_queue_wrap(found, commands, &queue), STOW_ERR_ARGUMENT,
                   "stow_device_adopt_opencl");
    assert_ok(stow_queue_wrap(adopted, commands, &queue));
    assert_ok(stow_device_array_wrap(adopted, memory, 0, &F64_FORM(4, 6), NULL, &array));
    assert_ok(stow_device_array_copy(array, source, queue));
    stow_queue_destroy(queue);
    assert_holds(array, &host);
    stow_device_array_destroy(array);
    stow_device_array_destroy(source);
    native->destroy_queue(adopted, commands);
    native->release(adopted, memory);
}

int test_arrays(void) {
    const struct CMUnitTest arrays[] = {
        DEVICE_TEST(devices_are_described_and_stay_the_same),
        DEVICE_TEST(an_array_from_the_host_keeps_its_order),
        DEVICE_TEST(the_callers_allocator_is_asked_once_and_repaid_by_the_last_view),
        DEVICE_TEST(an_allocator_is_not_asked_for_nothing),
        DEVICE_TEST(an_allocator_may_fail_or_fall_short),
        DEVICE_TEST(a_wrapped_buffer_is_only_borrowed),
        DEVICE_TEST(a_buffer_that_is_too_small_is_refused_and_stays_the_callers),
        DEVICE_TEST(cuda_pointers_into_one_allocation_are_measured_and_may_overlap),
        DEVICE_TEST(the_callers_opencl_context_is_adopted_and_retained),
    };
    return cmocka_run_group_tests(arrays, NULL, NULL);
}
