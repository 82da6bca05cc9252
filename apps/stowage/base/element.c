#include "base/element.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold every 64-bit integer");

#define LOAD(type, element) (*(type *)memcpy(&(type){0}, element, sizeof(type)))

bool is_integral(stow_dtype dtype) { return dtype >= STOW_BOOL && dtype <= STOW_U64; }

bool is_complex(stow_dtype dtype) { return dtype == STOW_C64 || dtype == STOW_C128; }

uint32_t widened_bfloat(const void *element) { return (uint32_t)LOAD(uint16_t, element) << 16; }

static float float_with_bits(uint32_t bits) { return LOAD(float, &bits); }

/* In a float32's fields, the same exponent and fraction mean 2^112 times less. */
static float half_with_bits(uint32_t bits) {
    uint32_t moved = (bits & 0x8000) << 16 | (bits & 0x7fff) << 13;
    bool is_finite = (bits & 0x7c00) != 0x7c00;
    return is_finite ? float_with_bits(moved) * 0x1p112F : float_with_bits(moved | 0x7f800000);
}

long double real_part(stow_dtype dtype, const void *element) {
    switch (dtype) {
    case STOW_BOOL: return LOAD(uint8_t, element) != 0;
    case STOW_I8: return LOAD(int8_t, element);
    case STOW_I16: return LOAD(int16_t, element);
    case STOW_I32: return LOAD(int32_t, element);
    case STOW_I64: return LOAD(int64_t, element);
    case STOW_U8: return LOAD(uint8_t, element);
    case STOW_U16: return LOAD(uint16_t, element);
    case STOW_U32: return LOAD(uint32_t, element);
    case STOW_U64: return LOAD(uint64_t, element);
    case STOW_F16: return half_with_bits(LOAD(uint16_t, element));
    case STOW_BF16: return float_with_bits(widened_bfloat(element));
    case STOW_F32:
    case STOW_C64: return LOAD(float, element);
    case STOW_F64:
    case STOW_C128: return LOAD(double, element);
    default: return NAN;
    }
}

long double imaginary_part(stow_dtype dtype, const void *element) {
    if (!is_complex(dtype)) return 0;
    return real_part(dtype, (const char *)element + stow_dtype_size(dtype) / 2);
}

long double level_of(stow_dtype dtype, const void *element) {
    long double real = real_part(dtype, element);
    if (!is_complex(dtype)) return real;
    long double imaginary = imaginary_part(dtype, element);
    return sqrtl(real * real + imaginary * imaginary);
}

phrase number_text(long double value, stow_dtype dtype) {
    phrase out = {""};
    if (is_integral(dtype) || isnan(value)) {
        extend(&out, "%.0Lf", isnan(value) ? (long double)NAN : value);
        return out;
    }
    bool is_double = dtype == STOW_F64 || dtype == STOW_C128;
    double wanted = is_double ? (double)value : (float)value;
    for (int digits = FLT_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(out.text, sizeof out.text, "%.*g", digits, wanted);
        if ((is_double ? strtod(out.text, NULL) : strtof(out.text, NULL)) == wanted) break;
    }
    return out;
}

phrase element_text(stow_dtype dtype, const void *element) {
    long double real = real_part(dtype, element);
    if (dtype == STOW_BOOL) return real != 0 ? (phrase){"true"} : (phrase){"false"};
    phrase out = number_text(real, dtype);
    if (!is_complex(dtype)) return out;
    phrase imaginary = number_text(imaginary_part(dtype, element), dtype);
    extend(&out, "%s%sj", imaginary.text[0] == '-' ? "" : "+", imaginary.text);
    return out;
}
