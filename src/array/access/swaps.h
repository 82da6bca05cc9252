/* Compare-and-swap on a team of several nodes. */
#ifndef STOW_ARRAY_ACCESS_SWAPS_H
#define STOW_ARRAY_ACCESS_SWAPS_H

#include "array/access/request.h"

/* Whether Open MPI's one-sided component rdma serves it. */
bool stow_is_rdma_window(MPI_Win window);

/* Complete once the owner has been flushed. A shorter element lies in the words' low bytes. */
stow_status stow_start_swap(const stow_array *array, int owner, MPI_Aint offset,
                            const uint64_t *desired, const uint64_t *expected, uint64_t *found);

/* Takes the minimum or maximum of unsigned cells by swaps, and is complete when it returns. */
stow_status stow_runs_swap_in_extremes(const stow_runs *runs);

#endif
