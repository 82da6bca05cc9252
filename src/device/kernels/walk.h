/* From a walk to a group's patch, a thread's lines through it, and batches of words on a line. */
#ifndef STOW_DEVICE_KERNELS_WALK_H
#define STOW_DEVICE_KERNELS_WALK_H

#include "device/kernels/threads.h"

typedef struct patch {
    int64_t to, from; /* of its first element */
    int64_t to_across, from_across, to_down, from_down;
    uint32_t width, height, lanes_log2;
    bool goes_down;
} patch;

/* A function for each of OpenCL's address spaces: a walk is an argument, or lies in a table. */
#define DEFINE_PATCH_FINDER(name, space)                                                           \
    STOW_PORTABLE patch name(space const stow_walk *w, uint32_t number) {                          \
        patch p = {w->to,          w->from,          w->loops[0].to, w->loops[0].from,             \
                   w->loops[1].to, w->loops[1].from, w->patch[0],    w->patch[1],                  \
                   w->lanes_log2,  w->goes_down != 0};                                             \
        const int64_t across = (int64_t)take_digit(&number, w->loops[0].patches) * p.width;        \
        const int64_t down = (int64_t)take_digit(&number, w->loops[1].patches) * p.height;         \
        p.to += across * p.to_across + down * p.to_down;                                           \
        p.from += across * p.from_across + down * p.from_down;                                     \
        if (w->counts[0] - across < p.width) p.width = (uint32_t)(w->counts[0] - across);          \
        if (w->counts[1] - down < p.height) p.height = (uint32_t)(w->counts[1] - down);            \
        ROLLED for (uint32_t d = 2; d < w->depth; d++) {                                           \
            const uint32_t turn = take_digit(&number, w->loops[d].patches);                        \
            p.to += turn * w->loops[d].to;                                                         \
            p.from += turn * w->loops[d].from;                                                     \
        }                                                                                          \
        return p;                                                                                  \
    }

/* A GPU divides slowly, and the last digit needs no division. */
STOW_PORTABLE uint32_t take_digit(uint32_t *number, uint32_t base) {
    const uint32_t whole = *number;
    *number = base == 1 ? whole : whole < base ? 0 : whole / base;
    return whole - *number * base;
}

DEFINE_PATCH_FINDER(find_patch, )
DEFINE_PATCH_FINDER(find_patch_in_table, GLOBAL)

/* The elements that are left of one that this thread takes. */
typedef struct line {
    int64_t to, from, to_step, from_step;
    int32_t count;
} line;

STOW_PORTABLE uint32_t count_lines(patch p) { return GROUP > 1 && p.goes_down ? 1 : p.height; }

STOW_PORTABLE line find_line(patch p, uint32_t number) {
    const bool goes_down = GROUP > 1 && p.goes_down;
    const uint32_t column = THREAD & ((1U << p.lanes_log2) - 1), rows = GROUP >> p.lanes_log2;
    const uint32_t row = goes_down ? THREAD >> p.lanes_log2 : number;
    const uint32_t span =
        goes_down ? (p.height + rows - 1 - row) << p.lanes_log2 : p.width + GROUP - 1 - column;
    line l = {p.to + column * p.to_across + row * p.to_down,
              p.from + column * p.from_across + row * p.from_down,
              goes_down ? rows * p.to_down : GROUP * p.to_across,
              goes_down ? rows * p.from_down : GROUP * p.from_across,
              column < p.width ? (int32_t)(span / GROUP) : 0};
    return l;
}

/* A thread loads so many elements before it uses any, which hides the memory's latency. */
enum { BATCH = 4 };

STOW_PORTABLE line after_batch(line l) {
    l.to += BATCH * l.to_step;
    l.from += BATCH * l.from_step;
    l.count -= BATCH;
    return l;
}

#define FOR_EACH_LINE(number, p) ROLLED for (uint32_t number = 0; number < count_lines(p); number++)
#define FOR_EACH_BATCH(l, p)                                                                       \
    FOR_EACH_LINE(number_, p)                                                                      \
    ROLLED for (line l = find_line(p, number_); l.count > 0; l = after_batch(l))
#define IN_BATCH(k) UNROLLED for (int k = 0; k < BATCH; k++)

/* Words of 1, 2, 4 or 8 bytes. Those beyond the end of the line are 0. */
typedef struct batch {
    uint64_t of[BATCH];
} batch;

#define FOR_WORD_TYPE(bytes, DO)                                                                   \
    if ((bytes) == 8) {                                                                            \
        DO(uint64_t);                                                                              \
    } else if ((bytes) == 4) {                                                                     \
        DO(uint32_t);                                                                              \
    } else if ((bytes) == 2) {                                                                     \
        DO(uint16_t);                                                                              \
    } else {                                                                                       \
        DO(uint8_t);                                                                               \
    }

STOW_PORTABLE batch load_batch(GLOBAL const uint8_t *at, int64_t step, int32_t count,
                               uint32_t bytes) {
    batch b;
#define LOAD(type)                                                                                 \
    IN_BATCH(k) b.of[k] = k < count ? *(GLOBAL const type *)(at + k * step) : 0
    FOR_WORD_TYPE(bytes, LOAD);
    return b;
}

STOW_PORTABLE void store_batch(GLOBAL uint8_t *at, int64_t step, int32_t count, uint32_t bytes,
                               batch b) {
#define STORE(type)                                                                                \
    IN_BATCH(k)                                                                                    \
        if (k < count) *(GLOBAL type *)(at + k * step) = (type)b.of[k]
    FOR_WORD_TYPE(bytes, STORE);
}

/* Every kernel of one walk has these parameters. */
#define WALK_PARAMETERS                                                                            \
    stow_walk w, GLOBAL uint8_t *to, GLOBAL const uint8_t *from, GLOBAL int64_t *results

/* And every kernel of a table these. OpenCL 1.2 lets no pointer lie in memory. */
#define TABLE_PARAMETERS                                                                           \
    stow_table_launch launch, GLOBAL const uint8_t *table, GLOBAL uint8_t *b0, GLOBAL uint8_t *b1, \
        GLOBAL uint8_t *b2, GLOBAL uint8_t *b3, GLOBAL uint8_t *b4, GLOBAL uint8_t *b5,            \
        GLOBAL uint8_t *b6, GLOBAL uint8_t *b7
#define TABLE_BUFFER(n)                                                                            \
    (((n) < 4    ? (n) < 2    ? (n) == 0 ? b0 : b1                                                 \
                   : (n) == 2 ? b2                                                                 \
                              : b3                                                                 \
      : (n) < 6  ? (n) == 4 ? b4 : b5                                                              \
      : (n) == 6 ? b6                                                                              \
                 : b7) +                                                                           \
     launch.offsets[n])

/* This group's walk, and which of its patches the group takes. */
STOW_PORTABLE GLOBAL const stow_walk *find_walk(GLOBAL const uint8_t *start, uint32_t count,
                                                uint32_t *number) {
    GLOBAL const stow_walk *walks = (GLOBAL const stow_walk *)start;
    GLOBAL const uint32_t *first_groups = (GLOBAL const uint32_t *)(walks + count);
    uint32_t at = 0;
    ROLLED for (; count > 1; count -= count / 2) {
        if (first_groups[at + count / 2] <= GROUP_NUMBER) at += count / 2;
    }
    *number = GROUP_NUMBER - first_groups[at];
    return walks + at;
}

#endif
