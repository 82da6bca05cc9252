/* Running a program, one thread after another. */
#include "ptx.h"

#include <inttypes.h>
#include <string.h>

typedef union value {
    uint64_t bits;
    double real;
} value;

static char *locate(const launch *l, uint64_t address) {
    if (address % sizeof(value) != 0) die("a kernel's address %#" PRIx64 " is misaligned", address);
    for (int i = 0; i < MOST_USES && l->buffers[i]; i++) {
        const block *b = l->buffers[i];
        uint64_t offset = address - b->address;
        if (offset < b->bytes && b->bytes - offset >= sizeof(value)) return b->contents + offset;
    }
    die("a kernel's address %#" PRIx64 " is outside the buffers that it was given", address);
}

static uint64_t divisor(value v) {
    if (v.bits == 0) die("a kernel divides by zero");
    return v.bits;
}

static value compute(operation does, value a, value b, value c) {
    switch (does) {
    case ADD: return (value){a.bits + b.bits};
    case SUBTRACT: return (value){a.bits - b.bits};
    case MULTIPLY: return (value){a.bits * b.bits};
    case MULTIPLY_ADD: return (value){a.bits * b.bits + c.bits};
    case DIVIDE: return (value){a.bits / divisor(b)};
    case REMAINDER: return (value){a.bits % divisor(b)};
    case IS_LESS: return (value){a.bits < b.bits};
    case IS_NOT_LESS: return (value){a.bits >= b.bits};
    case TO_REAL: return (value){.real = (double)a.bits};
    case ADD_REAL: return (value){.real = a.real + b.real};
    case SUBTRACT_REAL: return (value){.real = a.real - b.real};
    case MULTIPLY_REAL: return (value){.real = a.real * b.real};
    default: return a;
    }
}

static void run_thread(const launch *l, uint64_t *slots) {
    for (uint64_t next = 0; next < (uint64_t)l->code->count;) {
        const instruction *i = &l->code->instructions[next++];
        if (i->guard != SLOT_ZERO && !slots[i->guard]) continue;
        value v[4];
        for (int n = 0; n < 4; n++)
            v[n].bits = slots[i->operands[n].slot] + i->operands[n].constant;
        uint64_t *result = &slots[i->operands[0].slot];
        switch (i->does) {
        case RETURN: return;
        case BRANCH: next = v[0].bits; break;
        case LOAD: memcpy(result, locate(l, v[1].bits), sizeof *result); break;
        case STORE: memcpy(locate(l, v[0].bits), &v[1], sizeof v[1]); break;
        default: *result = compute(i->does, v[1], v[2], v[3]).bits;
        }
    }
}

/* Backwards, since a kernel may count on no order. */
void run_ptx(const launch *l) {
    for (uint64_t thread = l->blocks * l->block_threads; thread-- > 0;) {
        uint64_t slots[MOST_SLOTS];
        memcpy(slots, l->code->first_values, sizeof slots);
        for (int i = 0; i < l->code->parameter_count; i++)
            slots[l->code->parameters[i]] = l->arguments[i];
        slots[SLOT_BLOCK] = thread / l->block_threads;
        slots[SLOT_BLOCK_THREADS] = l->block_threads;
        slots[SLOT_THREAD] = thread % l->block_threads;
        run_thread(l, slots);
    }
}
