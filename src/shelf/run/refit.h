/* Recording how an array was cut, and making a stored spec fit the present ranks. */
#ifndef STOW_SHELF_RUN_REFIT_H
#define STOW_SHELF_RUN_REFIT_H

#include "shelf/run/entry.h"

/* Adds the table of an array's cuts or boxes, if its spec alone does not give them. */
stow_status stow_record_layout(const stow_array *array, stow_attributes *list);

/* What stow_shelf_array() makes of a stored spec; `changes` may be NULL. It may point into the
 * description. */
stow_spec stow_refit(const stow_team *team, const stow_description *stored, const stow_spec *changes);

/* Whether that stands for a derived splay. */
bool stow_refit_is_derived(const stow_description *stored, const stow_spec *changes);

/* Refuses a result of that which has silently ceased to line up with another array. */
stow_status stow_check_refit(const stow_team *team, const stow_description *stored,
                             const stow_spec *changes, const stow_spec *spec);

/* Free it whatever the status. */
stow_status stow_partition_of(const stow_team *team, const stow_spec *spec, stow_partition *partition);

#endif
