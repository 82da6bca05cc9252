/* Deciding what may be deleted. */
#ifndef STOW_SHELF_PRUNING_H
#define STOW_SHELF_PRUNING_H

#include "shelf/shelf.h"
#include "shelf/storage/clear.h"

/* Collective. Reads all of a generation, except, unless it `rereads`, what this run knows to be
 * whole. */
stow_status stow_audit(const stow_shelf *shelf, int64_t number, bool rereads);

/* Collective. Gives rank 0 what can go once the manifest's generation is published, and records in
 * that the ancestors that turn out to be damaged. */
stow_status stow_plan_pruning(stow_shelf *shelf, stow_manifest *manifest,
                              stow_clearance *clearance);

/* Adds the linked files that no generation needs, once the clearance's have gone and `coming`,
 * which may be NULL, is there. In any doubt a file stays. */
void stow_find_unneeded(const stow_path *directory, const stow_manifest *coming,
                        stow_clearance *clearance);

#endif
