/* What the shelf in format-v1/ holds. Those files never change, so neither may this, nor the
 * formula in stamp.c. */
#ifndef TESTS_SHELF_FORMAT_V1_H
#define TESTS_SHELF_FORMAT_V1_H

#include <stowage/stowage.h>

enum { V1_RANKS = 3, V1_GENERATIONS = 2 };

typedef struct v1_array {
    const char *name;
    stow_spec spec;
    bool is_steady;
} v1_array;

static const v1_array v1_arrays[] = {
    {"empty", {.dtype = STOW_I16, .ndim = 2, .shape = {3, 0}}, false},
    {"fields/psi",
     {.dtype = STOW_C64, .ndim = 2, .shape = {4, 7}, .order = STOW_COLUMN_MAJOR},
     false},
    {"fields/u",
     {.dtype = STOW_F64,
      .ndim = 3,
      .shape = {6, 5, 2},
      .axis = {STOW_PERIODIC(1), STOW_FIXED(2, 0.5)}},
     false},
    {"mask", {.dtype = STOW_BOOL, .ndim = 1, .shape = {13}}, false},
    {"mesh", {.dtype = STOW_F32, .ndim = 2, .shape = {9, 3}}, true},
    {"particles",
     {.dtype = STOW_I32, .ndim = 2, .shape = {0, 2}, .splay.kind = STOW_SPLAY_RAGGED},
     false},
    {"records", {.dtype = STOW_OPAQUE, .itemsize = 11, .ndim = 1, .shape = {4}}, false},
    {"weights", {.dtype = STOW_BF16, .ndim = 1, .shape = {5}}, false},
};

enum { V1_ARRAYS = sizeof v1_arrays / sizeof *v1_arrays };

/* Of "fields/u". */
static const stow_geometry v1_geometry = {{-1, 2.5, 0}, {0.125, 0.25, 1}, true, 2, {0}};
static const int32_t v1_range[] = {-40, 60};

static inline int v1_stamp(int array, int generation) {
    return 10 * array + (v1_arrays[array].is_steady ? 0 : generation);
}

/* Of "particles". */
static inline int64_t v1_rows(int rank, int generation) { return (int64_t)rank * generation; }

/* Both of the commit, and as the values "step" and "time". */
static inline int64_t v1_step(int generation) { return 100L * generation; }
static inline double v1_time(int generation) { return 0.75 * generation; }

/* The one byte of each rank's "state". */
static inline uint8_t v1_state(int rank, int generation) {
    return (uint8_t)(16 * generation + rank);
}

#endif
