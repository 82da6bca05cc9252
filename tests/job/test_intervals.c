/* Commits every so many steps or seconds. */
#include "job/fixture.h"

#include <math.h>
#include <stdlib.h>

JOB_TEST(by_default_it_goes_on) {
    assert_ok(stow_job_create(shelf, NULL, &job));
    assert_int_equal(await_advice(1e6, 10), STOW_GO_ON);
    assert_int_equal(report().cause, STOW_CAUSE_NONE);
    assert_false(report().has_deadline);
}

static void assert_due(int64_t at, bool is_due) {
    step = at - 1;
    assert_that(take_step(QUICK) == (is_due ? STOW_COMMIT_NOW : STOW_GO_ON), "at step %" PRId64,
                at);
    assert_int_equal(report().cause, is_due ? STOW_CAUSE_INTERVAL : STOW_CAUSE_NONE);
}

JOB_TEST(steps_count_from_the_first_run) {
    static const int64_t firsts[] = {-15, 0, 1, 14, 15, INT64_MAX - 24};
    for (int i = 0; i < COUNT_OF(firsts); i++) {
        start((stow_job_options){.every_steps = 7});
        for (int64_t at = firsts[i]; at < firsts[i] + 24; at++)
            assert_due(at, at > 0 && at % 7 == 0);
    }
}

JOB_TEST(a_skipped_multiple_counts_once) {
    static const struct {
        int64_t step;
        bool is_due;
    } calls[] = {{3, false},  {9, false}, {12, true},  {19, false}, {20, true},
                 {20, false}, {57, true}, {58, false}, {45, false}, {50, true}};
    start((stow_job_options){.every_steps = 10});
    for (int i = 0; i < COUNT_OF(calls); i++) assert_due(calls[i].step, calls[i].is_due);
}

/* A quick step's advice waits for the end of a vote. */
static void assert_interval(double every, double step_seconds) {
    const double earliest = elapsed() + ceil(every / step_seconds) * step_seconds;
    const double slack = step_seconds == QUICK ? 16 * QUICK : 0;
    assert_int_equal(await_advice(step_seconds, 2000), STOW_COMMIT_NOW);
    assert_int_equal(report().cause, STOW_CAUSE_INTERVAL);
    assert_that(elapsed() >= earliest && elapsed() <= earliest + slack, "at %g s, not %g s",
                elapsed(), earliest);
}

JOB_TEST(seconds_count_from_the_end_of_a_commit) {
    static const double cases[][2] = {{60, SLOW}, {12, SLOW}, {1, SLOW}, {0.0625, QUICK}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        reopen();
        start((stow_job_options){.every_seconds = cases[i][0]});
        for (int round = 0; round < 3; round++) {
            assert_interval(cases[i][0], cases[i][1]);
            commit_for(100);
        }
    }
}

JOB_TEST(any_commit_starts_the_seconds_again) {
    start((stow_job_options){.every_seconds = 60});
    assert_int_equal(await_advice(SLOW, 5), STOW_GO_ON);
    commit_for(0);
    assert_interval(60, SLOW);
}

JOB_TEST(advice_that_is_ignored_comes_again) {
    start((stow_job_options){.every_seconds = 60});
    for (int round = 0; round < 3; round++) assert_interval(60, SLOW);
}

static void assert_picks(double interval) {
    const double began = elapsed();
    assert_int_equal(await_advice(SLOW, 2000), STOW_COMMIT_NOW);
    assert_int_equal(report().cause, STOW_CAUSE_INTERVAL);
    assert_that(fabs(report().interval - interval) < 1, "%g s, not %g s", report().interval,
                interval);
    assert_true(fabs(elapsed() - began - interval) <= SLOW);
}

JOB_TEST(the_mean_time_between_failures_and_the_commits_set_the_interval) {
    start((stow_job_options){.mtbf = 10000});
    assert_picks(100);
    commit_for(50);
    assert_picks(967);
    commit_for(2); /* the first is forgotten */
    assert_picks(199);
    commit_for(26); /* later ones count for a quarter */
    assert_picks(395);
}

JOB_TEST(commits_in_the_background_cost_their_stall_but_do_not_overlap) {
    static const double cases[][2] = {{40, 199}, {502, 500}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        reopen();
        start((stow_job_options){.mtbf = 10000});
        hold_next_thread_until(cases[i][0]);
        pass_in_next_call(2);
        assert_ok(stow_shelf_commit_with(shelf, &(stow_commit_options){.asynchronous = true}));
        pass(cases[i][0] - 2);
        assert_ok(stow_shelf_wait(shelf));
        take_step(0);
        assert_true(fabs(report().interval - cases[i][1]) < 1);
    }
}

JOB_TEST(the_setting_stands_in_for_the_option_and_the_shorter_interval_counts) {
    if (world.rank == 0) setenv("STOW_MTBF", "2h", 1);
    start((stow_job_options){.every_seconds = 500});
    assert_picks(72);
    start((stow_job_options){.mtbf = 1e6, .every_seconds = 500});
    assert_picks(500);
}

SUITE(interval_tests, cmocka_unit_test(by_default_it_goes_on),
      cmocka_unit_test(steps_count_from_the_first_run),
      cmocka_unit_test(a_skipped_multiple_counts_once),
      cmocka_unit_test(seconds_count_from_the_end_of_a_commit),
      cmocka_unit_test(any_commit_starts_the_seconds_again),
      cmocka_unit_test(advice_that_is_ignored_comes_again),
      cmocka_unit_test(the_mean_time_between_failures_and_the_commits_set_the_interval),
      cmocka_unit_test(commits_in_the_background_cost_their_stall_but_do_not_overlap),
      cmocka_unit_test(the_setting_stands_in_for_the_option_and_the_shorter_interval_counts));
