/* A shelf's local commits. One continues the newest generation and holds the declared names, so the
 * two together are one state. All of this is collective. */
#ifndef STOW_SHELF_LOCAL_LOCAL_H
#define STOW_SHELF_LOCAL_LOCAL_H

#include "shelf/local/record.h"
#include "shelf/run/shelf.h"

/* For a shelf that has just got its generation, or failed to as `status` says. Makes the newest
 * local commit current that is intact, or can be made so. */
stow_status stow_local_open(stow_shelf *shelf, stow_status status);

/* Makes a commit current, and takes its catalog over. */
stow_status stow_local_adopt(stow_shelf *shelf, const stow_local_record *record,
                             stow_catalog *catalog);

/* False if a commit must go to the shelf, since a local one could not hold what has changed. */
bool stow_local_suffices(const stow_shelf *shelf);

/* `catalog` describes the declared names. It takes that over if it succeeds. */
stow_status stow_local_commit(stow_shelf *shelf, const stow_commit_options *options,
                              stow_catalog *catalog);

/* Loads the arrays that are not NULL, by their places in the local commit's catalog. */
stow_status stow_local_load(const stow_shelf *shelf, stow_array *const *arrays);

/* Once a generation has been published, and no entry points to the local commit. */
void stow_local_supersede(stow_shelf *shelf);

/* Deletes the hosts' files, unless they hold the newest state. */
void stow_local_close(stow_shelf *shelf);

#endif
