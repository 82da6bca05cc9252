/* Saying what a rank waits in once that has taken long, for STOW_WATCHDOG.
 *
 * A rank that polls reads the clock itself. One that blocks in MPI cannot, so it only marks the
 * wait, and a thread that never calls MPI looks at the marks now and then. */
#ifndef STOW_TEAM_WATCHDOG_H
#define STOW_TEAM_WATCHDOG_H

#include "team/team.h"

/* Local. Gives the team a watch, unless it has one rank or the environment says otherwise. */
stow_status stow_watchdog_start(stow_team *team);
void stow_watchdog_stop(stow_team *team);

/* Gives the watch, or NULL if a wait is marked already. */
stow_watch *stow_watch_enter(stow_watch *watch);
void stow_watch_leave(stow_watch *watch);

static inline void stow_watch_leave_if(stow_watch *const *watch) {
    if (*watch) stow_watch_leave(*watch);
}

/* Marks the rest of the block as one wait. */
#define STOW_WATCH(team)                                                                           \
    __attribute__((cleanup(stow_watch_leave_if), unused)) stow_watch *const watched_ =             \
        (team)->watch ? stow_watch_enter((team)->watch) : NULL

/* For a wait that polls. True once, when it has lasted too long; the caller then speaks. */
bool stow_watch_is_overdue(stow_watch *watch, bool is_new_wait);

/* `whom` is such as "ranks 1 and 3", or "" if that is not known. */
void stow_watch_speak(stow_watch *watch, const char *whom);

/* "rank 1", "ranks 1, 3 and 4", or "" for none. It sorts the list. */
stow_text stow_ranks_text(stow_ints *ranks);

#endif
