/* How often to commit, so as to lose the least time to commits and failures together. */
#ifndef STOW_JOB_INTERVALS_H
#define STOW_JOB_INTERVALS_H

enum { STOW_TIER_SHARED, STOW_TIER_LOCAL, STOW_TIERS };

/* Of one commit, in seconds. */
typedef struct stow_cost {
    double stall; /* 0 until one has been measured; infinite for a tier that the shelf lacks */
    double drain; /* until a commit in the background is durable; 0 for one in the foreground */
} stow_cost;

/* Seconds from the end of a stall to the next commit. A shared commit also serves as a local one.
 * The local interval is infinite where such commits do not pay. */
typedef struct stow_intervals {
    double of[STOW_TIERS];
} stow_intervals;

/* The share of failures that are taken to destroy the local tier too. */
#define STOW_SEVERE_SHARE 0.15

/* `mtbf` is the mean time between failures of any kind, above 0. */
stow_intervals stow_intervals_choose(double mtbf, const stow_cost costs[STOW_TIERS]);

#endif
