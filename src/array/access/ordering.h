/* What the other calls on an array need of its global access. */
#ifndef STOW_ARRAY_ACCESS_ORDERING_H
#define STOW_ARRAY_ACCESS_ORDERING_H

#include "array/handle/handle.h"

/* Collective. For an array that has its storage; close it whatever the status. */
stow_status stow_access_open(stow_array *array);
void stow_access_close(stow_array *array);

/* For a plan that begins, and one that has ended: global access keeps off its cells in between. */
void stow_access_guard_plan(stow_plan *plan);
void stow_access_release_plan(stow_plan *plan);

/* These do nothing without global access. The one completes this rank's operations, and is enough
 * before a call that agrees. The other is collective, and then also waits for all ranks'. */
void stow_array_complete(const stow_array *array);
stow_status stow_array_settle(const stow_array *array);

#endif
