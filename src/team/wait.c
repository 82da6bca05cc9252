#include "team/wait.h"

#include "core/base/cpu.h"
#include "team/checks.h"
#include "team/profile.h"

#include <sched.h>
#include <stdlib.h>
#include <time.h>

/* The spin lasts a few microseconds: with more ranks than cores, a longer one would keep the core
 * from the very rank that is awaited. Sleeping starts when its latency no longer matters. */
enum { SPINS = 100, YIELDS = 20000, NAP_NANOSECONDS = 20000, POLLS_PER_LOOK = 128 };

static void pause_once(const stow_team *team, int64_t *polls) {
    if (++*polls <= SPINS) {
        stow_relax();
        return;
    }
    /* The awaited rank may be stuck in a send to this one, the caller's own included. */
    int arrived = 0;
    if (team->size > 1) MPI_Iprobe(MPI_ANY_SOURCE, 0, team->comm, &arrived, MPI_STATUS_IGNORE);
    if (team->checks) stow_checks_poll(team);
    if (*polls <= SPINS + YIELDS)
        sched_yield();
    else
        nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
}

static void tell_watchdog(const stow_team *team, int64_t polls, stow_awaited *list,
                          const void *context) {
    if (!stow_watch_is_overdue(team->watch, polls == POLLS_PER_LOOK)) return;
    stow_ints ranks = {0};
    if (list) list(context, &ranks);
    stow_watch_speak(team->watch, stow_ranks_text(&ranks).text);
    free(ranks.items);
}

/* The polls between two pauses are waiting too. */
void stow_pause_for(const stow_team *team, int64_t *polls, stow_awaited *list,
                    const void *context) {
    stow_profile *profile = team->profile;
    if (profile && *polls == 0) profile->last_poll = stow_seconds();
    pause_once(team, polls);
    if (*polls % POLLS_PER_LOOK == 0 && team->watch) tell_watchdog(team, *polls, list, context);
    if (!profile) return;
    const double now = stow_seconds();
    profile->tallies[profile->activity].waiting += now - profile->last_poll;
    profile->last_poll = now;
}

void stow_pause(const stow_team *team, int64_t *polls) { stow_pause_for(team, polls, NULL, NULL); }

static void list_one(const void *rank, stow_ints *ranks) {
    (void)STOW_APPEND(ranks, *(const int *)rank);
}

void stow_counter_await(const stow_team *team, int rank, const stow_counter *counter,
                        int64_t value) {
    for (int64_t polls = 0; stow_counter_read(counter) < value;)
        stow_pause_for(team, &polls, list_one, &rank);
}
