/* The shelf's directory: what its members are called, and which there are. */
#ifndef STOW_SHELF_STORAGE_DIRECTORY_H
#define STOW_SHELF_STORAGE_DIRECTORY_H

#include "shelf/storage/file.h"
#include "shelf/storage/volume.h"

#define STOW_LATEST_NAME "latest.h5"
#define STOW_LOCK_NAME ".lock"
#define STOW_LINKED_NAME "linked"

/* Gives the absolute path, so that a later chdir changes nothing. */
stow_status stow_directory_open(const char *path, bool must_exist, stow_path *directory);

stow_path stow_member_path(const stow_path *directory, const char *name);

/* Relative to the directory. */
stow_text stow_volume_name(const stow_volume *volume);

stow_path stow_volume_path(const stow_path *directory, const stow_volume *volume);
stow_path stow_generation_path(const stow_path *directory, int64_t number);
stow_path stow_pin_path(const stow_path *directory, int64_t number);

/* Where a volume is written. A linked one has its final name from the start: it is unique, and
 * means nothing until a generation links it. */
stow_path stow_draft_path(const stow_path *directory, const stow_volume *volume);
stow_path stow_receipts_path(const stow_path *directory, const stow_volume *generation);

/* For reading. STOW_ERR_NOT_FOUND if there is no such generation. */
stow_status stow_open_generation(const stow_path *directory, int64_t number, stow_file *file);

/* For reading. One that is missing is damage. */
stow_status stow_open_linked(const stow_path *directory, const stow_volume *volume,
                             stow_file *file);

/* These fill an empty list, which the caller frees whatever the status. Numbers ascend. */
stow_status stow_list_generations(const stow_path *directory, stow_numbers *numbers);
stow_status stow_list_pins(const stow_path *directory, stow_numbers *numbers);
stow_status stow_list_linked(const stow_path *directory, stow_volumes *volumes);

/* The highest generation below `limit`, or 0. */
stow_status stow_directory_newest(const stow_path *directory, int64_t limit, int64_t *number);

/* Deletes the drafts of generations up to `number`, and says whether they have all gone. */
bool stow_delete_drafts(const stow_path *directory, int64_t number);

/* For a directory with no generation: refuses one that has lost them, as to a purge of old files.
 */
stow_status stow_directory_check_never_used(const stow_path *directory);

/* True if writing to `path` could replace a file that the shelf relies on. */
bool stow_directory_owns(const stow_path *directory, const char *path);

#endif
