/* Planes that add instead of copying. Runs may be unaligned, as they are in a message. */
#include "core/cpu.h"
#include "core/dtype.h"
#include "core/strided.h"

#include <string.h>

typedef void adder(char *to, const char *from);

STOW_INLINE void add_plane(const stow_plane p, char *to, const char *from, int64_t size,
                           adder *add) {
    for (int64_t i = 0; i < p.outer.count; i++)
        for (int64_t j = 0; j < p.inner.count; j++)
            for (int64_t at = 0; at < p.run; at += size)
                add(to + i * p.outer.to + j * p.inner.to + at,
                    from + i * p.outer.from + j * p.inner.from + at);
}

/* float64 is wide enough that rounding twice gives the correctly rounded sum. */
static uint16_t sum_16_bits(stow_dtype dtype, uint16_t a, uint16_t b) {
    double buffer[2];
    const double *terms = stow_as_doubles(dtype, (uint16_t[]){a, b}, 2, buffer);
    stow_from_double(dtype, terms[0] + terms[1], &a);
    return a;
}

#define DEFINE_ADDER(name, type, sum)                                                              \
    STOW_INLINE void name##_element(char *to, const char *from) {                                  \
        type a, b;                                                                                 \
        memcpy(&a, to, sizeof a);                                                                  \
        memcpy(&b, from, sizeof b);                                                                \
        a = (type)(sum);                                                                           \
        memcpy(to, &a, sizeof a);                                                                  \
    }                                                                                              \
    static void name(const stow_plane *plane, char *to, const char *from) {                        \
        add_plane(*plane, to, from, sizeof(type), name##_element);                                 \
    }

DEFINE_ADDER(add_8_bits, uint8_t, a + b)
DEFINE_ADDER(add_16_bits, uint16_t, a + b)
DEFINE_ADDER(add_32_bits, uint32_t, a + b)
DEFINE_ADDER(add_64_bits, uint64_t, a + b)
DEFINE_ADDER(add_halves, uint16_t, sum_16_bits(STOW_F16, a, b))
DEFINE_ADDER(add_bfloats, uint16_t, sum_16_bits(STOW_BF16, a, b))
DEFINE_ADDER(add_floats, float, a + b)
DEFINE_ADDER(add_doubles, double, a + b)

void stow_strided_make_adding(stow_strided *copy, stow_dtype dtype) {
    static stow_plane_function *const adders[] = {
        [STOW_I8] = add_8_bits,    [STOW_U8] = add_8_bits,    [STOW_I16] = add_16_bits,
        [STOW_U16] = add_16_bits,  [STOW_I32] = add_32_bits,  [STOW_U32] = add_32_bits,
        [STOW_I64] = add_64_bits,  [STOW_U64] = add_64_bits,  [STOW_F16] = add_halves,
        [STOW_BF16] = add_bfloats, [STOW_F32] = add_floats,   [STOW_C64] = add_floats,
        [STOW_F64] = add_doubles,  [STOW_C128] = add_doubles,
    };
    if (copy->function) copy->function = adders[dtype];
}
