/* From an instruction to steps, and the instructions that steer a thread. */
#include "ptx_parser.h"

#include <stdlib.h>
#include <string.h>

static const type untyped = {'b', 64};

/* `extra` is the distance of a branch, and the position of a barrier's next step. */
static step *branch(step *s, __attribute__((unused)) uint64_t *r) { return s + s->extra; }

static step *branch_if(step *s, uint64_t *r) {
    if (r[s->a] & 1) return s + s->extra;
    GO_ON();
}

static step *branch_unless(step *s, uint64_t *r) {
    if (!(r[s->a] & 1)) return s + s->extra;
    GO_ON();
}

static step *stop(step *s, uint64_t *r) {
    r[SLOT_RESUME] = (uint64_t)s->extra;
    return NULL;
}

static step *trap(step *s, uint64_t *r) {
    die("thread %d reached the trap on line %d", (int)r[SLOT_THREAD], s->extra);
}

step *emit(parser *in, handler *run, type t, int d, int a, int b, int c) {
    step *s = APPEND(in->k->steps, in->k->step_count);
    *s = (step){.run = run,
                .d = d,
                .a = a,
                .b = b,
                .c = c,
                .extra = t.bits,
                .mask = UINT64_MAX >> (64 - t.bits),
                .sign = t.kind == 's' ? 1ULL << (t.bits - 1) : 0};
    return s;
}

/* An operand that is not there is SLOT_ZERO. */
step *emit_as_written(parser *in, handler *run) {
    step *s = emit(in, run, in->now.types[0], slot_of(in, 0), slot_of(in, 1), slot_of(in, 2),
                   slot_of(in, 3));
    s->e = slot_of(in, 4);
    return s;
}

static void emit_control(parser *in, handler *run, int predicate, int extra) {
    emit(in, run, untyped, SLOT_ZERO, predicate, SLOT_ZERO, SLOT_ZERO)->extra = extra;
}

bool is_named(const parser *in, const char *name) {
    return *in->now.name == *name && strcmp(in->now.name, name) == 0;
}

bool take(parser *in, const char *modifier) {
    instruction *i = &in->now;
    for (int n = 0; n < i->modifier_count; n++) {
        if (strcmp(i->modifiers[n], modifier) != 0) continue;
        i->modifiers[n] = i->modifiers[--i->modifier_count];
        return true;
    }
    return false;
}

static _Noreturn void reject_instruction(const parser *in) {
    die("line %d of the PTX: %s is not imitated", in->now.line, in->now.text);
}

void need_operands(const parser *in, int count) {
    if (in->now.operand_count != count) reject_instruction(in);
}

/* The pieces point into `copy`. */
static void split_opcode(parser *in, char *copy) {
    instruction *i = &in->now;
    i->name = strsep(&copy, ".");
    for (char *piece; (piece = strsep(&copy, "."));) {
        type t;
        if (i->type_count < COUNT_OF(i->types) && is_type(piece, &t))
            i->types[i->type_count++] = t;
        else if (i->modifier_count < MOST_MODIFIERS)
            i->modifiers[i->modifier_count++] = piece;
    }
}

static bool decode_control(parser *in) {
    if (is_named(in, "ret") || is_named(in, "exit")) {
        emit_control(in, stop, SLOT_ZERO, 0);
    } else if (is_named(in, "trap")) {
        emit_control(in, trap, SLOT_ZERO, in->now.line);
    } else if ((is_named(in, "bar") || is_named(in, "barrier")) && take(in, "sync")) {
        take(in, "aligned");
        need_operands(in, 1);
        emit_control(in, stop, SLOT_ZERO, in->k->step_count + 1);
        in->k->has_barriers = true;
    } else {
        return is_named(in, "membar") && (take(in, "cta") || take(in, "gl") || take(in, "sys"));
    }
    return true;
}

static void read_unguarded(parser *in) {
    instruction *i = &in->now;
    for (; !skip_if(in, ";"); skip_if(in, ",")) {
        if (i->operand_count == MOST_OPERANDS) reject_instruction(in);
        i->operands[i->operand_count++] = read_operand(in);
    }
    bool is_known = i->type_count == 0 ? decode_control(in)
                    : i->type_count == 2
                        ? decode_conversion(in)
                        : decode_move(in) || decode_comparison(in) ||
                              (i->types[0].kind == 'f' ? decode_real : decode_integer)(in);
    if (!is_known) reject_instruction(in);
}

/* A guard is a branch around the instruction's steps. */
void read_instruction(parser *in, const char *word) {
    bool is_guarded = *word == '@', is_negated = is_guarded && skip_if(in, "!");
    int guard = is_guarded ? read_operand(in).slots[0] : SLOT_ZERO, first = in->k->step_count;
    char opcode[64] = "";
    in->now.text = is_guarded ? next_token(in) : word;
    memcpy(opcode, in->now.text, strnlen(in->now.text, sizeof opcode - 1));
    split_opcode(in, opcode);
    take(in, "uni");
    if (is_named(in, "call")) reject_instruction(in);
    if (is_named(in, "bra")) {
        *APPEND(in->branches, in->branch_count) = (label){next_token(in), first};
        expect(in, ";");
        emit_control(in, !is_guarded ? branch : is_negated ? branch_unless : branch_if, guard, 0);
    } else {
        if (is_guarded) emit_control(in, is_negated ? branch_if : branch_unless, guard, 0);
        read_unguarded(in);
        if (is_guarded) in->k->steps[first].extra = in->k->step_count - first;
    }
    if (in->now.modifier_count > 0) reject_instruction(in);
    in->now = (instruction){0};
}

static int compare_labels(const void *a, const void *b) {
    return strcmp(((const label *)a)->name, ((const label *)b)->name);
}

void end_kernel(parser *in) {
    *APPEND(in->labels, in->label_count) = (label){"", 0}; /* qsort() may not be given NULL */
    size_t count = (size_t)in->label_count;
    qsort(in->labels, count, sizeof(label), compare_labels);
    for (const label *l = in->labels + 1; l < in->labels + count; l++)
        if (compare_labels(l - 1, l) == 0) die("%s is defined twice", l->name);
    emit_control(in, stop, SLOT_ZERO, 0);
    for (int i = 0; i < in->branch_count; i++) {
        const label *from = &in->branches[i];
        const label *to = bsearch(from, in->labels, count, sizeof(label), compare_labels);
        if (!to) die("%s is not defined", from->name);
        in->k->steps[from->position].extra = to->position - from->position;
    }
    in->label_count = in->branch_count = 0;
}
