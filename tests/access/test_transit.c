/* Global access between the two halves of a plan. */
#include "access/boards.h"
#include "checks/mode.h"

#include <stowage/copy.h>

#define assert_in_transit(call) assert_refused(call, STOW_ERR_STATE, "has begun", "end it first")

static stow_status put(stow_array *array, int64_t row) {
    return stow_put_at(array, (int64_t[]){row, world.rank}, STOW_I64, &(int64_t){7});
}

static stow_status get(const stow_array *array, int64_t row) {
    return stow_get_at(array, (int64_t[]){row, world.size}, STOW_I64, &(int64_t){0});
}

/* Each of four ranks has six rows. */
static stow_array *create_slabs(stow_team *team, stow_axis rows) {
    stow_spec spec = board_spec;
    spec.splay = (stow_splay){.grid = {world.size, 1}};
    spec.axis[0] = rows;
    return create_array(team, spec);
}

static void assert_no_call_writes(stow_array *array, int64_t row) {
    int64_t index[] = {row, 0}, value = 1, old = 0;
    stow_view line = line_of(&value, 1),
              block = {&value, STOW_I64, 2, .itemsize = 8, .shape = {1, 1}};
    stow_box box = {{row + ROWS, 0}, {row + ROWS + 1, 1}};
    const stow_access_options wrapping = {.wraps = {true}};
    assert_in_transit(put(array, row));
    assert_in_transit(stow_fetch_add(array, index, STOW_I64, &value, &old));
    assert_in_transit(stow_compare_swap(array, index, STOW_I64, &old, &value, &old));
    assert_in_transit(stow_put_cells(array, index, &line, NULL));
    assert_in_transit(stow_accumulate_cells(array, index, &line, STOW_OP_MAX, 1, NULL));
    assert_in_transit(stow_put(array, &box, &block, &wrapping));
    assert_in_transit(stow_accumulate(array, &box, &block, STOW_OP_SUM, 1, &wrapping));
}

/* `repeated` has an x for each row that a ghost repeats. */
static void check_update(stow_team *team, stow_axis rows, const char *repeated) {
    stow_array *array = create_slabs(team, rows);
    assert_ok(stow_ghosts_begin(array));
    for (int64_t row = 0; row < ROWS; row++) {
        assert_ok(get(array, row));
        if (repeated[row] == 'x')
            assert_no_call_writes(array, row);
        else
            assert_ok(put(array, row));
    }
    assert_ok(stow_ghosts_end(array));
    for (int64_t row = 0; row < ROWS; row++) assert_ok(put(array, row));
    stow_array_destroy(array);
}

TEST(only_the_cells_that_ghosts_repeat_are_refused) {
    if (is_checked_mode()) return; /* which forbids writing any cell between the halves */
    for (int ranks_per_node = 0; ranks_per_node <= 2; ranks_per_node += 2) {
        crew c = form_crew(0, (stow_team_options){.ranks_per_node = ranks_per_node});
        check_update(c.team, (stow_axis)STOW_PERIODIC(1), "x....xx....xx....xx....x");
        check_update(c.team, (stow_axis){.width = {2, 1}}, "....xxx...xxx...xxx.....");
        check_update(c.team, (stow_axis){{2, 0}, .boundary = {STOW_BOUNDARY_MIRROR}},
                     "xx..xx....xx....xx......");
        disband_crew(&c);
    }
}

TEST(cells_that_ghosts_are_added_to_cannot_be_read) {
    stow_array *array = create_slabs(world.team, (stow_axis)STOW_PERIODIC(1));
    stow_plan *plan = NULL;
    assert_ok(stow_ghosts_add_plan(1, &array, &plan));
    assert_ok(stow_plan_begin(plan));
    assert_in_transit(get(array, 5));
    assert_no_call_writes(array, 5);
    assert_ok(get(array, 4));
    stow_plan_destroy(plan);
    assert_ok(get(array, 5));
    stow_array_destroy(array);
}

TEST(a_copy_keeps_its_boxes) {
    stow_array *array = create_array(world.team, board_spec);
    stow_box from = {{0, 0}, {2, COLUMNS}}, to = {{20, 0}, {22, COLUMNS}};
    stow_plan *plan = NULL;
    assert_ok(stow_copy_plan(array, array, &(stow_copy_options){.from = &from, .to = &to}, &plan));
    assert_ok(stow_plan_begin(plan));
    assert_no_call_writes(array, 1);
    assert_no_call_writes(array, 20);
    assert_in_transit(get(array, 20));
    assert_ok(get(array, 1));
    assert_ok(put(array, 2));
    assert_ok(stow_plan_end(plan));
    assert_ok(put(array, 20));
    stow_plan_destroy(plan);
    stow_array_destroy(array);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_cells_that_ghosts_repeat_are_refused),
        cmocka_unit_test(cells_that_ghosts_are_added_to_cannot_be_read),
        cmocka_unit_test(a_copy_keeps_its_boxes),
    };
    return RUN_ON_ALL_RANKS(tests);
}
