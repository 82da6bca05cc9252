/* Copies, transposes and fills, in words of 1 to 16 bytes. They need no float64. */
#include "device/kernels/walk.h"

enum { SQUARE_WORDS = GROUP == STOW_GPU_GROUP ? STOW_SQUARE_SIDE * (STOW_SQUARE_SIDE + 1) : 1 };

#if GROUP == 1
#ifdef __clang__
#define FETCH(at, for_writing) __builtin_prefetch(at, for_writing)
#else
#define FETCH(at, for_writing) prefetch(at, 1)
#endif
enum { FETCH_AHEAD = 32 };

/* A CPU wants plain loops, which its compiler vectorises. Its words have up to 8 bytes. Two strided
 * rows are twins, which share their cache lines and so go in one pass. */
#define COPY_ROWS(type)                                                                            \
    const int64_t size = sizeof(type), across[] = {p.to_across / size, p.from_across / size};      \
    const int64_t down[] = {p.to_down / size, p.from_down / size};                                 \
    GLOBAL type *restrict into = (GLOBAL type *)(to + p.to);                                       \
    GLOBAL const type *restrict out_of = (GLOBAL const type *)(from + p.from);                     \
    for (uint32_t row = 0; row < p.height; row++, into += down[0], out_of += down[1]) {            \
        if (across[0] == 1 && across[1] == 1) {                                                    \
            FETCH(out_of + down[1], 0);                                                            \
            FETCH(into + down[0], 1);                                                              \
            for (int64_t i = 0; i < p.width; i++) into[i] = out_of[i];                             \
        } else if (p.height == 2) {                                                                \
            for (int64_t i = 0; i < p.width; i++) {                                                \
                FETCH(out_of + (i + FETCH_AHEAD) * across[1], 0);                                  \
                FETCH(into + (i + FETCH_AHEAD) * across[0], 1);                                    \
                const type first = out_of[i * across[1]], twin = out_of[i * across[1] + down[1]];  \
                into[i * across[0]] = first;                                                       \
                into[i * across[0] + down[0]] = twin;                                              \
            }                                                                                      \
            break;                                                                                 \
        } else {                                                                                   \
            for (int64_t i = 0; i < p.width; i++) into[i * across[0]] = out_of[i * across[1]];     \
        }                                                                                          \
    }

STOW_PORTABLE void copy_patch(patch p, GLOBAL uint8_t *to, GLOBAL const uint8_t *from,
                              uint32_t bytes) {
    FOR_WORD_TYPE(bytes, COPY_ROWS);
}
#else
STOW_PORTABLE void copy_pairs(line l, GLOBAL uint8_t *to, GLOBAL const uint8_t *from) {
    word_pair got[BATCH];
    IN_BATCH(k)
        if (k < l.count) got[k] = *(GLOBAL const word_pair *)(from + k * l.from_step);
    IN_BATCH(k)
        if (k < l.count) *(GLOBAL word_pair *)(to + k * l.to_step) = got[k];
}

STOW_PORTABLE void copy_patch(patch p, GLOBAL uint8_t *to, GLOBAL const uint8_t *from,
                              uint32_t bytes) {
    FOR_EACH_BATCH(l, p) {
        if (bytes == sizeof(word_pair))
            copy_pairs(l, to + l.to, from + l.from);
        else
            store_batch(to + l.to, l.to_step, l.count, bytes,
                        load_batch(from + l.from, l.from_step, l.count, bytes));
    }
}
#endif

STOW_PORTABLE void fill_patch(patch p, GLOBAL uint8_t *to, uint32_t bytes, uint64_t low,
                              uint64_t high) {
    const word_pair both = {low, high};
    FOR_EACH_BATCH(l, p) {
        batch b;
        IN_BATCH(k) {
            const uint32_t at = (uint32_t)l.from + k * (uint32_t)l.from_step;
            b.of[k] = (at & 8 ? high : low) >> 8 * (at & 7);
        }
        if (bytes < sizeof both)
            store_batch(to + l.to, l.to_step, l.count, bytes, b);
        else
            IN_BATCH(k)
                if (k < l.count) *(GLOBAL word_pair *)(to + l.to + k * l.to_step) = both;
    }
}

/* Neighbouring threads read down the patch and write across it, so both sides are coalesced. The
 * square has a spare column, which spreads a column over the banks of shared memory. */
enum { SQUARE_ROWS = STOW_SQUARE_SIDE / BATCH }; /* that the threads take at once */

STOW_PORTABLE int32_t count_square_rows(uint32_t lanes, uint32_t rows) {
    const uint32_t lane = THREAD % STOW_SQUARE_SIDE, row = THREAD / STOW_SQUARE_SIDE;
    return lane < lanes ? (int32_t)((rows + SQUARE_ROWS - 1 - row) / SQUARE_ROWS) : 0;
}

STOW_PORTABLE void read_square(patch p, GLOBAL const uint8_t *from, uint32_t bytes,
                               SHARED uint64_t *square) {
    const uint32_t lane = THREAD % STOW_SQUARE_SIDE, row = THREAD / STOW_SQUARE_SIDE;
    const batch b =
        load_batch(from + p.from + lane * p.from_down + row * p.from_across,
                   SQUARE_ROWS * p.from_across, count_square_rows(p.height, p.width), bytes);
    IN_BATCH(k) square[(row + k * SQUARE_ROWS) * (STOW_SQUARE_SIDE + 1) + lane] = b.of[k];
}

STOW_PORTABLE void write_square(patch p, GLOBAL uint8_t *to, uint32_t bytes,
                                SHARED const uint64_t *square) {
    const uint32_t lane = THREAD % STOW_SQUARE_SIDE, row = THREAD / STOW_SQUARE_SIDE;
    batch b;
    IN_BATCH(k) b.of[k] = square[lane * (STOW_SQUARE_SIDE + 1) + row + k * SQUARE_ROWS];
    store_batch(to + p.to + lane * p.to_across + row * p.to_down, SQUARE_ROWS * p.to_down,
                count_square_rows(p.width, p.height), bytes, b);
}

STOW_PORTABLE void move_patch(patch p, GLOBAL uint8_t *to, GLOBAL const uint8_t *from,
                              uint32_t operation, uint32_t bytes, uint64_t low, uint64_t high,
                              SHARED uint64_t *square) {
    if (SQUARE_WORDS > 1 && operation == STOW_TRANSPOSE_WORDS) {
        read_square(p, from, bytes, square);
        BARRIER();
        write_square(p, to, bytes, square);
    } else if (operation == STOW_FILL_WORDS) {
        fill_patch(p, to, bytes, low, high);
    } else {
        copy_patch(p, to, from, bytes);
    }
}

KERNEL move(WALK_PARAMETERS) {
    DECLARE_SHARED uint64_t square[SQUARE_WORDS];
    move_patch(find_patch(&w, GROUP_NUMBER), to, from, w.operation, w.type.bytes, w.operands[0],
               w.operands[1], square);
}

KERNEL move_table(TABLE_PARAMETERS) {
    DECLARE_SHARED uint64_t square[SQUARE_WORDS];
    uint32_t number;
    GLOBAL const stow_walk *w = find_walk(table + launch.start, (uint32_t)launch.count, &number);
    move_patch(find_patch_in_table(w, number), TABLE_BUFFER(w->to_buffer),
               TABLE_BUFFER(w->from_buffer), w->operation, w->type.bytes, w->operands[0],
               w->operands[1], square);
}
