/* What is done to single numbers, on the host and in kernels alike. */
#ifndef STOW_CORE_NUMERICS_NUMBERS_H
#define STOW_CORE_NUMERICS_NUMBERS_H

#include "core/base/portable.h"

#ifdef __OPENCL_VERSION__
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
#define STOW_MATH(function) function
#else
#define STOW_MATH(function) __builtin_##function
#endif

#define STOW_SIGN_BIT ((uint64_t)1 << 63)
#define STOW_FRACTION_MASK (((uint64_t)1 << 52) - 1)
#define STOW_INFINITY_BITS ((uint64_t)0x7ff << 52)
#define STOW_QUIET_BIT ((uint64_t)1 << 51)

#define STOW_DEFINE_CAST(name, result, argument)                                                   \
    STOW_PORTABLE result name(argument value) {                                                    \
        union {                                                                                    \
            argument from;                                                                         \
            result to;                                                                             \
        } both = {value};                                                                          \
        return both.to;                                                                            \
    }
STOW_DEFINE_CAST(stow_double_bits, uint64_t, double)
STOW_DEFINE_CAST(stow_bits_double, double, uint64_t)
STOW_DEFINE_CAST(stow_float_bits, uint32_t, float)
STOW_DEFINE_CAST(stow_bits_float, float, uint32_t)

/* A NaN keeps only its sign. */
STOW_PORTABLE double stow_half_to_double(uint16_t bits) {
    const uint64_t exponent = bits >> 10 & 31, fraction = bits & 1023;
    const uint64_t magnitude = exponent == 31 ? STOW_INFINITY_BITS | (fraction ? STOW_QUIET_BIT : 0)
                               : exponent > 0 ? (exponent + 1008) << 52 | fraction << 42
                                              : stow_double_bits((int)fraction * 0x1p-24);
    return stow_bits_double((uint64_t)(bits >> 15) << 63 | magnitude);
}

/* To float16 or bfloat16, to nearest with ties to even. A fraction that rounds up to the next power
 * of two carries into the exponent, and at the top into infinity. */
STOW_PORTABLE uint16_t stow_round_to_16_bits(double value, int fraction_bits) {
    const int bias = (1 << (14 - fraction_bits)) - 1, infinity = (2 * bias + 1) << fraction_bits;
    const uint64_t magnitude = stow_double_bits(value) & ~STOW_SIGN_BIT;
    const int sign = (int)(stow_double_bits(value) >> 63) << 15;
    const int exponent = (int)(magnitude >> 52) - 1023;
    if (magnitude > STOW_INFINITY_BITS)
        return (uint16_t)(sign | infinity | 1 << (fraction_bits - 1));
    if (exponent > bias) return (uint16_t)(sign | infinity);
    const int kept = exponent < 1 - bias ? 1 - bias : exponent;
    const int dropped = 52 - fraction_bits + kept - exponent;
    if (dropped > 53) return (uint16_t)sign;
    uint64_t mantissa = (magnitude & STOW_FRACTION_MASK) | (uint64_t)1 << 52;
    mantissa += ((uint64_t)1 << (dropped - 1)) - 1 + (mantissa >> dropped & 1);
    return (uint16_t)(sign | (((kept + bias - 1) << fraction_bits) + (int)(mantissa >> dropped)));
}

/* A 64-bit integer, with the bits that float64 lacks folded into a last one. So the rounding to a
 * narrower format is the only one. */
STOW_PORTABLE double stow_fold_integer(uint64_t word, bool is_signed) {
    const bool is_negative = is_signed && word >> 63;
    uint64_t size = is_negative ? -word : word;
    if (size >> 53 && size & 0x7ff) size = (size & ~(uint64_t)0x7ff) | 0x800;
    return is_negative ? -(double)size : (double)size;
}

/* Whether an integer of so many bytes can hold a 64-bit integer; and a float64 less its fraction.
 */
STOW_PORTABLE bool stow_holds_integer(int bytes, bool is_signed, uint64_t word,
                                      bool word_is_signed) {
    const bool is_negative = word_is_signed && word >> 63;
    return (is_signed || !is_negative) &&
           (is_negative ? ~word : word) >> (8 * bytes - is_signed - 1) <= 1;
}

STOW_PORTABLE bool stow_holds_double(int bytes, bool is_signed, double value) {
    const double limit = stow_bits_double((uint64_t)(1023 + 8 * bytes - is_signed) << 52);
    const double least = is_signed ? -limit : 0;
    return value < limit && (value >= least || value > least - 1);
}

/* hypot(), whose last bit differs between libraries. This is the square root of the sum of squares
 * with one step of Newton's method on its exact residual (Borges, 2020). */
STOW_PORTABLE double stow_magnitude(double real, double imaginary) {
    const double a = STOW_MATH(fabs)(real), b = STOW_MATH(fabs)(imaginary);
    if (stow_double_bits(a) == STOW_INFINITY_BITS) return a;
    if (stow_double_bits(b) == STOW_INFINITY_BITS) return b;
    double x = a > b ? a : b, y = a > b ? b : a;
    if (!(y * 0x1p60 > x)) return a + b; /* the smaller does not show, or one is NaN */
    const double scale = x > 0x1p400 ? 0x1p-600 : x < 0x1p-400 ? 0x1p600 : 1;
    x *= scale;
    y *= scale;
    const double root = STOW_MATH(sqrt)(STOW_MATH(fma)(x, x, y * y));
    const double root2 = root * root, x2 = x * x;
    const double residual = STOW_MATH(fma)(-y, y, root2 - x2) + STOW_MATH(fma)(root, root, -root2) -
                            STOW_MATH(fma)(x, x, -x2);
    return (root - residual / (2 * root)) * (scale < 1 ? 0x1p600 : scale > 1 ? 0x1p-600 : 1);
}

/* A search turns elements into integer keys, of which the largest wins. */
typedef enum stow_goal {
    STOW_LARGEST,
    STOW_SMALLEST,
    STOW_LARGEST_MAGNITUDE,
    STOW_MISFIT /* the key is 1 if a conversion cannot hold the element, and otherwise 0 */
} stow_goal;

#define STOW_NAN_KEY ((int64_t)~STOW_SIGN_BIT)

/* Keys are in the order of the numbers, with -0 equal to +0 and NaN above all. */
STOW_PORTABLE int64_t stow_key_of(double value) {
    const int64_t magnitude = (int64_t)(stow_double_bits(value) & ~STOW_SIGN_BIT);
    if (magnitude > (int64_t)STOW_INFINITY_BITS) return STOW_NAN_KEY;
    return stow_double_bits(value) >> 63 ? -magnitude : magnitude;
}

/* An exclusive or with this turns a 64-bit integer into its key, and back. */
STOW_PORTABLE int64_t stow_integer_key_mask(stow_goal goal, bool is_signed) {
    return (int64_t)(is_signed ? 0 : STOW_SIGN_BIT) ^ (goal == STOW_SMALLEST ? -1 : 0);
}

#endif
