/* The arithmetic of exact sums, on the host and in kernels alike. A sum is a fixed-point number in
 * base 2^32 whose unit is 2^-1074. Its limbs are 64 bits wide, so carries can wait. */
#ifndef STOW_CORE_NUMERICS_LIMBS_H
#define STOW_CORE_NUMERICS_LIMBS_H

#include "core/numerics/numbers.h"

enum {
    STOW_EXACT_LIMBS = 68, /* 2,098 bits of range, and room for 2^63 terms */
    STOW_INFINITE_EXPONENT = 2047,
    STOW_LARGEST_ANCHORED = STOW_INFINITE_EXPONENT - 4 /* the last exponent that has anchors */
};

#define STOW_LIMB_MASK ((int64_t)0xffffffff)

/* Adds value * 2^position units, which touches three limbs from position / 32 on. */
STOW_PORTABLE void stow_limbs_add(int64_t *limbs, int64_t value, int position) {
    const int first = position / 32, shift = position % 32;
    const int64_t upper = value >> (32 - shift);
    limbs[first] += (int64_t)((uint64_t)value << shift) & STOW_LIMB_MASK;
    limbs[first + 1] += upper & STOW_LIMB_MASK;
    limbs[first + 2] += upper >> 32;
}

/* Of the bits of a float64. A finite one is its mantissa * 2^position units. */
STOW_PORTABLE int stow_exponent_of(uint64_t bits) {
    return (int)(bits >> 52 & STOW_INFINITE_EXPONENT);
}

STOW_PORTABLE int stow_position_of(uint64_t bits) {
    return stow_exponent_of(bits) > 0 ? stow_exponent_of(bits) - 1 : 0;
}

STOW_PORTABLE int64_t stow_mantissa_of(uint64_t bits) {
    const int64_t size =
        (int64_t)((bits & STOW_FRACTION_MASK) | (uint64_t)(stow_exponent_of(bits) > 0) << 52);
    return bits >> 63 ? -size : size;
}

/* Which count a float64 that is not finite goes to: NaNs, positive or negative infinities. */
enum { STOW_NANS, STOW_POSITIVE_INFINITIES, STOW_NEGATIVE_INFINITIES, STOW_SPECIAL_KINDS };

STOW_PORTABLE int stow_special_kind(uint64_t bits) {
    return bits & STOW_FRACTION_MASK ? STOW_NANS : STOW_POSITIVE_INFINITIES + (int)(bits >> 63);
}

/* A reduction keeps up to three sums. For squares, the second has those that overflow, scaled down,
 * and the third has all of them scaled up, if the first is tiny. Both scale before squaring. */
enum {
    STOW_REAL_SUM,
    STOW_IMAGINARY_SUM,
    STOW_HUGE_SQUARES = 1,
    STOW_TINY_SQUARES,
    STOW_SUM_KINDS
};
enum {
    STOW_SUM_WORDS = STOW_EXACT_LIMBS + STOW_SPECIAL_KINDS,
    STOW_TINY_LIMBS = 16 /* squares that touch a later limb come to far more than STOW_TINY_SUM */
};
#define STOW_TINY_SUM 0x1p-800

STOW_PORTABLE double stow_scale_of_squares(int kind) {
    return kind == STOW_HUGE_SQUARES ? 0x1p-600 : 0x1p600;
}

STOW_PORTABLE double stow_scaled_square(double x, int kind) {
    const double scaled = x * stow_scale_of_squares(kind);
    return kind == STOW_HUGE_SQUARES && STOW_MATH(fabs)(x) < 0x1p512 ? 0 : scaled * scaled;
}

/* Adding a large enough anchor rounds a term to the anchor's last place and leaves that multiple in
 * the low bits, where integer additions total it without error. What was rounded off is exact, and
 * goes the same way with a smaller anchor. The two take 103 bits below the terms' largest exponent.
 * An anchor is 1.5 times a power of two, and its last place is at position `exponent` - 1. */
STOW_PORTABLE int stow_high_anchor(int largest) { return largest + 2; }
STOW_PORTABLE int stow_low_anchor(int largest) { return largest > 50 ? largest - 50 : 1; }

STOW_PORTABLE uint64_t stow_anchor_bits(int exponent) {
    return (uint64_t)exponent << 52 | (uint64_t)1 << 51;
}

#endif
