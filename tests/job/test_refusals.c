/* What is wrong on one rank is an error on all. */
#include "job/fixture.h"

#include <math.h>
#include <stdlib.h>

JOB_TEST(bad_options) {
    static const stow_job_options bad[] = {
        {.every_steps = -1}, {.every_seconds = -1}, {.every_seconds = NAN}, {.time_limit = -1},
        {.time_limit = NAN}, {.margin = -1},        {.margin = NAN},        {.margin = INFINITY},
        {.mtbf = -1},        {.mtbf = NAN},         {.reserved[8] = 1}};
    for (int i = 0; i < COUNT_OF(bad); i++) {
        stow_job *made = (stow_job *)&made;
        assert_refused(stow_job_create(shelf, is_last() ? &bad[i] : NULL, &made), STOW_ERR_ARGUMENT,
                       "cannot start a job");
        assert_null(made);
    }
}

JOB_TEST(options_that_differ) {
    static const stow_job_options odd[] = {
        {.every_steps = 2}, {.every_seconds = 2}, {.margin = 2}, {.mtbf = 2}};
    for (int i = 0; i < COUNT_OF(odd) && world.size > 1; i++)
        assert_refused(stow_job_create(shelf, is_last() ? &odd[i] : NULL, &job), STOW_ERR_MISMATCH,
                       "the options");
}

static void assert_bad_setting(const char *name, const char *text) {
    if (world.rank == 0) setenv(name, text, 1);
    assert_refused(stow_job_create(shelf, NULL, &job), STOW_ERR_ARGUMENT, name, text);
    unsetenv(name);
}

JOB_TEST(bad_settings) {
    static const char *const names[] = {"STOW_TIME_LIMIT", "STOW_MARGIN", "STOW_MTBF",
                                        "STOW_DEADLINE"};
    static const char *const texts[] = {"soon",
                                        "-5",
                                        "1e3",
                                        "inf",
                                        "1h30",
                                        "1:60",
                                        "1:2:3:4",
                                        "5.",
                                        ":5",
                                        "1,5",
                                        "12345678901234567890"};
    for (int n = 0; n < COUNT_OF(names); n++)
        for (int t = 0; t < COUNT_OF(texts); t++) assert_bad_setting(names[n], texts[t]);
    static const char *const moments[] = {"17:30",
                                          "1700",
                                          "2h",
                                          "20270301",
                                          "2000000400000",
                                          "2027-03-01",
                                          "2027-02-30T17:00",
                                          "2027-03-01T25:00",
                                          "2027-03-01T5:00pm"};
    for (int m = 0; m < COUNT_OF(moments); m++) assert_bad_setting("STOW_DEADLINE", moments[m]);
}

JOB_TEST(null_pointers_and_a_read_only_shelf) {
    stow_shelf *reader = NULL;
    stow_advice advice = STOW_GO_ON;
    stow_job_info found;
    assert_refused(stow_job_create(NULL, NULL, &job), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_job_create(shelf, NULL, is_last() ? NULL : &job), STOW_ERR_ARGUMENT,
                   "NULL");
    assert_refused(stow_job_check(NULL, 1, &advice), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_job_describe(NULL, &found), STOW_ERR_ARGUMENT, "NULL");
    stow_shelf_options options = {.read_only = true};
    assert_ok(stow_shelf_open(world.team, shelf_path, &options, &reader));
    assert_refused(stow_job_create(reader, NULL, &job), STOW_ERR_STATE, "read-only");
    assert_ok(stow_shelf_close(reader));
    start((stow_job_options){0});
    assert_refused(stow_job_check(job, 1, NULL), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_job_describe(job, NULL), STOW_ERR_ARGUMENT, "NULL");
}

/* Otherwise the last rank would go and commit alone. */
JOB_TEST(ranks_that_count_differently_fail_at_once) {
    stow_advice advice = STOW_COMMIT_NOW;
    if (world.size == 1) return;
    start((stow_job_options){.every_steps = 2});
    assert_refused(stow_job_check(job, is_last() ? 2 : 1, &advice), STOW_ERR_MISMATCH, "1 to 2");
    assert_int_equal(advice, STOW_GO_ON);
}

JOB_TEST(one_wrong_step_is_found_once) {
    for (int64_t wrong = 2; wrong < 20 && world.size > 1; wrong += 5) {
        int64_t found = 0;
        start((stow_job_options){0});
        for (int64_t at = 1; at < wrong + 2 * (int64_t)LONGEST_DELAY; at++) {
            stow_advice advice = STOW_GO_ON;
            stow_status status = stow_job_check(job, is_last() && at == wrong ? -1 : at, &advice);
            if (status == STOW_OK) continue;
            assert_refused(status, STOW_ERR_MISMATCH, "disagree", "step");
            assert_int_equal(found, 0);
            found = at;
        }
        assert_in_range(found, wrong, wrong + LONGEST_DELAY);
        assert_same_everywhere(found);
    }
}

SUITE(refusal_tests, cmocka_unit_test(bad_options), cmocka_unit_test(options_that_differ),
      cmocka_unit_test(bad_settings), cmocka_unit_test(null_pointers_and_a_read_only_shelf),
      cmocka_unit_test(ranks_that_count_differently_fail_at_once),
      cmocka_unit_test(one_wrong_step_is_found_once));
