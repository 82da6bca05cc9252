/* Floating-point numbers in slots. The results of arithmetic have a GPU's NaNs: an x86 would pass
 * on an operand's payload, and hide code that counts on that. */
#ifndef TESTS_CUDA_STAND_IN_PTX_REALS_H
#define TESTS_CUDA_STAND_IN_PTX_REALS_H

#include <math.h>
#include <stdint.h>

typedef union bits32 {
    uint32_t bits;
    float real;
} bits32;

typedef union bits64 {
    uint64_t bits;
    double real;
} bits64;

static inline float f32(uint64_t slot) { return (bits32){(uint32_t)slot}.real; }

static inline double f64(uint64_t slot) { return (bits64){slot}.real; }

static inline uint64_t from_f32(float x) {
    return isnan(x) ? 0x7fffffff : (bits32){.real = x}.bits;
}

static inline uint64_t from_f64(double x) {
    return isnan(x) ? 0xfff8000000000000 : (bits64){.real = x}.bits;
}

#endif
