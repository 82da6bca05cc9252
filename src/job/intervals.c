/* Failures are taken to come at random, and a restart to cost the same whatever the intervals. To
 * first order each tier then has its own optimum, for the failures that only it recovers from. */
#include "job/intervals.h"

#include <math.h>
#include <stdbool.h>

/* Until a commit has been measured, 1% of the mean time is at risk. Not less, or a program that
 * fails at once would seem to make progress in each run. */
#define UNMEASURED_SHARE 0.01

/* Daly's refinement of Young's sqrt(2 * stall * mtbf). A commit that came before the last had
 * drained would only wait for it. */
static double best_interval(double mtbf, stow_cost cost) {
    const double ratio = cost.stall / (2 * mtbf);
    const double best =
        ratio < 1 ? sqrt(2 * cost.stall * mtbf) * (1 + sqrt(ratio) / 3 + ratio / 9) - cost.stall
                  : mtbf;
    return fmax(best, cost.drain - cost.stall);
}

/* The share of the time that goes to commits, and to work that is done again. */
static double waste(double mtbf, stow_cost cost, double interval) {
    return cost.stall / interval + (interval / 2 + cost.drain) / mtbf;
}

stow_intervals stow_intervals_choose(double mtbf, const stow_cost costs[STOW_TIERS]) {
    const stow_cost shared = costs[STOW_TIER_SHARED], local = costs[STOW_TIER_LOCAL];
    const double trial = UNMEASURED_SHARE * mtbf;
    const double alone = shared.stall > 0 ? best_interval(mtbf, shared) : trial;
    if (isinf(local.stall) || isinf(mtbf)) return (stow_intervals){{alone, INFINITY}};
    if (local.stall <= 0) return (stow_intervals){{alone, fmin(alone, trial) / 2}};

    const double severe_mtbf = mtbf / STOW_SEVERE_SHARE, mild_mtbf = mtbf / (1 - STOW_SEVERE_SHARE);
    const double often = best_interval(mild_mtbf, local);
    if (shared.stall <= 0) return (stow_intervals){{alone, often}};
    const double seldom = best_interval(severe_mtbf, shared);
    const bool pays =
        often < seldom && waste(mild_mtbf, local, often) + waste(severe_mtbf, shared, seldom) <
                              waste(mtbf, shared, alone);
    return pays ? (stow_intervals){{seldom, often}} : (stow_intervals){{alone, INFINITY}};
}
