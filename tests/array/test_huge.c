/* One array of more than 2^31 elements, all on one rank, so that offsets and transfers pass 32
 * bits. Takes about 5 GiB of memory and 2 GiB of disk, so it runs only with STOW_TEST_HUGE=1. */
#include "support/arrays.h"
#include "support/scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <stowage/stowage.h>
#include <string.h>

enum { SIDE = 46349 }; /* a prime whose square is above 2^31 */

static uint8_t pattern(int64_t i, int64_t j) {
    uint64_t position = (uint64_t)((i + SIDE) % SIDE * SIDE + (j + SIDE) % SIDE);
    return (uint8_t)(position * 0x9e3779b97f4a7c15 >> 56) % 255;
}

static stow_spec square_on(int rank, stow_box *boxes) {
    boxes[rank] = (stow_box){{0, 0}, {SIDE, SIDE}};
    return (stow_spec){
        .dtype = STOW_U8, .ndim = 2, .shape = {SIDE, SIDE}, .splay = splay_of_boxes(boxes)};
}

/* Collective. Returns the sum of all cells. */
static int64_t write_pattern(const stow_array *array) {
    stow_view local = stow_array_local(array);
    int64_t sum = 0;
    for (int64_t i = 0; i < local.shape[0]; i++)
        for (int64_t j = 0; j < local.shape[1]; j++)
            sum += STOW_ROW(uint8_t, local, i)[j] = pattern(local.start[0] + i, local.start[1] + j);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT64_T, MPI_SUM, world.comm);
    return sum;
}

static void assert_pattern(const stow_array *array) {
    stow_view local = stow_array_local(array);
    stow_box box = box_with_ghosts(array, &local);
    for (int64_t i = box.lo[0]; i < box.hi[0]; i++)
        for (int64_t j = box.lo[1]; j < box.hi[1]; j++)
            assert_that(STOW_AT(uint8_t, local, i - local.start[0], j - local.start[1]) ==
                            pattern(i, j),
                        "cell (%" PRId64 ", %" PRId64 ") is wrong", i, j);
}

static stow_array *create_with_ghosts(stow_spec spec) {
    spec.axis[0] = spec.axis[1] = (stow_axis)STOW_PERIODIC(1);
    spec.corners = true;
    return create_array(world.team, spec);
}

static void pass_through_shelf(stow_array *array, const char *path) {
    stow_shelf *shelf = NULL;
    assert_ok(stow_shelf_open(world.team, path, NULL, &shelf));
    assert_ok(stow_shelf_add(shelf, "u", array));
    assert_ok(stow_shelf_restore(shelf, NULL));
    if (stow_shelf_generation(shelf) == 0) assert_ok(stow_shelf_commit(shelf));
    stow_shelf_discard(shelf);
}

static void assert_last_cell_can_win(stow_array *array) {
    stow_view local = stow_array_local(array);
    stow_extreme largest;
    if (local.start[0] + local.shape[0] == SIDE && local.start[1] + local.shape[1] == SIDE)
        STOW_AT(uint8_t, local, local.shape[0] - 1, local.shape[1] - 1) = 255;
    assert_ok(stow_max(array, &largest));
    assert_int_equal(largest.index[0], SIDE - 1);
    assert_int_equal(largest.index[1], SIDE - 1);
}

TEST(a_huge_array_passes_through_ghosts_a_copy_and_the_shelf) {
    stow_box here[MOST_PARTS] = {{{0}, {0}}}, there[MOST_PARTS] = {{{0}, {0}}};
    int far = world.size - 1;
    assert_int_not_equal(stow_team_node_of(world.team, 0), stow_team_node_of(world.team, far));
    stow_array *source = create_with_ghosts(square_on(0, here));
    double expected_sum = (double)write_pattern(source), sum = 0;
    assert_ok(stow_ghosts_update(source));
    assert_pattern(source);

    stow_array *copy = create_array(world.team, square_on(far, there));
    assert_ok(stow_copy(copy, source, NULL));
    stow_array_destroy(source);
    assert_pattern(copy);
    assert_ok(stow_sum(copy, &sum));
    assert_true(sum == expected_sum);

    const char *path = make_scratch();
    pass_through_shelf(copy, path);
    stow_array_destroy(copy);
    stow_array *restored = create_with_ghosts(
        (stow_spec){.dtype = STOW_U8, .ndim = 2, .shape = {SIDE, SIDE}, .grain = STOW_GRAIN_NODE});
    pass_through_shelf(restored, path);
    remove_scratch(path);
    assert_ok(stow_ghosts_update(restored));
    assert_pattern(restored);
    assert_ok(stow_ghosts_release(restored));
    assert_last_cell_can_win(restored);
    stow_array_destroy(restored);
}

int main(void) {
    const char *wish = getenv("STOW_TEST_HUGE");
    if (!wish || strcmp(wish, "1") != 0) {
        puts("skipped: set STOW_TEST_HUGE=1 to run this test");
        return EXIT_SKIPPED;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_huge_array_passes_through_ghosts_a_copy_and_the_shelf),
    };
    return RUN_ON_ALL_RANKS(tests);
}
