/* Adds a batch of terms to an exact sum. It is compiled once for each instruction set, whose file
 * defines LANES: the numbers in a vector. */
#ifndef STOW_CORE_NUMERICS_EXACT_BATCH_H
#define STOW_CORE_NUMERICS_EXACT_BATCH_H

#include "core/base/cpu.h"
#include "core/numerics/exact.h"

#include <stddef.h>

enum {
    FRACTION_BITS = 52,
    LINE_TERMS = 8,
    FETCH_AHEAD = 4096, /* bytes */
    MOST_PASSES = 3,
    HEADROOM = 2, /* bits by which a batch may outgrow the one before */
};

void stow_exact_add_batch_avx2(stow_exact *sum, const double *terms, int64_t count);
void stow_exact_add_batch_avx512(stow_exact *sum, const double *terms, int64_t count);

typedef double doubles __attribute__((vector_size(8 * LANES), aligned(8), may_alias));
typedef uint64_t words __attribute__((vector_size(8 * LANES)));

static void add_one_by_one(stow_exact *sum, const double *terms, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        const uint64_t bits = stow_double_bits(terms[i]);
        if (stow_exponent_of(bits) == STOW_INFINITE_EXPONENT)
            sum->specials[stow_special_kind(bits)]++;
        else
            stow_limbs_add(sum->limbs, stow_mantissa_of(bits), stow_position_of(bits));
    }
}

STOW_INLINE int largest_exponent(const double *terms, int64_t count) {
    /* Looking at both halves of each number, with the low one masked out, vectorises well. */
    typedef int32_t halves __attribute__((vector_size(8 * LANES)));
    const uint64_t mask = (uint64_t)STOW_INFINITE_EXPONENT << FRACTION_BITS;
    halves largest = {0};
    for (int64_t i = 0; i < count; i += LANES) {
        halves next = (halves)((words) * (const doubles *)(terms + i) & mask);
        for (int h = 0; h < 2 * LANES; h++)
            largest[h] = next[h] > largest[h] ? next[h] : largest[h];
    }
    int32_t top = 0;
    for (int h = 0; h < 2 * LANES; h++) top = largest[h] > top ? largest[h] : top;
    return top >> (FRACTION_BITS - 32);
}

/* What a pass over some terms has found. */
typedef struct leading_bits {
    int high, low; /* the anchors' exponents */
    int64_t highs, lows;
    bool overflows, leaves_rest;
} leading_bits;

/* Totals the terms against the anchors of `exponent`; anything left goes to `rest`. With no `rest`
 * the exponent is a guess, and a term that is too large shows by changing the first anchor's. */
STOW_INLINE leading_bits split(const double *terms, int64_t count, int exponent, double *rest) {
    const int high = stow_high_anchor(exponent), low = stow_low_anchor(exponent);
    const doubles high_anchor = (doubles)((words){0} + stow_anchor_bits(high));
    const doubles low_anchor = (doubles)((words){0} + stow_anchor_bits(low));
    words high_total = {0}, low_total = {0}, left = {0}, changed = {0};
#pragma GCC unroll 2
    for (int64_t line = 0; line < count; line += LINE_TERMS) {
        __builtin_prefetch(stow_beyond(terms + line, FETCH_AHEAD)); /* into the next batch too */
        for (int64_t i = line; i < line + LINE_TERMS; i += LANES) {
            doubles term = *(const doubles *)(terms + i), anchored = term + high_anchor;
            high_total += (words)anchored;
            if (!rest) changed |= (words)anchored ^ (words)high_anchor;
            term -= anchored - high_anchor;
            anchored = term + low_anchor;
            low_total += (words)anchored;
            left |= (words)term ^ (words)(anchored - low_anchor);
            if (rest) *(doubles *)(rest + i) = term - (anchored - low_anchor);
        }
    }
    uint64_t highs = -(uint64_t)count * stow_anchor_bits(high), any_left = 0;
    uint64_t lows = -(uint64_t)count * stow_anchor_bits(low), any_changed = 0;
    for (int lane = 0; lane < LANES; lane++) {
        highs += high_total[lane];
        lows += low_total[lane];
        any_left |= left[lane] << 1; /* -0 is nothing */
        any_changed |= changed[lane] >> FRACTION_BITS;
    }
    return (leading_bits){high,         low, (int64_t)highs, (int64_t)lows, any_changed != 0,
                          any_left != 0};
}

static void add_leading_bits(stow_exact *sum, leading_bits bits) {
    stow_limbs_add(sum->limbs, bits.highs, bits.high - 1);
    stow_limbs_add(sum->limbs, bits.lows, bits.low - 1);
}

static bool has_anchor(int exponent) { return exponent <= STOW_LARGEST_ANCHORED; }

/* Most batches are like the one before, and then a single reading does. */
STOW_INLINE bool add_as_guessed(stow_exact *sum, const double *terms, int64_t count) {
    const leading_bits bits = split(terms, count, (int)sum->guess, NULL);
    if (bits.overflows || bits.leaves_rest) return false;
    add_leading_bits(sum, bits);
    return true;
}

STOW_INLINE void add_batch(stow_exact *sum, const double *terms, int64_t count) {
    _Alignas(64) double rest[STOW_EXACT_BATCH];
    add_one_by_one(sum, terms + (count - count % LINE_TERMS), count % LINE_TERMS);
    count -= count % LINE_TERMS;
    if (sum->guess && add_as_guessed(sum, terms, count)) return;
    sum->guess = 0;
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        int exponent = largest_exponent(terms, count);
        if (!has_anchor(exponent)) break;
        const leading_bits bits = split(terms, count, exponent, rest);
        add_leading_bits(sum, bits);
        if (!bits.leaves_rest && pass == 0 && has_anchor(exponent + HEADROOM))
            sum->guess = exponent + HEADROOM;
        if (!bits.leaves_rest) return;
        terms = rest;
    }
    add_one_by_one(sum, terms, count);
}

#endif
