/* Runs the samples of docs/sharing.md. Where they need two processes, those are the two ranks. */
#include "docs/workplace.h"

#include <unistd.h>

static stow_view floats(float *data, int64_t rows) {
    return (stow_view){data, STOW_F32, 2, 4, {rows, 2}, {8, 4}};
}

/* The sample's first handle is left open, as it would be in its own process. */
TEST(named_arrays) {
    stow_named *table;
    bool created;
    float value = 0;
    enter_workplace();
    if (world.rank == 0) {
#include "sharing/named-arrays-1.inc"
        assert_true(created && value == 1);
        stow_named_close(table);
    }
    leave_workplace();
}

TEST(packs) {
    const stow_view views[] = {floats((float[]){1, 2}, 1), floats((float[]){3, 4, 5, 6}, 2)},
                    labels = views[0];
    stow_pack *pack;
    stow_view view;
    enter_workplace();
    if (world.rank == 0) {
#include "sharing/packs-1.inc"
        assert_true(STOW_AT(float, view, 1, 0) == 5);
        stow_pack_close(pack);
    }
    leave_workplace();
}

static float learnt;
static void train(stow_view batch) { learnt += STOW_AT(float, batch, 1, 1); }

TEST(channels) {
    stow_view batch = floats((float[]){3, 4, 5, 6}, 2);
    enter_workplace();
    if (world.rank == 0) {
        stow_channel *out;
#include "sharing/channels-1.inc"
    } else {
        stow_channel *in;
        stow_status status;
#include "sharing/channels-2.inc"
        assert_true(learnt == 6);
        stow_channel_close(in);
    }
    leave_workplace();
}

/* The simulation runs until the viewer has looked. */
static int64_t steps_wanted(void) { return access("looked", F_OK) == 0 ? 0 : INT64_MAX; }

static void simulate(void) {
    stow_array *u = create_array(NULL, (stow_spec){STOW_F64, 1, {5}});
    stow_publisher *publisher;
    int64_t step = 0;
    number_cells(u);
#define steps steps_wanted()
#include "sharing/live-views-1.inc"
    stow_array_destroy(u);
}

static void watch(void) {
    stow_viewer *viewer, *first;
    stow_view tile;
    int64_t step;
    assert_ok(stow_viewer_attach("heat", &(stow_shm_options){.timeout = 60}, &first));
#include "sharing/live-views-2.inc"
    assert_true(step > 0 && STOW_AT(double, tile, 4) == 4);
    stow_viewer_close(viewer);
    stow_viewer_close(first);
    assert_int_equal(symlink(".", "looked"), 0);
}

TEST(live_views) {
    enter_workplace();
    (world.rank == 0 ? simulate : watch)();
    leave_workplace();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(named_arrays),
        cmocka_unit_test(packs),
        cmocka_unit_test(channels),
        cmocka_unit_test(live_views),
    };
    return RUN_ON_ALL_RANKS(tests);
}
