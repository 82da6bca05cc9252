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

/* The first step includes the program's start, so it stands only until there is a second. */
bool stow_timekeeper_end_step(stow_timekeeper *k, double now) {
    double stalled = k->shelf->stalled_seconds - k->stalled;
    double step = fmax(now - k->last_step_end - stalled, 0);
    bool has_committed = k->shelf->report.generation > k->generation;
    if (has_committed) k->last_commit = fmax(k->last_commit, now - step);
    k->generation = k->shelf->report.generation;
    k->stalled = k->shelf->stalled_seconds;
    k->last_step_end = now;
    k->recent_step = ++k->steps <= 2 ? step : (3 * k->recent_step + step) / 4;
    k->longest_step = k->steps <= 2 ? step : fmax(k->longest_step, step);
    return has_committed;
}

double stow_timekeeper_need(const stow_timekeeper *k, int64_t steps_ahead) {
    double commit = fmax(k->longest_commit, stow_shelf_longest_commit(k->shelf));
    return (double)(steps_ahead - 1) * k->recent_step + k->longest_step + COMMITS_OF_ROOM * commit +
           k->deadline.margin;
}

stow_cause stow_timekeeper_call(stow_timekeeper *k, double now, int64_t delay) {
    const double then = now + (double)delay * k->recent_step;
    if (k->every_seconds > 0 && then - k->last_commit >= k->every_seconds) {
        k->last_commit = then;
        return STOW_CAUSE_INTERVAL;
    }
    if (k->has_tried || now < (k->began + k->deadline.time) / 2) return STOW_CAUSE_NONE;
    k->has_tried = true;
    return stow_shelf_longest_commit(k->shelf) > 0 ? STOW_CAUSE_NONE : STOW_CAUSE_TRIAL;
}
