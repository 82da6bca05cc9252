/* Arrays that a run never opens, and the life of the files that generations link. */
#include "shelf/harm.h"
#include "shelf/survey.h"

#include <stdio.h>
#include <unistd.h>

#define SMALL plane(6, 5)
#define BARELY_LARGE plane(8, 1024)

enum { SMALL_BYTES = 6 * 5 * 8, BARELY_LARGE_BYTES = 65536 };

static stow_commit_info run_without_declaring(void) {
    stow_shelf *shelf = open_shelf();
    stow_commit_info report = commit(shelf);
    stow_shelf_discard(shelf);
    return report;
}

/* Generations 1 and 2 link a copy each. */
static void save_steady(int seed) {
    stow_shelf *shelf = open_with((stow_shelf_options){.afresh = true});
    stow_array *mesh = declare_steady(shelf, "mesh", BARELY_LARGE);
    stamp(mesh, seed);
    commit(shelf), commit(shelf);
    finish(shelf, mesh);
}

SHELF_TEST(large_ones_are_linked_and_small_ones_copied) {
    save("small", SMALL, 1);
    save("large", BARELY_LARGE, 2);
    for (int n = 3; n <= 6; n++) {
        stow_commit_info report = run_without_declaring();
        assert_int_equal(report.bytes_linked, n > 4 ? BARELY_LARGE_BYTES : 0);
        assert_int_equal(report.bytes_written + report.bytes_linked,
                         BARELY_LARGE_BYTES + SMALL_BYTES);
        assert_false(share_file(n, n - 1, "large"));
        assert_string_equal(file_of(n, "small").text, generation_path(n));
        assert_holds(n, "small", 1), assert_holds(n, "large", 2);
    }
    assert_linked_files(2);
}

SHELF_TEST(many_small_ones_are_linked_too_and_share_files) {
    enum { COUNT = 80, BYTES = 20 * 100 * 8 };
    stow_array *arrays[COUNT + 1] = {NULL};
    char names[COUNT][16];
    stow_shelf *shelf = open_shelf();
    for (int i = 0; i < COUNT; i++) {
        snprintf(names[i], sizeof names[i], "%d/%d", i % 7, i);
        stamp(arrays[i] = declare(shelf, names[i], plane(20, 100)), i);
    }
    commit(shelf);
    finish_run(shelf, arrays);
    run_without_declaring(), run_without_declaring();
    assert_int_equal(run_without_declaring().bytes_linked, COUNT * BYTES);
    assert_linked_files(2);
    save(names[3], plane(20, 100), 3);
    assert_int_equal(run_without_declaring().bytes_written, BYTES);
    shelf = open_reader(0);
    for (int i = 0; i < COUNT; i++) assert_true(shows_stamp(shelf, names[i], i));
    stow_shelf_discard(shelf);
    assert_no_orphans();
}

SHELF_TEST(an_attribute_of_one_that_is_linked_changes_in_new_generations_only) {
    stow_attr attr;
    save_steady(1);
    stow_shelf *shelf = open_with((stow_shelf_options){.keep = STOW_KEEP_ALL});
    assert_ok(stow_shelf_set_text(shelf, "mesh", "units", "m"));
    for (int n = 3; n <= 5; n++)
        assert_int_equal(commit(shelf).bytes_written, n < 5 ? BARELY_LARGE_BYTES : 0);
    stow_shelf_discard(shelf);
    for (int n = 1; n <= 5; n++) {
        shelf = open_reader(n);
        assert_int_equal(stow_shelf_attr(shelf, "mesh", "units", &attr),
                         n < 3 ? STOW_ERR_NOT_FOUND : STOW_OK);
        assert_true(shows_stamp(shelf, "mesh", 1));
        stow_shelf_discard(shelf);
    }
}

SHELF_TEST(a_linked_file_goes_with_the_last_generation_that_needs_it) {
    save_steady(1);
    if (world.rank == 0) assert_ok(stow_generation_pin(shelf_path, 1, true));
    stow_shelf *shelf = open_shelf();
    assert_ok(stow_shelf_remove(shelf, "mesh"));
    commit(shelf);
    assert_linked_files(2);
    commit(shelf);
    assert_generations("1 3 4");
    assert_linked_files(1);
    assert_holds(1, "mesh", 1);
    if (world.rank == 0) assert_ok(stow_generation_pin(shelf_path, 1, false));
    commit(shelf);
    assert_generations("4 5");
    assert_linked_files(0);
    stow_shelf_discard(shelf);
}

SHELF_TEST(what_a_damaged_generation_may_need_stays_until_that_is_deleted) {
    save_steady(1);
    damage_metadata(2);
    stow_shelf *shelf = open_shelf();
    assert_ok(stow_shelf_remove(shelf, "mesh"));
    commit(shelf), commit(shelf), commit(shelf);
    stow_shelf_discard(shelf);
    assert_generations("2 4 5");
    damage_metadata(2); /* mends it */
    assert_holds(2, "mesh", 1);
    damage_metadata(2);
    if (world.rank == 0) assert_ok(stow_generation_delete(shelf_path, 2));
    assert_linked_files(0);
}

SHELF_TEST(a_shelf_can_be_copied_and_moved) {
    save_steady(1);
    if (world.rank == 0) copy_tree(shelf_path, beside_shelf("copy"));
    save_steady(2);
    if (world.rank == 0) {
        assert_int_equal(rename(shelf_path, beside_shelf("original")), 0);
        assert_int_equal(rename(beside_shelf("copy"), shelf_path), 0);
    }
    assert_stored("mesh", 1);
    assert_int_equal(run_without_declaring().bytes_linked, BARELY_LARGE_BYTES);
    assert_stored("mesh", 1);
}

/* HDF5 itself would follow the link there. */
SHELF_TEST(a_missing_file_is_not_looked_for_in_the_working_directory) {
    stow_shelf *shelf = NULL;
    save_steady(1);
    if (world.rank == 0) copy_tree(shelf_path, beside_shelf("decoy"));
    const pathname files[] = {file_of(1, "mesh"), file_of(2, "mesh")};
    for (int i = 0; i < 2; i++) delete_file(files[i].text);
    assert_int_equal(chdir(beside_shelf("decoy")), 0);
    stow_status status = stow_shelf_open(world.team, "../run.shelf", NULL, &shelf);
    assert_int_equal(chdir("../.."), 0);
    assert_refused(status, STOW_ERR_DAMAGED, "run.shelf/linked/0000000", "missing");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(large_ones_are_linked_and_small_ones_copied),
        cmocka_unit_test(many_small_ones_are_linked_too_and_share_files),
        cmocka_unit_test(an_attribute_of_one_that_is_linked_changes_in_new_generations_only),
        cmocka_unit_test(a_linked_file_goes_with_the_last_generation_that_needs_it),
        cmocka_unit_test(what_a_damaged_generation_may_need_stays_until_that_is_deleted),
        cmocka_unit_test(a_shelf_can_be_copied_and_moved),
        cmocka_unit_test(a_missing_file_is_not_looked_for_in_the_working_directory),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
