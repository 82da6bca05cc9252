/* A range of a dataset's bytes as cells: a few boxes of whole elements, and perhaps part of an
 * element at each end. */
#ifndef STOW_ARRAY_RUNS_H
#define STOW_ARRAY_RUNS_H

#include "core/geometry/box.h"

#include <stowage/array.h>

typedef struct stow_run {
    stow_box box;
    int64_t skipped, bytes; /* of each element */
} stow_run;

/* Gives the run that starts at byte `at`, and moves past it. False at `end`. */
static inline bool stow_next_run(const stow_spec *spec, int64_t *at, int64_t end, stow_run *next) {
    if (*at >= end) return false;
    next->skipped = *at % spec->itemsize;
    next->bytes = stow_min64(spec->itemsize - next->skipped, end - *at);
    int64_t limit = next->bytes < spec->itemsize ? 1 : (end - *at) / spec->itemsize;
    next->box = stow_leading_box(spec->ndim, spec->shape, spec->order, *at / spec->itemsize, limit);
    *at += next->bytes * stow_box_count(spec->ndim, &next->box);
    return true;
}

#endif
