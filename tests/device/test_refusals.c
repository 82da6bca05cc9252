/* Mismatches, misuse, and want of memory. */
#include "device/native.h"
#include "device/rig.h"

#define assert_misuse(call, ...) assert_refused(call, STOW_ERR_ARGUMENT, __VA_ARGS__)

static void check_mismatch(stow_form other_form, const char *ours, const char *theirs) {
    stow_view host = host_of(F64_FORM(4, 6)), other = host_of(other_form);
    stow_device_array *array = array_of(devices.devices[0], &host);
    stow_device_array *other_array = array_of(devices.devices[0], &other);
    stow_multi_array *multi = NULL, *other_multi = NULL;
    assert_ok(stow_multi_array_create(&devices, NULL, &host, NULL, &multi));
#define assert_mismatch(call) assert_refused(call, STOW_ERR_MISMATCH, ours, theirs)
    assert_mismatch(stow_device_array_set(array, &other, NULL));
    assert_mismatch(stow_device_array_get(array, &other, NULL));
    assert_mismatch(stow_device_array_copy(array, other_array, NULL));
    assert_mismatch(stow_device_array_create(devices.devices[0], &other_form, &host, NULL,
                                             &(stow_device_array *){NULL}));
    assert_mismatch(stow_multi_array_create(&devices, &other_form, &host, NULL, &other_multi));
    assert_ok(stow_multi_array_create(&devices, NULL, &other, NULL, &other_multi));
    assert_mismatch(stow_multi_array_set(multi, &other, NULL));
    assert_mismatch(stow_multi_array_get(multi, &other, NULL));
    assert_mismatch(stow_multi_array_copy(multi, other_multi, NULL));
    assert_holds(array, &host);
    stow_device_array_destroy(array);
    stow_device_array_destroy(other_array);
    stow_multi_array_destroy(multi);
    stow_multi_array_destroy(other_multi);
}

TEST(a_mismatch_shows_both_sides) {
    check_mismatch(F64_FORM(6, 4), "(4, 6)", "(6, 4)");
    check_mismatch(F64_FORM(4, 6, 1), "(4, 6)", "(4, 6, 1)");
    check_mismatch((stow_form){.dtype = STOW_I64, .ndim = 2, .shape = {4, 6}}, "float64", "int64");
}

TEST(too_much_is_a_want_of_memory) {
    stow_device *device = devices.devices[0];
    stow_form huge = F64_FORM(devices.count, (int64_t)1 << 45);
    stow_device_array *array = NULL;
    stow_multi_array *multi = NULL;
    stow_pinned *pinned = NULL;
    assert_refused(
        stow_device_array_create(device, &F64_FORM((int64_t)1 << 45), NULL, NULL, &array),
        STOW_ERR_MEMORY, "device 0", "no room for 281474976710656 bytes");
    assert_refused(stow_multi_array_create(&devices, &huge, NULL, NULL, &multi), STOW_ERR_MEMORY,
                   "no room");
    assert_refused(stow_pinned_create(device, (int64_t)1 << 50, &pinned), STOW_ERR_MEMORY,
                   "memory");
    assert_true(!array && !multi && !pinned);
}

static stow_status create_with(stow_form form, stow_device_options options) {
    stow_device_array *array = NULL;
    stow_status status =
        stow_device_array_create(devices.devices[0], &form, NULL, &options, &array);
    assert_null(array);
    return status;
}

TEST(bad_forms_and_options_are_refused) {
    typedef stow_device_options options;
    assert_misuse(create_with(F64_FORM(4, -1), (options){0}), "-1");
    assert_misuse(create_with((stow_form){.dtype = STOW_F64, .ndim = 9}, (options){0}), "9");
    assert_misuse(create_with((stow_form){.dtype = STOW_OPAQUE}, (options){0}), "size");
    assert_misuse(create_with(F64_FORM(INT64_MAX, 2), (options){0}), "2^58");
    assert_misuse(create_with(F64_FORM(4, 6), (options){.strides = {40, 8}}), "(40, 8)", "overlap");
    assert_misuse(create_with(F64_FORM(4, 6), (options){.strides = {0, 8}}), "overlap");
    assert_misuse(create_with(F64_FORM(4, 6), (options){.strides = {INT64_MIN, 8}}), "strides");
    assert_misuse(create_with(F64_FORM(4, 6), (options){.strides = {-48, 8}, .offset = 143}), "143",
                  "144");
    assert_misuse(create_with(F64_FORM(4), (options){.offset = -1}), "offset");
    assert_misuse(create_with(F64_FORM(4), (options){.offset = INT64_MAX}), "offset");
    assert_misuse(create_with(F64_FORM(4), (options){.reserved = {1}}), "options");
}

TEST(bad_lists_of_devices_are_refused) {
    stow_device *device = devices.devices[0];
    const stow_device_list lists[] = {
        {0, {NULL}}, {STOW_MAX_DEVICES + 1, {device}}, {2, {device, NULL}}, {2, {device, device}}};
    stow_multi_array *multi = NULL;
    for (int i = 0; i < COUNT_OF(lists); i++)
        assert_misuse(stow_multi_array_create(&lists[i], &F64_FORM(4), NULL, NULL, &multi),
                      i < 2 ? "1 to 64" : "device 1");
    assert_misuse(
        stow_multi_array_assemble(1, (stow_device_array *[]){NULL}, &F64_FORM(4), NULL, &multi),
        "NULL");
    assert_misuse(
        stow_multi_array_assemble(-1, (stow_device_array *[]){NULL}, &F64_FORM(4), NULL, &multi),
        "1 to 64");
    assert_misuse(stow_devices_find((stow_backend)3, &(stow_device_list){0}), "not a back end");
}

TEST(another_devices_buffer_or_queue_is_refused) {
    if (devices.count < 2) skip();
    stow_view host = host_of(F64_FORM(4));
    stow_device *here = devices.devices[0], *there = devices.devices[1];
    stow_device_array *array = array_of(here, &host), *other = array_of(there, &host);
    stow_queue *queue = own_queue(there);
    assert_refused(stow_device_array_set(array, &host, queue), STOW_ERR_MISMATCH, "device 0",
                   "device 1");
    assert_refused(stow_device_array_copy(array, other, queue), STOW_ERR_MISMATCH, "device 0",
                   "device 1");
    assert_misuse(stow_queue_wrap(here, stow_queue_native(queue), &(stow_queue *){NULL}),
                  "context");
    assert_misuse(stow_device_array_wrap(here, stow_device_array_view(other).buffer, 32,
                                         &F64_FORM(4), NULL, &(stow_device_array *){NULL}),
                  "the buffer is");
    stow_device_array_destroy(array);
    stow_device_array_destroy(other);
}

TEST(what_cannot_keep_work_in_order_is_refused) {
    stow_device *device = devices.devices[0];
    stow_queue *queue = NULL;
    if (is_cuda()) {
        assert_misuse(stow_queue_wrap(device, (void *)2, &queue), "per-thread");
        return;
    }
    void *unordered = create_unordered_opencl_queue(device);
    if (!unordered) skip();
    assert_misuse(stow_queue_wrap(device, unordered, &queue), "out of order");
    assert_misuse(stow_queue_wrap(device, NULL, &queue), "NULL");
    native->destroy_queue(device, unordered);
}

TEST(host_memory_is_no_cuda_buffer) {
    if (!is_cuda()) skip();
    stow_view host = host_of(F64_FORM(4));
    assert_misuse(stow_device_array_wrap(devices.devices[0], host.data, 32, &F64_FORM(4), NULL,
                                         &(stow_device_array *){NULL}),
                  "not in this device's memory");
}

TEST(null_is_refused_or_ignored) {
    stow_device *device = devices.devices[0];
    stow_view host = host_of(F64_FORM(4)), out, no_data = host;
    stow_device_array *array = array_of(device, &host), *made = NULL;
    no_data.data = NULL;
    assert_misuse(stow_devices_find(STOW_ANY_BACKEND, NULL), "NULL");
    assert_misuse(stow_device_adopt_opencl(NULL, NULL, &(stow_device *){NULL}), "NULL");
    assert_misuse(stow_device_context(NULL, &(void *){NULL}), "NULL");
    assert_misuse(stow_device_queue(device, NULL), "NULL");
    assert_misuse(stow_queue_create(NULL, &(stow_queue *){NULL}), "NULL");
    assert_misuse(stow_queue_finish(NULL), "NULL");
    assert_misuse(stow_pinned_create(device, -1, &(stow_pinned *){NULL}), "bytes");
    assert_misuse(stow_device_array_create(NULL, NULL, &host, NULL, &made), "NULL");
    assert_misuse(stow_device_array_create(device, NULL, NULL, NULL, &made), "a form or a view");
    assert_misuse(stow_device_array_create(device, NULL, &host, NULL, NULL), "NULL");
    assert_misuse(stow_device_array_wrap(device, NULL, 32, &F64_FORM(4), NULL, &made), "NULL");
    assert_misuse(stow_device_array_wrap(device, NULL, 0, NULL, NULL, &made), "NULL");
    assert_misuse(stow_device_array_slice(NULL, 0, NULL, &made), "NULL");
    assert_misuse(stow_device_array_slice(array, 1, NULL, &made), "NULL");
    assert_misuse(stow_device_array_slice(array, 1, (stow_slice[]){stow_index(4)}, &made), "4");
    assert_misuse(stow_device_array_set(NULL, &host, NULL), "NULL");
    assert_misuse(stow_device_array_set(array, NULL, NULL), "NULL");
    assert_misuse(stow_device_array_get(array, &no_data, NULL), "NULL");
    assert_misuse(stow_device_array_get_new(NULL, NULL, &out), "NULL");
    assert_misuse(stow_device_array_copy(array, NULL, NULL), "NULL");
    assert_misuse(stow_multi_array_create(NULL, NULL, &host, NULL, &(stow_multi_array *){NULL}),
                  "NULL");
    assert_misuse(stow_multi_array_set(NULL, &host, NULL), "NULL");
    assert_misuse(stow_multi_array_get(NULL, &host, NULL), "NULL");
    assert_misuse(stow_multi_array_get_new(NULL, NULL, &out), "NULL");
    assert_misuse(stow_multi_array_copy(NULL, NULL, NULL), "NULL");
    assert_true(!stow_device_info_of(NULL) && !stow_device_function(NULL, "cuInit"));
    assert_true(!stow_queue_native(NULL) && !stow_pinned_data(NULL) &&
                !stow_device_array_view(NULL).device);
    assert_true(!stow_multi_array_form(NULL) && !stow_multi_array_devices(NULL) &&
                !stow_multi_array_part(NULL, 0));
    stow_queue_destroy(NULL);
    stow_pinned_destroy(NULL);
    stow_device_array_destroy(NULL);
    stow_multi_array_destroy(NULL);
    stow_device_array_destroy(array);
}

int test_refusals(void) {
    const struct CMUnitTest refusals[] = {
        DEVICE_TEST(a_mismatch_shows_both_sides),
        DEVICE_TEST(too_much_is_a_want_of_memory),
        DEVICE_TEST(bad_forms_and_options_are_refused),
        DEVICE_TEST(bad_lists_of_devices_are_refused),
        DEVICE_TEST(another_devices_buffer_or_queue_is_refused),
        DEVICE_TEST(what_cannot_keep_work_in_order_is_refused),
        DEVICE_TEST(host_memory_is_no_cuda_buffer),
        DEVICE_TEST(null_is_refused_or_ignored),
    };
    return cmocka_run_group_tests(refusals, NULL, NULL);
}
