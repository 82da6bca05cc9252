/* Reductions over the owned cells of an array, with clones counted once.
 *
 * All are collective and give every rank the same bits, whatever the number of ranks, the splay,
 * the order or the caller's rounding mode. A sum is exact and then rounded once, to nearest. It is
 * NaN if a term is NaN or if infinities of both signs meet, infinite if a term is or if the exact
 * sum is too large, and +0 if it is zero or empty. Bools count as 0 and 1. Ranks that differ in
 * the array or the reduction all get STOW_ERR_MISMATCH. */
#ifndef STOWAGE_REDUCE_H
#define STOWAGE_REDUCE_H

#include <stowage/plan.h>
#include <stowage/view.h>

/* For real dtypes. A double holds integers only up to 2^53: see stow_sum_integer(). */
STOW_CHECKED stow_status stow_sum(const stow_array *array, double *sum);

/* For integers and bools, with no rounding. A result beyond int64 is an error, whatever the
 * partial sums were; stow_reduce() gives all of it. */
STOW_CHECKED stow_status stow_sum_integer(const stow_array *array, int64_t *sum);
STOW_CHECKED stow_status stow_dot_integer(const stow_array *a, const stow_array *b, int64_t *dot);

/* For any numeric dtype; sets the real and the imaginary part. */
STOW_CHECKED stow_status stow_sum_complex(const stow_array *array, double sum[2]);

/* The exact sum of the products a[i] * b[i]. Those of integers are exact, and others are float64.
 * The arrays share a team, a real dtype and a shape. If their splays differ, `b` goes through a
 * temporary copy. */
STOW_CHECKED stow_status stow_dot(const stow_array *a, const stow_array *b, double *dot);

/* For any numeric dtype: conjugates `a`, as numpy.vdot does, and rounds each real product. */
STOW_CHECKED stow_status stow_dot_complex(const stow_array *a, const stow_array *b, double dot[2]);

typedef enum stow_norm_kind {
    STOW_NORM_2 = 0,  /* the root of the sum of the squares, which may be beyond float64's range */
    STOW_NORM_1 = 1,  /* the sum of the magnitudes */
    STOW_NORM_MAX = 2 /* the largest magnitude; 0 if the array is empty */
} stow_norm_kind;

/* For any numeric dtype. */
STOW_CHECKED stow_status stow_norm(const stow_array *array, stow_norm_kind kind, double *norm);

typedef struct stow_extreme {
    double value;                 /* rounded, if a 64-bit integer does not fit */
    int64_t index[STOW_MAX_DIMS]; /* global */
    union {
        int64_t i64;  /* for signed integers */
        uint64_t u64; /* for unsigned integers and bools */
    } exact;
    int64_t reserved[4];
} stow_extreme;

/* For real dtypes; an empty array is an error. As in numpy.argmin and argmax, a NaN wins, and of
 * equal values (-0 equals +0) the one whose index comes first in row-major order. */
STOW_CHECKED stow_status stow_min(const stow_array *array, stow_extreme *min);
STOW_CHECKED stow_status stow_max(const stow_array *array, stow_extreme *max);

typedef enum stow_reduction_kind {
    STOW_REDUCE_SUM = 0, /* as stow_sum_complex() */
    STOW_REDUCE_DOT = 1, /* as stow_dot_complex() */
    STOW_REDUCE_NORM_2 = 2,
    STOW_REDUCE_NORM_1 = 3,
    STOW_REDUCE_NORM_MAX = 4,
    STOW_REDUCE_MIN = 5,
    STOW_REDUCE_MAX = 6
} stow_reduction_kind;

typedef struct stow_reduced {
    double value, imaginary;
    stow_extreme extreme; /* of a minimum or a maximum */
    /* A sum, dot product or 1-norm of integers, exactly: two's complement, the least word first. */
    uint64_t integer[3];
    int64_t reserved[4];
} stow_reduced;

/* Any of the above. `b` is for a dot product, and otherwise NULL. */
STOW_CHECKED stow_status stow_reduce(stow_reduction_kind kind, const stow_array *a,
                                     const stow_array *b, stow_reduced *result);

#endif
