/* The node-local tier: a team's arrays in the local directories of its hosts, with parity across
 * those. It knows nothing of names; which commit is wanted is the shelf's to say. */
#ifndef STOW_LOCAL_TIER_H
#define STOW_LOCAL_TIER_H

#include "local/folder.h"
#include "local/parity.h"
#include "local/piece.h"

#include <stowage/local.h>

typedef struct stow_local_id {
    uint64_t commit; /* random */
    int64_t slot, ranks;
} stow_local_id;

typedef struct stow_slot {
    bool is_cleared; /* of what earlier runs left */
    stow_recycled piece;
    STOW_LIST(stow_recycled) parities;
} stow_slot;

/* A piece that this rank has verified, and will hand out. */
typedef struct stow_holding {
    int64_t rank;
    stow_parts parts;
} stow_holding;

typedef struct stow_tier {
    stow_team *team;
    stow_folder folder;
    stow_host_set set; /* from the first commit on */
    stow_slot slots[STOW_LOCAL_SLOTS];
    stow_local_id found;
    STOW_LIST(stow_holding) holdings;
} stow_tier;

/* Collective. The ranks of a host must name the same root. It creates nothing. */
stow_status stow_tier_init(stow_tier *tier, stow_team *team, const char *root, const char *shelf);

/* Collective. Writes the arrays, at least one, to the slot. After a failure that is empty. */
stow_status stow_tier_store(stow_tier *tier, stow_local_id id, stow_array *const *arrays,
                            int64_t count);

/* Collective. Finds and verifies a commit's pieces, and rebuilds those that are lost.
 * STOW_ERR_DAMAGED: too many are. */
stow_status stow_tier_recover(stow_tier *tier, stow_local_id id);

/* Collective. Loads what was recovered, but for the datasets whose arrays are NULL. */
stow_status stow_tier_load(const stow_tier *tier, stow_array *const *arrays);

/* Local. Reads all that this host has of a commit. */
stow_status stow_tier_verify(const stow_tier *tier, stow_local_id id,
                             stow_local_findings *findings);

/* Collective. Deletes the files of a slot. */
stow_status stow_tier_clear(stow_tier *tier, int slot);

/* Lets go of what was recovered. */
void stow_tier_forget(stow_tier *tier);

/* Local, once no rank needs them. Deletes this host's files. */
void stow_tier_delete(const stow_tier *tier);
void stow_tier_free(stow_tier *tier);

#endif
