/* Turning what each rank has noticed into advice that all ranks get at the same step.
 *
 * A vote is a non-blocking reduction. It is read a fixed number of calls after it was cast, however
 * early it is ready, and its result sets that number for the next. Rank 0 alone watches the clock
 * and the requests. */
#include "core/hash.h"
#include "job/requests.h"
#include "job/signals.h"
#include "job/timekeeper.h"
#include "shelf/shelf.h"
#include "team/agree.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define VOTE_SECONDS 0.05
#define SECONDS_BETWEEN_LOOKS 0.5

/* Few, so that the advice is not long in coming if the steps suddenly slow down. */
enum { MOST_STEPS_PER_VOTE = 16 };

/* The ranks' ballots combine as the greatest of each entry. */
enum { SIGNAL, STOP_CAUSE, COMMIT_CAUSE, STEP_MICROSECONDS, STEP, NEGATED_STEP, ENTRIES };

struct stow_job {
    stow_shelf *shelf;
    stow_team *team;
    int64_t every_steps, last_step;
    stow_listener listener;
    stow_timekeeper keeper;
    double last_look; /* for requests */

    int64_t ballot[ENTRIES];
    MPI_Request vote;
    int64_t steps_per_vote, steps_to_count; /* the second is 0 while no vote is open */

    stow_advice advice;
    stow_cause cause;
    int signal;
};

static stow_status check_options(const stow_shelf *shelf, const stow_job_options *o) {
    if (shelf->options.read_only) return STOW_FAIL(STOW_ERR_STATE, "the shelf is read-only");
    if (o->every_steps < 0 || !(o->every_seconds >= 0 && o->time_limit >= 0 && o->margin >= 0))
        return STOW_FAIL(STOW_ERR_ARGUMENT,
                         "an interval, the time limit or the margin is negative or not a number");
    return STOW_CHECK_RESERVED(o, "the job's options");
}

/* The hosts' clocks differ, so what is shared is the time that is left. */
static stow_status share_deadline(stow_job *job, const stow_job_options *options) {
    stow_job_deadline *deadline = &job->keeper.deadline;
    bool finds = job->team->rank == 0;
    if (finds) stow_requests_drop_stale(&job->shelf->directory);
    STOW_TRY(stow_agree(job->team, finds ? stow_deadline_find(options, job->keeper.began, deadline)
                                         : STOW_OK));
    deadline->time -= stow_seconds();
    STOW_TRY(stow_team_broadcast(job->team, deadline, sizeof *deadline, 0));
    deadline->time += stow_seconds();
    return STOW_OK;
}

static stow_job *make_job(stow_shelf *shelf, const stow_job_options *options) {
    stow_job *job = calloc(1, sizeof *job);
    if (!job) return NULL;
    if (options->catches_signals) stow_listener_start(&job->listener);
    job->shelf = shelf;
    job->team = stow_team_hold(shelf->team);
    job->every_steps = options->every_steps;
    job->last_step = -1;
    job->last_look = stow_seconds();
    job->keeper.every_seconds = options->every_seconds;
    stow_timekeeper_start(&job->keeper, shelf, job->last_look);
    job->vote = MPI_REQUEST_NULL;
    job->steps_per_vote = 1;
    return job;
}

stow_status stow_job_create(stow_shelf *shelf, const stow_job_options *options, stow_job **out) {
    static const stow_job_options defaults;
    if (out) *out = NULL;
    STOW_NEED(shelf);
    if (!options) options = &defaults;
    stow_job *job = make_job(shelf, options);
    stow_status status = job ? STOW_CHECK_OUT(out) : STOW_NO_MEMORY();
    if (status == STOW_OK) status = check_options(shelf, options);
    const double times[] = {options->every_seconds, options->time_limit, options->margin};
    stow_opinion opinions[] = {{"the options", STOW_HASH(times, (uint64_t)options->every_steps)}};
    status = STOW_AGREE_ON(shelf->team, status, opinions);
    if (status == STOW_OK) status = share_deadline(job, options);
    if (status == STOW_OK)
        *out = job;
    else
        stow_job_destroy(job);
    return stow_explain(status, "cannot start a job on shelf %s", shelf->directory.text);
}

void stow_job_destroy(stow_job *job) {
    if (!job) return;
    if (job->vote != MPI_REQUEST_NULL && stow_team_can_talk(job->team))
        MPI_Wait(&job->vote, MPI_STATUS_IGNORE);
    stow_listener_stop(&job->listener);
    stow_team_destroy(job->team);
    free(job);
}

/* Alone, a rank acts on its ballot at once, and casts the next a step later. */
static int64_t steps_ahead(const stow_job *job) {
    return job->team->size == 1 ? 1 : 2 * job->steps_per_vote;
}

static void watch_clock_and_requests(stow_job *job) {
    stow_cause cause = stow_timekeeper_call(&job->keeper, steps_ahead(job));
    job->ballot[cause == STOW_CAUSE_DEADLINE ? STOP_CAUSE : COMMIT_CAUSE] = cause;
    if (job->keeper.last_step_end - job->last_look < SECONDS_BETWEEN_LOOKS) return;
    job->last_look = job->keeper.last_step_end;
    stow_advice asked = stow_requests_take(&job->shelf->directory);
    if (asked != STOW_GO_ON)
        job->ballot[asked == STOW_COMMIT_NOW ? COMMIT_CAUSE : STOP_CAUSE] = STOW_CAUSE_REQUEST;
}

static void fill_ballot(stow_job *job, int64_t step) {
    memset(job->ballot, 0, sizeof job->ballot);
    job->ballot[STEP] = step;
    job->ballot[NEGATED_STEP] = ~step;
    job->ballot[STEP_MICROSECONDS] = (int64_t)(1e6 * job->keeper.recent_step);
    if (job->team->rank == 0) watch_clock_and_requests(job);
    job->ballot[SIGNAL] = stow_listener_signal(&job->listener);
    if (job->ballot[SIGNAL]) job->ballot[STOP_CAUSE] = STOW_CAUSE_SIGNAL;
}

static stow_status count_ballots(stow_job *job) {
    const int64_t *result = job->ballot;
    if (result[STEP] != ~result[NEGATED_STEP])
        return STOW_FAIL(STOW_ERR_MISMATCH,
                         "the ranks disagree on the step: they gave %" PRId64 " to %" PRId64,
                         ~result[NEGATED_STEP], result[STEP]);
    int64_t steps = (int64_t)(1e6 * VOTE_SECONDS) / (result[STEP_MICROSECONDS] + 1);
    job->steps_per_vote = stow_min64(stow_max64(steps, 1), MOST_STEPS_PER_VOTE);
    job->cause = (stow_cause)(result[STOP_CAUSE] ? result[STOP_CAUSE] : result[COMMIT_CAUSE]);
    job->signal = (int)result[SIGNAL];
    job->advice = result[STOP_CAUSE] ? STOW_COMMIT_AND_STOP
                  : job->cause       ? STOW_COMMIT_NOW
                                     : STOW_GO_ON;
    return STOW_OK;
}

static stow_status vote(stow_job *job, int64_t step) {
    if (job->team->size == 1) {
        fill_ballot(job, step);
        return count_ballots(job);
    }
    if (job->steps_to_count > 0) {
        int is_ready = 0; /* testing is what moves the reduction along */
        if (--job->steps_to_count > 0)
            return STOW_MPI(MPI_Test, &job->vote, &is_ready, MPI_STATUS_IGNORE);
        STOW_TRY(STOW_MPI(MPI_Wait, &job->vote, MPI_STATUS_IGNORE));
        STOW_TRY(count_ballots(job));
        if (job->advice == STOW_COMMIT_AND_STOP) return STOW_OK;
    }
    fill_ballot(job, step);
    job->steps_to_count = job->steps_per_vote;
    return STOW_MPI(MPI_Iallreduce, MPI_IN_PLACE, job->ballot, ENTRIES, MPI_INT64_T, MPI_MAX,
                    job->team->comm, &job->vote);
}

/* A program that does not call after every step may jump over a multiple. */
static bool passes_multiple(const stow_job *job, int64_t step) {
    const int64_t every = job->every_steps;
    if (every == 0) return false;
    return job->last_step < 0 ? step > 0 && step % every == 0
                              : step / every > job->last_step / every;
}

static stow_status advise(stow_job *job, int64_t step) {
    job->advice = STOW_GO_ON;
    job->cause = STOW_CAUSE_NONE;
    stow_timekeeper_end_step(&job->keeper, stow_seconds());
    STOW_TRY(vote(job, step));
    if (step < 0) return STOW_FAIL(STOW_ERR_ARGUMENT, "the step is negative: %" PRId64, step);
    if (job->advice == STOW_GO_ON && passes_multiple(job, step)) {
        job->advice = STOW_COMMIT_NOW;
        job->cause = STOW_CAUSE_INTERVAL;
    }
    job->last_step = step;
    return STOW_OK;
}

stow_status stow_job_check(stow_job *job, int64_t step, stow_advice *advice) {
    STOW_NEED(job);
    STOW_NEED(advice);
    stow_status status = job->advice == STOW_COMMIT_AND_STOP ? STOW_OK : advise(job, step);
    *advice = job->advice;
    return stow_explain(status, "cannot check on the job");
}

static const char *why(const stow_job *job) {
    static const char *const causes[] = {"nothing", "the interval", "a trial before the deadline",
                                         "a request", "the deadline"};
    if (job->cause != STOW_CAUSE_SIGNAL) return causes[job->cause];
    return job->signal == SIGUSR1 ? "SIGUSR1" : job->signal == SIGUSR2 ? "SIGUSR2" : "SIGTERM";
}

stow_status stow_job_describe(const stow_job *job, stow_job_report *report) {
    STOW_NEED(job);
    STOW_NEED(report);
    const double deadline = job->keeper.deadline.time;
    *report =
        (stow_job_report){.cause = job->cause,
                          .signal = job->cause == STOW_CAUSE_SIGNAL ? job->signal : 0,
                          .why = why(job),
                          .has_deadline = isfinite(deadline),
                          .seconds_left = deadline - stow_seconds(),
                          .seconds_needed = stow_timekeeper_need(&job->keeper, steps_ahead(job))};
    return STOW_OK;
}
