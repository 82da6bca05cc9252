#include "core/geometry/grid.h"

#include <string.h>

enum { MOST_DIVISORS = 1600 }; /* of any int */

typedef struct score {
    int64_t busy_parts;
    double surface;
} score;

typedef struct search {
    int ndim;
    const int64_t *shape;
    int free_axes[STOW_MAX_DIMS], free_count; /* outermost first */
    int divisors[MOST_DIVISORS], divisor_count;
    int trial[STOW_MAX_DIMS], best[STOW_MAX_DIMS];
    score best_score;
} search;

static score with_cut(const search *s, score so_far, int axis, int parts) {
    int64_t used = stow_min64(parts, stow_max64(s->shape[axis], 1));
    double plane = 1;
    for (int a = 0; a < s->ndim; a++)
        if (a != axis) plane *= (double)s->shape[a];
    return (score){so_far.busy_parts * used, so_far.surface + (double)(used - 1) * plane};
}

static bool beats(score a, score b) {
    return a.busy_parts != b.busy_parts ? a.busy_parts > b.busy_parts : a.surface < b.surface;
}

/* Larger factors are tried first, so that ties go to the outer axes. */
static void try_factors(search *s, int level, int remaining, score so_far) {
    if (!beats((score){so_far.busy_parts * remaining, so_far.surface}, s->best_score)) return;
    if (level == s->free_count) {
        s->best_score = so_far;
        memcpy(s->best, s->trial, sizeof s->best);
        return;
    }
    int axis = s->free_axes[level];
    for (int i = 0; i < s->divisor_count; i++) {
        int factor = s->divisors[i];
        if (remaining % factor != 0) continue;
        s->trial[axis] = factor;
        try_factors(s, level + 1, remaining / factor, with_cut(s, so_far, axis, factor));
        if (level == s->free_count - 1) break; /* the last axis takes all that remains */
    }
}

static void list_divisors_downwards(search *s, int n) {
    int root = 1;
    for (; root <= n / root; root++)
        if (n % root == 0) s->divisors[s->divisor_count++] = n / root;
    for (int small = root - 1; small >= 1; small--)
        if (n % small == 0 && small != n / small) s->divisors[s->divisor_count++] = small;
}

void stow_choose_grid(int ndim, const int64_t *shape, stow_order order, int parts, int *grid) {
    search s = {.ndim = ndim, .shape = shape};
    for (int depth = 0; depth < ndim; depth++) {
        int a = stow_nested_axis(order, ndim, depth);
        if (grid[a] == 0)
            s.free_axes[s.free_count++] = a;
        else
            parts /= grid[a];
    }
    list_divisors_downwards(&s, parts);
    try_factors(&s, 0, parts, (score){1, 0});
    for (int i = 0; i < s.free_count; i++) grid[s.free_axes[i]] = s.best[s.free_axes[i]];
}
