/* cvt. A whole number is extended by its type, since its register may be wider than that. */
#include "ptx_parser.h"
#include "ptx_reals.h"

/* It saturates. */
static uint64_t integer_of(const step *s, double x) {
    uint64_t most = s->sign ? s->sign - 1 : s->mask;
    if (x >= (double)most) return most;
    if (x <= -(double)s->sign) return -s->sign;
    return s->sign ? (uint64_t)(int64_t)x : (uint64_t)x;
}

/* Into the range from `least`, which is not above 0, to `most`. */
static uint64_t clamped(const step *s, uint64_t a, uint64_t least, uint64_t most) {
    uint64_t value = extended(s, a);
    if (a & s->sign) return (int64_t)value < (int64_t)least ? least : value;
    return value > most ? most : value;
}

static double within_unit(double x) { return x > 1 ? 1 : x > 0 ? x : 0; }

COMPUTE(extend, extended(s, a))
COMPUTE(clamp, clamped(s, a, b, c))
COMPUTE(to_integer, isnan(f64(a)) ? b : integer_of(s, f64(a)))
COMPUTE(to_f32, from_f32(s->sign ? (float)(int64_t)extended(s, a) : (float)(a & s->mask)))
COMPUTE(to_f64, from_f64(s->sign ? (double)(int64_t)extended(s, a) : (double)(a & s->mask)))
COMPUTE(widen, (bits64){.real = f32(a)}.bits) /* which keeps the payload of a NaN */
COMPUTE(narrow, from_f32((float)f64(a)))
COMPUTE(saturate, from_f64(within_unit(f64(a))))
COMPUTE(round_to_even, from_f64(rint(f64(a))))
COMPUTE(round_to_zero, from_f64(trunc(f64(a))))
COMPUTE(round_down, from_f64(floor(f64(a))))
COMPUTE(round_up, from_f64(ceil(f64(a))))

/* Each stage writes the instruction's result, which the next one reads. */
static int stage(parser *in, handler *run, type t, int from) {
    return emit(in, run, t, slot_of(in, 0), from, SLOT_ZERO, SLOT_ZERO)->d;
}

static void between_integers(parser *in, type to, type from) {
    int value = slot_of(in, 1);
    if (take(in, "sat")) {
        uint64_t sign = to.kind == 's' ? 1ULL << (to.bits - 1) : 0;
        uint64_t most = sign ? sign - 1 : UINT64_MAX >> (64 - to.bits);
        emit(in, clamp, from, slot_of(in, 0), value, constant(in, -sign), constant(in, most));
        return;
    }
    if (to.bits > from.bits) value = stage(in, extend, from, value);
    if (to.bits <= from.bits || (from.kind == 's' && to.kind != 's' && to.bits < 64))
        stage(in, extend, to, value);
}

static void from_integer(parser *in, type to, type from) {
    bool is_directed = begin_rounding(in);
    stage(in, to.bits == 32 ? to_f32 : to_f64, from, slot_of(in, 1));
    end_rounding(in, is_directed);
}

/* By way of float64, which holds every float32. */
static bool from_real(parser *in, type to, type from) {
    int value = from.bits == 32 ? stage(in, widen, from, slot_of(in, 1)) : slot_of(in, 1);
    handler *rounding = take(in, "rni")   ? round_to_even
                        : take(in, "rzi") ? round_to_zero
                        : take(in, "rmi") ? round_down
                        : take(in, "rpi") ? round_up
                                          : NULL;
    if (rounding) value = stage(in, rounding, from, value);
    bool saturates = take(in, "sat");
    if (to.kind != 'f') {
        /* As the PTX manual has it, a NaN gives 0 unless 64 bits are involved. */
        uint64_t top = to.kind == 's' ? UINT64_MAX << (to.bits - 1) : 1ULL << (to.bits - 1);
        int for_nan = constant(in, from.bits == 64 || to.bits == 64 ? top : 0);
        emit(in, to_integer, to, slot_of(in, 0), value, for_nan, SLOT_ZERO);
        return rounding;
    }
    if (saturates) value = stage(in, saturate, to, value);
    if (to.bits == 32) {
        bool is_directed = begin_rounding(in);
        stage(in, narrow, to, value);
        end_rounding(in, is_directed);
    } else if (value != slot_of(in, 0)) {
        emit_move(in, slot_of(in, 0), value);
    }
    return true;
}

bool decode_conversion(parser *in) {
    if (!is_named(in, "cvt")) return false;
    need_operands(in, 2);
    type to = in->now.types[0], from = in->now.types[1];
    if (from.kind == 'f') return from_real(in, to, from);
    (to.kind == 'f' ? from_integer : between_integers)(in, to, from);
    return true;
}
