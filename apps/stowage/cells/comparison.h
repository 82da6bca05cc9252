/* Comparing the cells of two stored arrays. */
#ifndef COMMAND_COMPARISON_H
#define COMMAND_COMPARISON_H

#include "base/element.h"
#include "cells/item.h"

/* As in NumPy's isclose(), with equal NaNs: |a - b| <= absolute + relative * |b|. */
typedef struct tolerance {
    bool is_given; /* otherwise the bits must be equal */
    double absolute, relative;
} tolerance;

typedef struct comparison {
    int64_t unequal; /* elements whose bits differ */
    int64_t beyond;  /* those of them that the tolerance does not excuse */
    /* The rest needs an unequal element, and describes the first with the largest difference. A NaN
     * against a number is the largest of all; opaque records are all equally far apart. */
    long double largest;
    int64_t index[STOW_MAX_DIMS]; /* by the first array's axes */
    char a[LARGEST_NUMBER_BYTES], b[LARGEST_NUMBER_BYTES];
} comparison;

/* Whether their datasets have one dtype and one shape. */
bool are_comparable(const stow_spec *a, const stow_spec *b);

/* Whether each of `count` packed numbers has the bits of its partner, or is excused. */
bool are_close(stow_dtype dtype, int64_t count, const void *a, const void *b,
               const tolerance *allowed);

/* Fails if either cannot be read. */
bool compare_items(const item *a, const item *b, const tolerance *allowed, comparison *out);

#endif
