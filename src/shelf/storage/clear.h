/* Deleting files of a shelf. One rank does this, and needs no HDF5 for it. */
#ifndef STOW_SHELF_STORAGE_CLEAR_H
#define STOW_SHELF_STORAGE_CLEAR_H

#include "shelf/storage/directory.h"

#include <stowage/generations.h>

typedef struct stow_clearance {
    stow_numbers generations; /* newest first */
    stow_volumes linked;      /* that nothing needs once those have gone */
} stow_clearance;

/* What would happen to a generation that is due to go: deleted, pinned or in use. */
stow_fate stow_foresee_fate(const stow_path *directory, int64_t number);

/* A generation that has become pinned or is in use stays, with all linked files, and is the
 * failure: STOW_ERR_STATE or STOW_ERR_CONFLICT. */
stow_status stow_clear(const stow_path *directory, const stow_clearance *clearance);
void stow_clearance_free(stow_clearance *clearance);

/* Deletes every draft, and the linked files of generations that were never published. A rival
 * writer that no lock has stopped then fails to publish. */
void stow_clear_leftovers(const stow_path *directory);

#endif
