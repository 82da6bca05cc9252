#include "core/exact.h"

#include "core/cpu.h"

#include <math.h>
#include <string.h>

enum {
    UNIT_EXPONENT = 1074,
    FRACTION_BITS = 52,
    INFINITE_EXPONENT = 2047,
    LANES = 4,
    MOST_PASSES = 3,
    BATCHES_PER_CARRY = 1 << 19, /* a term adds less than 2^32 to a limb */
};

#define FRACTION_MASK (((uint64_t)1 << FRACTION_BITS) - 1)
#define LIMB_MASK ((int64_t)0xffffffff)

typedef double doubles __attribute__((vector_size(8 * LANES), aligned(8), may_alias));
typedef uint64_t words __attribute__((vector_size(8 * LANES)));

static uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Adds value * 2^position units. */
static void add_scaled(stow_exact *sum, int64_t value, int position) {
    int64_t *limb = &sum->limbs[position / 32];
    int shift = position % 32;
    int64_t upper = value >> (32 - shift);
    limb[0] += (int64_t)((uint64_t)value << shift) & LIMB_MASK;
    limb[1] += upper & LIMB_MASK;
    limb[2] += upper >> 32;
}

static void add_one_by_one(stow_exact *sum, const double *terms, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits = bits_of(terms[i]);
        int exponent = (int)(bits >> FRACTION_BITS & INFINITE_EXPONENT);
        int64_t mantissa = (int64_t)(bits & FRACTION_MASK);
        if (exponent == INFINITE_EXPONENT) {
            ++*(mantissa     ? &sum->nans
                : bits >> 63 ? &sum->negative_infinities
                             : &sum->positive_infinities);
            continue;
        }
        if (exponent > 0) mantissa += (int64_t)1 << FRACTION_BITS;
        add_scaled(sum, bits >> 63 ? -mantissa : mantissa, exponent > 0 ? exponent - 1 : 0);
    }
}

STOW_INLINE int largest_exponent(const double *terms, int64_t count) {
    /* Looking at both halves of each number, with the low one masked out, vectorises well. */
    typedef int32_t halves __attribute__((vector_size(8 * LANES)));
    const uint64_t mask = (uint64_t)INFINITE_EXPONENT << FRACTION_BITS;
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

/* 1.5 times the power of two with this biased exponent. */
STOW_INLINE uint64_t anchor_bits(int exponent) {
    return (uint64_t)exponent << FRACTION_BITS | (uint64_t)1 << (FRACTION_BITS - 1);
}

/* Adding a large enough anchor rounds a term to the anchor's last place and leaves that multiple in
 * the low bits, where integer additions total it without error. What was rounded off is exact, and
 * goes the same way with a smaller anchor. The two take 103 bits below the largest term; anything
 * left goes to `rest`, and then the result is true. */
STOW_INLINE bool add_leading_bits(stow_exact *sum, const double *terms, int64_t count, int exponent,
                                  double *rest) {
    const int high = exponent + 2, low = high > FRACTION_BITS ? high - FRACTION_BITS : 1;
    const doubles high_anchor = (doubles)((words){0} + anchor_bits(high));
    const doubles low_anchor = (doubles)((words){0} + anchor_bits(low));
    words high_total = {0}, low_total = {0}, left = {0};
#pragma GCC unroll 2
    for (int64_t i = 0; i < count; i += LANES) {
        /* The next batch usually follows this one. NOLINTNEXTLINE(performance-no-int-to-ptr) */
        __builtin_prefetch((const void *)((uintptr_t)(terms + i) + 8 * STOW_EXACT_BATCH));
        doubles term = *(const doubles *)(terms + i), anchored = term + high_anchor;
        high_total += (words)anchored;
        term -= anchored - high_anchor;
        anchored = term + low_anchor;
        low_total += (words)anchored;
        term -= anchored - low_anchor;
        left |= (words)term;
        *(doubles *)(rest + i) = term;
    }
    uint64_t highs = -(uint64_t)count * anchor_bits(high), any_left = 0;
    uint64_t lows = -(uint64_t)count * anchor_bits(low);
    for (int lane = 0; lane < LANES; lane++) {
        highs += high_total[lane];
        lows += low_total[lane];
        any_left |= left[lane] << 1; /* -0 is nothing */
    }
    add_scaled(sum, (int64_t)highs, high - 1);
    add_scaled(sum, (int64_t)lows, low - 1);
    return any_left != 0;
}

STOW_INLINE void add_batch(stow_exact *sum, const double *terms, int64_t count) {
    _Alignas(32) double rest[STOW_EXACT_BATCH];
    add_one_by_one(sum, terms + (count - count % LANES), count % LANES);
    count -= count % LANES;
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        int exponent = largest_exponent(terms, count);
        if (exponent + 3 >= INFINITE_EXPONENT) break; /* the anchor would overflow */
        if (!add_leading_bits(sum, terms, count, exponent, rest)) return;
        terms = rest;
    }
    add_one_by_one(sum, terms, count);
}

static void add_terms(stow_exact *sum, const double *terms, int64_t count) {
    add_batch(sum, terms, count);
}

#ifdef STOW_HAVE_AVX2
__attribute__((target("avx2"))) static void add_terms_avx2(stow_exact *sum, const double *terms,
                                                           int64_t count) {
    add_batch(sum, terms, count);
}
#endif

void stow_exact_add(stow_exact *sum, const double *terms, int64_t count) {
    STOW_BEST(add_terms)(sum, terms, count);
    if (++sum->batches >= BATCHES_PER_CARRY) stow_exact_carry(sum);
}

void stow_exact_add_integers(stow_exact *sum, const void *terms, int64_t count, bool is_signed,
                             bool magnitudes) {
    int64_t highs = 0, lows = 0;
    for (int64_t i = 0; i < count; i++) {
        uint64_t term = ((const uint64_t *)terms)[i];
        bool negative = is_signed && term >> 63;
        if (negative) term = -term;
        int64_t sign = negative && !magnitudes ? -1 : 1;
        highs += sign * (int64_t)(term >> 32);
        lows += sign * ((int64_t)term & LIMB_MASK);
    }
    add_scaled(sum, highs, UNIT_EXPONENT + 32);
    add_scaled(sum, lows, UNIT_EXPONENT);
    if (++sum->batches >= BATCHES_PER_CARRY) stow_exact_carry(sum);
}

void stow_exact_carry(stow_exact *sum) {
    for (int i = 0; i + 1 < STOW_EXACT_LIMBS; i++) {
        sum->limbs[i + 1] += sum->limbs[i] >> 32;
        sum->limbs[i] &= LIMB_MASK;
    }
    sum->batches = 0;
}

static uint64_t bit_at(const stow_exact *sum, int position) {
    return (uint64_t)sum->limbs[position / 32] >> position % 32 & 1;
}

static bool any_bit_below(const stow_exact *sum, int position) {
    for (int i = 0; i < position / 32; i++)
        if (sum->limbs[i] != 0) return true;
    return (sum->limbs[position / 32] & (((int64_t)1 << position % 32) - 1)) != 0;
}

/* Of a carried sum that is not negative. */
static double round_magnitude(const stow_exact *sum) {
    int limb = STOW_EXACT_LIMBS - 1;
    while (limb >= 0 && sum->limbs[limb] == 0) limb--;
    if (limb < 0) return 0.0;
    int top = 32 * limb + 63 - __builtin_clzll((uint64_t)sum->limbs[limb]);
    int last = top > FRACTION_BITS ? top - FRACTION_BITS : 0;
    if (last + 1 >= INFINITE_EXPONENT) return INFINITY;
    uint64_t mantissa = 0;
    for (int position = top; position >= last; position--)
        mantissa = mantissa << 1 | bit_at(sum, position);
    if (last > 0 && bit_at(sum, last - 1) && (mantissa & 1 || any_bit_below(sum, last - 1)))
        mantissa++;
    return ldexp((double)mantissa, last - UNIT_EXPONENT);
}

double stow_exact_round(stow_exact sum) {
    if (sum.nans || (sum.positive_infinities && sum.negative_infinities)) return NAN;
    if (sum.positive_infinities) return INFINITY;
    if (sum.negative_infinities) return -INFINITY;
    stow_exact_carry(&sum);
    if (sum.limbs[STOW_EXACT_LIMBS - 1] >= 0) return round_magnitude(&sum);
    for (int i = 0; i < STOW_EXACT_LIMBS; i++) sum.limbs[i] = -sum.limbs[i];
    stow_exact_carry(&sum);
    return -round_magnitude(&sum);
}
