/* The last rank and the others are two teams, each with a shelf, that meet in every step. */
#include "job/fixture.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static crew own;
static stow_shelf *own_shelf;
static char own_path[64];

static void split_with(const char *local) {
    own = form_crew(is_last(), (stow_team_options){0});
    snprintf(own_path, sizeof own_path, "%s/%s", scratch, is_last() ? "ocean" : "air");
    assert_ok(
        stow_shelf_open(own.team, own_path, &(stow_shelf_options){.local = local}, &own_shelf));
    assert_ok(stow_shelf_value(own_shelf, "step", STOW_I64, &step));
}

static void split(void) { split_with(NULL); }

static void join(void) {
    meet();
    end_job();
    assert_ok(stow_shelf_close(own_shelf));
    disband_crew(&own);
}

static void couple(stow_job_options options) {
    end_job();
    options.coupled = world.team;
    assert_ok(stow_job_create(own_shelf, &options, &job));
}

/* The teams differ in pace, and the ocean also commits unasked. Gives the advised commits. */
static int run_until_stopped(stow_cause cause) {
    int commits = 0;
    for (stow_advice advice = STOW_GO_ON; advice != STOW_COMMIT_AND_STOP;) {
        advice = take_step(is_last() ? 8 * QUICK : QUICK);
        assert_same_everywhere(advice);
        assert_true(step < 1000);
        commits += advice == STOW_COMMIT_NOW;
        if (advice != STOW_GO_ON || (is_last() && step % 23 == 0))
            assert_ok(stow_shelf_commit(own_shelf));
    }
    assert_int_equal(report().cause, cause);
    return commits;
}

JOB_TEST(each_cause_in_one_team_stops_both_at_one_step) {
    if (world.size == 1) return;
    char ending[96];
    split();
    snprintf(ending, sizeof ending, "%s/.stopped", own_path);
    couple((stow_job_options){.catches_signals = true});
    assert_int_equal(await_advice(QUICK, 3), STOW_GO_ON);
    if (is_last()) raise(SIGUSR1);
    run_until_stopped(STOW_CAUSE_SIGNAL);

    couple((stow_job_options){.every_seconds = 20 * QUICK, .time_limit = is_last() ? 1 : 0});
    assert_in_range(run_until_stopped(STOW_CAUSE_DEADLINE), 2, 6);
    assert_int_equal(access(ending, F_OK), -1);

    couple((stow_job_options){0});
    if (is_last()) assert_ok(stow_job_ask(own_path, STOW_COMMIT_AND_STOP, 0, NULL));
    run_until_stopped(STOW_CAUSE_REQUEST);
    assert_int_equal(access(ending, F_OK), 0);
    join();
}

JOB_TEST(what_is_wrong_in_one_team_fails_both) {
    if (world.size == 1) return;
    stow_advice advice = STOW_GO_ON;
    split();
    stow_job_options options = {.coupled = world.team, .every_steps = is_last() ? -1 : 0};
    assert_refused(stow_job_create(own_shelf, &options, &job), STOW_ERR_ARGUMENT, "negative");
    options.every_steps = is_last();
    assert_refused(stow_job_create(own_shelf, &options, &job), STOW_ERR_MISMATCH, "the options");
    options = (stow_job_options){.coupled = own.team};
    assert_refused(stow_job_create(shelf, &options, &job), STOW_ERR_ARGUMENT, "lacks ranks");
    options.coupled = is_last() ? world.team : NULL;
    assert_refused(stow_job_create(shelf, &options, &job), STOW_ERR_MISMATCH, "the coupled team");
    couple((stow_job_options){0});
    assert_refused(stow_job_check(job, 7 + is_last(), &advice), STOW_ERR_MISMATCH, "7 to 8");
    join();
}

/* With nothing measured, the intervals are 100 s and 50 s. */
JOB_TEST(local_commits_are_advised_only_if_every_shelf_takes_them) {
    if (world.size == 1) return;
    for (int lacking = 0; lacking < 3; lacking++) {
        const bool has_one = lacking != is_last(), all_have = lacking == 2;
        split_with(has_one ? scratch : NULL);
        couple((stow_job_options){.mtbf = 10000});
        assert_int_equal(await_advice(SLOW, 20), all_have ? STOW_COMMIT_LOCALLY : STOW_COMMIT_NOW);
        assert_true(report().local_interval == (all_have ? 50 : 0));
        join();
    }
}

SUITE(coupled_tests, cmocka_unit_test(local_commits_are_advised_only_if_every_shelf_takes_them),
      cmocka_unit_test(each_cause_in_one_team_stops_both_at_one_step),
      cmocka_unit_test(what_is_wrong_in_one_team_fails_both));
