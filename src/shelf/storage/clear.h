/* Deleting files of a shelf, and keeping a purge from the rest. One rank does this. */
#ifndef STOW_SHELF_STORAGE_CLEAR_H
#define STOW_SHELF_STORAGE_CLEAR_H

#include "shelf/storage/listing.h"

typedef struct stow_clearance {
    stow_numbers generations; /* oldest first */
    stow_file_ids linked;     /* that nothing needs once those have gone */
} stow_clearance;

/* Whether a program is reading the generation, with Stowage or with HDF5. */
bool stow_is_in_use(const stow_directory *directory, int64_t number);

/* A generation that has become pinned or is in use stays, with all linked files, and is the
 * failure: STOW_ERR_STATE or STOW_ERR_CONFLICT. */
stow_status stow_clear(const stow_directory *directory, const stow_clearance *clearance);
int64_t stow_bytes_on_disk(const stow_directory *directory, stow_text name);
int64_t stow_clearance_bytes(const stow_directory *directory, const stow_clearance *clearance);
void stow_clearance_free(stow_clearance *clearance);

/* Deletes the drafts of generations up to `number`, and says whether they have all gone. */
bool stow_delete_drafts(const stow_directory *directory, int64_t number);

/* Deletes all that commits which were never published have left. A rival writer that no lock has
 * stopped then fails to publish. */
void stow_clear_leftovers(const stow_directory *directory);

/* Deletes marks and copies that no longer matter, and renews the times of old files: scratch file
 * systems are purged by age. */
void stow_sweep_directory(const stow_directory *directory);

#endif
