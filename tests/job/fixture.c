#include "job/fixture.h"

#include "support/scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

char scratch[32], shelf_path[64];
stow_shelf *shelf;
stow_job *job;
int64_t step;

void meet(void) {
    if (world.team) MPI_Barrier(world.comm);
}

void set_up(void) {
    static const char *const settings[] = {
        "STOW_TIME_LIMIT",      "STOW_DEADLINE", "STOW_MARGIN",       "STOW_MTBF",
        "SLURM_JOB_START_TIME", "SLURM_JOB_ID",  "SLURM_JOB_END_TIME"};
    for (int i = 0; i < COUNT_OF(settings); i++) unsetenv(settings[i]);
    snprintf(scratch, sizeof scratch, "%s", world.team ? make_scratch() : "scratch.XXXXXX");
    if (!world.team) assert_non_null(mkdtemp(scratch));
    snprintf(shelf_path, sizeof shelf_path, "%s/shelf", scratch);
    reopen();
}

static void end_run(void) {
    meet(); /* a rank may still be asking */
    end_job();
    assert_ok(stow_shelf_close(shelf));
    shelf = NULL;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)info, (void)kind, (void)place;
    return remove(path);
}

void remove_files(void) {
    meet();
    if (world.rank == 0) assert_int_equal(nftw(scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
}

void tear_down(void) {
    end_run();
    remove_files();
}

void reopen(void) {
    end_run();
    start_clock(4096.0 * (1 + (world.rank + 1) % 3));
    step = 0;
    assert_ok(
        stow_shelf_open(world.team, shelf_path, &(stow_shelf_options){.afresh = true}, &shelf));
    assert_ok(stow_shelf_value(shelf, "step", STOW_I64, &step));
}

void end_job(void) {
    stow_job_destroy(job);
    job = NULL;
}

void start(stow_job_options options) {
    end_job();
    assert_ok(stow_job_create(shelf, &options, &job));
}

stow_advice take_step(double seconds) {
    stow_advice advice = STOW_GO_ON;
    pass(seconds);
    assert_ok(stow_job_check(job, ++step, &advice));
    return advice;
}

stow_advice await_advice(double seconds, int most) {
    stow_advice advice = STOW_GO_ON;
    for (int i = 0; i < most && advice == STOW_GO_ON; i++) advice = take_step(seconds);
    assert_same_everywhere(4 * step + advice);
    return advice;
}

stow_job_info report(void) {
    stow_job_info found;
    assert_ok(stow_job_describe(job, &found));
    return found;
}

void commit_for(double seconds) {
    pass_in_next_call(seconds);
    assert_ok(stow_shelf_commit(shelf));
}

void assert_same_everywhere(int64_t number) {
    int64_t first = number;
    if (world.team) MPI_Bcast(&first, 1, MPI_INT64_T, 0, world.comm);
    assert_that(number == first, "rank %d has %" PRId64 ", but rank 0 has %" PRId64, world.rank,
                number, first);
}
