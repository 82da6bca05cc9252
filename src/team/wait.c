#include "team/wait.h"

#include "core/base/cpu.h"
#include "team/profile.h"

#include <sched.h>
#include <time.h>

/* The spin lasts a few microseconds: with more ranks than cores, a longer one would keep the core
 * from the very rank that is awaited. Sleeping starts when its latency no longer matters. */
enum { SPINS = 100, YIELDS = 20000, NAP_NANOSECONDS = 20000 };

static void pause_once(const stow_team *team, int64_t *polls) {
    if (++*polls <= SPINS) {
        stow_relax();
        return;
    }
    /* The awaited rank may be stuck in a send to this one, the caller's own included. */
    int arrived = 0;
    if (team->size > 1) MPI_Iprobe(MPI_ANY_SOURCE, 0, team->comm, &arrived, MPI_STATUS_IGNORE);
    if (*polls <= SPINS + YIELDS)
        sched_yield();
    else
        nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
}

/* The polls between two pauses are waiting too. */
void stow_pause(const stow_team *team, int64_t *polls) {
    stow_profile *profile = team->profile;
    if (profile && *polls == 0) profile->last_poll = stow_seconds();
    pause_once(team, polls);
    if (!profile) return;
    const double now = stow_seconds();
    profile->tallies[profile->activity].waiting += now - profile->last_poll;
    profile->last_poll = now;
}

void stow_counter_await(const stow_team *team, const stow_counter *counter, int64_t value) {
    for (int64_t polls = 0; stow_counter_read(counter) < value;) stow_pause(team, &polls);
}
