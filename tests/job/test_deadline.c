/* Where the deadline comes from. Only rank 0 has the settings, the date and a squeue. */
#include "job/fixture.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define NONE INFINITY

static void set(const char *name, const char *text) {
    if (world.rank == 0) setenv(name, text, 1);
}

/* Makes a job whose PATH has only a squeue with that script, or nothing. */
static void start_with(const char *script, stow_job_options options) {
    char mock[64], path[4096];
    snprintf(mock, sizeof mock, "%s/squeue", scratch);
    snprintf(path, sizeof path, "%s", getenv("PATH"));
    if (script && world.rank == 0) {
        FILE *file = fopen(mock, "we");
        assert_non_null(file);
        fprintf(file, "#!/bin/sh\n%s\n", script);
        assert_true(fclose(file) == 0 && chmod(mock, 0700) == 0);
    }
    setenv("PATH", scratch, 1);
    if (world.rank == 0) set_date(2e9);
    start(options);
    set_date(0);
    setenv("PATH", path, 1);
    if (world.rank == 0) unlink(mock);
    assert_true(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
}

static void assert_left(const char *script, double time_limit, double seconds) {
    start_with(script, (stow_job_options){.time_limit = time_limit});
    stow_job_info found = report();
    assert_that(found.has_deadline ? fabs(found.seconds_left - seconds) < 1e-5 : isinf(seconds),
                "%g s are left, not %g, with %s", found.seconds_left, seconds,
                script ? script : "no squeue");
}

JOB_TEST(the_option) {
    assert_left(NULL, 0, NONE);
    assert_left(NULL, INFINITY, NONE);
    assert_left(NULL, STOW_FOREVER, NONE);
    assert_left(NULL, 100.0 - world.rank, 101.0 - world.size);
    assert_left(NULL, is_last() ? 90.5 : 0, 90.5);
    pass(30);
    assert_true(fabs(report().seconds_left - 60.5) < 1e-5);
}

JOB_TEST(each_form_of_duration) {
    static const struct {
        const char *text;
        double seconds;
    } forms[] = {{"90", 90},         {"0.25", 0.25},        {"0:07", 7},
                 {"90:05", 5405},    {"2:03:04", 7384},     {"48:00:00", 172800},
                 {"09:08.5", 548.5}, {"3-04:05:06", 273906}};
    for (int i = 0; i < COUNT_OF(forms); i++) {
        char script[64];
        set("STOW_TIME_LIMIT", forms[i].text);
        assert_left(NULL, 0, forms[i].seconds);
        set("STOW_TIME_LIMIT", "");
        set("SLURM_JOB_ID", "47");
        snprintf(script, sizeof script, "echo 47 %s", forms[i].text);
        assert_left(script, 0, forms[i].seconds);
        set("SLURM_JOB_ID", "");
    }
}

/* The clock says 2033-05-18T03:33:20Z. */
JOB_TEST(each_form_of_deadline) {
    static const char *const forms[] = {" \"2000000400\"\r",         "2033-05-18T03:40:00Z",
                                        "2033-05-18t03:40z",         "2033-05-18 09:10+05:30",
                                        "2033-05-17 20:40:00 -0700", "2033-05-18T05:40"};
    set("TZ", "CET-1CEST,M3.5.0,M10.5.0/3");
    for (int i = 0; i < COUNT_OF(forms); i++) {
        set("STOW_DEADLINE", forms[i]);
        assert_left(NULL, 0, 400);
    }
    unsetenv("TZ");
}

JOB_TEST(the_earliest_counts) {
    set("STOW_DEADLINE", "2000000400");
    assert_left(NULL, 500, 400);
    set("STOW_TIME_LIMIT", "5:00");
    assert_left(NULL, 500, 300);
    set("SLURM_JOB_ID", "47");
    assert_left("echo 47 3:20", 500, 200);
    assert_left("echo 47 3:20", 100, 100);
    assert_left("echo 47 9:00", 0, 300);
    set("STOW_DEADLINE", "2000000050");
    assert_left("echo 47 3:20", 100, 50);
}

JOB_TEST(slurms_end_time) {
    set("SLURM_JOB_END_TIME", "2000000600");
    assert_left("echo 47 1:00", 0, NONE); /* outside a job */
    set("SLURM_JOB_ID", "47");
    assert_left("echo 47 1:00", 0, 600);
    set("SLURM_JOB_END_TIME", "1999999990");
    assert_left("echo 47 1:00", 0, 60);
    assert_left("echo 47 UNLIMITED", 0, NONE);
    assert_left(NULL, 0, -10);
    static const char *const useless[] = {"", "0", "Unknown", "2033-05-18T03:43:20"};
    for (int i = 0; i < COUNT_OF(useless); i++) {
        set("SLURM_JOB_END_TIME", useless[i]);
        assert_left("echo 47 1:00", 0, 60);
    }
}

JOB_TEST(what_squeue_may_say) {
    static const struct {
        const char *script;
        double seconds;
    } answers[] = {{"[ \"$*\" = '-h -t running -o %A %L %e -j 47' ] && echo 47 1:00", 60},
                   {"printf '48 0:01\\n470 0:02\\n47 0:03\\n4 0:04\\n'", 3},
                   {"printf '%05000d\\n47 0:05\\n' 0", 5},
                   {"echo 47 0:06; while echo 48 0:01; do :; done", 6},
                   {"echo 47 INVALID", 0},
                   {"echo 47 INVALID 1000000000", 0},
                   {"echo 47 0:07 1000000000", 7},
                   {"echo 47 0:0$SQUEUE_PARTITION${SLURM_TIME_FORMAT#%s}8", 8},
                   {"echo 47 UNLIMITED", NONE},
                   {"echo 47 NOT_SET", NONE},
                   {"echo 48 1:00", NONE},
                   {"printf '47 1:00:0'", NONE},
                   {"printf '47 \\377\\000%%s\\n\\n47\\n'", NONE},
                   {"echo 47 1:00 >&2; exit 1", NONE},
                   {"kill -KILL $$", NONE},
                   {"", NONE},
                   {NULL, NONE}};
    set("SLURM_JOB_ID", "47");
    set("SQUEUE_PARTITION", "another");
    set("SLURM_TIME_FORMAT", "relative");
    for (int i = 0; i < COUNT_OF(answers); i++)
        assert_left(answers[i].script, 0, answers[i].seconds);
    start_with("echo 47 INVALID 9000000000", (stow_job_options){0});
    assert_true(report().has_deadline && report().seconds_left > 1e9);
}

JOB_TEST(a_squeue_that_hangs_is_ended) {
    set("SLURM_JOB_ID", "47");
    pass_at_each_reading(60);
    assert_left("exec /bin/sleep 1000", 0, NONE);
}

static void assert_margin(double time_limit, double option, double margin) {
    start((stow_job_options){.time_limit = time_limit, .margin = option});
    assert_that(fabs(report().seconds_needed - margin) < 1e-5, "%g s, not %g",
                report().seconds_needed, margin);
}

JOB_TEST(the_margin) {
    assert_margin(50, 0, 5);
    assert_margin(5000, 0, 30);
    set("STOW_MARGIN", "2:00");
    assert_margin(5000, 0, 120);
    assert_margin(5000, 7, 7);
    set("STOW_MARGIN", "0");
    assert_margin(5000, 0, 0);
}

JOB_TEST(a_deadline_that_has_passed_stops_the_first_step) {
    set("STOW_DEADLINE", "1000000000");
    start((stow_job_options){0});
    assert_int_equal(take_step(0), STOW_COMMIT_AND_STOP);
    assert_int_equal(report().cause, STOW_CAUSE_DEADLINE);
}

SUITE(deadline_tests, cmocka_unit_test(the_option), cmocka_unit_test(each_form_of_duration),
      cmocka_unit_test(each_form_of_deadline), cmocka_unit_test(the_earliest_counts),
      cmocka_unit_test(slurms_end_time), cmocka_unit_test(what_squeue_may_say),
      cmocka_unit_test(a_squeue_that_hangs_is_ended), cmocka_unit_test(the_margin),
      cmocka_unit_test(a_deadline_that_has_passed_stops_the_first_step));
