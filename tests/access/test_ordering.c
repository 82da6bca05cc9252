/* A collective call comes after every rank's earlier operations, and before the later ones.
 *
 * One rank is late, and leaves its addition under way as it enters the call. Another adds as soon
 * as it has left it. The call must see the first addition and not the second. */
#include "access/boards.h"
#include "support/boundaries.h"

#include <stowage/copy.h>
#include <stowage/ragged.h>
#include <stowage/reduce.h>

enum { BEFORE = 3, AFTER = 100, PLACES = CELLS * (CELLS + 1) / 2 };

/* Finds the stamp BEFORE in the array, and returns the one that it leaves there. */
typedef int64_t collective(stow_array *array, stow_array *other);

static void check_order(stow_spec spec, collective *call) {
    stow_array *array = create_array(world.team, spec), *other = NULL;
    assert_ok(stow_array_like(array, &other));
    for (int late = 0; late < world.size; late += world.size - 1) {
        addition earlier = {0}, later = {0};
        assert_ok(stow_fill(array, STOW_I64, &(int64_t){0}));
        assert_ok(stow_fill(other, STOW_I64, &(int64_t){0}));
        paint_margin(&world, array);
        if (world.rank == late) {
            dawdle();
            start_adding(&earlier, array, BEFORE);
        }
        int64_t stamp = call(array, other);
        if (world.rank == 1) start_adding(&later, array, AFTER);
        assert_ok(stow_request_wait(&later.request));
        assert_ok(stow_request_wait(&earlier.request));
        MPI_Barrier(world.comm);
        assert_own_stamp(array, stamp + AFTER);
        assert_stamp(array, stamp + AFTER);
    }
    stow_array_destroy(other);
    stow_array_destroy(array);
}

static void check_at_both_grains(stow_spec spec, collective *call) {
    check_order(spec, call);
    spec.grain = STOW_GRAIN_NODE;
    check_order(spec, call);
}

/* For calls that only order: nobody adds again until all have looked. */
static int64_t look(stow_array *array) {
    assert_own_stamp(array, BEFORE);
    MPI_Barrier(world.comm);
    return BEFORE;
}

#define COLLECTIVE(name)                                                                           \
    static int64_t name(stow_array *array, stow_array *other __attribute__((unused)))

COLLECTIVE(by_sync) {
    assert_ok(stow_array_sync(array));
    return look(array);
}

COLLECTIVE(by_fill) {
    assert_ok(stow_fill(array, STOW_I64, &(int64_t){0}));
    return 0;
}

COLLECTIVE(by_swap) {
    if (is_last()) put_stamp(other, 7);
    assert_ok(stow_array_swap(array, other));
    assert_stamp(other, BEFORE);
    return 7;
}

TEST(sync_fill_and_swap) {
    check_at_both_grains(board_spec, by_sync);
    check_at_both_grains(board_spec, by_fill);
    check_at_both_grains(board_spec, by_swap);
}

COLLECTIVE(by_update) {
    board model = stamped(BEFORE);
    stow_view view = view_of_board(&model);
    assert_ok(stow_ghosts_update(array));
    assert_ghosts_match(array, &view);
    return look(array);
}

COLLECTIVE(by_update_in_halves) {
    assert_ok(stow_ghosts_begin(array));
    if (world.rank == 2) dawdle();
    assert_own_stamp(array, BEFORE);
    assert_ok(stow_ghosts_end(array));
    return BEFORE;
}

COLLECTIVE(by_release) {
    assert_ok(stow_ghosts_release(array));
    return look(array);
}

COLLECTIVE(by_adding_ghosts) {
    stow_view tile = stow_array_tile(array);
    FOR_EACH_CELL(at, 2, box_with_ghosts(array, &tile)) {
        if (axes_outside(&at, box_of_view(&tile)) > 0) *(int64_t *)element_at(&tile, at.index) = 0;
    }
    assert_ok(stow_ghosts_add(array));
    return look(array);
}

TEST(ghost_updates_even_without_ghosts) {
    stow_spec spec = board_spec;
    for (int width = 0; width < 3; width += 2) {
        spec.axis[0] = spec.axis[1] = (stow_axis)STOW_PERIODIC(width);
        check_at_both_grains(spec, by_update);
        check_at_both_grains(spec, by_update_in_halves);
        check_at_both_grains(spec, by_release);
        check_order(spec, by_adding_ghosts);
    }
}

COLLECTIVE(by_copy_from) {
    stow_array *plain = create_array(
        world.team, (stow_spec){STOW_I64, 2, {ROWS, COLUMNS}, .splay.kind = STOW_SPLAY_EQUAL});
    assert_ok(stow_copy(plain, array, NULL));
    assert_own_stamp(plain, BEFORE);
    stow_array_destroy(plain);
    return BEFORE;
}

COLLECTIVE(by_copy_into) {
    if (world.rank == 2) put_stamp(other, 7);
    assert_ok(stow_copy(array, other, NULL));
    return 7;
}

COLLECTIVE(by_gather) {
    board b = stamped(0);
    stow_view view = view_of_board(&b);
    assert_ok(stow_gather(array, &view, 2));
    if (world.rank == 2) assert_board(&b, BEFORE);
    return BEFORE;
}

COLLECTIVE(by_scatter) {
    board b = stamped(7);
    stow_view view = view_of_board(&b);
    assert_ok(stow_scatter(array, &view, 1));
    return 7;
}

TEST(copies) {
    check_at_both_grains(board_spec, by_copy_from);
    check_at_both_grains(board_spec, by_copy_into);
    check_at_both_grains(board_spec, by_gather);
    check_at_both_grains(board_spec, by_scatter);
}

COLLECTIVE(by_sum) {
    double sum = 0;
    assert_ok(stow_sum(array, &sum));
    assert_int_equal(sum, BEFORE * PLACES);
    return BEFORE;
}

COLLECTIVE(by_dot) {
    double dot = 0;
    assert_ok(stow_fill(other, STOW_I64, &(int64_t){1}));
    assert_ok(stow_dot(other, array, &dot));
    assert_int_equal(dot, BEFORE * PLACES);
    return BEFORE;
}

COLLECTIVE(by_min) {
    stow_extreme min;
    assert_ok(stow_min(array, &min));
    assert_int_equal(min.exact.i64, BEFORE);
    return BEFORE;
}

COLLECTIVE(by_norm) {
    double norm = 0;
    assert_ok(stow_norm(array, STOW_NORM_MAX, &norm));
    assert_int_equal(norm, BEFORE * CELLS);
    return BEFORE;
}

TEST(reductions) {
    collective *const calls[] = {by_sum, by_dot, by_min, by_norm};
    for (int i = 0; i < COUNT_OF(calls); i++) check_order(board_spec, calls[i]);
}

/* The last rank gains a row, and drops it. */
COLLECTIVE(by_resize_and_send) {
    int destinations[ROWS + 1], rows = (int)stow_array_local(array).shape[0];
    assert_ok(stow_ragged_resize(array, rows + is_last()));
    for (int row = 0; row <= rows; row++)
        destinations[row] = row < rows ? world.rank : STOW_DROP_ROW;
    assert_ok(stow_ragged_send(array, destinations));
    return BEFORE;
}

TEST(ragged_arrays) {
    stow_spec spec = board_spec;
    spec.splay = (stow_splay){.kind = STOW_SPLAY_RAGGED, .rows = ROWS / world.size};
    check_order(spec, by_resize_and_send);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sync_fill_and_swap),
        cmocka_unit_test(ghost_updates_even_without_ghosts),
        cmocka_unit_test(copies),
        cmocka_unit_test(reductions),
        cmocka_unit_test(ragged_arrays),
    };
    return RUN_ON_ALL_RANKS(tests);
}
