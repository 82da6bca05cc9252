/* A handle given through `out` is NULL after a failure, so that cleaning up is always safe. */
#include "support/crew.h"

#include <stowage/stowage.h>

#define assert_cleared(type, call, ...)                                                            \
    do {                                                                                           \
        type *handle = (type *)&world; /* NOLINT(bugprone-macro-parentheses) */                    \
        assert_int_not_equal(call(__VA_ARGS__, &handle), STOW_OK);                                 \
        assert_null(handle);                                                                       \
    } while (0)

TEST(distributed_things) {
    assert_cleared(stow_team, stow_team_create, MPI_COMM_NULL, NULL);
    assert_cleared(stow_layout, stow_layout_create, NULL, -1, NULL, STOW_ROW_MAJOR, 1);
    assert_cleared(stow_array, stow_array_create, world.team, NULL);
    assert_cleared(stow_array, stow_array_like, NULL);
    assert_cleared(stow_array, stow_array_wrap, world.team, NULL, NULL, NULL);
    assert_cleared(stow_plan, stow_ghosts_plan, 0, NULL);
    assert_cleared(stow_plan, stow_ghosts_add_plan, 0, NULL);
    assert_cleared(stow_plan, stow_copy_plan, NULL, NULL, NULL);
    assert_cleared(stow_publisher, stow_publisher_create, NULL, "name", NULL);
}

TEST(shelves) {
    assert_cleared(stow_shelf, stow_shelf_open, world.team, NULL, NULL);
    assert_cleared(stow_array, stow_shelf_array, NULL, "u", NULL);
    assert_cleared(stow_mapping, stow_shelf_map, NULL, "u", NULL);
    assert_cleared(stow_pack, stow_shelf_get_pack, NULL, "p", NULL, NULL);
    assert_cleared(stow_job, stow_job_create, NULL, NULL);
}

TEST(segments) {
    assert_cleared(stow_segment, stow_segment_create, ".", 1, NULL);
    assert_cleared(stow_segment, stow_segment_attach, ".", NULL);
    assert_cleared(stow_named, stow_named_create, ".", NULL, NULL, NULL);
    assert_cleared(stow_named, stow_named_attach, ".", NULL, NULL);
    assert_cleared(stow_pack, stow_pack_create, ".", 0, NULL, NULL);
    assert_cleared(stow_pack, stow_pack_merge, ".", 0, NULL, false, NULL);
    assert_cleared(stow_pack, stow_pack_load, NULL, NULL);
    assert_cleared(stow_channel, stow_channel_create, ".", STOW_SENDER, NULL, NULL);
    assert_cleared(stow_viewer, stow_viewer_attach, ".", NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(distributed_things),
        cmocka_unit_test(shelves),
        cmocka_unit_test(segments),
    };
    return RUN_ON_ALL_RANKS(tests);
}
