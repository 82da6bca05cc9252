/* Requests from the last rank, which may be on another host. test_command.py has the waiting. */
#include "job/fixture.h"

#include <math.h>
#include <string.h>

static void ask(stow_advice advice) {
    meet();
    if (is_last()) assert_ok(stow_job_ask(shelf_path, advice, 0, NULL));
    meet();
}

static void assert_answer(stow_advice advice) {
    pass(1); /* a job does not look at every step */
    assert_int_equal(await_advice(QUICK, LONGEST_DELAY), advice);
    assert_int_equal(report().cause, advice == STOW_GO_ON ? STOW_CAUSE_NONE : STOW_CAUSE_REQUEST);
}

JOB_TEST(each_request_is_answered_once) {
    start((stow_job_options){0});
    for (int round = 0; round < 3; round++) {
        ask(STOW_COMMIT_NOW);
        assert_answer(STOW_COMMIT_NOW);
        assert_answer(STOW_GO_ON);
    }
    ask(STOW_COMMIT_AND_STOP);
    assert_answer(STOW_COMMIT_AND_STOP);
}

JOB_TEST(a_stop_outweighs_a_commit) {
    start((stow_job_options){.every_steps = 1, .every_seconds = 0.5});
    ask(STOW_COMMIT_AND_STOP);
    ask(STOW_COMMIT_NOW);
    assert_answer(STOW_COMMIT_AND_STOP);
}

JOB_TEST(a_request_may_come_before_the_job_is_made) {
    ask(STOW_COMMIT_AND_STOP);
    start((stow_job_options){0});
    assert_answer(STOW_COMMIT_AND_STOP);
}

JOB_TEST(the_answer_describes_the_writer) {
    stow_job_answer answer;
    commit_for(0);
    assert_ok(stow_job_ask(shelf_path, STOW_COMMIT_NOW, 0, &answer));
    assert_true(answer.is_seen_alive);
    assert_int_equal(answer.generation, 1);
    assert_non_null(strstr(answer.writer, "(job_advice)"));
    pass_at_each_reading(60);
    assert_refused(stow_job_ask(shelf_path, STOW_COMMIT_NOW, 30, &answer), STOW_ERR_TIMEOUT,
                   answer.writer, "has not looked");
}

JOB_TEST(bad_requests) {
    assert_refused(stow_job_ask(NULL, STOW_COMMIT_NOW, 0, NULL), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_job_ask("", STOW_COMMIT_NOW, 0, NULL), STOW_ERR_ARGUMENT, "empty");
    assert_refused(stow_job_ask(shelf_path, STOW_COMMIT_LOCALLY, 0, NULL), STOW_ERR_ARGUMENT,
                   "to commit");
    assert_refused(stow_job_ask(shelf_path, STOW_GO_ON, 0, NULL), STOW_ERR_ARGUMENT, "to commit");
    assert_refused(stow_job_ask(shelf_path, STOW_COMMIT_NOW, NAN, NULL), STOW_ERR_ARGUMENT, "NaN");
    assert_refused(stow_job_ask(scratch, STOW_COMMIT_NOW, 0, NULL), STOW_ERR_NOT_FOUND,
                   "no program");
    start((stow_job_options){0});
    assert_answer(STOW_GO_ON);
}

SUITE(request_tests, cmocka_unit_test(each_request_is_answered_once),
      cmocka_unit_test(a_stop_outweighs_a_commit),
      cmocka_unit_test(a_request_may_come_before_the_job_is_made),
      cmocka_unit_test(the_answer_describes_the_writer), cmocka_unit_test(bad_requests));
