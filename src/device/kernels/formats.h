/* Words as numbers of each type, and back. A GPU makes other NaNs than a CPU does, so those are
 * put together here as a CPU would. */
#ifndef STOW_DEVICE_KERNELS_FORMATS_H
#define STOW_DEVICE_KERNELS_FORMATS_H

#include "core/numerics/numbers.h"
#include "device/kernels/walk.h"

#define FLOAT_QUIET_NAN 0x7fc00000U

STOW_PORTABLE bool is_integer(stow_number_type type) {
    return type.kind == STOW_SIGNED || type.kind == STOW_UNSIGNED;
}

/* One that float64 cannot hold. */
STOW_PORTABLE bool is_wide(stow_number_type type) { return is_integer(type) && type.bytes == 8; }

STOW_PORTABLE double widen_float(uint32_t bits) {
    if (bits << 1 <= 0xff000000U) return (double)stow_bits_float(bits);
    return stow_bits_double((uint64_t)(bits >> 31) << 63 | STOW_INFINITY_BITS | STOW_QUIET_BIT |
                            (uint64_t)(bits & 0x7fffff) << 29);
}

STOW_PORTABLE uint32_t narrow_double(double value) {
    if (value == value) return stow_float_bits((float)value);
    const uint64_t bits = stow_double_bits(value);
    return (uint32_t)(bits >> 63) << 31 | FLOAT_QUIET_NAN | ((uint32_t)(bits >> 29) & 0x7fffff);
}

STOW_PORTABLE double from_16_bits(uint32_t kind, uint64_t word) {
    return kind == STOW_HALF ? stow_half_to_double((uint16_t)word)
                             : widen_float((uint32_t)word << 16);
}

STOW_PORTABLE uint64_t to_16_bits(uint32_t kind, double value) {
    return stow_round_to_16_bits(value, kind == STOW_HALF ? 10 : 7);
}

typedef struct values {
    double of[BATCH];
} values;

STOW_PORTABLE values decode(batch b, stow_number_type type) {
    values v;
    const uint32_t spare = 64 - 8 * type.bytes;
    if (type.kind == STOW_FLOAT && type.bytes == 8)
        IN_BATCH(k) v.of[k] = stow_bits_double(b.of[k]);
    else if (type.kind == STOW_FLOAT || type.kind == STOW_BFLOAT)
        IN_BATCH(k) v.of[k] = widen_float((uint32_t)b.of[k] << (spare - 32));
    else if (type.kind == STOW_HALF)
        IN_BATCH(k) v.of[k] = stow_half_to_double((uint16_t)b.of[k]);
    else if (type.kind == STOW_SIGNED)
        IN_BATCH(k) v.of[k] = (double)((int64_t)(b.of[k] << spare) >> spare);
    else
        IN_BATCH(k) v.of[k] = (double)(type.kind == STOW_BOOLEAN ? b.of[k] != 0 : b.of[k]);
    return v;
}

/* An integer type must be able to hold the values. */
STOW_PORTABLE batch encode(values v, stow_number_type type) {
    batch b;
    if (type.kind == STOW_FLOAT && type.bytes == 8)
        IN_BATCH(k) b.of[k] = stow_double_bits(v.of[k]);
    else if (type.kind == STOW_FLOAT)
        IN_BATCH(k) b.of[k] = narrow_double(v.of[k]);
    else if (type.kind == STOW_BOOLEAN)
        IN_BATCH(k) b.of[k] = v.of[k] != 0;
    else if (type.kind == STOW_SIGNED)
        IN_BATCH(k) b.of[k] = (uint64_t)(int64_t)v.of[k];
    else if (type.kind == STOW_UNSIGNED)
        IN_BATCH(k) b.of[k] = (uint64_t)v.of[k];
    else
        IN_BATCH(k) b.of[k] = to_16_bits(type.kind, v.of[k]);
    return b;
}

#endif
