/* Time series, and opening a shelf to read or at an older generation. */
#include "shelf/harm.h"
#include "shelf/survey.h"

#include <time.h>

static stow_status try_to_open(stow_shelf_options options) {
    stow_shelf *shelf = NULL;
    stow_status status = stow_shelf_open(world.team, shelf_path, &options, &shelf);
    stow_shelf_discard(shelf);
    return status;
}

SHELF_TEST(each_generation_records_its_own_step_time_and_pin) {
    const int64_t zero = 0, least = INT64_MIN;
    const double start = 0, tiny = -0x1p-1074;
    const stow_commit_options commits[] = {{.step = &zero, .time = &tiny, .pinned = true},
                                           {0},
                                           {.step = &least, .asynchronous = true, .pinned = true},
                                           {.time = &start, .asynchronous = true}};
    int64_t before = time(NULL);
    stow_shelf *shelf = open_with(KEEPING_ALL);
    for (int i = 0; i < COUNT_OF(commits); i++) commit_with(shelf, commits[i]);
    stow_shelf_discard(shelf);
    for (int i = 0; i < COUNT_OF(commits); i++) {
        stow_generation_info info = record_of(i + 1);
        assert_true(info.number == i + 1 && info.parent == i && info.ranks == world.size);
        assert_true(info.keep == STOW_KEEP_ALL && info.is_pinned == commits[i].pinned);
        assert_true(commits[i].step ? info.has_step && info.step == *commits[i].step
                                    : !info.has_step);
        assert_true(commits[i].time ? info.has_time && info.time == *commits[i].time
                                    : !info.has_time);
        if (world.rank == 0) assert_in_range(info.made, before, time(NULL));
    }
}

SHELF_TEST(later_runs_keep_as_many_as_the_one_before) {
    run_series(KEEPING_ALL, 2), run_series((stow_shelf_options){0}, 2);
    assert_generations("1 2 3 4");
    run_series((stow_shelf_options){.keep = 3}, 1), run_series((stow_shelf_options){0}, 1);
    assert_generations("4 5 6");
}

SHELF_TEST(commits_from_an_older_generation_destroy_no_newer_one) {
    run_series(KEEPING_ALL, 4);
    run_series((stow_shelf_options){.generation = 2, .keep = 1}, 1);
    assert_generations("3 4 5");
    assert_int_equal(record_of(5).parent, 2);
    run_series((stow_shelf_options){0}, 2);
    assert_generations("3 4 7");
    for (int n = 3; n <= 4; n++) assert_holds(n, "u", n), assert_holds(n, "mesh", STEADY_STAMP);
    assert_stored("u", 7);
}

SHELF_TEST(a_generation_that_is_asked_for_has_no_substitute) {
    run_series(KEEPING_ALL, 3);
    damage_data(2, "u", 0), damage_metadata(3);
    for (int read_only = 0; read_only < 2; read_only++) {
        stow_shelf_options options = {.generation = 2, .read_only = read_only};
        stow_shelf *shelf = open_with(options);
        stow_array *u = declare(shelf, "u", plane(6, 5));
        assert_refused(stow_shelf_restore(shelf, NULL), STOW_ERR_DAMAGED, "00000002.h5");
        finish(shelf, u);
        options.generation = 3;
        assert_refused(try_to_open(options), STOW_ERR_DAMAGED, "00000003.h5");
        options.generation = 4;
        assert_refused(try_to_open(options), STOW_ERR_NOT_FOUND, "00000004.h5");
    }
    assert_refused(try_to_open((stow_shelf_options){.generation = -1}), STOW_ERR_ARGUMENT, "-1");
}

SHELF_TEST(a_reader_creates_nothing_and_commits_nothing) {
    stow_shelf_options reading = {.read_only = true};
    assert_refused(try_to_open(reading), STOW_ERR_NOT_FOUND, shelf_path);
    assert_int_equal(count_files(shelf_path), 0);
    barrier();
    run_series(KEEPING_ALL, 1);
    stow_shelf *shelf = open_with(reading);
    assert_refused(stow_shelf_commit(shelf), STOW_ERR_STATE, "read-only");
    assert_refused(stow_shelf_commit_with(shelf, &(stow_commit_options){.asynchronous = true}),
                   STOW_ERR_STATE, "read-only");
    stow_shelf_discard(shelf);
    assert_generations("1");
    reading.afresh = true;
    assert_refused(try_to_open(reading), STOW_ERR_ARGUMENT, "afresh");
}

SHELF_TEST(a_reader_keeps_its_generation_while_a_writer_goes_on) {
    run_series((stow_shelf_options){.keep = 1}, 1);
    stow_shelf *reader = open_reader(0);
    run_series((stow_shelf_options){0}, 3);
    assert_generations("1 4");
    stow_array *u = declare(reader, "u", plane(6, 5)), *mesh = declare(reader, "mesh", plane(4, 7));
    assert_true(restore(reader) && has_stamp(u, 1) && has_stamp(mesh, STEADY_STAMP));
    finish(reader, u, mesh);
    run_series((stow_shelf_options){0}, 1);
    assert_generations("5");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_generation_records_its_own_step_time_and_pin),
        cmocka_unit_test(later_runs_keep_as_many_as_the_one_before),
        cmocka_unit_test(commits_from_an_older_generation_destroy_no_newer_one),
        cmocka_unit_test(a_generation_that_is_asked_for_has_no_substitute),
        cmocka_unit_test(a_reader_creates_nothing_and_commits_nothing),
        cmocka_unit_test(a_reader_keeps_its_generation_while_a_writer_goes_on),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
