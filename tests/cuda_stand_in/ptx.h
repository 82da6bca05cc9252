/* An interpreter for the PTX that clang makes of plain kernels: no calls, nothing at the level of
 * warps, nothing approximate. It aborts on what it does not know. Syntax and types are left for
 * ptxas to check. Launches run under the driver's lock, so one at a time. */
#ifndef TESTS_CUDA_STAND_IN_PTX_H
#define TESTS_CUDA_STAND_IN_PTX_H

#include "driver.h"

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

enum { MOST_BLOCK_THREADS = 1024, MOST_VARIABLES = 96 };

/* A thread has a slot of 64 bits for each register, after these, and at negative indices one for
 * each constant. The bits above a value's width mean nothing, so most operations ignore widths. */
enum {
    SLOT_ZERO,
    SLOT_THREAD,
    SLOT_BLOCK,
    SLOT_BLOCK_THREADS,
    SLOT_BLOCKS,
    SLOT_RESUME, /* the step after the barrier at which the thread stands; 0 if it has ended */
    SLOT_CARRY,
    SPECIAL_SLOTS
};

/* An instruction is decoded to a step, or to a few. A handler runs its step and goes on to the next
 * by a tail call. It returns the target of a branch, or NULL when the thread stops. */
typedef struct step step;
typedef step *handler(step *s, uint64_t *r);

struct step {
    handler *run;
    int32_t d, a, b, c, e; /* the slots of the result and of the sources */
    int32_t extra;         /* the width of the type, unless the handler says otherwise */
    uint64_t mask, sign;   /* the type's bits, and its sign bit if it is a signed integer */
};

#define GO_ON() return s[1].run(s + 1, r)

/* A handler whose result is an expression of a, b, c and e. */
#define COMPUTE(name, result)                                                                      \
    static step *name(step *s, uint64_t *r) {                                                      \
        __attribute__((unused)) const uint64_t a = r[s->a], b = r[s->b], c = r[s->c], e = r[s->e]; \
        r[s->d] = (result);                                                                        \
        GO_ON();                                                                                   \
    }

/* To 64 bits, by the step's type. */
static inline uint64_t extended(const step *s, uint64_t x) {
    return ((x & s->mask) ^ s->sign) - s->sign;
}

typedef enum space { GENERIC, GLOBAL, SHARED, LOCAL, PARAMETER, CONSTANT } space;

/* What turns an address in the space into a generic one. */
static inline uint64_t window_of(space where) { return where > GLOBAL ? (uint64_t)where << 56 : 0; }

typedef struct variable {
    struct variable *next;
    space where;
    uint64_t address; /* in that space */
    size_t bytes;
    bool is_array;
    char *contents; /* if it is local, for each thread of a block */
} variable;

typedef struct kernel {
    struct kernel *next;
    char *name;
    unsigned most_threads;
    bool has_barriers;
    int slot_count, constant_count, step_count;
    uint64_t *constants;
    step *steps;
    int parameter_count, variable_count;
    variable *variables[MOST_VARIABLES]; /* the parameters, then the others that it names */
} kernel;

typedef struct program {
    kernel *kernels;
    variable *variables;
} program;

program parse_ptx(const char *text);
void free_ptx(program p);

typedef struct launch {
    const kernel *code;
    gpu device; /* as it was at the time, so that access enabled later does not count */
    unsigned blocks, block_threads;
    char arguments[]; /* with no padding between */
} launch;

/* It aborts on a fault: an access that is misaligned or out of bounds, a barrier at which the
 * threads do not meet, a division by zero, a trap. */
void run_ptx(const launch *l);

/* The memory that the running launch sees. Shared and local memory start dirty. */
void open_memory(const launch *l);
void start_block_memory(void);
void switch_thread_memory(unsigned thread, bool is_new);
void close_memory(void);

/* Those that load or store. The address is the sum of slots a and b; `mask` has the bits of it that
 * must be 0, `e` is the space and `c` the line. The value is in slot d. */
handler *loader_of(int bits, bool is_signed);
handler *storer_of(int bits);

#endif
