/* Exact sums of float64 numbers. Use them in the default floating-point environment. */
#ifndef STOW_CORE_NUMERICS_EXACT_H
#define STOW_CORE_NUMERICS_EXACT_H

#include "core/numerics/limbs.h"

enum { STOW_EXACT_BATCH = 1024 }; /* the most terms in one call */

/* Zeroed, it is zero. Once carried, sums combine by adding them as arrays of int64_t, which is how
 * they cross ranks. */
typedef struct stow_exact {
    int64_t limbs[STOW_EXACT_LIMBS];
    int64_t specials[STOW_SPECIAL_KINDS];
    int64_t batches; /* since the last carry */
    int64_t guess;   /* an exponent that will probably serve the next batch, or 0 */
} stow_exact;

void stow_exact_add(stow_exact *sum, const double *terms, int64_t count);

/* For 64-bit integers, which float64 cannot hold. */
void stow_exact_add_integers(stow_exact *sum, const void *terms, int64_t count, bool is_signed,
                             bool magnitudes);

/* Of 64-bit integers. */
void stow_exact_add_products(stow_exact *sum, const int64_t *a, const int64_t *b, int64_t count,
                             bool is_signed);

void stow_exact_carry(stow_exact *sum);

/* The nearest float64, ties to even. */
double stow_exact_round(stow_exact sum);

/* The square root of the squares' sum, which may itself be beyond float64. */
double stow_exact_root(const stow_exact squares[STOW_SUM_KINDS]);

/* A sum of integers in two's complement, with the least word first. */
enum { STOW_INTEGER_WORDS = 3 };
void stow_exact_integer(stow_exact sum, uint64_t digits[STOW_INTEGER_WORDS]);

#endif
