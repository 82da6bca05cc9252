/* The part of PTX that the project's kernels use: one entry with 64-bit parameters, whose threads
 * share nothing but global memory. Syntax and types are left for ptxas to check. */
#ifndef TESTS_CUDA_STAND_IN_PTX_H
#define TESTS_CUDA_STAND_IN_PTX_H

#include "driver.h"

enum { MOST_SLOTS = 64, MOST_INSTRUCTIONS = 256, MOST_PARAMETERS = 16, NAME_BYTES = 32 };

/* Each register, parameter and label is a slot of 64 bits. These come first. */
enum { SLOT_ZERO, SLOT_BLOCK, SLOT_BLOCK_THREADS, SLOT_THREAD, SPECIAL_SLOTS };

typedef enum operation {
    MOVE,
    ADD,
    SUBTRACT,
    MULTIPLY,
    MULTIPLY_ADD,
    DIVIDE,
    REMAINDER,
    IS_LESS,
    IS_NOT_LESS,
    TO_REAL,
    ADD_REAL,
    SUBTRACT_REAL,
    MULTIPLY_REAL,
    LOAD,
    STORE,
    BRANCH,
    RETURN
} operation;

/* It stands for the sum of the two. */
typedef struct operand {
    int slot;
    uint64_t constant;
} operand;

typedef struct instruction {
    operation does;
    int guard; /* a predicate's slot, or SLOT_ZERO for none */
    operand operands[4];
} instruction;

typedef struct program {
    char entry[NAME_BYTES];
    int parameter_count, parameters[MOST_PARAMETERS]; /* their slots */
    uint64_t first_values[MOST_SLOTS];                /* a label's is its instruction's position */
    int count;
    instruction instructions[MOST_INSTRUCTIONS];
} program;

/* Fills a zeroed program. It aborts on what it does not know. */
void parse_ptx(const char *text, program *p);

typedef struct launch {
    const program *code;
    uint64_t blocks, block_threads, arguments[MOST_PARAMETERS];
    block *buffers[MOST_USES]; /* those that the arguments point into; the rest are NULL */
} launch;

/* It aborts on an access that is misaligned or outside those buffers. */
void run_ptx(const launch *l);

#endif
