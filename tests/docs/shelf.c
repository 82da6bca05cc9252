/* Runs the C samples of docs/shelf.md. */
#include "docs/workplace.h"

enum { SIDE = 256, CELLS = SIDE * SIDE };

static const stow_spec square = {STOW_F64, 2, {SIDE, SIDE}};
static int initialisations;

static void initialise(stow_array *u, stow_array *pressure) {
    number_cells(u);
    number_cells(pressure);
    initialisations++;
}

static void run_once(int run) {
    const stow_spec spec = square;
    const double time = 0.5, spacing[] = {1, 2, 3};
    stow_team *team = world.team;
    stow_shelf *shelf;
    stow_array *u, *pressure = create_array(team, spec);
    int64_t step = 0;
    bool resumed;
#include "shelf/restarting-a-simulation-1.inc"
    assert_true(step == run && initialisations == 1);
    assert_true(sum_of(pressure) == CELLS / 2.0 * (CELLS - 1));
    step++;
#include "shelf/attributes-1.inc"

#include "shelf/committing-in-the-background-1.inc"
    stow_array_destroy(pressure);
    stow_array_destroy(u);
}

static void look(void) {
    stow_shelf *shelf;
    stow_mapping *mapping;
    stow_attr units;
#include "shelf/reading-less-1.inc"
    assert_true(middle == 128 * SIDE + 128);
    assert_ok(stow_shelf_attr(shelf, "u", "units", &units));
    assert_string_equal(units.data, "K");
    stow_mapping_destroy(mapping);
    assert_ok(stow_shelf_close(shelf));
}

TEST(restarting_and_looking) {
    enter_workplace();
    run_once(0);
    run_once(1);
    look();
    leave_workplace();
}

TEST(steady_arrays_and_per_rank_state) {
    const stow_spec spec = square;
    enter_workplace();
    for (int run = 0; run < 3; run++) {
        stow_shelf *shelf;
        stow_array *mesh;
        stow_commit_info commit;
        int generator = world.rank;
        assert_ok(stow_shelf_open(world.team, "run.shelf", NULL, &shelf));
#include "shelf/writing-less-1.inc"

#include "shelf/particles-and-per-rank-state-1.inc"
        assert_ok(stow_shelf_restore(shelf, NULL));
        assert_int_equal(generator++, world.rank + run);
        assert_ok(stow_shelf_commit(shelf));
        assert_ok(stow_shelf_describe_commit(shelf, &commit));
        assert_int_equal(commit.bytes_linked, run == 2 ? 8 * CELLS : 0);
        assert_ok(stow_shelf_close(shelf));
        stow_array_destroy(mesh);
    }
    leave_workplace();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(restarting_and_looking),
        cmocka_unit_test(steady_arrays_and_per_rank_state),
    };
    return RUN_ON_ALL_RANKS(tests);
}
