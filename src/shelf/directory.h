/* The shelf's directory: finding, publishing and pruning generations. One rank does all this. */
#ifndef STOW_SHELF_DIRECTORY_H
#define STOW_SHELF_DIRECTORY_H

#include "shelf/file.h"

/* Gives the absolute path, so that a later chdir changes nothing. */
stow_status stow_directory_open(const char *path, bool must_exist, stow_path *directory);

stow_path stow_generation_path(const stow_path *directory, int64_t number);

/* Where a generation is written before it is published. `token` keeps rival writers apart. */
stow_path stow_draft_path(const stow_path *directory, int64_t number, uint64_t token);

/* The highest generation below `limit`, or 0. */
stow_status stow_directory_newest(const stow_path *directory, int64_t limit, int64_t *number);

/* For a directory with no generation: refuses one that has lost them, as to a purge of old files.
 */
stow_status stow_directory_check_never_used(const stow_path *directory);

/* Refuses to go on if generation `number`, or a later one, exists. */
stow_status stow_directory_check_unclaimed(const stow_path *directory, int64_t number);

/* Makes a durable draft generation `number`, and durably so. It never replaces a file. */
stow_status stow_directory_publish(const stow_path *directory, int64_t number, uint64_t token);

/* After publishing `number`: points latest.h5 at it, and deletes its ancestors beyond `keep`
 * generations and the drafts that can no longer be published. Nothing depends on success. */
void stow_directory_tidy(const stow_path *directory, int64_t number, uint64_t token, int64_t keep);

#endif
