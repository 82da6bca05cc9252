/* Commits every so many steps or seconds. */
#include "job/fixture.h"

#include <math.h>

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

SUITE(interval_tests, cmocka_unit_test(by_default_it_goes_on),
      cmocka_unit_test(steps_count_from_the_first_run),
      cmocka_unit_test(a_skipped_multiple_counts_once),
      cmocka_unit_test(seconds_count_from_the_end_of_a_commit),
      cmocka_unit_test(any_commit_starts_the_seconds_again),
      cmocka_unit_test(advice_that_is_ignored_comes_again));
