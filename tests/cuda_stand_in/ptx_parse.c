/* From the text of PTX to a program. */
#include "ptx.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define PUNCTUATION " \t\n,;()[]{}"

static const uint64_t dirt = 0xa5a5a5a5a5a5a5a5;

static const struct opcode {
    const char *name;
    operation does;
    int operands;
} opcodes[] = {{"mov.u32", MOVE, 2},
               {"mov.f64", MOVE, 2},
               {"cvt.u64.u32", MOVE, 2},
               {"cvta.to.global.u64", MOVE, 2},
               {"ld.param.u64", MOVE, 2},
               {"add.u64", ADD, 3},
               {"sub.u64", SUBTRACT, 3},
               {"mul.lo.u64", MULTIPLY, 3},
               {"mad.lo.u64", MULTIPLY_ADD, 4},
               {"mad.wide.u32", MULTIPLY_ADD, 4},
               {"div.u64", DIVIDE, 3},
               {"rem.u64", REMAINDER, 3},
               {"setp.lt.u64", IS_LESS, 3},
               {"setp.ge.u64", IS_NOT_LESS, 3},
               {"cvt.rn.f64.u64", TO_REAL, 2},
               {"add.rn.f64", ADD_REAL, 3},
               {"sub.rn.f64", SUBTRACT_REAL, 3},
               {"mul.rn.f64", MULTIPLY_REAL, 3},
               {"ld.global.f64", LOAD, 2},
               {"st.global.f64", STORE, 2},
               {"bra", BRANCH, 1},
               {"ret", RETURN, 0}};

typedef struct parser {
    program *p;
    char *rest;
    int slot_count;
    const char *names[MOST_SLOTS];
    bool is_defined[MOST_SLOTS];
} parser;

static char *next_word(parser *in) {
    char *word = strtok_r(NULL, PUNCTUATION, &in->rest);
    if (!word) die("the PTX ends too soon");
    return word;
}

static void expect(parser *in, const char *wanted) {
    const char *word = next_word(in);
    if (strcmp(word, wanted) != 0) die("%s is not imitated, only %s", word, wanted);
}

/* A label may be used before it is defined. */
static int slot_named(parser *in, const char *name) {
    for (int slot = 0; slot < in->slot_count; slot++)
        if (strcmp(in->names[slot], name) == 0) return slot;
    if (in->slot_count == MOST_SLOTS) die("the PTX has too many names");
    in->names[in->slot_count] = name;
    return in->slot_count++;
}

static int define(parser *in, const char *name, uint64_t value) {
    int slot = slot_named(in, name);
    if (in->is_defined[slot]) die("%s is defined twice", name);
    in->is_defined[slot] = true;
    in->p->first_values[slot] = value;
    return slot;
}

/* A whole number, 0d and the bits of a float64, a name, or a name plus a whole number. */
static operand read_operand(parser *in) {
    char *word = next_word(in), *plus = strchr(word, '+');
    if (strncmp(word, "0d", 2) == 0) return (operand){SLOT_ZERO, strtoull(word + 2, NULL, 16)};
    if (isdigit((unsigned char)*word)) return (operand){SLOT_ZERO, strtoull(word, NULL, 0)};
    if (plus) *plus = '\0';
    return (operand){slot_named(in, word), plus ? (uint64_t)strtoll(plus + 1, NULL, 0) : 0};
}

static void read_instruction(parser *in, const char *word) {
    if (in->p->count == MOST_INSTRUCTIONS) die("the PTX has too many instructions");
    instruction *i = &in->p->instructions[in->p->count++];
    if (*word == '@') {
        i->guard = slot_named(in, word + 1);
        word = next_word(in);
    }
    const struct opcode *known = opcodes, *end = opcodes + sizeof opcodes / sizeof *opcodes;
    while (strcmp(known->name, word) != 0)
        if (++known == end) die("%s is not imitated", word);
    i->does = known->does;
    for (int n = 0; n < known->operands; n++) i->operands[n] = read_operand(in);
}

static void read_directive(parser *in, const char *word) {
    program *p = in->p;
    if (strcmp(word, ".version") == 0 || strcmp(word, ".target") == 0) {
        next_word(in);
    } else if (strcmp(word, ".address_size") == 0) {
        expect(in, "64");
    } else if (strcmp(word, ".visible") == 0 && !*p->entry) {
        expect(in, ".entry");
        strncat(p->entry, next_word(in), sizeof p->entry - 1);
    } else if (strcmp(word, ".param") == 0 && p->parameter_count < MOST_PARAMETERS) {
        expect(in, ".u64");
        p->parameters[p->parameter_count++] = define(in, next_word(in), 0);
    } else if (strcmp(word, ".reg") == 0) {
        next_word(in);
        while (in->rest[strspn(in->rest, PUNCTUATION)] == '%') define(in, next_word(in), dirt);
    } else {
        die("this %s is not imitated", word);
    }
}

void parse_ptx(const char *text, program *p) {
    static const char *const special[SPECIAL_SLOTS] = {"", "%ctaid.x", "%ntid.x", "%tid.x"};
    size_t length = strlen(text);
    char *copy = memcpy(allocate_or_die(length + 1), text, length);
    for (char *at = copy; (at = strstr(at, "//"));) memset(at, ' ', strcspn(at, "\n"));
    parser in = {.p = p};
    for (int slot = 0; slot < SPECIAL_SLOTS; slot++) define(&in, special[slot], 0);
    for (char *word = strtok_r(copy, PUNCTUATION, &in.rest); word;
         word = strtok_r(NULL, PUNCTUATION, &in.rest)) {
        char *colon = strchr(word, ':');
        if (colon) {
            *colon = '\0';
            define(&in, word, (uint64_t)p->count);
        } else {
            (*word == '.' ? read_directive : read_instruction)(&in, word);
        }
    }
    for (int slot = 0; slot < in.slot_count; slot++)
        if (!in.is_defined[slot]) die("%s is not defined", in.names[slot]);
    free(copy);
}
