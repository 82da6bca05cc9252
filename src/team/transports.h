/* Which ways a team may use between devices, and what it has lent to other processes. */
#ifndef STOW_TEAM_TRANSPORTS_H
#define STOW_TEAM_TRANSPORTS_H

#include "core/base/list.h"
#include "device/scratch.h"

#include <stowage/on_devices.h>

enum { STOW_TRANSPORTS = STOW_BY_PINNED_MEMORY + 1 };

/* A buffer and the events that another process may have opened. */
typedef struct stow_exports {
    stow_scratch *buffer;
    stow_event events[2];
} stow_exports;

typedef struct stow_transports {
    bool are_chosen;
    bool allows[STOW_TRANSPORTS]; /* the same on every rank */
    stow_device *mpi_device;      /* the one that passed the self-test; MPIs serve one a process */
    STOW_LIST(stow_exports) retired;
} stow_transports;

/* Collective. Reads the setting and tries MPI, the first time. `device` is one of this rank's, or
 * NULL. */
stow_status stow_transports_choose(stow_team *team, stow_device *device);

/* Collective. Whether MPI moves memory of CUDA's devices, on every rank that has one. */
stow_status stow_test_gpu_aware_mpi(stow_team *team, stow_device *device, bool *works);

/* CUDA forbids freeing what another process has open, and destroying a plan waits for nobody. So
 * exports are retired, and freed after the team's next agreement. */
void stow_exports_retire(stow_team *team, stow_exports exports);
void stow_exports_free_retired(stow_team *team);
void stow_exports_free(stow_exports *exports);

/* Collective over the node. */
void stow_transports_close(stow_team *team);

#endif
