/* The instructions that move data: mov, cvta, ld, st, atom and red. */
#include "ptx_parser.h"

COMPUTE(move, a)
COMPUTE(unpack, a >> b)
COMPUTE(pack, (a << s->extra) | (b & s->mask))
COMPUTE(swap_if_equal, ((a ^ b) & s->mask) ? a : c)

void emit_move(parser *in, int to, int from) {
    emit(in, move, (type){'b', 64}, to, from, SLOT_ZERO, SLOT_ZERO);
}

static space take_space(parser *in) {
    static const char *const names[] = {[GLOBAL] = "global",
                                        [SHARED] = "shared",
                                        [LOCAL] = "local",
                                        [PARAMETER] = "param",
                                        [CONSTANT] = "const"};
    for (int where = GLOBAL; where < COUNT_OF(names); where++)
        if (take(in, names[where])) return (space)where;
    return GENERIC;
}

/* The first element of a vector is its lowest bits. */
static void decode_mov(parser *in) {
    need_operands(in, 2);
    const operand *to = &in->now.operands[0], *from = &in->now.operands[1];
    type part = {'b', in->now.types[0].bits / (to->count * from->count)};
    int value = from->slots[from->count - 1];
    for (int i = from->count - 2; i >= 0; i--)
        value =
            emit(in, pack, part, i ? temporary(in) : to->slots[0], value, from->slots[i], SLOT_ZERO)
                ->d;
    for (int i = to->count - 1; i > 0; i--)
        emit(in, unpack, part, to->slots[i], value, constant(in, (uint64_t)i * part.bits),
             SLOT_ZERO);
    if (from->count == 1) emit_move(in, to->slots[0], value);
}

static void decode_cvta(parser *in) {
    need_operands(in, 2);
    uint64_t window = window_of(take_space(in));
    emit_sum(in, slot_of(in, 0), slot_of(in, 1), constant(in, take(in, "to") ? -window : window));
}

/* A vector is accessed element by element, but must be aligned as a whole. */
static void emit_access(parser *in, bool is_store, space where, operand at, operand values) {
    type t = in->now.types[0];
    handler *run = is_store ? storer_of(t.bits) : loader_of(t.bits, t.kind == 's');
    uint64_t bytes = (uint64_t)t.bits / 8;
    uint64_t offset = at.offset + window_of(where == GENERIC ? at.where : where);
    int base = at.slots[0];
    for (int i = 0; i < values.count - 1 && !is_store; i++)
        if (values.slots[i] == base) emit_move(in, base = temporary(in), at.slots[0]);
    for (int i = 0; i < values.count; i++, offset += bytes) {
        step *s = emit(in, run, t, values.slots[i], base, constant(in, offset), in->now.line);
        s->mask = i == 0 ? bytes * values.count - 1 : 0;
        s->e = where;
        s->extra = 0;
    }
}

static bool decode_access(parser *in, bool is_store) {
    static const char *const hints[] = {"nc", "volatile", "ca", "cg", "cs", "cv", "lu", "wb", "wt"};
    need_operands(in, 2);
    space where = take_space(in);
    for (int i = 0; i < COUNT_OF(hints); i++) take(in, hints[i]);
    operand at = in->now.operands[!is_store], values = in->now.operands[is_store];
    emit_access(in, is_store, where, at, values);
    return values.count == (take(in, "v2") ? 2 : take(in, "v4") ? 4 : 1);
}

static operand single(int slot) { return (operand){.count = 1, .slots = {slot}}; }

/* The instruction turns into the plain one that does its arithmetic. */
static bool emit_update(parser *in, int to, int old, int b, int c) {
    static char *const names[] = {"add", "min", "max", "and", "or", "xor"};
    instruction *i = &in->now;
    if (take(in, "exch")) return emit(in, move, i->types[0], to, b, SLOT_ZERO, SLOT_ZERO);
    if (take(in, "cas")) return emit(in, swap_if_equal, i->types[0], to, old, b, c);
    for (int n = 0; n < COUNT_OF(names); n++) {
        if (!take(in, names[n])) continue;
        i->name = names[n];
        i->operand_count = 3;
        i->operands[0] = single(to), i->operands[1] = single(old), i->operands[2] = single(b);
        return (i->types[0].kind == 'f' ? decode_real : decode_integer)(in);
    }
    return false;
}

/* Nothing comes between the steps, since a thread runs on until a barrier. */
static bool decode_atomic(parser *in, bool has_result) {
    space where = take_space(in);
    operand at = in->now.operands[has_result];
    int result = slot_of(in, 0), old = temporary(in), updated = temporary(in);
    emit_access(in, false, where, at, single(old));
    if (!emit_update(in, updated, old, slot_of(in, has_result + 1), slot_of(in, has_result + 2)))
        return false;
    emit_access(in, true, where, at, single(updated));
    if (has_result) emit_move(in, result, old);
    return true;
}

bool decode_move(parser *in) {
    if (is_named(in, "ld") || is_named(in, "ldu")) return decode_access(in, false);
    if (is_named(in, "st")) return decode_access(in, true);
    if (is_named(in, "atom") || is_named(in, "red")) return decode_atomic(in, is_named(in, "atom"));
    if (is_named(in, "mov")) return decode_mov(in), true;
    if (is_named(in, "cvta")) return decode_cvta(in), true;
    return false;
}
