/* Advice for both tiers. With 10000 s between failures, Daly's formula gives these intervals:
 * 967 s for a stall of 50 s alone, and with a local stall of 2 s beside it 2549 s and 216 s. */
#include "job/fixture.h"

#include <math.h>
#include <signal.h>

static void open_with_tier(void) {
    meet();
    end_job();
    assert_ok(stow_shelf_close(shelf));
    assert_ok(
        stow_shelf_open(world.team, shelf_path, &(stow_shelf_options){.local = scratch}, &shelf));
    assert_ok(stow_shelf_value(shelf, "step", STOW_I64, &step));
    bool resumed = false;
    assert_ok(stow_shelf_restore(shelf, &resumed));
}

static void commit_locally_for(double seconds) {
    pass_in_next_call(seconds);
    assert_ok(stow_shelf_commit_with(shelf, &(stow_commit_options){.local = true}));
}

static void assert_intervals(double shared, double local) {
    const stow_job_info got = report();
    assert_that(fabs(got.interval - shared) < 1 && fabs(got.local_interval - local) < 1,
                "%g s and %g s, not %g s and %g s", got.interval, got.local_interval, shared,
                local);
}

static void assert_next(stow_advice advice, double seconds) {
    const double began = elapsed();
    assert_int_equal(await_advice(SLOW, 2000), advice);
    assert_int_equal(report().cause, STOW_CAUSE_INTERVAL);
    assert_that(fabs(elapsed() - began - seconds) <= SLOW, "after %g s, not %g s",
                elapsed() - began, seconds);
}

JOB_TEST(each_tier_gets_the_interval_of_its_own_cost) {
    open_with_tier();
    start((stow_job_options){.mtbf = 10000});
    assert_intervals(100, 50);
    assert_next(STOW_COMMIT_LOCALLY, 50);
    commit_locally_for(2);
    assert_next(STOW_COMMIT_NOW, 42);
    commit_for(50);
    const double shelved = elapsed();
    for (int round = 0; round < 11; round++) {
        assert_next(STOW_COMMIT_LOCALLY, 216);
        assert_intervals(2549, 216);
        commit_locally_for(2);
    }
    assert_next(STOW_COMMIT_NOW, shelved + 2549 - elapsed());
    commit_for(50);
    assert_next(STOW_COMMIT_LOCALLY, 216);
}

JOB_TEST(a_step_may_commit_to_both_and_a_costly_local_tier_is_dropped) {
    open_with_tier();
    start((stow_job_options){.mtbf = 10000});
    commit_for(50);
    commit_locally_for(2);
    assert_next(STOW_COMMIT_LOCALLY, 216);
    assert_intervals(2549, 216);
    commit_locally_for(45);
    assert_int_equal(await_advice(SLOW, 2000), STOW_COMMIT_NOW);
    assert_intervals(967, 0);
}

JOB_TEST(local_commits_after_a_resume_do_not_put_off_every_seconds) {
    commit_for(0);
    open_with_tier();
    start((stow_job_options){.every_seconds = 60});
    for (int i = 0; i < 5; i++) {
        assert_int_equal(take_step(SLOW), STOW_GO_ON);
        commit_locally_for(0);
    }
    assert_next(STOW_COMMIT_NOW, 20);
    assert_intervals(60, 0);
}

JOB_TEST(any_other_cause_comes_before_a_local_commit) {
    open_with_tier();
    start((stow_job_options){.mtbf = 10000});
    step = 0;
    assert_int_equal(await_advice(SLOW, 20), STOW_COMMIT_LOCALLY);
    const int64_t due = step;

    start((stow_job_options){.mtbf = 10000, .every_steps = due});
    step = 0;
    assert_int_equal(await_advice(SLOW, 20), STOW_COMMIT_NOW);
    assert_int_equal(step, due);

    start((stow_job_options){.mtbf = 10000, .catches_signals = true});
    if (is_last()) raise(SIGUSR1);
    assert_int_equal(take_step(60), STOW_COMMIT_AND_STOP);
    start((stow_job_options){.mtbf = 10000});
    assert_int_equal(take_step(120), STOW_COMMIT_NOW);
}

JOB_TEST(a_local_commit_leaves_the_estimate_of_the_drain) {
    open_with_tier();
    start((stow_job_options){.mtbf = 10000});
    hold_next_thread_until(502);
    pass_in_next_call(2);
    assert_ok(stow_shelf_commit_with(shelf, &(stow_commit_options){.asynchronous = true}));
    pass(500);
    assert_ok(stow_shelf_wait(shelf));
    take_step(0);
    commit_locally_for(2);
    take_step(0);
    assert_true(report().interval > 499); /* without the drain it would be 199 s */
}

JOB_TEST(local_advice_that_keeps_going_to_the_shelf_ends) {
    open_with_tier();
    start((stow_job_options){.mtbf = 10000});
    for (int round = 0; round < 3; round++) {
        assert_next(STOW_COMMIT_LOCALLY, 50);
        commit_for(50);
    }
    assert_next(STOW_COMMIT_NOW, 967);
    assert_intervals(967, 0);
}

SUITE(tier_tests, cmocka_unit_test(each_tier_gets_the_interval_of_its_own_cost),
      cmocka_unit_test(a_step_may_commit_to_both_and_a_costly_local_tier_is_dropped),
      cmocka_unit_test(local_commits_after_a_resume_do_not_put_off_every_seconds),
      cmocka_unit_test(any_other_cause_comes_before_a_local_commit),
      cmocka_unit_test(a_local_commit_leaves_the_estimate_of_the_drain),
      cmocka_unit_test(local_advice_that_keeps_going_to_the_shelf_ends));
