/* Calls on arrays on devices that do not wait for the device.
 *
 * Each does what the call without `_enqueue` does, but only puts the work on the tiles' queues:
 * after what is there, and before whatever the caller puts there next. Arrays on different queues
 * are ordered by events. stow_team_finish() waits for it all, as does any call that is complete
 * when it returns for the arrays that it uses.
 *
 * They are collective, but check only their own rank's arguments. A driver's failure is returned to
 * the rank that saw it, which must go on calling with the others: see stow_team_finish().
 *
 * On one device none of them stops the host. With several, a rank waits for the others' calls, and
 * for cells that pass through the host or MPI. Arrays that are on the host, or that are cut
 * differently and so need a temporary copy, make the call complete when it returns. */
#ifndef STOWAGE_ENQUEUE_H
#define STOWAGE_ENQUEUE_H

#include <stowage/array.h>
#include <stowage/copy.h>
#include <stowage/reduce.h>

/* stow_ghosts_begin() and stow_plan_begin() never wait, so they need no other form. */
STOW_CHECKED stow_status stow_ghosts_update_enqueue(stow_array *array);
STOW_CHECKED stow_status stow_ghosts_end_enqueue(stow_array *array);
STOW_CHECKED stow_status stow_ghosts_add_enqueue(stow_array *array);
STOW_CHECKED stow_status stow_plan_run_enqueue(stow_plan *plan);
STOW_CHECKED stow_status stow_plan_end_enqueue(stow_plan *plan);

/* It waits for cells that leave their device; a plan that is kept does not. */
STOW_CHECKED stow_status stow_copy_enqueue(stow_array *to, stow_array *from,
                                           const stow_copy_options *options);

/* The value has been read when it returns. A record above 1 KiB makes it wait. */
STOW_CHECKED stow_status stow_fill_enqueue(stow_array *array, stow_dtype dtype, const void *value);

STOW_CHECKED stow_status stow_scale_enqueue(stow_array *x, double alpha);
STOW_CHECKED stow_status stow_scale_complex_enqueue(stow_array *x, const double alpha[2]);
STOW_CHECKED stow_status stow_axpby_enqueue(stow_array *y, double alpha, stow_array *x,
                                            double beta);
STOW_CHECKED stow_status stow_axpby_complex_enqueue(stow_array *y, const double alpha[2],
                                                    stow_array *x, const double beta[2]);

/* A tile with a value that an integer dtype cannot hold is left unwritten, and the failure is kept
 * for stow_team_finish() and the next commit. */
STOW_CHECKED stow_status stow_convert_enqueue(stow_array *to, stow_array *from);

typedef struct stow_reduction stow_reduction;

/* Reduces the cells as they are at this point of the queues. They may be written afterwards, and
 * the arrays destroyed. `b` is for a dot product, and otherwise NULL. The caller ends the result.
 */
STOW_CHECKED stow_status stow_reduce_enqueue(stow_reduction_kind kind, const stow_array *a,
                                             const stow_array *b, stow_reduction **out);

/* Collective. Waits for this reduction but for no later work, combines the ranks' parts, and
 * destroys it, whatever the status. A driver's failure in either call is given here, to every rank.
 */
STOW_CHECKED stow_status stow_reduction_end(stow_reduction *reduction, stow_reduced *result);

#endif
