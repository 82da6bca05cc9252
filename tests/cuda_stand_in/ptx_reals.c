/* Floating-point arithmetic. A launch runs with the host rounding to nearest. */
#include "ptx_reals.h"
#include "ptx_parser.h"

#include <fenv.h>

/* A NaN loses to a number, and -0 is below +0. */
static double smaller(double x, double y) {
    return x < y || isnan(y) || (x == y && signbit(x)) ? x : y;
}

static double larger(double x, double y) { return -smaller(-x, -y); }

/* name_32 and name_64, from an expression of x, y and z. */
#define REAL(name, bits, real, result)                                                             \
    static step *name##_##bits(step *s, uint64_t *r) {                                             \
        __attribute__((unused)) const real x = f##bits(r[s->a]), y = f##bits(r[s->b]),             \
                                           z = f##bits(r[s->c]);                                   \
        r[s->d] = from_f##bits((real)(result));                                                    \
        GO_ON();                                                                                   \
    }
#define BOTH(name, result) REAL(name, 32, float, result) REAL(name, 64, double, result)

BOTH(add, x + y)
BOTH(subtract, x - y)
BOTH(multiply, (x * y))
BOTH(divide, x / y)
BOTH(invert, 1 / x)
BOTH(least, smaller(x, y))
BOTH(greatest, larger(x, y))
BOTH(negate, -x)
BOTH(absolute, signbit(x) ? -x : x)
REAL(root, 32, float, sqrtf(x))
REAL(root, 64, double, sqrt(x))
REAL(fuse, 32, float, fmaf(x, y, z))
REAL(fuse, 64, double, fma(x, y, z))
COMPUTE(copy_sign, (b & s->mask >> 1) | (a & ~(s->mask >> 1)))

static const struct form {
    const char *name;
    int operands;
    handler *run_32, *run_64;
} forms[] = {{"add", 3, add_32, add_64},           {"sub", 3, subtract_32, subtract_64},
             {"mul", 3, multiply_32, multiply_64}, {"div", 3, divide_32, divide_64},
             {"fma", 4, fuse_32, fuse_64},         {"mad", 4, fuse_32, fuse_64},
             {"rcp", 2, invert_32, invert_64},     {"sqrt", 2, root_32, root_64},
             {"min", 3, least_32, least_64},       {"max", 3, greatest_32, greatest_64},
             {"neg", 2, negate_32, negate_64},     {"abs", 2, absolute_32, absolute_64},
             {"copysign", 3, copy_sign, copy_sign}};

/* `extra` is the mode. */
static step *set_rounding(step *s, uint64_t *r) {
    fesetround(s->extra);
    GO_ON();
}

bool begin_rounding(parser *in) {
    int mode = take(in, "rz")   ? FE_TOWARDZERO
               : take(in, "rm") ? FE_DOWNWARD
               : take(in, "rp") ? FE_UPWARD
                                : FE_TONEAREST;
    if (mode == FE_TONEAREST)
        take(in, "rn");
    else
        emit_as_written(in, set_rounding)->extra = mode;
    return mode != FE_TONEAREST;
}

void end_rounding(parser *in, bool was_changed) {
    if (was_changed) emit_as_written(in, set_rounding)->extra = FE_TONEAREST;
}

bool decode_real(parser *in) {
    for (const struct form *f = forms; f < forms + COUNT_OF(forms); f++) {
        if (!is_named(in, f->name)) continue;
        need_operands(in, f->operands);
        bool is_directed = begin_rounding(in);
        emit_as_written(in, in->now.types[0].bits == 32 ? f->run_32 : f->run_64);
        end_rounding(in, is_directed);
        return true;
    }
    return false;
}
