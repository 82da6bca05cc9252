/* Where the snapshot of an array on a device lies, by the counters of the CUDA stand-in. Each rank
 * has a device of 32 MiB. */
#include "on_devices/tiles.h"
#include "support/scratch.h"

#include <stowage/stowage.h>

static stow_array *create_mebibytes(int64_t each) {
    return create_array(world.team, (stow_spec){STOW_U8,
                                                2,
                                                {each * world.size, MIB},
                                                .splay.grid = {0, 1},
                                                .memory = STOW_MEMORY_DEVICE});
}

static void assert_stored_is(const stow_shelf *shelf, uint8_t value) {
    stow_mapping *mapping = NULL;
    assert_ok(stow_shelf_map(shelf, "u", NULL, &mapping));
    const stow_view cells = stow_mapping_view(mapping);
    int64_t right = 0;
    for (int64_t i = 0, count = stow_view_count(&cells); i < count; i++)
        right += ((const uint8_t *)cells.data)[i] == value;
    assert_int_equal(right, stow_view_count(&cells));
    stow_mapping_destroy(mapping);
}

/* Gives the counts of a commit in the background, during which another array is made. */
static stand_in_counts commit_and_allocate(int64_t stored, int64_t other) {
    const char *path = make_scratch();
    stow_shelf *shelf = NULL;
    stow_array *u = create_mebibytes(stored);
    assert_ok(stow_fill(u, STOW_U8, &(uint8_t){7}));
    assert_ok(stow_shelf_open(world.team, path, NULL, &shelf));
    assert_ok(stow_shelf_add(shelf, "u", u));
    const int64_t buffers = take_driver_counts().buffers;
    assert_ok(stow_shelf_commit_with(shelf, &(stow_commit_options){.asynchronous = true}));
    stow_array_destroy(create_mebibytes(other));
    assert_ok(stow_shelf_wait(shelf));
    const stand_in_counts counts = take_driver_counts();
    assert_int_equal(counts.bytes[STAND_IN_DOWNLOAD], stored * MIB);
    assert_int_equal(counts.buffers, buffers);
    assert_stored_is(shelf, 7);
    assert_ok(stow_shelf_close(shelf));
    stow_array_destroy(u);
    remove_scratch(path);
    return counts;
}

TEST(it_is_copied_within_a_device_that_has_room_and_gives_that_up_for_an_array) {
    assert_ok(stow_team_choose_devices(world.team, &(stow_affinity_options){.devices = "0;1"}));
    assert_true(commit_and_allocate(2, 29).launches > 0);
}

TEST(otherwise_it_is_downloaded_once) { assert_int_equal(commit_and_allocate(20, 1).launches, 0); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_copied_within_a_device_that_has_room_and_gives_that_up_for_an_array),
        cmocka_unit_test(otherwise_it_is_downloaded_once),
    };
    return RUN_ON_ALL_RANKS(tests);
}
