/* Measures steps and commits, and says when the clock calls for a commit or a stop. */
#ifndef STOW_JOB_TIMEKEEPER_H
#define STOW_JOB_TIMEKEEPER_H

#include "job/deadline.h"
#include "job/intervals.h"

typedef struct stow_tier_times {
    int64_t commits;
    double last_commit;   /* one to the shelf counts for both tiers */
    double recent_stall;  /* of this rank's commits */
    stow_cost voted_cost; /* the greatest of any rank, as of the last vote */
} stow_tier_times;

typedef struct stow_timekeeper {
    const stow_shelf *shelf;
    stow_job_deadline deadline;
    double every_seconds, mtbf; /* 0: none */
    double began, last_step_end;
    double stalled;               /* the shelf's total at `last_step_end` */
    int64_t generation, sequence; /* and what marks its latest commit to each tier */
    int64_t steps;
    double recent_step, longest_step;
    double longest_commit; /* as of the last vote: only rank 0 sees one in the background end */
    stow_tier_times tiers[STOW_TIERS];
    int diverted; /* commits in a row that were advised to be local, and went to the shelf */
    bool drains;  /* the last commit to the shelf was in the background */
    bool has_tried;
} stow_timekeeper;

void stow_timekeeper_start(stow_timekeeper *keeper, const stow_shelf *shelf, double now);

/* Says whether the step included a commit to either tier, which is the same on every rank. */
bool stow_timekeeper_end_step(stow_timekeeper *keeper, double now, bool was_advised_locally);

/* How long before the deadline it must call for a stop, if its next chance to do so would take
 * effect in `steps_ahead`. */
double stow_timekeeper_need(const stow_timekeeper *keeper, int64_t steps_ahead);

/* What a commit costs, as this rank has measured it. */
stow_cost stow_timekeeper_cost(const stow_timekeeper *keeper, int tier);

/* Seconds between commits; infinite if the clock calls for none. */
stow_intervals stow_timekeeper_intervals(const stow_timekeeper *keeper);

/* Calls, once each, for the commits to the shelf that are due in `delay` steps. */
stow_cause stow_timekeeper_call(stow_timekeeper *keeper, double now, int64_t delay);

/* The same for local commits. Ask only if there is no cause for one to the shelf. */
bool stow_timekeeper_call_locally(stow_timekeeper *keeper, double now, int64_t delay);

#endif
