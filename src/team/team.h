/* The ranks, their nodes, and the collective calls that the library makes on them. A team of one
 * rank makes none, which is what lets the NULL team work without MPI. */
#ifndef STOW_TEAM_TEAM_H
#define STOW_TEAM_TEAM_H

#include "core/geometry/partition.h"
#include "team/arena.h"
#include "team/failures.h"
#include "team/label.h"
#include "team/transports.h"

#include <stowage/device.h>
#include <stowage/team.h>

typedef struct stow_profile stow_profile;
typedef struct stow_checks stow_checks;
typedef struct stow_watch stow_watch;

/* What other ranks know of the devices that hold a rank's tiles. */
typedef struct stow_rank_devices {
    int64_t count;
    uint64_t first; /* tells the first from the rank's others, and is above STOW_MAX_DEVICES */
} stow_rank_devices;

struct stow_team {
    MPI_Comm comm, node_comm;
    int rank, size;
    int node, local, node_size; /* this rank's node, its position there, and the node's ranks */
    stow_nodes nodes;
    int host_size, *host_ranks; /* a host may have been split into several nodes */
    int64_t max_message_bytes;
    int last_tag, tag_limit;
    /* Atomic, since threads share the NULL team. */
    _Atomic uint64_t arrays_ever;
    _Atomic int references; /* the caller's, and one for each array, plan and shelf */
    stow_arena arena;
    stow_device_list devices;        /* this rank's, once they are chosen */
    stow_rank_devices *rank_devices; /* by rank, once an array has needed them */
    stow_transports transports;
    STOW_LIST(stow_pending_check) pending_checks;
    int64_t failures_cleared; /* so many of the process's kept failures no longer stop a commit */
    stow_profile *profile;    /* NULL unless it was asked for */
    bool is_checked;          /* STOW_CHECKS is on */
    bool is_watched;          /* that or the watchdog is, so calls say who they are */
    bool is_given_up;         /* by the caller, whose arrays may still hold it */
    stow_checks *checks;      /* NULL unless it is checked and has several ranks */
    stow_watch *watch;        /* NULL without a watchdog */
    stow_handle_label label;
    _Atomic uint64_t handles_ever; /* other than arrays */
};

/* NULL becomes the team of this process alone. */
stow_team *stow_team_or_solo(stow_team *team);

/* Refuses the NULL team if its environment cannot be read. Other teams fail when they are made. */
stow_status stow_team_check_settings(const stow_team *team);

/* Threads that share the NULL team take turns for the rest of the block. They may do so again
 * inside it. Other teams have one thread. */
#define STOW_TAKE_TURN(team)                                                                       \
    __attribute__((cleanup(stow_solo_unlock), unused)) const bool has_turn_ = stow_solo_lock(team)
bool stow_solo_lock(const stow_team *team);
void stow_solo_unlock(const bool *is_locked);

/* The last release is collective. NULL may be released. */
stow_team *stow_team_hold(stow_team *team);
void stow_team_release(stow_team *team);

/* Before a team is freed. */
void stow_team_leave_devices(const stow_team *team);

/* False after MPI_Finalize, when handles can still be destroyed but nothing may be sent. */
bool stow_team_can_talk(const stow_team *team);

/* Collective in order, not in time: the first of so many tags that no other live plan is likely
 * to have. */
int stow_team_next_tags(stow_team *team, int count);

static inline bool stow_team_shares_node(const stow_team *team, int rank) {
    return team->nodes.node_of[rank] == team->node;
}

stow_status stow_team_check_rank(const stow_team *team, int rank);

/* Turns MPI's return code into a status. */
stow_status stow_mpi_status(int code, const char *call);
#define STOW_MPI(function, ...) stow_mpi_status(function(__VA_ARGS__), #function)

/* In place. */
stow_status stow_team_reduce(const stow_team *team, int64_t *numbers, int count, MPI_Op op);
stow_status stow_team_broadcast(const stow_team *team, void *data, int64_t bytes, int root);

/* Each rank has filled in its own item of `items`, and gets the others. */
stow_status stow_team_gather(const stow_team *team, void *items, int item_bytes);

/* `got[r]` becomes what rank r has in `given` for this one. */
stow_status stow_team_alltoall(const stow_team *team, const int64_t *given, int64_t *got);

/* Among the node's ranks; also orders their loads and stores. */
stow_status stow_node_barrier(const stow_team *team);

/* MPI_Wait() for a non-blocking collective. */
stow_status stow_team_wait(const stow_team *team, MPI_Request *request);

#endif
