/* Turning what each rank has noticed into advice that all ranks get at the same step.
 *
 * A vote is read a fixed number of calls after it was cast, and its result sets that number for the
 * next. Every rank watches the deadline, since one that is behind the others is later than they
 * know. The first voter alone watches the intervals, and the first rank of a shelf its requests. */
#include "core/base/hash.h"
#include "job/notes.h"
#include "job/options.h"
#include "job/requests.h"
#include "job/signals.h"
#include "job/timekeeper.h"
#include "job/vote.h"
#include "shelf/commit/commit.h"
#include "team/agree.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>

#define VOTE_SECONDS 0.05
#define SECONDS_BETWEEN_LOOKS 0.5
#define SECONDS_BETWEEN_HEARTBEATS 4.0

/* Few, so that the advice is not long in coming if the steps suddenly slow down. */
enum { MOST_STEPS_PER_VOTE = 16 };

struct stow_job {
    stow_handle_label label;
    stow_shelf *shelf;
    stow_team *team; /* that votes: the shelf's, or all that are coupled */
    int64_t every_steps, last_step, history;
    stow_listener listener;
    stow_timekeeper keeper;
    double last_look; /* for requests */
    double last_heartbeat;
    stow_vote vote;
    int64_t steps_per_vote; /* 0 alone, and until the first vote: the ranks then wait for it */

    stow_advice advice;
    stow_cause cause;
    int signal;
};

static bool is_coupled(const stow_job *job) { return job->team != job->shelf->io.team; }

static bool leads_shelf(const stow_job *job) { return job->shelf->io.team->rank == 0; }

static stow_job *make_job(stow_shelf *shelf, stow_team *voters, const stow_job_options *options) {
    stow_job *job = calloc(1, sizeof *job);
    if (!job) return NULL;
    if (options->catches_signals) stow_listener_start(&job->listener);
    job->shelf = shelf;
    job->team = voters;
    job->every_steps = options->every_steps;
    job->last_look = job->last_heartbeat = stow_seconds();
    stow_timekeeper_start(&job->keeper, shelf, job->last_look);
    stow_vote_init(&job->vote, voters);
    /* The shelves of coupled teams have different serials. */
    stow_label_init(&job->label, voters, "job", is_coupled(job) ? 0 : shelf->label.serial);
    return job;
}

static stow_status create(stow_shelf *shelf, const stow_job_options *options, stow_job **out) {
    stow_team *voters = NULL;
    STOW_TRY(stow_job_find_voters(shelf->io.team, options->coupled, &voters));
    stow_job *job = make_job(shelf, voters, options);
    stow_status status = job ? STOW_CHECK_OUT(out) : STOW_NO_MEMORY();
    const stow_status agreed = stow_job_check_options(voters, shelf, options, status);
    if (agreed != STOW_OK) status = agreed;
    if (status == STOW_OK && leads_shelf(job)) {
        stow_requests_drop_stale(&shelf->io.directory);
        stow_note_shelf(&shelf->io.directory);
    }
    if (status == STOW_OK) status = stow_job_share_times(voters, *options, &job->keeper);
    if (status == STOW_OK)
        *out = job;
    else
        stow_job_destroy(job);
    return status;
}

stow_status stow_job_create(stow_shelf *shelf, const stow_job_options *options, stow_job **out) {
    static const stow_job_options defaults;
    if (out) *out = NULL;
    STOW_NEED(shelf);
    if (!options) options = &defaults;
    STOW_SHELF_COLLECTIVE(shelf);
    STOW_CHECK_ALIVE(options->coupled);
    return stow_explain(create(shelf, options, out), "cannot start a job on shelf %s",
                        shelf->io.directory.path.text);
}

void stow_job_destroy(stow_job *job) {
    if (!job) return;
    STOW_COLLECTIVE(job->team, __func__, .first = &job->label);
    stow_vote_free(&job->vote);
    stow_listener_stop(&job->listener);
    stow_retire(job, &job->label);
}

static int64_t vote_length(const stow_job *job, double step_seconds) {
    if (job->team->size == 1) return 0;
    return (int64_t)fmax(fmin(VOTE_SECONDS / (step_seconds + 1e-9), MOST_STEPS_PER_VOTE), 1);
}

/* Until the ballot after this one is read. */
static int64_t steps_ahead(const stow_job *job) {
    return stow_max64(job->steps_per_vote, 1) + vote_length(job, job->keeper.recent_step);
}

static void watch_requests(stow_job *job, stow_ballot *ballot, double now) {
    if (now - job->last_look < SECONDS_BETWEEN_LOOKS) return;
    job->last_look = now;
    stow_advice asked = stow_requests_take(&job->shelf->io.directory);
    if (asked == STOW_COMMIT_NOW) ballot->commit_cause = STOW_CAUSE_REQUEST;
    if (asked != STOW_COMMIT_AND_STOP) return;
    ballot->stop_cause = STOW_CAUSE_REQUEST;
    ballot->ending = STOW_ENDS_ON_REQUEST;
}

static stow_ballot fill_ballot(stow_job *job, int64_t step) {
    const stow_timekeeper *keeper = &job->keeper;
    const double now = stow_seconds();
    const stow_cost cost = stow_timekeeper_cost(keeper, STOW_TIER_SHARED);
    const double local_stall = stow_timekeeper_cost(keeper, STOW_TIER_LOCAL).stall;
    stow_ballot ballot = {
        .signal = stow_listener_signal(&job->listener),
        .step_microseconds = (int64_t)(1e6 * keeper->recent_step),
        .commit_microseconds = (int64_t)(1e6 * stow_shelf_longest_commit(job->shelf)),
        .stall_microseconds = (int64_t)(1e6 * cost.stall),
        .drain_microseconds = (int64_t)(1e6 * cost.drain),
        .local_stall_microseconds = isinf(local_stall) ? 0 : (int64_t)(1e6 * local_stall),
        .lacks_local_tier = isinf(local_stall) != 0,
        .step = step,
        .negated_step = ~step,
        .history = job->history,
        .negated_history = ~job->history};
    job->history = 0;
    if (job->team->rank == 0)
        ballot.commit_cause = stow_timekeeper_call(&job->keeper, now, job->steps_per_vote);
    if (job->team->rank == 0 && !ballot.commit_cause)
        ballot.is_local_due = stow_timekeeper_call_locally(&job->keeper, now, job->steps_per_vote);
    if (keeper->steps == 1 && now + keeper->deadline.margin >= keeper->deadline.best_time)
        ballot.ending = STOW_ENDS_WITHOUT_TIME;
    if (leads_shelf(job)) watch_requests(job, &ballot, now);
    if (job->team->rank == 0 && now - job->last_heartbeat >= SECONDS_BETWEEN_HEARTBEATS) {
        job->last_heartbeat = now;
        stow_note_heartbeat();
    }
    if (now + stow_timekeeper_need(keeper, steps_ahead(job)) >= keeper->deadline.time)
        ballot.stop_cause = STOW_CAUSE_DEADLINE;
    if (ballot.signal) ballot.stop_cause = STOW_CAUSE_SIGNAL;
    return ballot;
}

static stow_status count_ballots(stow_job *job) {
    const stow_ballot *result = &job->vote.ballot;
    if (result->step != ~result->negated_step)
        return STOW_FAIL(STOW_ERR_MISMATCH,
                         "the ranks disagree on the step: they gave %" PRId64 " to %" PRId64,
                         ~result->negated_step, result->step);
    if (result->history != ~result->negated_history)
        return STOW_FAIL(STOW_ERR_MISMATCH, "the ranks disagree on a step before step %" PRId64,
                         result->step);
    job->steps_per_vote = vote_length(job, 1e-6 * (double)result->step_microseconds);
    job->keeper.longest_commit = 1e-6 * (double)result->commit_microseconds;
    job->keeper.tiers[STOW_TIER_SHARED].voted_cost = (stow_cost){
        1e-6 * (double)result->stall_microseconds, 1e-6 * (double)result->drain_microseconds};
    job->keeper.tiers[STOW_TIER_LOCAL].voted_cost.stall =
        result->lacks_local_tier ? INFINITY : 1e-6 * (double)result->local_stall_microseconds;
    if (result->ending && leads_shelf(job))
        (void)stow_note_ending(&job->shelf->io.directory, (stow_ending)result->ending,
                               getenv("SLURM_JOB_ID"));
    job->cause = (stow_cause)(result->stop_cause ? result->stop_cause : result->commit_cause);
    job->signal = (int)result->signal;
    job->advice = result->stop_cause ? STOW_COMMIT_AND_STOP
                  : job->cause       ? STOW_COMMIT_NOW
                                     : STOW_GO_ON;
    if (job->advice == STOW_GO_ON && result->is_local_due && !result->lacks_local_tier) {
        job->advice = STOW_COMMIT_LOCALLY;
        job->cause = STOW_CAUSE_INTERVAL;
    }
    return STOW_OK;
}

static stow_status cast(stow_job *job, int64_t step) {
    job->vote.ballot = fill_ballot(job, step);
    return stow_vote_cast(&job->vote, job->steps_per_vote);
}

/* A commit cuts a vote short, or there might be one in each of its steps. The ranks have just met
 * for it, so nobody waits. */
static stow_status vote(stow_job *job, int64_t step, bool has_committed) {
    stow_vote *vote = &job->vote;
    if (vote->calls_left > 0 && has_committed) vote->calls_left = 1;
    STOW_TRY(vote->calls_left > 0 ? stow_vote_advance(vote) : cast(job, step));
    if (vote->calls_left > 0) return STOW_OK;
    STOW_TRY(count_ballots(job));
    if (job->advice == STOW_COMMIT_AND_STOP || job->steps_per_vote == 0) return STOW_OK;
    return cast(job, step);
}

/* A program that does not call after every step may jump over a multiple. */
static bool passes_multiple(const stow_job *job, int64_t step) {
    const int64_t every = job->every_steps;
    if (every == 0 || step < every) return false;
    return job->keeper.steps == 1 ? step % every == 0 : step / every > job->last_step / every;
}

static stow_status advise(stow_job *job, int64_t step) {
    const int64_t steps[] = {step};
    const bool was_local = job->advice == STOW_COMMIT_LOCALLY;
    const bool was_advised = was_local || job->advice == STOW_COMMIT_NOW;
    const bool has_committed = stow_timekeeper_end_step(&job->keeper, stow_seconds(), was_local);
    job->advice = STOW_GO_ON;
    job->cause = STOW_CAUSE_NONE;
    job->history = (int64_t)STOW_HASH(steps, (uint64_t)job->history);
    /* One coupled team cannot know of a commit that another has made unasked. */
    STOW_TRY(vote(job, step, is_coupled(job) ? was_advised : has_committed));
    if ((job->advice == STOW_GO_ON || job->advice == STOW_COMMIT_LOCALLY) &&
        passes_multiple(job, step)) {
        job->advice = STOW_COMMIT_NOW;
        job->cause = STOW_CAUSE_INTERVAL;
    }
    job->last_step = step;
    return STOW_OK;
}

stow_status stow_job_check(stow_job *job, int64_t step, stow_advice *advice) {
    STOW_NEED(job);
    STOW_NEED(advice);
    STOW_COLLECTIVE(job->team, __func__, .first = &job->label);
    STOW_CHECK_ALIVE(job->keeper.shelf);
    STOW_TIME_AS(job->vote.team, STOW_CHECKING_JOB, 1);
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

stow_status stow_job_describe(const stow_job *job, stow_job_info *info) {
    STOW_NEED(job);
    STOW_NEED(info);
    STOW_CHECK_ALIVE(job);
    const double deadline = job->keeper.deadline.time;
    const stow_intervals intervals = stow_timekeeper_intervals(&job->keeper);
    const double shared = intervals.of[STOW_TIER_SHARED], local = intervals.of[STOW_TIER_LOCAL];
    *info = (stow_job_info){.cause = job->cause,
                            .signal = job->cause == STOW_CAUSE_SIGNAL ? job->signal : 0,
                            .why = why(job),
                            .has_deadline = isfinite(deadline),
                            .seconds_left = deadline - stow_seconds(),
                            .seconds_needed = stow_timekeeper_need(&job->keeper, steps_ahead(job)),
                            .interval = isfinite(shared) ? shared : 0,
                            .local_interval = isfinite(local) ? local : 0};
    return STOW_OK;
}
