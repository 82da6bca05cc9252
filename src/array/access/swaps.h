/* Compare-and-swap and fetch-and-add on a team of several nodes. */
#ifndef STOW_ARRAY_ACCESS_SWAPS_H
#define STOW_ARRAY_ACCESS_SWAPS_H

#include "array/access/request.h"

/* Whether that one-sided component of Open MPI serves it. */
bool stow_window_is_served_by(MPI_Win window, const char *component);

/* If so, the array must have a `swap_window`. */
bool stow_swaps_need_lock(const stow_array *array);

/* Both are complete when they return. A shorter element lies in the words' low bytes. */
stow_status stow_swap_through_mpi(const stow_array *array, int owner, MPI_Aint offset,
                                  const uint64_t *desired, const uint64_t *expected,
                                  uint64_t *found);
stow_status stow_add_through_mpi(const stow_array *array, int owner, MPI_Aint offset,
                                 const uint64_t *value, uint64_t *found);

/* Takes the minimum or maximum of unsigned cells by swaps, and is complete when it returns. */
stow_status stow_runs_swap_in_extremes(const stow_runs *runs);

#endif
