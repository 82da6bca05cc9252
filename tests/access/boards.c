#include "access/boards.h"

#include <time.h>

const stow_spec board_spec = {STOW_I64, 2, {ROWS, COLUMNS}, .global_access = true};

board stamped(int64_t stamp) {
    board b;
    for (int i = 0; i < CELLS; i++) b.cells[i / COLUMNS][i % COLUMNS] = stamp * (i + 1);
    return b;
}

stow_view view_of_board(board *b) {
    return (stow_view){b->cells,
                       STOW_I64,
                       2,
                       .itemsize = 8,
                       .shape = {ROWS, COLUMNS},
                       .strides = {sizeof *b->cells, 8}};
}

stow_view line_of(int64_t *values, int64_t count) {
    return (stow_view){values, STOW_I64, 1, .itemsize = 8, .shape = {count}, .strides = {8}};
}

void put_stamp(stow_array *array, int64_t stamp) {
    board b = stamped(stamp);
    stow_view view = view_of_board(&b);
    assert_ok(stow_put(array, NULL, &view, NULL));
}

static void assert_view_has_stamp(stow_view view, int64_t stamp) {
    board wanted = stamped(stamp);
    stow_view model = view_of_board(&wanted);
    assert_cells_equal(&view, &model);
}

void assert_board(board *b, int64_t stamp) { assert_view_has_stamp(view_of_board(b), stamp); }

void assert_stamp(const stow_array *array, int64_t stamp) {
    board got = stamped(~stamp);
    stow_view view = view_of_board(&got);
    assert_ok(stow_get(array, NULL, &view, NULL));
    assert_board(&got, stamp);
}

void assert_own_stamp(const stow_array *array, int64_t stamp) {
    assert_view_has_stamp(stow_array_local(array), stamp);
}

void start_adding(addition *a, stow_array *array, int64_t stamp) {
    a->values = stamped(stamp);
    stow_view view = view_of_board(&a->values);
    assert_ok(stow_accumulate(array, NULL, &view, STOW_OP_SUM, 1,
                              &(stow_access_options){.request = &a->request}));
}

void dawdle(void) { nanosleep(&(struct timespec){.tv_nsec = 3000000}, NULL); }
