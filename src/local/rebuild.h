/* Making a lost piece again from its group's parity and other pieces, wherever those now are. */
#ifndef STOW_LOCAL_REBUILD_H
#define STOW_LOCAL_REBUILD_H

#include "local/tier.h"

enum { STOW_NOBODY = -1 };

typedef struct stow_rebuild {
    stow_stripe stripe;
    int64_t lost; /* the member */
    int builder;
    /* By member: the rank that can read each, or STOW_NOBODY. */
    int64_t piece_holders[STOW_SET_HOSTS], parity_holders[STOW_SET_HOSTS];
    stow_folder_file parities[STOW_SET_HOSTS]; /* those that this rank holds */
} stow_rebuild;

bool stow_rebuild_is_possible(const stow_rebuild *rebuild);
bool stow_rebuild_involves(const stow_rebuild *rebuild, int rank);

/* Among the ranks that it involves, which have two slices each. The builder gets the piece, not yet
 * verified. Each sends all that it waits for, even after a failure of its own. */
stow_status stow_rebuild_run(const stow_tier *tier, const stow_rebuild *rebuild, int tag,
                             char *slices);

#endif
