/* Arithmetic on whole numbers, and operations on bits and on predicates. */
#include "ptx_parser.h"

__extension__ typedef unsigned __int128 wide;

static uint64_t high_product(const step *s, uint64_t a, uint64_t b) {
    if (s->extra < 64) return extended(s, a) * extended(s, b) >> s->extra;
    return (uint64_t)((wide)a * b >> 64) - (a & s->sign ? b : 0) - (b & s->sign ? a : 0);
}

static uint64_t quotient(const step *s, uint64_t a, uint64_t b) {
    a = extended(s, a), b = extended(s, b);
    if (b == 0) die("a kernel divides by zero");
    if (!s->sign) return a / b;
    return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static bool is_less(const step *s, uint64_t a, uint64_t b) {
    return ((a ^ s->sign) & s->mask) < ((b ^ s->sign) & s->mask);
}

/* Unlike C's, a shift may be by more than the width. */
static uint64_t shifted_left(uint64_t a, uint32_t by) { return by < 64 ? a << by : 0; }

static uint64_t shifted_right(const step *s, uint64_t a, uint32_t by) {
    uint64_t fill = a & s->sign ? UINT64_MAX : 0;
    return by < 64 ? ((extended(s, a) ^ fill) >> by) ^ fill : fill;
}

static uint64_t joined(uint64_t low, uint64_t high) { return high << 32 | (uint32_t)low; }

static uint32_t clamped(uint64_t by) { return (uint32_t)by < 32 ? (uint32_t)by : 32; }

static uint64_t field(const step *s, uint64_t a, uint8_t first, uint8_t length) {
    if (length == 0) return 0;
    uint64_t mask = shifted_left(1, length) - 1, sign = s->sign ? shifted_left(1, length - 1) : 0;
    return ((shifted_right(s, a, first) & mask) ^ sign) - sign;
}

static uint64_t with_field(uint64_t a, uint64_t b, uint8_t first, uint8_t length) {
    uint64_t mask = shifted_left(shifted_left(1, length) - 1, first);
    return (b & ~mask) | (shifted_left(a, first) & mask);
}

static uint64_t permuted(uint64_t bytes, uint64_t selectors) {
    uint64_t result = 0;
    for (int i = 0; i < 4; i++, selectors >>= 4) {
        uint64_t byte = bytes >> 8 * (selectors & 7) & 0xff;
        result |= (selectors & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    return result;
}

static uint64_t reversed(uint64_t a, int bits) {
    uint64_t result = 0;
    for (; bits > 0; bits--, a >>= 1) result = result << 1 | (a & 1);
    return result;
}

static int bits_needed(uint64_t a) { return a ? 64 - __builtin_clzll(a) : 0; }

/* The carry of a subtraction is its borrow. */
static uint64_t with_carry(const step *s, uint64_t *r, wide result) {
    r[SLOT_CARRY] = (uint64_t)(result >> s->extra) & 1;
    return (uint64_t)result;
}

COMPUTE(add, a + b)
COMPUTE(subtract, a - b)
COMPUTE(add_three, a + b + c)
COMPUTE(subtract_two, a - b - c)
COMPUTE(add_carrying, with_carry(s, r, (wide)(a & s->mask) + (b & s->mask) + c))
COMPUTE(subtract_carrying, with_carry(s, r, (wide)(a & s->mask) - (b & s->mask) - c))
COMPUTE(multiply_low, (a * b) + c)
COMPUTE(multiply_high, high_product(s, a, b) + c)
COMPUTE(multiply_wide, extended(s, a) * extended(s, b) + c)
COMPUTE(divide, quotient(s, a, b))
COMPUTE(take_remainder, a - quotient(s, a, b) * b)
COMPUTE(least, is_less(s, a, b) ? a : b)
COMPUTE(greatest, is_less(s, a, b) ? b : a)
COMPUTE(absolute, (a & s->sign) ? -a : a)
COMPUTE(negate, -a)
COMPUTE(bits_and, (a & b))
COMPUTE(bits_or, a | b)
COMPUTE(bits_xor, a ^ b)
COMPUTE(bits_not, ~a)
COMPUTE(is_zero, (a & s->mask) == 0)
COMPUTE(shift_left, shifted_left(a, (uint32_t)b))
COMPUTE(shift_right, shifted_right(s, a, (uint32_t)b))
COMPUTE(funnel_left_wrap, joined(a, b) << (c & 31) >> 32)
COMPUTE(funnel_left_clamp, joined(a, b) << clamped(c) >> 32)
COMPUTE(funnel_right_wrap, joined(a, b) >> (c & 31))
COMPUTE(funnel_right_clamp, joined(a, b) >> clamped(c))
COMPUTE(extract, field(s, a, (uint8_t)b, (uint8_t)c))
COMPUTE(insert, with_field(a, b, (uint8_t)c, (uint8_t)e))
COMPUTE(permute, permuted(joined(a, b), c))
COMPUTE(leading_zeros, (uint64_t)(s->extra - bits_needed(a & s->mask)))
COMPUTE(find_top_bit, (uint64_t)(bits_needed((a & s->sign ? ~a : a) & s->mask) - 1))
COMPUTE(count_ones, (uint64_t)__builtin_popcountll(a & s->mask))
COMPUTE(reverse, reversed(a, s->extra))

/* The first that fits is taken. */
static const struct form {
    const char *name, *modifier;
    int operands;
    handler *run;
} forms[] = {{"add", "cc", 3, add_carrying},
             {"add", NULL, 3, add},
             {"sub", "cc", 3, subtract_carrying},
             {"sub", NULL, 3, subtract},
             {"addc", "cc", 3, add_carrying},
             {"addc", NULL, 3, add_three},
             {"subc", "cc", 3, subtract_carrying},
             {"subc", NULL, 3, subtract_two},
             {"mul", "lo", 3, multiply_low},
             {"mad", "lo", 4, multiply_low},
             {"mul", "hi", 3, multiply_high},
             {"mad", "hi", 4, multiply_high},
             {"mul", "wide", 3, multiply_wide},
             {"mad", "wide", 4, multiply_wide},
             {"div", NULL, 3, divide},
             {"rem", NULL, 3, take_remainder},
             {"min", NULL, 3, least},
             {"max", NULL, 3, greatest},
             {"abs", NULL, 2, absolute},
             {"neg", NULL, 2, negate},
             {"and", NULL, 3, bits_and},
             {"or", NULL, 3, bits_or},
             {"xor", NULL, 3, bits_xor},
             {"not", NULL, 2, bits_not},
             {"cnot", NULL, 2, is_zero},
             {"shl", NULL, 3, shift_left},
             {"shr", NULL, 3, shift_right},
             {"bfe", NULL, 4, extract},
             {"bfi", NULL, 5, insert},
             {"prmt", NULL, 4, permute},
             {"clz", NULL, 2, leading_zeros},
             {"bfind", NULL, 2, find_top_bit},
             {"popc", NULL, 2, count_ones},
             {"brev", NULL, 2, reverse}};

void emit_sum(parser *in, int to, int a, int b) {
    emit(in, add, (type){'u', 64}, to, a, b, SLOT_ZERO);
}

int emit_negation(parser *in, int predicate) {
    return emit(in, bits_not, (type){'p', 1}, temporary(in), predicate, SLOT_ZERO, SLOT_ZERO)->d;
}

static bool decode_funnel(parser *in) {
    bool is_left = take(in, "l"), wraps = take(in, "wrap");
    if (!(is_left || take(in, "r")) || !(wraps || take(in, "clamp"))) return false;
    need_operands(in, 4);
    if (is_left) return emit_as_written(in, wraps ? funnel_left_wrap : funnel_left_clamp);
    return emit_as_written(in, wraps ? funnel_right_wrap : funnel_right_clamp);
}

bool decode_integer(parser *in) {
    if (is_named(in, "shf")) return decode_funnel(in);
    for (const struct form *f = forms; f < forms + COUNT_OF(forms); f++) {
        if (!is_named(in, f->name) || (f->modifier && !take(in, f->modifier))) continue;
        need_operands(in, f->operands);
        step *s = emit_as_written(in, f->run);
        if (is_named(in, "addc") || is_named(in, "subc")) s->c = SLOT_CARRY;
        return true;
    }
    return false;
}
