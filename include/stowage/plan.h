/* Plans: movements of data that are worked out once and run many times. ghosts.h and copy.h make
 * them. A plan borrows its arrays, and follows their handles through swaps. */
#ifndef STOWAGE_PLAN_H
#define STOWAGE_PLAN_H

#include <stowage/status.h>

typedef struct stow_array stow_array;
typedef struct stow_plan stow_plan;

/* Collective, but a rank waits only for those that it exchanges data with. */
STOW_CHECKED stow_status stow_plan_run(stow_plan *plan);

/* The same in two halves, with computation between them. Until the end returns, the cells that the
 * plan reads must not be written, and the cells that it writes must not be touched. The end may
 * wait until the ranks that it exchanges data with call it too, so none of them may be blocked on
 * this one, and plans that are under way at once must be ended in the same order everywhere. */
STOW_CHECKED stow_status stow_plan_begin(stow_plan *plan);
STOW_CHECKED stow_status stow_plan_end(stow_plan *plan);

/* Collective. A plan that is under way is ended first. */
STOW_API void stow_plan_destroy(stow_plan *plan);

#endif
