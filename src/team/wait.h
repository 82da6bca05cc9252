/* Waiting for another rank of the node through shared memory. */
#ifndef STOW_TEAM_WAIT_H
#define STOW_TEAM_WAIT_H

#include "team/team.h"

#include <stdatomic.h>

/* A count that one rank raises and others watch. It has two cache lines to itself, because CPUs
 * fetch lines in pairs. */
typedef struct stow_counter {
    _Alignas(128) _Atomic int64_t value;
} stow_counter;

/* Whoever reads the new count also sees everything written before it. */
static inline void stow_counter_publish(stow_counter *counter, int64_t value) {
    atomic_store_explicit(&counter->value, value, memory_order_release);
}

static inline int64_t stow_counter_read(const stow_counter *counter) {
    return atomic_load_explicit(&counter->value, memory_order_acquire);
}

/* Call once for each poll that found nothing, with a count that starts at zero. It spins at first,
 * then gives the core away and keeps MPI moving, and in the end sleeps. */
void stow_pause(const stow_team *team, int64_t *polls);

/* The same for a caller that can tell the watchdog whom it waits for. */
typedef void stow_awaited(const void *context, stow_ints *ranks);
void stow_pause_for(const stow_team *team, int64_t *polls, stow_awaited *list, const void *context);

/* `rank` is the one that raises it. */
void stow_counter_await(const stow_team *team, int rank, const stow_counter *counter,
                        int64_t value);

#endif
