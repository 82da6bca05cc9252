/* A naive model of what ghosts repeat. */
#ifndef TESTS_SUPPORT_BOUNDARIES_H
#define TESTS_SUPPORT_BOUNDARIES_H

#include "support/arrays.h"

typedef struct origin {
    bool is_open, is_fixed; /* open wins; if neither, the ghost repeats `index` */
    double value;
    int64_t index[STOW_MAX_DIMS];
} origin;

origin follow_boundaries(const stow_spec *spec, const int64_t *index);

/* Local. After an update of an array that holds `model` and whose margin was painted. */
void assert_ghosts_match(const stow_array *array, const stow_view *model);

/* The same for any view of the cells in `owned` and their ghosts, in a tile that has `held`. */
void assert_margin_matches(const stow_spec *spec, const stow_view *with_ghosts, stow_box owned,
                           stow_box held, const stow_view *model);

/* Where a cell's total is kept: the end points of a node-centred periodic axis are one. */
static inline cell across_seams(const stow_spec *spec, const int64_t *index) {
    cell c = {.ndim = spec->ndim};
    for (int a = 0; a < spec->ndim; a++) {
        const bool is_first_again = spec->axis[a].centring == STOW_NODE_CENTRED &&
                                    spec->axis[a].boundary[0] == STOW_BOUNDARY_PERIODIC &&
                                    index[a] == spec->shape[a] - 1;
        c.index[a] = is_first_again ? 0 : index[a];
    }
    return c;
}

#endif
