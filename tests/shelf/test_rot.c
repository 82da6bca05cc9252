/* Damage that strikes while the run that wrote the data goes on. */
#include "shelf/harm.h"
#include "shelf/survey.h"

#define SMALL plane(30, 1000)
#define LARGE plane(2200, 1000) /* beyond what is read again by default */

static void commit_stamped(stow_shelf *shelf, stow_array *u) {
    stamp(u, (int)stow_shelf_generation(shelf) + 1);
    commit(shelf);
}

static void rot_between_commits(stow_shelf_options options, stow_spec spec, const char *left) {
    stow_shelf *shelf = open_with(options);
    stow_array *u = declare(shelf, "u", spec);
    for (int i = 0; i < 2; i++) commit_stamped(shelf, u);
    damage_data(2, "u", 5);
    commit_stamped(shelf, u);
    finish(shelf, u);
    assert_generations(left);
}

SHELF_TEST(a_small_generation_that_rots_stays_and_does_not_count) {
    rot_between_commits((stow_shelf_options){0}, SMALL, "1 2 3");
}

SHELF_TEST(a_large_one_is_read_back_too) {
    rot_between_commits((stow_shelf_options){0}, LARGE, "1 2 3");
}

SHELF_TEST(unless_the_run_is_trusting) {
    rot_between_commits((stow_shelf_options){.trusting = true}, LARGE, "2 3");
}

SHELF_TEST(a_thorough_run_reads_back_a_large_one) {
    rot_between_commits((stow_shelf_options){.thorough = true}, LARGE, "1 2 3");
}

SHELF_TEST(a_truncated_generation_does_not_count_however_old) {
    run_series((stow_shelf_options){.keep = 6}, 6);
    truncate_generation(2, 0);
    run_series((stow_shelf_options){0}, 1);
    assert_generations("1 2 3 4 5 6 7");
}

/* The copy that generation 1 wrote is the one that the odd generations link. */
static void rot_steady_copy(stow_spec spec, int healed_by) {
    stow_shelf *shelf = open_with(KEEPING_ALL);
    stow_array *mesh = declare_steady(shelf, "mesh", spec);
    stamp(mesh, 1);
    for (int i = 0; i < 2; i++) commit(shelf);
    damage_data(1, "mesh", 5);
    for (int i = 3; i <= healed_by; i++)
        assert_int_equal(commit(shelf).bytes_written > 0, i == healed_by);
    finish(shelf, mesh);
    assert_holds(healed_by, "mesh", 1);
}

SHELF_TEST(a_small_steady_copy_that_rots_is_not_linked_again) { rot_steady_copy(SMALL, 3); }

/* It is read again a megabyte at a commit. */
SHELF_TEST(a_large_one_is_replaced_in_its_turn) {
    stow_shelf *shelf = open_with(KEEPING_ALL);
    stow_array *mesh = declare_steady(shelf, "mesh", LARGE);
    stamp(mesh, 1);
    for (int i = 0; i < 5; i++) commit(shelf);
    damage_data(1, "mesh", 5);
    stow_commit_info last = {0};
    while (last.bytes_written == 0 && last.generation < 200) last = commit(shelf);
    assert_true(last.bytes_written > 0);
    finish(shelf, mesh);
    assert_holds(last.generation, "mesh", 1);
}

SHELF_TEST(a_writer_that_attaches_one_by_one_falls_back_with_all) {
    run_series((stow_shelf_options){0}, 1);
    save("late", SMALL, 7);
    damage_data(2, "late", 5);
    stow_shelf *shelf = open_shelf();
    stow_array *u = NULL;
    assert_ok(stow_shelf_attach(shelf, "u", NULL, &u, NULL));
    assert_int_equal(stow_shelf_generation(shelf), 1);
    finish(shelf, u);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_generation_that_rots_stays_and_does_not_count),
        cmocka_unit_test(a_large_one_is_read_back_too),
        cmocka_unit_test(unless_the_run_is_trusting),
        cmocka_unit_test(a_thorough_run_reads_back_a_large_one),
        cmocka_unit_test(a_truncated_generation_does_not_count_however_old),
        cmocka_unit_test(a_small_steady_copy_that_rots_is_not_linked_again),
        cmocka_unit_test(a_large_one_is_replaced_in_its_turn),
        cmocka_unit_test(a_writer_that_attaches_one_by_one_falls_back_with_all),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
