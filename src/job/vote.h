/* A non-blocking reduction that every rank reads in the same call, however early it is ready. */
#ifndef STOW_JOB_VOTE_H
#define STOW_JOB_VOTE_H

#include "team/team.h"

#include <sys/queue.h>

/* The ranks' ballots combine as the greatest of each field. */
typedef struct stow_ballot {
    int64_t signal, stop_cause, commit_cause;
    int64_t ending; /* a stow_ending */
    int64_t step_microseconds, commit_microseconds, stall_microseconds, drain_microseconds;
    int64_t local_stall_microseconds, lacks_local_tier, is_local_due;
    int64_t step, negated_step;
    int64_t history, negated_history; /* a hash of the steps since the last ballot */
} stow_ballot;

typedef struct stow_vote {
    stow_team *team;
    stow_ballot ballot; /* MPI's while the vote is open, and then the result */
    int64_t calls_left; /* until it is read; 0 while none is open */
    MPI_Request request;
    LIST_ENTRY(stow_vote) neighbours;
} stow_vote;

/* It holds the team, and must not move until it is freed. */
void stow_vote_init(stow_vote *vote, stow_team *team);
void stow_vote_free(stow_vote *vote);

/* Opens a vote on `ballot`, which the `calls`th call of stow_vote_advance() closes. With 0 it is
 * closed on return. */
stow_status stow_vote_cast(stow_vote *vote, int64_t calls);
stow_status stow_vote_advance(stow_vote *vote);

#endif
