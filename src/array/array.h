/* What the calls on arrays and plans share. */
#ifndef STOW_ARRAY_ARRAY_H
#define STOW_ARRAY_ARRAY_H

#include "array/access/ordering.h"
#include "array/handle/handle.h"

/* Collective over the node. */
void stow_array_release_storage(stow_array *array);

/* Copies a view, whose `start` says where it goes, into this rank's own cells; and the reverse. */
stow_status stow_array_write_cells(const stow_array *array, const stow_view *from);
stow_status stow_array_read_cells(const stow_array *array, const stow_view *to);

/* Collective. stow_array_create(), leaving the caller to say what the array was for. */
stow_status stow_array_make(stow_team *team, const stow_spec *spec, stow_array **out);

/* Collective. The same, with any tiles on the devices and streams of `model`, which is cut alike.
 */
stow_status stow_array_make_beside(const stow_array *model, const stow_spec *spec,
                                   stow_array **out);

/* Local. Moves a wrapped array that has cells to other memory, of the same kind and layout. */
stow_status stow_array_rewrap(stow_array *array, void *memory);

/* Collective. The first half of making: agrees on `status` and on an array, which has no storage
 * yet. */
stow_status stow_array_design(stow_team *team, const stow_spec *spec, stow_status status,
                              stow_array **out);

/* Collective. Cuts a designed ragged array as the ranks' specs say. */
stow_status stow_array_count_rows(stow_array *array);

/* Whether each rank has the same cells of the two, both on the host or in tiles that correspond. */
bool stow_arrays_are_aligned(const stow_array *a, const stow_array *b);

/* Collective. Sets `copy` to a temporary one of `array` that is aligned with `model`, or to NULL if
 * the array is so itself. The two have one shape. */
stow_status stow_array_align(stow_array *array, const stow_array *model, stow_array **copy);

/* Equal for arrays whose storage is interchangeable. */
uint64_t stow_array_hash_geometry(const stow_array *array);

stow_array *stow_array_hold(stow_array *array);
void stow_array_drop(stow_array *array);

/* Local. Waits for the work on any tiles that are on devices, as stow_queue_drain() does. It spares
 * the queues that `ended`, which may be NULL, has just waited for. */
stow_status stow_array_drain(const stow_array *array, const stow_exchange *ended,
                             stow_status status);

/* Refuses an array that a begun plan is using. */
stow_status stow_array_check_idle(const stow_array *array);

/* Refuses arrays that are NULL or of different teams. */
stow_status stow_check_teammates(const stow_array *a, const stow_array *b);

typedef struct stow_plan_recipe {
    stow_array *const *arrays;
    int count;
    bool holds_arrays;
    stow_status (*describe)(stow_plan *plan, const void *context); /* lists the transfers */
    const void *context;
} stow_plan_recipe;

/* Collective, with the same result on every rank. */
stow_status stow_plan_make(stow_team *team, const stow_plan_recipe *recipe, stow_plan **out);

/* stow_plan_end() for a caller that goes on to agree on a device's failure, or to keep it. */
stow_status stow_plan_conclude(stow_plan *plan, bool waits);

/* Collective. The plan that the array keeps for stow_ghosts_update(), if it has ghosts. */
stow_status stow_array_plan_ghosts(stow_array *array);

#endif
