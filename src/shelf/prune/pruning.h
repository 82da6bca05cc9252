/* The pruning that follows a commit. Where data must first be read back, threads do that once the
 * generation is published, and then delete, while the program goes on. */
#ifndef STOW_SHELF_PRUNE_PRUNING_H
#define STOW_SHELF_PRUNE_PRUNING_H

#include "shelf/prune/plan.h"

typedef struct stow_pruning stow_pruning;

/* Collective. Decides what goes once `tip` is published, which may add to the generations that are
 * known to be damaged. Not being able to prune is no reason to give up a commit, so a failure only
 * gives NULL, for which the other calls do nothing. */
stow_pruning *stow_pruning_create(stow_inventory *inventory, const stow_catalog *tip);

/* Collective, once the tip's files are laid out. `current` is its parent; the commit writes
 * `bytes`. */
void stow_pruning_start(stow_pruning *pruning, const stow_catalog *current, const stow_catalog *tip,
                        int64_t bytes);

/* On any thread, and on rank 0 only when the tip is durable and latest.h5 names it. */
void stow_pruning_release(stow_pruning *pruning);

/* Whether it is so little that the commit should see it end. */
bool stow_pruning_is_brief(const stow_pruning *pruning);

/* Collective. */
bool stow_pruning_is_done(stow_pruning *pruning);

/* Collective. Waits for it if it was released, and otherwise gives it up. */
void stow_pruning_finish(stow_pruning **pruning);

#endif
