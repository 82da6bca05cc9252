/* Comparing the ranks' collective calls, for STOW_CHECKS=1.
 *
 * Each call starts a non-blocking reduction of its description, on a communicator of its own, so a
 * call that waits for nobody still does not. Every wait polls those reductions, and a blocking MPI
 * collective is entered only when all have finished. Ranks that disagree end the job. */
#ifndef STOW_TEAM_CHECKS_H
#define STOW_TEAM_CHECKS_H

#include "team/call.h"
#include "team/shared_reads.h"

/* Collective. Checks the team if `is_wanted` on any rank. */
stow_status stow_checks_start(stow_team *team, bool is_wanted);

/* Once the team has its final address. MPI_Finalize() then counts as one of its calls. */
void stow_checks_enlist(const stow_team *team);

/* Collective. Before the team's communicators and windows are freed. */
void stow_checks_stop(stow_team *team);

/* These need `team->checks`. Only the last waits: until the ranks agree on every call so far. */
void stow_checks_announce(const stow_team *team, const stow_call *call);
void stow_checks_poll(const stow_team *team);
void stow_checks_await(const stow_team *team);
stow_shared_reads *stow_checks_shared_reads(const stow_team *team);

/* Before a blocking MPI call that all the team's ranks make. */
static inline void stow_team_meet(const stow_team *team) {
    if (team->checks) stow_checks_await(team);
}

#endif
