/* What checked mode does to arrays and plans. Each call does nothing in a team that is not checked,
 * and leaves cells on devices alone. */
#ifndef STOW_ARRAY_CHECKS_H
#define STOW_ARRAY_CHECKS_H

#include "array/array.h"

/* Labels an array that has its storage, or a new shape. */
void stow_array_label(stow_array *array);

/* The same, with the name that it now has on a shelf. */
void stow_array_label_as(stow_array *array, const char *name);

/* Poisons the ghosts of a new array that was not zeroed. Those of another may take deposits. */
void stow_poison_new_ghosts(const stow_array *array);

/* Makes the views that were taken so far stale, because of the current call. */
void stow_array_outdate_views(stow_array *array);

/* Says that the neighbours no longer read this rank's cells in place. */
void stow_array_reclaim(const stow_array *array);

/* Once the plan's transfers are listed: notes the cells that they read and write. */
stow_status stow_plan_prepare_checks(stow_plan *plan);

/* These are for checked teams only: before a plan begins, and before and after it ends. `is_split`
 * if the caller runs between the two. */
void stow_plan_check_begin(stow_plan *plan, bool is_split);
void stow_plan_check_untouched(stow_plan *plan);
void stow_plan_check_end(stow_plan *plan);

#endif
