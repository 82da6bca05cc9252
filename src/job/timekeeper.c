#include "job/timekeeper.h"

#include "shelf/commit/commit.h"

#include <math.h>

/* The last commit, one that is under way or falls due first, and a file system's bad day. */
enum { COMMITS_OF_ROOM = 3 };

/* One commit goes to the shelf after a fresh start or a roll-back. If they all do, the program has
 * no use for the advice, and following it would fill the shelf at the local tier's pace. */
enum { MOST_DIVERTED = 2 };

static void restart_clocks(stow_timekeeper *k, int first_tier, double time) {
    for (int tier = first_tier; tier < STOW_TIERS; tier++)
        k->tiers[tier].last_commit = fmax(k->tiers[tier].last_commit, time);
}

void stow_timekeeper_start(stow_timekeeper *keeper, const stow_shelf *shelf, double now) {
    keeper->shelf = shelf;
    keeper->began = keeper->last_step_end = now;
    restart_clocks(keeper, STOW_TIER_SHARED, now);
    keeper->stalled = shelf->stalled_seconds;
    /* A local commit reports the generation that it continues, which may be an earlier run's. */
    keeper->generation = stow_max64(shelf->report.generation, stow_catalog_number(&shelf->catalog));
    keeper->sequence = shelf->local.sequence;
    keeper->drains = shelf->report.way == STOW_COMMIT_BACKGROUND;
}

/* The first step includes the program's start, and the first commit writes the steady arrays. So
 * the first sample stands only until there is a second. */
static double smooth(double recent, double sample, int64_t samples) {
    return samples <= 2 ? sample : (3 * recent + sample) / 4;
}

static void count_commit(stow_timekeeper *k, int tier, double stall, double end) {
    stow_tier_times *times = &k->tiers[tier];
    times->recent_stall = smooth(times->recent_stall, stall, ++times->commits);
    restart_clocks(k, tier, end);
}

/* The report is of the step's last commit. If that was local, one to the shelf may have come before
 * it, and then has the rest of the time that the step was `stalled`. */
static bool notice_commits(stow_timekeeper *k, double stalled, double end, bool should_be_local) {
    const stow_commit_info *report = &k->shelf->report;
    const bool is_shared = report->generation > k->generation;
    const bool is_local =
        report->way == STOW_COMMIT_LOCAL && k->shelf->local.sequence != k->sequence;
    const double stall = report->stall_seconds;
    if (is_shared) count_commit(k, STOW_TIER_SHARED, is_local ? stalled - stall : stall, end);
    if (is_local) {
        count_commit(k, STOW_TIER_LOCAL, stall, end);
        k->diverted = 0;
    } else if (is_shared) {
        k->drains = report->way == STOW_COMMIT_BACKGROUND;
        k->diverted += should_be_local;
    }
    if (report->generation > 0) k->generation = report->generation;
    k->sequence = k->shelf->local.sequence;
    return is_shared || is_local;
}

bool stow_timekeeper_end_step(stow_timekeeper *k, double now, bool was_advised_locally) {
    double stalled = k->shelf->stalled_seconds - k->stalled;
    double step = fmax(now - k->last_step_end - stalled, 0);
    bool has_committed = notice_commits(k, stalled, now - step, was_advised_locally);
    k->stalled = k->shelf->stalled_seconds;
    k->last_step_end = now;
    k->recent_step = smooth(k->recent_step, step, ++k->steps);
    k->longest_step = k->steps <= 2 ? step : fmax(k->longest_step, step);
    return has_committed;
}

double stow_timekeeper_need(const stow_timekeeper *k, int64_t steps_ahead) {
    double commit = fmax(k->longest_commit, stow_shelf_longest_commit(k->shelf));
    return (double)(steps_ahead - 1) * k->recent_step + k->longest_step + COMMITS_OF_ROOM * commit +
           k->deadline.margin;
}

stow_cost stow_timekeeper_cost(const stow_timekeeper *k, int tier) {
    const double stall = k->tiers[tier].recent_stall;
    if (tier == STOW_TIER_SHARED)
        return (stow_cost){stall, k->drains ? stow_shelf_longest_commit(k->shelf) : 0};
    const bool is_usable = k->shelf->io.options.local && k->diverted <= MOST_DIVERTED;
    return (stow_cost){is_usable ? stall : INFINITY, 0};
}

static stow_cost greatest_cost(const stow_timekeeper *k, int tier) {
    const stow_cost own = stow_timekeeper_cost(k, tier), voted = k->tiers[tier].voted_cost;
    return (stow_cost){fmax(own.stall, voted.stall), fmax(own.drain, voted.drain)};
}

stow_intervals stow_timekeeper_intervals(const stow_timekeeper *k) {
    const double given = k->every_seconds > 0 ? k->every_seconds : INFINITY;
    if (k->mtbf <= 0) return (stow_intervals){{given, INFINITY}};
    const stow_cost costs[STOW_TIERS] = {greatest_cost(k, STOW_TIER_SHARED),
                                         greatest_cost(k, STOW_TIER_LOCAL)};
    const stow_intervals best = stow_intervals_choose(k->mtbf, costs);
    const double shared = fmin(given, best.of[STOW_TIER_SHARED]), local = best.of[STOW_TIER_LOCAL];
    return (stow_intervals){{shared, local < shared ? local : INFINITY}};
}

static bool take_turn(stow_timekeeper *k, int tier, double then) {
    if (then - k->tiers[tier].last_commit < stow_timekeeper_intervals(k).of[tier]) return false;
    restart_clocks(k, tier, then);
    return true;
}

/* A local commit that came before the shelf's had drained would only wait for it. */
bool stow_timekeeper_call_locally(stow_timekeeper *k, double now, int64_t delay) {
    const double then = now + (double)delay * k->recent_step;
    const stow_cost shared = greatest_cost(k, STOW_TIER_SHARED);
    return then - k->tiers[STOW_TIER_SHARED].last_commit >= shared.drain - shared.stall &&
           take_turn(k, STOW_TIER_LOCAL, then);
}

stow_cause stow_timekeeper_call(stow_timekeeper *k, double now, int64_t delay) {
    if (take_turn(k, STOW_TIER_SHARED, now + (double)delay * k->recent_step))
        return STOW_CAUSE_INTERVAL;
    if (k->has_tried || now < (k->began + k->deadline.time) / 2) return STOW_CAUSE_NONE;
    k->has_tried = true;
    return stow_shelf_longest_commit(k->shelf) > 0 ? STOW_CAUSE_NONE : STOW_CAUSE_TRIAL;
}
