/* What the parts that read and decode PTX share. */
#ifndef TESTS_CUDA_STAND_IN_PTX_PARSER_H
#define TESTS_CUDA_STAND_IN_PTX_PARSER_H

#include "ptx.h"

enum { MOST_OPERANDS = 5, MOST_MODIFIERS = 8, MOST_ELEMENTS = 4 };

typedef struct type {
    char kind; /* 'b', 'u', 's', 'f', or 'p' for a predicate */
    int bits;
} type;

typedef struct operand {
    int count, slots[MOST_ELEMENTS]; /* several for {a, b} and for p|q */
    uint64_t offset;                 /* of [a+8] */
    space where;                     /* of the variable that it names, if it does */
} operand;

typedef struct instruction {
    const char *text; /* such as ld.global.u32 */
    int line;
    char *name, *modifiers[MOST_MODIFIERS]; /* without the types, and those that were taken */
    type types[2];
    int modifier_count, type_count, operand_count;
    operand operands[MOST_OPERANDS];
} instruction;

typedef struct symbol {
    const char *name;
    int slot, count; /* the count is that of %r<9>, or else 0 */
    variable *variable;
} symbol;

typedef struct label {
    const char *name;
    int position;
} label;

typedef struct parser {
    char *token; /* the next; empty at the end */
    int line;
    program result;
    kernel *k; /* the one being read */
    int variable_count, symbol_count, label_count, branch_count;
    symbol *symbols; /* those in scope, the innermost last */
    label *labels, *branches;
    instruction now;
} parser;

/* Adds an element to an array that only this has grown, and gives its address. */
#define APPEND(array, count)                                                                       \
    ((array) = make_room(array, count, sizeof *(array)), &(array)[(count)++])
void *make_room(void *array, int count, size_t element_bytes);

/* Tokens. The caller frees what the first returns. */
char *start_reading(parser *in, const char *text);
char *next_token(parser *in);
bool skip_if(parser *in, const char *token);
void expect(parser *in, const char *token);
void skip_line(parser *in);
bool is_at_number(const parser *in);
uint64_t read_number(parser *in);
bool is_type(const char *word, type *t); /* a word without its dot */
_Noreturn void reject(const parser *in, const char *what);

/* Operands, and their slots. */
operand read_operand(parser *in);
void use_variable(parser *in, variable *v);
int constant(parser *in, uint64_t value);
int temporary(parser *in);

/* Instructions. The one being decoded is `now`. */
void read_instruction(parser *in, const char *word);
void end_kernel(parser *in);
bool is_named(const parser *in, const char *name);
bool take(parser *in, const char *modifier);
void need_operands(const parser *in, int count);
static inline int slot_of(const parser *in, int position) {
    return in->now.operands[position].slots[0];
}

/* The step stays where it is until the next is emitted. */
step *emit(parser *in, handler *run, type t, int d, int a, int b, int c);
step *emit_as_written(parser *in, handler *run); /* with the instruction's type and operands */
void emit_move(parser *in, int to, int from);
void emit_sum(parser *in, int to, int a, int b);
int emit_negation(parser *in, int predicate); /* gives a temporary */

/* Takes .rn, .rz, .rm or .rp, which holds from the first call until the second. */
bool begin_rounding(parser *in);
void end_rounding(parser *in, bool was_changed);

/* Each emits the instruction's steps if it is of that family. */
bool decode_integer(parser *in);
bool decode_real(parser *in);
bool decode_comparison(parser *in);
bool decode_conversion(parser *in);
bool decode_move(parser *in);

#endif
