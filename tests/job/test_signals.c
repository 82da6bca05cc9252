/* Signals to one rank, and the program's own handlers. */
#include "job/fixture.h"

#include <signal.h>

static const int numbers[] = {SIGUSR1, SIGUSR2, SIGTERM};
static const stow_job_options catching = {.catches_signals = true};
static volatile sig_atomic_t own_calls;

static void own_handler(int number, siginfo_t *info, void *context) {
    (void)context;
    own_calls += info->si_signo == number;
}

/* A handler with flags and a mask, an ignored signal and a default. */
static void install_own(void) {
    struct sigaction action = {.sa_sigaction = own_handler, .sa_flags = SA_SIGINFO};
    sigemptyset(&action.sa_mask);
    sigaddset(&action.sa_mask, SIGHUP);
    sigaction(SIGUSR1, &action, NULL);
    signal(SIGUSR2, SIG_IGN);
    signal(SIGTERM, SIG_DFL);
    own_calls = 0;
}

static struct sigaction action_of(int number) {
    struct sigaction action;
    assert_int_equal(sigaction(number, NULL, &action), 0);
    return action;
}

static void assert_own(void) {
    struct sigaction first = action_of(SIGUSR1);
    assert_true(first.sa_sigaction == own_handler && (first.sa_flags & SA_SIGINFO));
    assert_true(sigismember(&first.sa_mask, SIGHUP));
    assert_true(action_of(SIGUSR2).sa_handler == SIG_IGN);
    assert_true(action_of(SIGTERM).sa_handler == SIG_DFL);
}

JOB_TEST(each_signal_to_each_rank_stops_all) {
    static const char *const names[] = {"SIGUSR1", "SIGUSR2", "SIGTERM"};
    for (int i = 0; i < COUNT_OF(numbers) * world.size; i++) {
        const int which = i % COUNT_OF(numbers), target = i / COUNT_OF(numbers);
        start(catching);
        assert_int_equal(await_advice(QUICK, 5 * i % 19), STOW_GO_ON);
        if (world.rank == target) raise(numbers[which]);
        assert_int_equal(await_advice(QUICK, LONGEST_DELAY), STOW_COMMIT_AND_STOP);
        assert_int_equal(await_advice(QUICK, 1), STOW_COMMIT_AND_STOP);
        assert_int_equal(report().cause, STOW_CAUSE_SIGNAL);
        assert_int_equal(report().signal, numbers[which]);
        assert_string_equal(report().why, names[which]);
    }
}

JOB_TEST(a_signal_during_the_restore_stops_the_first_step) {
    start((stow_job_options){.catches_signals = true, .every_steps = 1});
    if (is_last()) raise(SIGTERM);
    assert_int_equal(take_step(QUICK), STOW_COMMIT_AND_STOP);
}

JOB_TEST(slow_steps_and_commits_get_their_answer_in_two_steps) {
    for (int64_t every = 0; every <= 1; every++) {
        start((stow_job_options){.catches_signals = true, .every_steps = every});
        for (int i = 1; i <= 5; i++) {
            if (i == 4 && is_last()) raise(SIGUSR2);
            if (take_step(every ? QUICK : SLOW) == STOW_COMMIT_NOW) commit_for(SLOW);
        }
        assert_int_equal(report().cause, STOW_CAUSE_SIGNAL);
    }
}

JOB_TEST(handlers_come_only_when_asked_for) {
    install_own();
    start((stow_job_options){0});
    assert_own();
    raise(SIGUSR1);
    assert_int_equal(await_advice(QUICK, LONGEST_DELAY), STOW_GO_ON);
    assert_int_equal(own_calls, 1);
    end_job();
    assert_own();
}

JOB_TEST(the_earlier_handlers_come_back) {
    install_own();
    start(catching);
    for (int i = 0; i < COUNT_OF(numbers); i++) {
        assert_true(action_of(numbers[i]).sa_flags & SA_RESTART);
        raise(numbers[i]);
    }
    end_job();
    assert_int_equal(own_calls, 0);
    assert_own();
    stow_job_options bad = {.catches_signals = true, .every_steps = -1};
    assert_refused(stow_job_create(shelf, &bad, &job), STOW_ERR_ARGUMENT, "negative");
    assert_own();
}

static stow_advice first_advice(stow_job *other) {
    stow_advice advice = STOW_GO_ON;
    assert_ok(stow_job_check(other, 1, &advice));
    return advice;
}

JOB_TEST(jobs_share_the_handlers_and_may_end_in_any_order) {
    for (int first_to_end = 0; first_to_end < 2; first_to_end++) {
        stow_job *two[2] = {NULL, NULL}, *deaf = NULL;
        install_own();
        for (int i = 0; i < 2; i++) assert_ok(stow_job_create(shelf, &catching, &two[i]));
        assert_ok(stow_job_create(shelf, NULL, &deaf));
        if (is_last()) raise(SIGUSR1);
        for (int i = 0; i < 2; i++) assert_int_equal(first_advice(two[i]), STOW_COMMIT_AND_STOP);
        assert_int_equal(first_advice(deaf), STOW_GO_ON);
        stow_job_destroy(deaf);
        stow_job_destroy(two[first_to_end]);
        raise(SIGUSR1);
        start(catching); /* too late for those signals */
        assert_int_equal(await_advice(QUICK, LONGEST_DELAY), STOW_GO_ON);
        end_job();
        stow_job_destroy(two[!first_to_end]);
        assert_int_equal(own_calls, 0);
        assert_own();
    }
}

JOB_TEST(a_deferred_signal_stops_the_next_job_that_catches_signals) {
    for (int i = 0; i < COUNT_OF(numbers); i++) {
        if (i == 0) start(catching);
        stow_job_defer_signals();
        start((stow_job_options){0});
        if (is_last()) raise(numbers[i]);
        assert_int_equal(take_step(QUICK), STOW_GO_ON);
        start(catching);
        assert_int_equal(take_step(QUICK), STOW_COMMIT_AND_STOP);
        assert_int_equal(report().signal, numbers[i]);
        start(catching);
        assert_int_equal(take_step(QUICK), STOW_GO_ON);
        end_job();
        install_own();
    }
}

SUITE(signal_tests, cmocka_unit_test(each_signal_to_each_rank_stops_all),
      cmocka_unit_test(a_signal_during_the_restore_stops_the_first_step),
      cmocka_unit_test(slow_steps_and_commits_get_their_answer_in_two_steps),
      cmocka_unit_test(handlers_come_only_when_asked_for),
      cmocka_unit_test(the_earlier_handlers_come_back),
      cmocka_unit_test(jobs_share_the_handlers_and_may_end_in_any_order),
      cmocka_unit_test(a_deferred_signal_stops_the_next_job_that_catches_signals));
