#include "reach.h"

#include <stdio.h>
#include <stdlib.h>

static stow_box patch_of(const work *w, int rank) {
    int64_t first = slab_start(w, 0, rank), rows = slab_start(w, 0, rank + 1) - first;
    return (stow_box){.lo = {first, 0},
                      .hi = {first + (rows < PATCH_EDGE ? rows : PATCH_EDGE), PATCH_EDGE}};
}

static int64_t draw(uint64_t *seed, int64_t lo, int64_t hi) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return lo + (int64_t)((*seed >> 33) % (uint64_t)(hi - lo));
}

reach reach_create(const work *w) {
    reach r = {.work = w, .target = (w->rank + 1) % w->ranks, .count = ELEMENTS_PER_RUN};
    r.patch = patch_of(w, r.target);
    stow_box range = r.patch;
    if (w->access == ACCUMULATES) r.count = (r.patch.hi[0] - r.patch.lo[0]) * PATCH_EDGE;
    if (w->access == GATHERS) {
        r.count = GATHERED;
        range = (stow_box){.hi = {w->shape[0], w->shape[1]}};
    }
    r.index = allocate((size_t)r.count * sizeof *r.index);
    r.values = allocate((size_t)r.count * sizeof *r.values);
    uint64_t seed = (uint64_t)w->rank;
    for (int64_t i = 0; i < r.count; i++)
        for (int a = 0; a < 2; a++) r.index[i][a] = draw(&seed, range.lo[a], range.hi[a]);
    return r;
}

void reach_free(reach *r) {
    free(r->index);
    free(r->values);
}

static cell cell_of(const work *w, int64_t number) {
    return w->access == FETCHES_AND_ADDS ? (cell){.whole = number} : (cell){.real = (double)number};
}

static int64_t position(const work *w, int64_t row, int64_t column) {
    return row * w->shape[1] + column;
}

void reach_prepare(reach *r, stow_view slab) {
    const work *w = r->work;
    for (int64_t i = 0; i < slab.shape[0]; i++)
        for (int64_t j = 0; j < slab.shape[1]; j++)
            STOW_AT(cell, slab, i, j) = cell_of(w, position(w, slab.start[0] + i, j));
    for (int64_t i = 0; i < r->count; i++) r->values[i] = cell_of(w, -1 - i);
    r->runs = 0;
}

/* To cell (i, j) of a slab, in one run. */
static int64_t added(const reach *r, int64_t i, int64_t j) {
    if (r->work->access == FETCHES_AND_ADDS) return i == 0 && j == 0 ? r->count : 0;
    bool is_in_patch = r->work->access == ACCUMULATES && i < PATCH_EDGE && j < PATCH_EDGE;
    return is_in_patch ? -1 - (i * PATCH_EDGE + j) : 0;
}

static int64_t expected_value(const reach *r, int64_t i) {
    switch (r->work->access) {
    case ACCUMULATES: return -1 - i;
    case FETCHES_AND_ADDS:
        return position(r->work, r->patch.lo[0], 0) + (r->runs - 1) * r->count + i;
    default: return position(r->work, r->index[i][0], r->index[i][1]);
    }
}

bool reach_is_right(const reach *r, stow_view slab) {
    const work *w = r->work;
    for (int64_t i = 0; i < r->count; i++)
        if (r->values[i].whole != cell_of(w, expected_value(r, i)).whole) return false;
    for (int64_t i = 0; i < slab.shape[0]; i++)
        for (int64_t j = 0; j < slab.shape[1]; j++) {
            int64_t expected = position(w, slab.start[0] + i, j) + r->runs * added(r, i, j);
            if (STOW_AT(cell, slab, i, j).whole != cell_of(w, expected).whole) return false;
        }
    return true;
}

const char *reach_obstacle(const work *w) {
    static char why[1024];
    stow_tasks *trial = NULL;
    stow_status status = stow_tasks_create(w->team, &trial);
    snprintf(why, sizeof why, "%s", stow_error_message());
    stow_tasks_destroy(trial);
    return status == STOW_OK ? NULL : why;
}
