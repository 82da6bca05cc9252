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

#endif
