/* What the reductions share: a walk over the cells that this rank contributes. */
#ifndef STOW_ARRAY_BATCH_H
#define STOW_ARRAY_BATCH_H

#include "array/array.h"
#include "core/cursor.h"
#include "core/exact.h"

typedef struct stow_batches {
    stow_cursor cursor;
    int64_t count;        /* elements in the current batch */
    const void *elements; /* packed */
    stow_dtype dtype;
    /* Cells on devices come through a window, many batches at a time. */
    const stow_array *array;
    stow_order order;
    stow_pinned *window;
    int64_t window_first, window_end; /* positions of the cursor */
    stow_status status;
    double gathered[2 * STOW_EXACT_BATCH], converted[2 * STOW_EXACT_BATCH];
} stow_batches;

/* Of clones, only the first has any batches. */
void stow_batches_start(stow_batches *batches, const stow_array *array, stow_order order);
bool stow_batches_next(stow_batches *batches);

/* Collective. Agrees on whether a device has failed, which also ends the batches early. */
stow_status stow_batches_end(stow_batches *batches);

/* The current batch as float64; complex elements give two each. */
const double *stow_batches_doubles(stow_batches *batches);

/* Refuses NULL, records and, unless `complex_too`, complex numbers. */
stow_status stow_check_numeric(const stow_array *array, bool complex_too, const char *reduction);

/* Collective. The largest magnitude, for stow_norm(). */
stow_status stow_largest_magnitude(const stow_array *array, double *largest);

#endif
