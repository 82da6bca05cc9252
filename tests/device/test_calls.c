/* How the library uses the driver, by the stand-in's counts. */
#include "device/rig.h"

static int64_t copies(stand_in_counts c) {
    return c.calls[STAND_IN_UPLOAD] + c.calls[STAND_IN_DOWNLOAD] + c.calls[STAND_IN_WITHIN];
}

/* The call moves just these bytes, in so few calls. */
#define assert_moves(call, kind, most_calls, wanted_bytes)                                         \
    do {                                                                                           \
        take_counts();                                                                             \
        assert_ok(call);                                                                           \
        stand_in_counts c = take_counts();                                                         \
        assert_in_range(copies(c), 1, most_calls);                                                 \
        assert_int_equal(c.calls[kind], copies(c));                                                \
        assert_int_equal(c.bytes[kind], wanted_bytes);                                             \
    } while (0)

/* Kernels do it all, and nothing crosses the bus. */
#define assert_launches(call, wanted)                                                              \
    do {                                                                                           \
        take_counts();                                                                             \
        assert_ok(call);                                                                           \
        stand_in_counts c = take_counts();                                                         \
        assert_int_equal(copies(c), 0);                                                            \
        assert_int_equal(c.launches, wanted);                                                      \
    } while (0)

static void check_window(const stow_slice *slices, int most_calls) {
    stow_view host = host_of(F64_FORM(30, 41, 50)), window, transposed;
    stow_device_array *whole = array_of(devices.devices[0], &host), *part = NULL, *twin = NULL;
    stow_device_array *other = array_of(devices.devices[0], &host);
    assert_ok(stow_view_slice(&host, 3, slices, &window));
    assert_ok(stow_device_array_slice(whole, 3, slices, &part));
    assert_ok(stow_device_array_slice(other, 3, slices, &twin));
    stow_view packed = host_of(stow_form_of(&window));
    assert_ok(stow_view_wrap(packed.data, STOW_F64, 0, packed.ndim, packed.shape, STOW_COLUMN_MAJOR,
                             &transposed));
    int64_t bytes = 8 * stow_view_count(&window);
    const stow_view sides[] = {window, packed, transposed};
    for (int i = 0; i < COUNT_OF(sides); i++) {
        assert_moves(stow_device_array_set(part, &sides[i], NULL), STAND_IN_UPLOAD, most_calls,
                     bytes);
        assert_moves(stow_device_array_get(part, &sides[i], NULL), STAND_IN_DOWNLOAD, most_calls,
                     bytes);
    }
    assert_launches(stow_device_array_copy(twin, part, NULL), 1);
    stow_device_array_destroy(part);
    stow_device_array_destroy(twin);
    stow_device_array_destroy(whole);
    stow_device_array_destroy(other);
}

TEST(boxes_and_faces_take_one_call) {
    stow_slice all = stow_all(), inner = stow_range(1, -1, 1), back = stow_range(-2, 0, -1);
    check_window((stow_slice[]){all, all, all}, 1);
    check_window((stow_slice[]){inner, inner, inner}, 1);
    check_window((stow_slice[]){back, inner, back}, 1);
    check_window((stow_slice[]){inner, inner, stow_index(1)}, 1);
    check_window((stow_slice[]){inner, stow_index(1), inner}, 1);
}

TEST(a_kernel_packs_rows_that_are_too_short_for_a_copy_engine) {
    stow_view host = host_of(F64_FORM(500, 40)), column = host_of(F64_FORM(500));
    stow_device_array *whole = array_of(devices.devices[0], &host), *part = NULL;
    assert_ok(stow_device_array_slice(whole, 2, (stow_slice[]){stow_all(), stow_index(1)}, &part));
    STAND_IN(devices.devices[0], stand_in_fail)("cuMemcpy3DAsync_v2", 1, 999);
    take_counts();
    assert_ok(stow_device_array_get(part, &column, NULL));
    assert_ok(stow_device_array_set(part, &column, NULL));
    assert_int_equal(take_counts().launches, 2);
    STAND_IN(devices.devices[0], stand_in_fail)("*", 0, 0);
    stow_device_array_destroy(part);
    stow_device_array_destroy(whole);
}

TEST(steps_take_a_few_calls_and_not_one_for_each_row) {
    stow_slice all = stow_all(), even = stow_range(0, STOW_NONE, 2);
    check_window((stow_slice[]){all, all, even}, 1);
    check_window((stow_slice[]){even, all, all}, 1);
    check_window((stow_slice[]){all, even, all}, 2);
    check_window((stow_slice[]){even, even, even}, 1);
}

TEST(staging_memory_is_pinned_and_used_again) {
    stow_view host = host_of(F64_FORM(300, 600)), even;
    assert_ok(
        stow_view_slice(&host, 2, (stow_slice[]){stow_all(), stow_range(0, STOW_NONE, 2)}, &even));
    stow_device_array *array = array_of(devices.devices[0], &even);
    take_counts();
    assert_ok(stow_device_array_set(array, &even, NULL));
    stand_in_counts c = take_counts();
    assert_true(copies(c) == 1 && c.pageable_bytes == 0 && c.pinnings == 0);
    stow_device_array_destroy(array);
}

TEST(transposes_overlaps_and_copies_to_a_peer_stay_off_the_host) {
    stow_view host = host_of(F64_FORM(70, 70));
    stow_device_array *array = array_of(devices.devices[0], &host), *turned = NULL;
    stow_device_array *peer = array_of(devices.devices[1], &host), *reversed = NULL;
    stow_form columns = F64_FORM(70, 70);
    columns.order = STOW_COLUMN_MAJOR;
    assert_ok(stow_device_array_create(devices.devices[0], &columns, NULL, NULL, &turned));
    assert_ok(stow_device_array_slice(array, 1, &(stow_slice){STOW_NONE, STOW_NONE, -1, false},
                                      &reversed));
    assert_launches(stow_device_array_copy(turned, array, NULL), 1);
    assert_launches(stow_device_array_copy(reversed, array, NULL), 2);
    assert_launches(stow_device_array_copy(peer, turned, NULL), 2);
    stow_device_array_destroy(array);
    stow_device_array_destroy(turned);
    stow_device_array_destroy(peer);
    stow_device_array_destroy(reversed);
}

TEST(pinned_memory_is_not_taken_for_a_devices) {
    stow_pinned *pinned = NULL;
    stow_device_array *array = NULL;
    assert_ok(stow_pinned_create(devices.devices[0], 800, &pinned));
    assert_refused(stow_device_array_wrap(devices.devices[0], stow_pinned_data(pinned), 800,
                                          &F64_FORM(100), NULL, &array),
                   STOW_ERR_ARGUMENT, "not in this device's memory");
    stow_pinned_destroy(pinned);
}

static void check_overlap(stow_form form) {
    stow_view host = host_of(form);
    stow_multi_array *array = NULL, *other = NULL;
    int64_t bytes = 8 * stow_view_count(&host);
    assert_ok(stow_multi_array_create(&devices, &form, NULL, NULL, &array));
    assert_ok(stow_multi_array_create(&devices, &form, NULL, NULL, &other));
    for (int kind = STAND_IN_UPLOAD; kind <= STAND_IN_WITHIN; kind++) {
        take_counts();
        assert_ok(kind == STAND_IN_UPLOAD     ? stow_multi_array_set(array, &host, NULL)
                  : kind == STAND_IN_DOWNLOAD ? stow_multi_array_get(array, &host, NULL)
                                              : stow_multi_array_copy(other, array, NULL));
        stand_in_counts c = take_counts();
        assert_true(copies(c) + c.launches == devices.count && c.pending == 0);
        assert_int_equal(c.bytes[kind], kind == STAND_IN_WITHIN ? 0 : bytes);
        assert_int_equal(c.most_busy_devices, devices.count);
    }
    stow_multi_array_destroy(array);
    stow_multi_array_destroy(other);
}

TEST(blocking_transfers_to_different_devices_overlap) {
    check_overlap(F64_FORM(30, 40));
    check_overlap(F64_FORM(700, 700));
}

TEST(clones_are_read_once_and_where_they_are_at_hand) {
    stow_view host = host_of(F64_FORM(30, 40));
    stow_multi_options options = {.splay = &(stow_splay){.kind = STOW_SPLAY_CLONE}};
    stow_multi_array *clones = NULL, *slabs = NULL;
    assert_ok(stow_multi_array_create(&devices, NULL, &host, &options, &clones));
    assert_ok(stow_multi_array_create(&devices, NULL, &host, NULL, &slabs));
    assert_moves(stow_multi_array_get(clones, &host, NULL), STAND_IN_DOWNLOAD, 1, 30 * 40 * 8);
    assert_launches(stow_multi_array_copy(slabs, clones, NULL), devices.count);
    stow_multi_array_destroy(clones);
    stow_multi_array_destroy(slabs);
}

int test_calls(void) {
    const struct CMUnitTest calls[] = {
        DEVICE_TEST(boxes_and_faces_take_one_call),
        DEVICE_TEST(a_kernel_packs_rows_that_are_too_short_for_a_copy_engine),
        DEVICE_TEST(steps_take_a_few_calls_and_not_one_for_each_row),
        DEVICE_TEST(staging_memory_is_pinned_and_used_again),
        DEVICE_TEST(transposes_overlaps_and_copies_to_a_peer_stay_off_the_host),
        DEVICE_TEST(pinned_memory_is_not_taken_for_a_devices),
        DEVICE_TEST(blocking_transfers_to_different_devices_overlap),
        DEVICE_TEST(clones_are_read_once_and_where_they_are_at_hand),
    };
    return is_stand_in() ? cmocka_run_group_tests(calls, NULL, NULL) : 0;
}
