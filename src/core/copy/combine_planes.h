/* The inner loops of every formula, compiled once for each instruction set. Runs may be unaligned,
 * as they are in a message. */
#ifndef STOW_CORE_COPY_COMBINE_PLANES_H
#define STOW_CORE_COPY_COMBINE_PLANES_H

#include "core/base/cpu.h"
#include "core/copy/combine.h"
#include "core/numerics/dtype.h"

#include <string.h>

#define UNROLLED _Pragma("GCC unroll 4")

/* `result` is an expression in x, the source, y, the destination, and the factors a and b. */
#define DEFINE_PLANE(name, type, result)                                                           \
    STOW_INLINE void name##_run(char *to, const char *from, int64_t bytes, type a, type b) {       \
        (void)a, (void)b;                                                                          \
        UNROLLED for (int64_t at = 0; at < bytes; at += (int64_t)sizeof(type)) {                   \
            type x, y;                                                                             \
            memcpy(&x, from + at, sizeof x);                                                       \
            memcpy(&y, to + at, sizeof y);                                                         \
            y = result;                                                                            \
            memcpy(to + at, &y, sizeof y);                                                         \
        }                                                                                          \
    }                                                                                              \
    static void name(const stow_plane *plane, char *to, const char *from) {                        \
        const stow_plane p = *plane;                                                               \
        type a = {0}, b = {0};                                                                     \
        if (p.formula) memcpy(&a, p.formula->alpha, sizeof a);                                     \
        if (p.formula) memcpy(&b, p.formula->beta, sizeof b);                                      \
        for (int64_t i = 0; i < p.outer.count; i++)                                                \
            for (int64_t j = 0; j < p.inner.count; j++)                                            \
                name##_run(to + i * p.outer.to + j * p.inner.to,                                   \
                           from + i * p.outer.from + j * p.inner.from, p.run, a, b);               \
    }

/* `wide` is a type in which the arithmetic cannot overflow undefinedly. */
#define DEFINE_ARITHMETIC(name, type, wide)                                                        \
    DEFINE_PLANE(sum_##name, type, (type)((wide)y + x))                                            \
    DEFINE_PLANE(scale_##name, type, (type)((wide)a * x))                                          \
    DEFINE_PLANE(axpby_##name, type, (type)((wide)a * x + (wide)b * y))

#define DEFINE_EXTREMES(name, type)                                                                \
    DEFINE_PLANE(min_##name, type, (type)(x < y ? x : y))                                          \
    DEFINE_PLANE(max_##name, type, (type)(x > y ? x : y))

#define DEFINE_INTEGERS(bits, wide)                                                                \
    DEFINE_ARITHMETIC(u##bits, uint##bits##_t, wide)                                               \
    DEFINE_EXTREMES(u##bits, uint##bits##_t)                                                       \
    DEFINE_EXTREMES(i##bits, int##bits##_t)

DEFINE_INTEGERS(8, uint32_t)
DEFINE_INTEGERS(16, uint32_t)
DEFINE_INTEGERS(32, uint32_t)
DEFINE_INTEGERS(64, uint64_t)
DEFINE_ARITHMETIC(f32, float, float)
DEFINE_ARITHMETIC(f64, double, double)
DEFINE_EXTREMES(f32, float)
DEFINE_EXTREMES(f64, double)

/* float64 is wide enough that rounding twice gives the correctly rounded result. */
static uint16_t compute_16_bits(stow_dtype dtype, uint16_t a, uint16_t b, bool multiplies) {
    double buffer[2];
    const double *terms = stow_as_doubles(dtype, (uint16_t[]){a, b}, 2, buffer);
    stow_from_double(dtype, multiplies ? terms[0] * terms[1] : terms[0] + terms[1], &a);
    return a;
}

#define DEFINE_16_BITS(name, dtype)                                                                \
    DEFINE_PLANE(sum_##name, uint16_t, compute_16_bits(dtype, y, x, false))                        \
    DEFINE_PLANE(scale_##name, uint16_t, compute_16_bits(dtype, a, x, true))                       \
    DEFINE_PLANE(axpby_##name, uint16_t,                                                           \
                 compute_16_bits(dtype, compute_16_bits(dtype, a, x, true),                        \
                                 compute_16_bits(dtype, b, y, true), false))

DEFINE_16_BITS(f16, STOW_F16)
DEFINE_16_BITS(bf16, STOW_BF16)

/* A real factor multiplies each part alone, so that an infinite one does not spoil the other. */
#define DEFINE_COMPLEX(name, real)                                                                 \
    typedef struct name {                                                                          \
        real re, im;                                                                               \
    } name##_pair;                                                                                 \
    STOW_INLINE name##_pair times_##name(name##_pair a, name##_pair x) {                           \
        if (a.im == 0) return (name##_pair){a.re * x.re, a.re * x.im};                             \
        return (name##_pair){a.re * x.re - a.im * x.im, a.re * x.im + a.im * x.re};                \
    }                                                                                              \
    STOW_INLINE name##_pair plus_##name(name##_pair x, name##_pair y) {                            \
        return (name##_pair){x.re + y.re, x.im + y.im};                                            \
    }                                                                                              \
    DEFINE_PLANE(scale_##name, name##_pair, times_##name(a, x))                                    \
    DEFINE_PLANE(axpby_##name, name##_pair, plus_##name(times_##name(a, x), times_##name(b, y)))

DEFINE_COMPLEX(c64, float)
DEFINE_COMPLEX(c128, double)

#define PLANES(arithmetic, order)                                                                  \
    { sum_##arithmetic, min_##order, max_##order, scale_##arithmetic, axpby_##arithmetic }

static stow_plane_function *plane_for(const stow_formula *formula) {
    static stow_plane_function *const planes[][STOW_RULES] = {
        [STOW_I8] = PLANES(u8, i8),
        [STOW_I16] = PLANES(u16, i16),
        [STOW_I32] = PLANES(u32, i32),
        [STOW_I64] = PLANES(u64, i64),
        [STOW_U8] = PLANES(u8, u8),
        [STOW_U16] = PLANES(u16, u16),
        [STOW_U32] = PLANES(u32, u32),
        [STOW_U64] = PLANES(u64, u64),
        [STOW_F16] = {sum_f16, NULL, NULL, scale_f16, axpby_f16},
        [STOW_BF16] = {sum_bf16, NULL, NULL, scale_bf16, axpby_bf16},
        [STOW_F32] = PLANES(f32, f32),
        [STOW_F64] = PLANES(f64, f64),
        [STOW_C64] = {sum_f32, NULL, NULL, scale_c64, axpby_c64},
        [STOW_C128] = {sum_f64, NULL, NULL, scale_c128, axpby_c128},
    };
    return planes[formula->has_imaginary_factor ? formula->dtype : stow_dtype_part(formula->dtype)]
                 [formula->rule];
}

#endif
