/* Commits so large that threads write them past the page cache, from buffers that take turns. */
#include "shelf/fixture.h"
#include "shelf/harm.h"

static stow_spec cut_on(int axis) {
    stow_spec spec = plane(1501, 4099); /* 47 MiB, in rows of no round length */
    spec.splay.grid[!axis] = 1;
    return spec;
}

SHELF_TEST(they_are_whole_and_a_failed_write_fails_them) {
    stow_shelf *shelf = open_shelf();
    stow_array *rows = declare(shelf, "rows", cut_on(0));
    stow_array *columns = declare_steady(shelf, "columns", cut_on(1));
    stow_array *small = declare(shelf, "small", plane(9, 9));
    stamp(rows, 1), stamp(columns, 2), stamp(small, 3);
    assert_refused(commit_with_limit(shelf, is_last(), 40 * MIB), STOW_ERR_IO, "File too large");
    assert_int_equal(commit(shelf).generation, 1);
    finish(shelf, rows, columns, small);
    assert_stored("rows", 1), assert_stored("columns", 2), assert_stored("small", 3);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(they_are_whole_and_a_failed_write_fails_them),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
