/* Reducing cells in the host's memory. Use these in the default floating-point environment. */
#ifndef STOW_ARRAY_REDUCE_HOST_H
#define STOW_ARRAY_REDUCE_HOST_H

#include "core/copy/cursor.h"
#include "core/numerics/dtype.h"
#include "device/reduce.h"

/* They do for a view what stow_enqueue_sums() and stow_enqueue_search() do for a tile, and add to
 * the result. `order` should be that of the memory. */
void stow_add_sums(const stow_view *x, const stow_view *y, stow_order order, stow_terms terms,
                   stow_exact sums[STOW_SUM_KINDS]);
void stow_add_find(const stow_view *cells, stow_order order, const stow_search *search,
                   stow_find *best);

typedef struct stow_batches {
    stow_cursor cursor;
    stow_dtype dtype;
    int64_t count;        /* elements in the current batch */
    const void *elements; /* packed */
    double gathered[2 * STOW_EXACT_BATCH], converted[2 * STOW_EXACT_BATCH];
} stow_batches;

static inline void stow_batches_start(stow_batches *batches, const stow_view *view,
                                      stow_order order) {
    batches->cursor = stow_cursor_over(view, order);
    batches->dtype = view->dtype;
}

static inline bool stow_batches_next(stow_batches *batches) {
    stow_cursor *cursor = &batches->cursor;
    batches->count = stow_min64(cursor->count - cursor->position, STOW_EXACT_BATCH);
    batches->elements = stow_cursor_read(cursor, batches->count, batches->gathered);
    return batches->count > 0;
}

/* The current batch as float64; complex elements give two each. */
static inline const double *stow_batches_doubles(stow_batches *batches) {
    return stow_as_doubles(batches->dtype, batches->elements, batches->count, batches->converted);
}

#endif
