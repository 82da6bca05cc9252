#include "core/numerics/exact.h"

#define LANES 2
#include "core/numerics/exact_batch.h"

#include <math.h>

enum {
    UNIT_EXPONENT = 1074,
    BATCHES_PER_CARRY = 1 << 19, /* a term adds less than 2^32 to a limb */
};

static void stow_exact_add_batch(stow_exact *sum, const double *terms, int64_t count) {
    add_batch(sum, terms, count);
}

void stow_exact_add(stow_exact *sum, const double *terms, int64_t count) {
    const bool is_long = sum->batches * 8 * STOW_EXACT_BATCH >= STOW_LONG_BYTES;
    STOW_WIDEST(stow_exact_add_batch, is_long)(sum, terms, count);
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
        lows += sign * ((int64_t)term & STOW_LIMB_MASK);
    }
    stow_limbs_add(sum->limbs, highs, UNIT_EXPONENT + 32);
    stow_limbs_add(sum->limbs, lows, UNIT_EXPONENT);
    if (++sum->batches >= BATCHES_PER_CARRY) stow_exact_carry(sum);
}

__extension__ typedef __int128 int128;
__extension__ typedef unsigned __int128 uint128;

void stow_exact_add_products(stow_exact *sum, const int64_t *a, const int64_t *b, int64_t count,
                             bool is_signed) {
    int128 digits[2] = {0, 0};
    for (int64_t i = 0; i < count && is_signed; i++) {
        const int128 product = (int128)a[i] * b[i];
        digits[0] += (uint64_t)product;
        digits[1] += (int64_t)(product >> 64);
    }
    for (int64_t i = 0; i < count && !is_signed; i++) {
        const uint128 product = (uint128)(uint64_t)a[i] * (uint64_t)b[i];
        digits[0] += (uint64_t)product;
        digits[1] += (uint64_t)(product >> 64);
    }
    for (int i = 0; i < 2; i++) {
        stow_limbs_add(sum->limbs, (int64_t)(digits[i] & STOW_LIMB_MASK), UNIT_EXPONENT + 64 * i);
        stow_limbs_add(sum->limbs, (int64_t)(digits[i] >> 32), UNIT_EXPONENT + 64 * i + 32);
    }
    if (++sum->batches >= BATCHES_PER_CARRY) stow_exact_carry(sum);
}

void stow_exact_carry(stow_exact *sum) {
    for (int i = 0; i + 1 < STOW_EXACT_LIMBS; i++) {
        sum->limbs[i + 1] += sum->limbs[i] >> 32;
        sum->limbs[i] &= STOW_LIMB_MASK;
    }
    sum->batches = sum->guess = 0;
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
static double round_magnitude(const stow_exact *sum, int scale) {
    int limb = STOW_EXACT_LIMBS - 1;
    while (limb >= 0 && sum->limbs[limb] == 0) limb--;
    if (limb < 0) return 0.0;
    int top = 32 * limb + 63 - __builtin_clzll((uint64_t)sum->limbs[limb]);
    int last = top > FRACTION_BITS ? top - FRACTION_BITS : 0;
    if (last + scale + 1 >= STOW_INFINITE_EXPONENT) return INFINITY;
    uint64_t mantissa = 0;
    for (int position = top; position >= last; position--)
        mantissa = mantissa << 1 | bit_at(sum, position);
    if (last > 0 && bit_at(sum, last - 1) && (mantissa & 1 || any_bit_below(sum, last - 1)))
        mantissa++;
    return ldexp((double)mantissa, last + scale - UNIT_EXPONENT);
}

double stow_exact_round(stow_exact sum) {
    if (sum.specials[STOW_NANS] ||
        (sum.specials[STOW_POSITIVE_INFINITIES] && sum.specials[STOW_NEGATIVE_INFINITIES]))
        return NAN;
    if (sum.specials[STOW_POSITIVE_INFINITIES]) return INFINITY;
    if (sum.specials[STOW_NEGATIVE_INFINITIES]) return -INFINITY;
    stow_exact_carry(&sum);
    if (sum.limbs[STOW_EXACT_LIMBS - 1] >= 0) return round_magnitude(&sum, 0);
    for (int i = 0; i < STOW_EXACT_LIMBS; i++) sum.limbs[i] = -sum.limbs[i];
    stow_exact_carry(&sum);
    return -round_magnitude(&sum, 0);
}

double stow_exact_root(const stow_exact squares[STOW_SUM_KINDS]) {
    stow_exact plain = squares[STOW_REAL_SUM];
    const double sum = stow_exact_round(plain);
    if (sum < STOW_TINY_SUM)
        return sqrt(stow_exact_round(squares[STOW_TINY_SQUARES])) /
               stow_scale_of_squares(STOW_TINY_SQUARES);
    if (!isinf(sum)) return sqrt(sum);
    const double scale = stow_scale_of_squares(STOW_HUGE_SQUARES);
    stow_exact_carry(&plain);
    return sqrt(stow_exact_round(squares[STOW_HUGE_SQUARES]) +
                round_magnitude(&plain, 2 * ilogb(scale))) /
           scale;
}

void stow_exact_integer(stow_exact sum, uint64_t digits[STOW_INTEGER_WORDS]) {
    stow_exact_carry(&sum);
    const int64_t *limbs = sum.limbs + UNIT_EXPONENT / 32;
    const int shift = UNIT_EXPONENT % 32;
    for (int i = 0; i < STOW_INTEGER_WORDS; i++, limbs += 2)
        digits[i] = (uint64_t)limbs[0] >> shift | (uint64_t)limbs[1] << (32 - shift) |
                    (uint64_t)limbs[2] << (64 - shift);
}
