/* setp and selp. */
#include "ptx_parser.h"
#include "ptx_reals.h"

enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };

static const struct comparison {
    const char *name;
    int holds; /* for which of the outcomes */
} comparisons[] = {{"eq", EQUAL},
                   {"ne", LESS | GREATER},
                   {"lt", LESS},
                   {"le", LESS | EQUAL},
                   {"gt", GREATER},
                   {"ge", GREATER | EQUAL},
                   {"lo", LESS},
                   {"ls", LESS | EQUAL},
                   {"hi", GREATER},
                   {"hs", GREATER | EQUAL},
                   {"equ", UNORDERED | EQUAL},
                   {"neu", UNORDERED | LESS | GREATER},
                   {"ltu", UNORDERED | LESS},
                   {"leu", UNORDERED | LESS | EQUAL},
                   {"gtu", UNORDERED | GREATER},
                   {"geu", UNORDERED | GREATER | EQUAL},
                   {"num", LESS | EQUAL | GREATER},
                   {"nan", UNORDERED}};

/* Both give the position of the outcome's bit. */
static int order_of_reals(double x, double y) { return isunordered(x, y) ? 3 : (x >= y) + (x > y); }

static int order_of_integers(const step *s, uint64_t a, uint64_t b) {
    a = (a ^ s->sign) & s->mask, b = (b ^ s->sign) & s->mask;
    return (a >= b) + (a > b);
}

/* `extra` has the outcomes. */
COMPUTE(compare_integers, (uint64_t)s->extra >> order_of_integers(s, a, b))
COMPUTE(compare_32, (uint64_t)s->extra >> order_of_reals(f32(a), f32(b)))
COMPUTE(compare_64, (uint64_t)s->extra >> order_of_reals(f64(a), f64(b)))
COMPUTE(both, (a & b))
COMPUTE(either, a | b)
COMPUTE(just_one, a ^ b)
COMPUTE(choose, (c & 1) ? a : b)

/* setp.lt.and p|q, a, b, c gives p = a < b && c, and q = !(a < b) && c. */
static void emit_comparison(parser *in, int holds) {
    type t = in->now.types[0];
    handler *compare = t.kind != 'f' ? compare_integers : t.bits == 32 ? compare_32 : compare_64;
    handler *join = take(in, "and")   ? both
                    : take(in, "or")  ? either
                    : take(in, "xor") ? just_one
                                      : NULL;
    need_operands(in, join ? 4 : 3);
    const operand *results = &in->now.operands[0];
    step *s = emit_as_written(in, compare);
    s->extra = holds;
    if (!join && results->count == 1) return;
    int outcome = s->d = temporary(in), other = temporary(in);
    emit_move(in, other, slot_of(in, 3));
    for (int i = 0; i < results->count; i++) {
        if (i > 0) outcome = emit_negation(in, outcome);
        emit(in, join ? join : either, t, results->slots[i], outcome, other, SLOT_ZERO);
    }
}

bool decode_comparison(parser *in) {
    if (is_named(in, "selp")) {
        need_operands(in, 4);
        return emit_as_written(in, choose);
    }
    for (int i = 0; i < COUNT_OF(comparisons) && is_named(in, "setp"); i++) {
        if (!take(in, comparisons[i].name)) continue;
        emit_comparison(in, comparisons[i].holds);
        return true;
    }
    return false;
}
