/* From the operands of an instruction to slots. */
#include "ptx_parser.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

int temporary(parser *in) { return in->k->slot_count++; }

int constant(parser *in, uint64_t value) {
    kernel *k = in->k;
    for (int i = 0; i < k->constant_count; i++)
        if (k->constants[i] == value) return -1 - i;
    *APPEND(k->constants, k->constant_count) = value;
    return -k->constant_count;
}

void use_variable(parser *in, variable *v) {
    kernel *k = in->k;
    for (int i = 0; i < k->variable_count; i++)
        if (k->variables[i] == v) return;
    if (k->variable_count == MOST_VARIABLES) reject(in, "a kernel with so many variables");
    k->variables[k->variable_count++] = v;
}

/* Which of the symbol's registers the name is, or -1. */
static int index_in(const symbol *s, const char *name) {
    const char *prefix = s->name;
    while (*prefix && *prefix == *name) prefix++, name++;
    if (*prefix) return -1;
    if (s->count == 0) return *name ? -1 : 0;
    if (!isdigit((unsigned char)*name)) return -1;
    char *end = NULL;
    long index = strtol(name, &end, 10);
    return !*end && index < s->count ? (int)index : -1;
}

static int special_slot(parser *in, const char *name) {
    static const char *const names[] = {[SLOT_THREAD] = "%tid.x",
                                        [SLOT_BLOCK] = "%ctaid.x",
                                        [SLOT_BLOCK_THREADS] = "%ntid.x",
                                        [SLOT_BLOCKS] = "%nctaid.x"};
    for (int slot = SLOT_THREAD; slot < COUNT_OF(names); slot++)
        if (strcmp(names[slot], name) == 0) return slot;
    if (strcmp(name, "_") == 0) return temporary(in);
    reject(in, name);
}

static int read_slot(parser *in, operand *o) {
    if (is_at_number(in)) return constant(in, read_number(in));
    if (skip_if(in, "!")) return emit_negation(in, read_slot(in, o));
    const char *name = next_token(in);
    for (int i = in->symbol_count; i-- > 0;) {
        const symbol *s = &in->symbols[i];
        int index = index_in(s, name);
        if (index < 0) continue;
        if (!s->variable) return s->slot + index;
        use_variable(in, s->variable);
        o->where = s->variable->where;
        return constant(in, s->variable->address);
    }
    return special_slot(in, name);
}

operand read_operand(parser *in) {
    operand o = {0};
    bool is_list = skip_if(in, "{"), is_address = !is_list && skip_if(in, "[");
    do {
        if (o.count == MOST_ELEMENTS) reject(in, "so long a vector");
        int slot = read_slot(in, &o);
        o.slots[o.count++] = slot;
    } while (skip_if(in, is_list ? "," : "|"));
    if (is_address && (skip_if(in, "+") || is_at_number(in))) o.offset = read_number(in);
    if (is_list || is_address) expect(in, is_list ? "}" : "]");
    return o;
}
