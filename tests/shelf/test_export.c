/* Exporting from a shelf that a program has open. tests/command checks the file with h5py. */
#include "shelf/harm.h"
#include "shelf/survey.h"

#include <sys/stat.h>

SHELF_TEST(it_has_what_was_committed_and_can_serve_as_a_generation) {
    run_series((stow_shelf_options){0}, 3);
    stow_shelf *shelf = open_with((stow_shelf_options){.generation = 2});
    stow_array *u = declare(shelf, "u", plane(6, 5)), *added = declare(shelf, "added", plane(1, 1));
    assert_ok(stow_shelf_remove(shelf, "mesh"));
    assert_ok(stow_shelf_set_text(shelf, "u", "units", "K"));
    assert_ok(stow_shelf_export(shelf, beside_shelf("out.h5")));
    finish(shelf, u, added);
    remove_tree(shelf_path);
    assert_int_equal(mkdir(shelf_path, 0777), 0);
    copy_tree(beside_shelf("out.h5"), generation_path(1));
    shelf = open_reader(0);
    assert_names(shelf, "mesh u");
    assert_true(shows_stamp(shelf, "u", 2) && shows_stamp(shelf, "mesh", STEADY_STAMP));
    assert_int_equal(describe(shelf, "u").attr_count, 0);
    stow_shelf_discard(shelf);
}

SHELF_TEST(no_file_of_the_shelf_is_replaced) {
    run_series((stow_shelf_options){0}, 2);
    stow_shelf *shelf = open_reader(0);
    const char *const members[] = {"00000001.h5", "00000003.h5", "latest.h5",
                                   "linked/../00000002.h5"};
    for (int i = 0; i < COUNT_OF(members); i++)
        assert_refused(stow_shelf_export(shelf, in_shelf(members[i])), STOW_ERR_ARGUMENT, "itself");
    assert_refused(stow_shelf_export(shelf, file_of(1, "mesh").text), STOW_ERR_ARGUMENT, "itself");
    stow_shelf_discard(shelf);
    assert_files("00000001.h5 00000002.h5 latest.h5 linked");
    assert_holds(1, "u", 1), assert_holds(1, "mesh", STEADY_STAMP);
}

SHELF_TEST(a_refusal_or_a_failed_write_leaves_nothing_behind) {
    stow_shelf *shelf = open_shelf();
    stow_array *u = declare(shelf, "u", plane(100, 100));
    assert_refused(stow_shelf_export(shelf, beside_shelf("out.h5")), STOW_ERR_NOT_FOUND,
                   "no generation");
    start_commit(shelf);
    assert_refused(stow_shelf_export(shelf, beside_shelf("out.h5")), STOW_ERR_STATE, "under way");
    assert_ok(stow_shelf_wait(shelf));
    limit_files(file_bytes(1) - 1);
    stow_status status = stow_shelf_export(shelf, beside_shelf("out.h5"));
    lift_limit();
    assert_refused(status, STOW_ERR_IO, "out.h5", "File too large");
    assert_int_equal(count_files(beside_shelf("*.h5")) + count_files(beside_shelf(".[!.]*")), 0);
    finish(shelf, u);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_has_what_was_committed_and_can_serve_as_a_generation),
        cmocka_unit_test(no_file_of_the_shelf_is_replaced),
        cmocka_unit_test(a_refusal_or_a_failed_write_leaves_nothing_behind),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
