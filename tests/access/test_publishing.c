/* A viewer's snapshot holds every update that came before the offer, and none that came after. */
#include "access/boards.h"
#include "support/scratch.h"

#include <stowage/publish.h>
#include <stowage/viewer.h>

enum { BEFORE = 3, AFTER = 100 };

static void assert_snapshot_has_stamp(stow_viewer *viewer, int64_t stamp) {
    board wanted = stamped(stamp);
    stow_view model = view_of_board(&wanted), tile;
    assert_ok(stow_viewer_snapshot(viewer, 0, NULL));
    assert_true(stow_viewer_tile_count(viewer) > 0);
    for (int i = 0; i < stow_viewer_tile_count(viewer); i++) {
        assert_ok(stow_viewer_tile(viewer, i, &tile));
        assert_cells_equal(&tile, &model);
    }
}

/* The last rank is late, and leaves its addition under way. It adds again as soon as it can. */
static void offer_between_additions(stow_array *array, stow_publisher *publisher) {
    addition earlier = {0}, later = {0};
    if (is_last()) {
        dawdle();
        start_adding(&earlier, array, BEFORE);
    }
    assert_ok(stow_publisher_offer(publisher, 1));
    if (is_last()) start_adding(&later, array, AFTER);
    assert_ok(stow_request_wait(&later.request));
    assert_ok(stow_request_wait(&earlier.request));
}

/* Each host publishes in a namespace of its own, since they all see the directory. */
TEST(an_offer_is_a_fence) {
    char host[MPI_MAX_PROCESSOR_NAME] = "";
    MPI_Get_processor_name(host, &(int){0});
    const stow_shm_options options = {.directory = make_scratch(), .space = host};
    stow_array *array = create_array(world.team, board_spec);
    stow_publisher *publisher = NULL;
    assert_ok(stow_publisher_create(array, "u", &options, &publisher));
    for (int turn = 0; turn < 10; turn++) {
        stow_viewer *viewer = NULL;
        assert_ok(stow_viewer_attach("u", &options, &viewer));
        assert_int_equal(stow_viewer_snapshot(viewer, 0, NULL), STOW_ERR_TIMEOUT); /* it stands */
        assert_ok(stow_fill(array, STOW_I64, &(int64_t){0}));
        offer_between_additions(array, publisher);
        MPI_Barrier(world.comm);
        assert_snapshot_has_stamp(viewer, BEFORE);
        stow_viewer_close(viewer);
    }
    stow_publisher_destroy(publisher);
    stow_array_destroy(array);
    remove_scratch(options.directory);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_offer_is_a_fence)};
    return RUN_ON_ALL_RANKS(tests);
}
