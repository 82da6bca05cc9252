/* A reduction, from each rank's part to the result that all of them get. */
#ifndef STOW_ARRAY_REDUCE_REDUCTION_H
#define STOW_ARRAY_REDUCE_REDUCTION_H

#include "array/array.h"
#include "device/reduce.h"

#include <stowage/enqueue.h>

struct stow_reduction {
    stow_team *team;
    stow_reduction_kind kind;
    stow_form form;
    uint64_t digest; /* of the arrays and the kind */
    /* This rank's part: what the host has so far, and what its tiles will add. */
    stow_exact sums[STOW_SUM_KINDS];
    stow_find best;
    int result_count;
    stow_device_result *results;
    stow_status status;
    stow_text failure;
};

/* For arguments that have been checked. `b` is aligned with `a`, or NULL. A device's failure is
 * given by the second, which is collective and must follow. */
void stow_reduction_start(stow_reduction *r, stow_reduction_kind kind, const stow_array *a,
                          const stow_array *b, uint64_t digest);
stow_status stow_reduction_conclude(stow_reduction *r, stow_reduced *result);

#endif
