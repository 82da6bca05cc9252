/* Searches for minima and maxima. Elements become integer keys, so one search serves every dtype
 * and both directions, and 64-bit integers are compared exactly. */
#include "array/reduce/host.h"

#include <math.h>
#include <string.h>

typedef struct job {
    const stow_view *cells;
    stow_order order;
    const stow_search *search;
    stow_batches batches;
    int64_t keys[STOW_EXACT_BATCH];
} job;

static void make_keys(job *j) {
    const stow_goal goal = j->search->goal;
    const stow_dtype dtype = j->cells->dtype;
    int64_t count = j->batches.count, *keys = j->keys;
    if (stow_dtype_is_wide(dtype) && goal != STOW_LARGEST_MAGNITUDE) {
        const int64_t *integers = j->batches.elements;
        const int64_t mask = stow_integer_key_mask(goal, dtype == STOW_I64);
        for (int64_t i = 0; i < count; i++) keys[i] = integers[i] ^ mask;
        return;
    }
    const double *v = stow_batches_doubles(&j->batches);
    if (stow_dtype_is_complex(dtype))
        for (int64_t i = 0; i < count; i++)
            keys[i] = stow_key_of(stow_magnitude(v[2 * i], v[2 * i + 1]));
    else if (goal == STOW_LARGEST_MAGNITUDE)
        for (int64_t i = 0; i < count; i++) keys[i] = stow_key_of(fabs(v[i]));
    else
        for (int64_t i = 0; i < count; i++)
            keys[i] = stow_key_of(goal == STOW_SMALLEST ? -v[i] : v[i]);
}

static stow_find find_at(const job *j, int64_t in_batch) {
    const stow_view *cells = j->cells;
    int64_t index[STOW_MAX_DIMS] = {0};
    stow_unravel(cells->ndim, cells->shape, j->order,
                 j->batches.cursor.position - j->batches.count + in_batch, index);
    for (int a = 0; a < cells->ndim; a++) index[a] += cells->start[a];
    stow_find find = {j->keys[in_batch],
                      stow_ravel(cells->ndim, j->search->shape, j->search->order, index), 0};
    memcpy(&find.element, (const char *)j->batches.elements + in_batch * cells->itemsize,
           (size_t)stow_dtype_alignment(cells->dtype));
    return find;
}

void stow_add_find(const stow_view *cells, stow_order order, const stow_search *search,
                   stow_find *best) {
    job j;
    j.cells = cells;
    j.order = order;
    j.search = search;
    /* Where places count as the walk goes, the first one met is the first; otherwise any may be. */
    const bool first_wins = order == search->order || search->goal == STOW_LARGEST_MAGNITUDE;
    bool has_met = false;
    for (stow_batches_start(&j.batches, cells, order); stow_batches_next(&j.batches);) {
        make_keys(&j);
        int64_t largest = INT64_MIN;
        for (int64_t i = 0; i < j.batches.count; i++) largest = stow_max64(largest, j.keys[i]);
        if (largest < best->key) continue;
        has_met &= largest == best->key;
        for (int64_t i = 0; i < j.batches.count && !(first_wins && has_met); i++) {
            if (j.keys[i] != largest) continue;
            const stow_find find = find_at(&j, i);
            if (stow_find_is_better(&find, best)) *best = find;
            has_met = true;
        }
    }
}
