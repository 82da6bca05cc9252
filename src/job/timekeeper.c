#include "job/timekeeper.h"

#include "shelf/commit/commit.h"

#include <math.h>

/* The last commit, one that is under way or falls due first, and a file system's bad day. */
enum { COMMITS_OF_ROOM = 3 };

void stow_timekeeper_start(stow_timekeeper *keeper, const stow_shelf *shelf, double now) {
    keeper->shelf = shelf;
    keeper->began = keeper->last_step_end = keeper->last_commit = now;
    keeper->stalled = shelf->stalled_seconds;
    keeper->generation = shelf->report.generation;
}

/* The first step includes the program's start, and the first commit writes the steady arrays. So
 * the first sample stands only until there is a second. */
static double smooth(double recent, double sample, int64_t samples) {
    return samples <= 2 ? sample : (3 * recent + sample) / 4;
}

bool stow_timekeeper_end_step(stow_timekeeper *k, double now) {
    double stalled = k->shelf->stalled_seconds - k->stalled;
    double step = fmax(now - k->last_step_end - stalled, 0);
    bool has_committed = k->shelf->report.generation > k->generation;
    if (has_committed) k->last_commit = fmax(k->last_commit, now - step);
    if (has_committed)
        k->recent_stall = smooth(k->recent_stall, k->shelf->report.stall_seconds, ++k->commits);
    k->generation = k->shelf->report.generation;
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

stow_cost stow_timekeeper_cost(const stow_timekeeper *k) {
    const bool drains = k->shelf->report.way == STOW_COMMIT_BACKGROUND;
    return (stow_cost){k->recent_stall, drains ? stow_shelf_longest_commit(k->shelf) : 0};
}

double stow_timekeeper_interval(const stow_timekeeper *k) {
    const double given = k->every_seconds > 0 ? k->every_seconds : INFINITY;
    if (k->mtbf <= 0) return given;
    const stow_cost own = stow_timekeeper_cost(k), voted = k->voted_cost;
    const stow_cost costs[STOW_TIERS] = {
        [STOW_TIER_SHARED] = {fmax(own.stall, voted.stall), fmax(own.drain, voted.drain)},
        [STOW_TIER_LOCAL] = {.stall = INFINITY}};
    return fmin(given, stow_intervals_choose(k->mtbf, costs).of[STOW_TIER_SHARED]);
}

stow_cause stow_timekeeper_call(stow_timekeeper *k, double now, int64_t delay) {
    const double then = now + (double)delay * k->recent_step;
    if (then - k->last_commit >= stow_timekeeper_interval(k)) {
        k->last_commit = then;
        return STOW_CAUSE_INTERVAL;
    }
    if (k->has_tried || now < (k->began + k->deadline.time) / 2) return STOW_CAUSE_NONE;
    k->has_tried = true;
    return stow_shelf_longest_commit(k->shelf) > 0 ? STOW_CAUSE_NONE : STOW_CAUSE_TRIAL;
}
