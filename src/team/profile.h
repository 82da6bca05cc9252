/* Where a team's time goes, for STOW_PROFILE=1. A team that is not profiled has a NULL profile, and
 * then each hook here is one test of that. */
#ifndef STOW_TEAM_PROFILE_H
#define STOW_TEAM_PROFILE_H

#include "core/os/system.h"
#include "team/call.h"
#include "team/watchdog.h"

typedef enum stow_activity {
    STOW_IDLE,
    STOW_MAKING_ARRAYS,
    STOW_PLANNING,
    STOW_UPDATING_GHOSTS,
    STOW_ADDING_GHOSTS,
    STOW_COPYING,
    STOW_REDUCING,
    STOW_COMPUTING,
    STOW_MOVING_ROWS,
    STOW_GETTING_CELLS,
    STOW_PUTTING_CELLS,
    STOW_UPDATING_CELLS,
    STOW_SYNCING,
    STOW_COMMITTING,
    STOW_RESTORING,
    STOW_PUBLISHING,
    STOW_CHECKING_JOB,
    STOW_ACTIVITIES
} stow_activity;

typedef struct stow_tally {
    int64_t calls, bytes;
    double seconds, waiting;
} stow_tally;

struct stow_profile {
    stow_tally tallies[STOW_ACTIVITIES];
    double device_bytes[STOW_TRANSPORTS];
    stow_activity activity; /* of the outermost call, which is charged for those that it makes */
    double created, entered;
    double last_poll; /* when stow_pause() last returned */
};

/* Collective. Gives the team a profile if any rank's environment asks for one. */
stow_status stow_profile_start(stow_team *team);

/* Collective. Prints the table on rank 0, and ends the profile. */
void stow_profile_finish(stow_team *team);

/* Gives the profile, or NULL if a call is being timed already. */
stow_profile *stow_profile_enter(stow_profile *profile, stow_activity activity, int calls);
void stow_profile_leave(stow_profile *profile);

static inline void stow_profile_leave_if(stow_profile *const *profile) {
    if (*profile) stow_profile_leave(*profile);
}

/* Times the rest of the block. `calls` is 0 for the second half of a call. */
#define STOW_TIME_AS(team, activity, calls)                                                        \
    __attribute__((cleanup(stow_profile_leave_if), unused)) stow_profile *const timed_ =           \
        (team)->profile ? stow_profile_enter((team)->profile, activity, calls) : NULL

/* Counts bytes, unless they are only a part of some other activity. */
static inline void stow_profile_bytes(const stow_team *team, stow_activity activity,
                                      int64_t bytes) {
    if (team->profile && team->profile->activity == activity)
        team->profile->tallies[activity].bytes += bytes;
}

typedef struct stow_waiting {
    stow_profile *profile;
    double since;
} stow_waiting;

static inline void stow_profile_waited(const stow_waiting *w) {
    if (w->profile) w->profile->tallies[w->profile->activity].waiting += stow_seconds() - w->since;
}

/* Counts the rest of the block as waiting, for the watchdog too. */
#define STOW_TIME_AS_WAITING(team)                                                                 \
    STOW_WATCH(team);                                                                              \
    __attribute__((cleanup(stow_profile_waited), unused))                                          \
    const stow_waiting waiting_ = {(team)->profile, (team)->profile ? stow_seconds() : 0}

#endif
