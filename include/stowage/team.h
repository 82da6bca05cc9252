/* Teams: the ranks that share arrays.
 *
 * Wherever a call takes a team, NULL stands for this process alone. Such arrays and shelves never
 * call MPI, so they also work in a program that does not initialise it. Threads may use it at
 * once, each with objects of its own. */
#ifndef STOWAGE_TEAM_H
#define STOWAGE_TEAM_H

#include <mpi.h>
#include <stdint.h>
#include <stowage/status.h>

typedef struct stow_team stow_team;

typedef struct stow_team_options {
    /* Longer transfers are split into messages of this many bytes. Default and limit: 1 GiB. */
    int64_t max_message_bytes;
    /* Treats each run of this many ranks on a host as a node of its own: one per socket, say, or
     * to try node-grain code on one machine. Default: a node is a host. */
    int64_t ranks_per_node;
    int64_t reserved[14];
} stow_team_options;

/* Collective over `comm`, any intracommunicator, which the team duplicates. MPI must be
 * initialised. `options` may be NULL. The caller destroys the result. */
STOW_CHECKED stow_status stow_team_create(MPI_Comm comm, const stow_team_options *options,
                                          stow_team **out);

/* Collective. The team's memory goes once its arrays, plans and shelves are destroyed too. */
STOW_API void stow_team_destroy(stow_team *team);

/* Local and thread-safe. Ranks are those of `comm`. Nodes are numbered by their lowest rank. */
STOW_API int stow_team_rank(const stow_team *team);
STOW_API int stow_team_size(const stow_team *team);
STOW_API int stow_team_node_count(const stow_team *team);
/* -1 if there is no such rank. */
STOW_API int stow_team_node_of(const stow_team *team, int rank);

#endif
