/* Adding, scaling and converting. Each product and sum is rounded, as in
 * core/copy/combine_planes.h. */
#include "device/kernels/formats.h"

typedef enum arithmetic { PLUS, MINUS, TIMES } arithmetic;

/* What every operation of a launch has in common. */
typedef struct formula {
    stow_number_type type;
    uint32_t operation;
    bool nan_is_negative;
    uint64_t alpha, alpha_i, beta, beta_i;
} formula;

/* A NaN among the operands comes through, made quiet; otherwise the host's own is made. */
#define DEFINE_OPERATION(name, real, word, quiet_nan)                                              \
    STOW_PORTABLE word name(formula f, real a, arithmetic how, real b) {                           \
        const real result = how == PLUS ? a + b : how == MINUS ? a - b : a * b;                    \
        if (result == result) return stow_##real##_bits(result);                                   \
        return (quiet_nan) | (a != a   ? stow_##real##_bits(a)                                     \
                              : b != b ? stow_##real##_bits(b)                                     \
                                       : (word)f.nan_is_negative << (8 * sizeof(word) - 1));       \
    }
DEFINE_OPERATION(operate_on_floats, float, uint32_t, FLOAT_QUIET_NAN)
DEFINE_OPERATION(operate_on_doubles, double, uint64_t, STOW_INFINITY_BITS | STOW_QUIET_BIT)

/* The ways to compute with words. Each use names one, so the choice costs nothing. */
typedef enum way { AS_INTEGERS, AS_16_BITS, AS_FLOATS, AS_DOUBLES } way;

STOW_PORTABLE uint64_t operate(formula f, way as, uint64_t a, arithmetic how, uint64_t b) {
    if (as == AS_INTEGERS) return how == PLUS ? a + b : a * b;
    if (as == AS_DOUBLES)
        return operate_on_doubles(f, stow_bits_double(a), how, stow_bits_double(b));
    if (as == AS_FLOATS)
        return operate_on_floats(f, stow_bits_float((uint32_t)a), how,
                                 stow_bits_float((uint32_t)b));
    const uint32_t kind = f.type.kind;
    return to_16_bits(kind, stow_bits_double(operate_on_doubles(f, from_16_bits(kind, a), how,
                                                                from_16_bits(kind, b))));
}

STOW_PORTABLE uint64_t combine_reals(formula f, way as, uint64_t x, uint64_t y) {
    if (f.operation != STOW_ADD_NUMBERS) x = operate(f, as, f.alpha, TIMES, x);
    if (f.operation == STOW_AXPBY_NUMBERS) y = operate(f, as, f.beta, TIMES, y);
    return f.operation == STOW_SCALE_NUMBERS ? x : operate(f, as, x, PLUS, y);
}

/* The code for 16 bits is long, so it is there once, and the batch turns past it. */
STOW_PORTABLE batch combine_16_bits(formula f, batch x, batch y) {
    ROLLED for (int turn = 0; turn < BATCH; turn++) {
        const uint64_t result = combine_reals(f, AS_16_BITS, x.of[0], y.of[0]);
        UNROLLED for (int k = 1; k < BATCH; k++) x.of[k - 1] = x.of[k], y.of[k - 1] = y.of[k];
        y.of[BATCH - 1] = result;
    }
    return y;
}

STOW_PORTABLE void combine_patch(formula f, patch p, GLOBAL uint8_t *to,
                                 GLOBAL const uint8_t *from) {
    FOR_EACH_BATCH(l, p) {
        const batch x = load_batch(from + l.from, l.from_step, l.count, f.type.bytes);
        batch y = load_batch(to + l.to, l.to_step, f.operation == STOW_SCALE_NUMBERS ? 0 : l.count,
                             f.type.bytes);
        if (f.type.kind == STOW_FLOAT && f.type.bytes == 8)
            IN_BATCH(k) y.of[k] = combine_reals(f, AS_DOUBLES, x.of[k], y.of[k]);
        else if (f.type.kind == STOW_FLOAT)
            IN_BATCH(k) y.of[k] = combine_reals(f, AS_FLOATS, x.of[k], y.of[k]);
        else if (is_integer(f.type))
            IN_BATCH(k) y.of[k] = combine_reals(f, AS_INTEGERS, x.of[k], y.of[k]);
        else
            y = combine_16_bits(f, x, y);
        store_batch(to + l.to, l.to_step, l.count, f.type.bytes, y);
    }
}

/* In the first two words. A real factor multiplies each part alone. */
STOW_PORTABLE batch multiply(formula f, way as, uint64_t a, uint64_t a_i, batch x) {
    batch product = {{operate(f, as, a, TIMES, x.of[0]), operate(f, as, a, TIMES, x.of[1])}};
    if (a_i << (as == AS_FLOATS ? 33 : 1) == 0) return product;
    product.of[0] = operate(f, as, product.of[0], MINUS, operate(f, as, a_i, TIMES, x.of[1]));
    product.of[1] = operate(f, as, product.of[1], PLUS, operate(f, as, a_i, TIMES, x.of[0]));
    return product;
}

STOW_PORTABLE void combine_complex(formula f, way as, GLOBAL uint8_t *to,
                                   GLOBAL const uint8_t *from) {
    const uint32_t bytes = as == AS_FLOATS ? 4 : 8;
    batch result = multiply(f, as, f.alpha, f.alpha_i, load_batch(from, bytes, 2, bytes));
    if (f.operation == STOW_AXPBY_NUMBERS) {
        const batch y = multiply(f, as, f.beta, f.beta_i, load_batch(to, bytes, 2, bytes));
        result.of[0] = operate(f, as, result.of[0], PLUS, y.of[0]);
        result.of[1] = operate(f, as, result.of[1], PLUS, y.of[1]);
    }
    store_batch(to, bytes, 2, bytes, result);
}

KERNEL combine(WALK_PARAMETERS) {
    const formula f = {w.type,        w.operation,   w.nan_is_negative != 0, w.operands[0],
                       w.operands[1], w.operands[2], w.operands[3]};
    const patch p = find_patch(&w, GROUP_NUMBER);
    if (f.type.parts == 1) {
        combine_patch(f, p, to, from);
        return;
    }
    FOR_EACH_LINE(number, p) {
        const line l = find_line(p, number);
        ROLLED for (int32_t i = 0; i < l.count; i++) {
            GLOBAL uint8_t *y = to + l.to + i * l.to_step;
            GLOBAL const uint8_t *x = from + l.from + i * l.from_step;
            if (f.type.bytes == 4)
                combine_complex(f, AS_FLOATS, y, x);
            else
                combine_complex(f, AS_DOUBLES, y, x);
        }
    }
}

KERNEL add_table(TABLE_PARAMETERS) {
    uint32_t number;
    GLOBAL const stow_walk *w = find_walk(table + launch.start, (uint32_t)launch.count, &number);
    const formula f = {w->type, STOW_ADD_NUMBERS, w->nan_is_negative != 0, 0, 0, 0, 0};
    combine_patch(f, find_patch_in_table(w, number), TABLE_BUFFER(w->to_buffer),
                  TABLE_BUFFER(w->from_buffer));
}

STOW_PORTABLE batch convert_batch(batch b, stow_number_type to, stow_number_type from) {
    if (is_wide(from) && is_integer(to)) return b;
    values v;
    if (is_wide(from) && !(to.kind == STOW_FLOAT && to.bytes == 8))
        IN_BATCH(k) v.of[k] = stow_fold_integer(b.of[k], from.kind == STOW_SIGNED);
    else
        v = decode(b, from);
    return encode(v, to);
}

/* It writes nothing if a search for misfits has marked `results`, where there are any. */
KERNEL convert(WALK_PARAMETERS) {
    if (results && *results) return;
    const patch p = find_patch(&w, GROUP_NUMBER);
    const stow_number_type into = w.type, out_of = w.other_type;
    FOR_EACH_BATCH(l, p) {
        ROLLED for (uint32_t part = 0; part < into.parts; part++) {
            const batch b = load_batch(from + l.from + part * out_of.bytes, l.from_step,
                                       part < out_of.parts ? l.count : 0, out_of.bytes);
            store_batch(to + l.to + part * into.bytes, l.to_step, l.count, into.bytes,
                        convert_batch(b, into, out_of));
        }
    }
}
