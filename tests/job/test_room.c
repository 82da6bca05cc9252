/* Whole runs, with next to no margin: each must end by its deadline, and not long before. */
#include "job/fixture.h"

#include <math.h>

typedef struct run {
    double limit, step, commit; /* in seconds */
    int64_t every_steps;
    bool in_background;
    double start;      /* what the first step takes in addition */
    double tenth_step; /* the same for every tenth */
    double earliest_end;
    int trials;
} run;

static double background_end;

static double wait_ahead(void) { return fmax(background_end - elapsed(), 0); }

static void commit(const run *r) {
    if (!r->in_background) {
        commit_for(r->commit);
        return;
    }
    const double wait = wait_ahead();
    background_end = elapsed() + wait + r->commit;
    pass_in_next_call(wait);
    hold_next_thread_until(background_end);
    assert_ok(stow_shelf_commit_with(shelf, &(stow_commit_options){.asynchronous = true}));
}

static void play(run r) {
    int trials = 0;
    reopen();
    background_end = 0;
    start((stow_job_options){.time_limit = r.limit, .margin = 1e-6, .every_steps = r.every_steps});
    pass(r.start);
    for (stow_advice advice = STOW_GO_ON; advice != STOW_COMMIT_AND_STOP;) {
        advice = take_step(r.step + (step % 10 == 9 ? r.tenth_step : 0));
        assert_that(elapsed() <= r.limit, "still running at %g s", elapsed());
        if (advice != STOW_GO_ON) commit(&r);
        if (wait_ahead() == 0) assert_ok(stow_shelf_wait(shelf));
        trials += report().cause == STOW_CAUSE_TRIAL;
    }
    pass(wait_ahead());
    assert_ok(stow_shelf_wait(shelf));
    assert_int_equal(report().cause, STOW_CAUSE_DEADLINE);
    assert_int_equal(trials, r.trials);
    assert_that(elapsed() >= r.earliest_end && elapsed() <= r.limit, "ended at %g s of %g",
                elapsed(), r.limit);
}

JOB_TEST(slow_steps) {
    for (int limit = 1000; limit < 1060; limit += 20)
        play((run){.limit = limit, .step = 60, .commit = 1, .earliest_end = 900, .trials = 1});
}

JOB_TEST(quick_steps) {
    play((run){.limit = 0.25, .step = QUICK, .commit = QUICK, .earliest_end = 0.22, .trials = 1});
}

JOB_TEST(some_slow_steps) {
    play((run){.limit = 1090, .step = 1, .tenth_step = 100, .earliest_end = 850, .trials = 1});
}

JOB_TEST(a_slow_start_is_no_slow_step) {
    play((run){.limit = 1000, .start = 200, .step = 20, .earliest_end = 960, .trials = 1});
}

JOB_TEST(the_trial_finds_a_slow_commit) {
    play((run){.limit = 1000, .step = 20, .commit = 100, .earliest_end = 780, .trials = 1});
    play((run){.limit = 1000, .step = 20, .commit = 210, .earliest_end = 900, .trials = 1});
}

JOB_TEST(a_measured_commit_needs_no_trial) {
    play((run){.limit = 1000, .step = 20, .commit = 50, .every_steps = 15, .earliest_end = 880});
}

JOB_TEST(a_slow_commit_in_every_quick_step) {
    run r = {.limit = 650, .step = QUICK, .commit = 100, .every_steps = 1, .earliest_end = 400};
    play(r);
    r.in_background = true;
    play(r);
}

JOB_TEST(slow_commits_in_the_background) {
    run r = {.limit = 1000, .step = 20, .in_background = true, .earliest_end = 780, .trials = 1};
    r.commit = 100;
    play(r);
    r.commit = 230; /* the trial is still under way when it is time to stop */
    play(r);
}

/* Steps that exchange nothing let the others run ahead. */
JOB_TEST(a_rank_that_is_behind_calls_for_the_stop) {
    start((stow_job_options){.time_limit = 1000, .margin = 1e-6});
    stow_advice advice = STOW_GO_ON;
    while (advice != STOW_COMMIT_AND_STOP && step < 100) advice = take_step(is_last() ? 60 : 0);
    assert_int_equal(step, 16);
}

JOB_TEST(the_margin_is_left_over) {
    start((stow_job_options){.time_limit = 1000, .margin = 700.5});
    assert_int_equal(await_advice(10, 100), STOW_COMMIT_AND_STOP);
    assert_int_equal(step, 29);
}

SUITE(room_tests, cmocka_unit_test(slow_steps), cmocka_unit_test(quick_steps),
      cmocka_unit_test(some_slow_steps), cmocka_unit_test(a_slow_start_is_no_slow_step),
      cmocka_unit_test(the_trial_finds_a_slow_commit),
      cmocka_unit_test(a_measured_commit_needs_no_trial),
      cmocka_unit_test(a_slow_commit_in_every_quick_step),
      cmocka_unit_test(slow_commits_in_the_background),
      cmocka_unit_test(a_rank_that_is_behind_calls_for_the_stop),
      cmocka_unit_test(the_margin_is_left_over));
