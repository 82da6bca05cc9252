#include "core/copy/poison.h"

#include "core/base/hash.h"
#include "core/numerics/dtype.h"

#include <string.h>

typedef void run_visitor(char *run, size_t bytes, uint64_t *state);

static void walk(const stow_view *runs, int axis, char *at, run_visitor *visit, uint64_t *state) {
    if (axis == runs->ndim) {
        visit(at, (size_t)runs->itemsize, state);
        return;
    }
    for (int64_t i = 0; i < runs->shape[axis]; i++)
        walk(runs, axis + 1, at + i * runs->strides[axis], visit, state);
}

/* Contiguous axes first become a part of the item. */
static uint64_t visit_runs(stow_view runs, run_visitor *visit, uint64_t state) {
    if (!runs.data || stow_view_count(&runs) == 0) return state;
    for (int a = 0; a < runs.ndim; a++) {
        if (runs.shape[a] == 1 || runs.strides[a] != runs.itemsize) continue;
        runs.itemsize *= runs.shape[a];
        runs.shape[a] = 1;
        a = -1;
    }
    walk(&runs, 0, runs.data, visit, &state);
    return state;
}

/* NOLINTBEGIN(readability-non-const-parameter) */
static void set_run(char *run, size_t bytes, uint64_t *byte) { memset(run, (int)*byte, bytes); }

static void or_run(char *run, size_t bytes, uint64_t *bits) {
    for (size_t i = 0; i < bytes && !*bits; i++) *bits = (unsigned char)run[i];
}
/* NOLINTEND(readability-non-const-parameter) */

static void hash_run(char *run, size_t bytes, uint64_t *hash) {
    *hash = stow_hash(run, bytes, *hash);
}

static uint64_t poison_of(stow_dtype dtype) {
    return dtype == STOW_BOOL ? 1 : stow_dtype_is_integer(dtype) ? 0xA5 : 0xFF;
}

void stow_view_poison(const stow_view *view) {
    const stow_dtype dtype = view->dtype;
    visit_runs(*view, set_run, poison_of(dtype));
}

bool stow_view_starts_poisoned(const stow_view *view) {
    const unsigned char *bytes = view->data;
    if (stow_view_count(view) == 0 || (view->itemsize < 4 && view->dtype < STOW_F16)) return false;
    for (int64_t i = 0; i < view->itemsize; i++)
        if (bytes[i] != poison_of(view->dtype)) return false;
    return true;
}

bool stow_view_is_zero(const stow_view *view) { return visit_runs(*view, or_run, 0) == 0; }

uint64_t stow_view_hash(const stow_view *view, uint64_t seed) {
    return visit_runs(*view, hash_run, seed);
}
