/* Random transfers, after each of which every byte of both sides must be as in a naive model. */
#include "device/specimen.h"
#include "support/cells.h"
#include "support/generate.h"
#include "support/property.h"
#include "support/random.h"

#include <stdlib.h>
#include <string.h>

enum { CASES = 500, LARGE_CASES = 2, MOST_CELLS = 300 };

static bool is_large;

/* A large one takes two or three turns of the library's 4 MiB stage. */
static stow_view next_type(void) {
    static const int64_t shapes[][3] = {{1, 1, 36001}, {1, 171, 397}, {2, 33001, 1}, {31, 37, 33}};
    if (!is_large) return random_type(one_in(8) ? 10 * MOST_CELLS : MOST_CELLS);
    stow_view type = {.dtype = STOW_OPAQUE, .itemsize = 130, .ndim = 3};
    memcpy(type.shape, RANDOM_ITEM(shapes), sizeof *shapes);
    return type;
}

/* Strides like the device's take the library's direct path, which random ones seldom do. */
static buffer host_for(const specimen *s, stow_view type) {
    buffer host = one_in(3) ? buffer_with_strides(s->model) : random_buffer(type);
    free_after_case(host.memory);
    return host;
}

/* A view's `start` plays no part. */
static stow_view anywhere(stow_view view) {
    for (int a = 0; a < view.ndim; a++) view.start[a] = random_below(5);
    return view;
}

static void setting(void) {
    stow_view type = next_type();
    lane l = random_lane_or_none(random_device());
    specimen s = random_specimen_or_window(l.device, type);
    buffer host = host_for(&s, type);
    if (type.ndim > 0 && one_in(8)) host.view.strides[random_below(type.ndim)] = 0;
    copy_cells(&s.model, &host.view);
    stow_view from = anywhere(host.view);
    assert_ok(stow_device_array_set(s.array, &from, l.queue));
    wait_for_lane(&l);
    assert_matches_shadow(&s);
    stow_device_array_destroy(s.array);
    close_lane(&l);
}

static void getting(void) {
    stow_view type = next_type();
    lane l = random_lane_or_none(random_device());
    specimen s = random_specimen_or_window(l.device, type);
    buffer host = host_for(&s, type), expected = duplicate_buffer(&host);
    free_after_case(expected.memory);
    copy_cells(&expected.view, &s.model);
    stow_view to = anywhere(host.view), fresh;
    assert_ok(stow_device_array_get(s.array, &to, l.queue));
    wait_for_lane(&l);
    assert_true(memcmp(host.memory, expected.memory, (size_t)host.bytes) == 0);

    assert_ok(stow_device_array_get_new(s.array, l.queue, &fresh));
    free_after_case(fresh.data);
    wait_for_lane(&l);
    assert_int_equal(fresh.dtype, type.dtype);
    assert_true(fresh.ndim == type.ndim &&
                same_box(type.ndim, box_of_view(&fresh), box_of_view(&type)));
    assert_cells_equal(&fresh, &s.model);
    assert_matches_shadow(&s);
    stow_device_array_destroy(s.array);
    close_lane(&l);
}

static void copy_and_destroy(const specimen *to, const specimen *from, stow_view type) {
    stow_view before = random_model(type);
    copy_cells(&before, &from->model);
    copy_cells(&to->model, &before);
    free(before.data);
    lane l = random_lane_or_none(stow_device_array_view(to->array).device);
    assert_ok(stow_device_array_copy(to->array, from->array, l.queue));
    wait_for_lane(&l);
    assert_matches_shadow(to);
    assert_matches_shadow(from);
    stow_device_array_destroy(to->array);
    stow_device_array_destroy(from->array);
    close_lane(&l);
}

static void copying(void) {
    stow_view type = next_type();
    stow_device *device = random_device();
    specimen to = random_specimen_or_window(device, type);
    specimen from = random_specimen_or_window(one_in(2) ? device : random_device(), type);
    copy_and_destroy(&to, &from, type);
}

static void copying_within_a_buffer(void) {
    stow_view type = next_type();
    specimen whole = random_specimen(random_device(), roomier_type(type));
    specimen to = (one_in(4) ? random_alias : random_window)(&whole, type);
    specimen from = (one_in(4) ? random_alias : random_window)(&whole, type);
    copy_and_destroy(&to, &from, type);
    stow_device_array_destroy(whole.array);
}

static void check_at_both_sizes(void (*property)(void)) {
    is_large = false;
    check_property(CASES, property);
    is_large = true;
    check_property(LARGE_CASES, property);
}

TEST(setting_changes_just_the_elements) { check_at_both_sizes(setting); }
TEST(getting_changes_just_the_elements) { check_at_both_sizes(getting); }
TEST(copies_on_and_between_devices) { check_at_both_sizes(copying); }
TEST(copies_may_overlap) { check_at_both_sizes(copying_within_a_buffer); }

/* Reversing in place goes wrong if any of it is written before all of it is read. */
TEST(large_views_are_rearranged_in_every_direction) {
    stow_view host = host_of(F64_FORM(1100, 1000)), reversed, transposed;
    const stow_slice backwards[] = {stow_range(STOW_NONE, STOW_NONE, -1),
                                    stow_range(STOW_NONE, STOW_NONE, -1)};
    assert_ok(stow_view_transpose(&host, NULL, &transposed));
    assert_ok(stow_view_slice(&transposed, 2, backwards, &reversed));
    stow_device_array *array = NULL, *mirror = NULL, *other = NULL;
    assert_ok(stow_device_array_create(devices.devices[0], &F64_FORM(1000, 1100), &transposed, NULL,
                                       &array));
    assert_ok(stow_device_array_slice(array, 2, backwards, &mirror));
    assert_ok(stow_device_array_copy(array, mirror, NULL));
    assert_holds(array, &reversed);
    assert_holds(mirror, &transposed);

    other = array_of(devices.devices[devices.count - 1], &transposed);
    assert_ok(stow_device_array_copy(other, array, NULL));
    assert_holds(other, &reversed);
    stow_device_array_destroy(array);
    stow_device_array_destroy(mirror);
    stow_device_array_destroy(other);
}

int test_transfers(void) {
    const struct CMUnitTest transfers[] = {
        DEVICE_TEST(setting_changes_just_the_elements),
        DEVICE_TEST(getting_changes_just_the_elements),
        DEVICE_TEST(copies_on_and_between_devices),
        DEVICE_TEST(copies_may_overlap),
        DEVICE_TEST(large_views_are_rearranged_in_every_direction),
    };
    return cmocka_run_group_tests(transfers, NULL, NULL);
}
