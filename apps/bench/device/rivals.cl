/* The kernels that somebody would write by hand for one float64 cube. */
#include "cube.h"
#include "device/kernels/threads.h"

#ifdef __CUDA__
typedef double double2 __attribute__((ext_vector_type(2)));
static_assert(GROUP == CUBE_GROUP, "the host launches groups of this size");
#endif

#define PARAMETERS cube c, GLOBAL double *__restrict to, GLOBAL const double *__restrict from

/* A GPU's thread takes one place of a line. A CPU's takes the whole line, and vectorises it. */
#if GROUP == 1
#define LINE GROUP_NUMBER
#define ALONG_LINE(k) for (long k = 0; k < c.edge; k++)
#else
#define PLACE (GROUP_NUMBER * GROUP + THREAD)
#define LINE (PLACE >> c.edge_log2)
#define ALONG_LINE(k) for (long k = PLACE & (c.edge - 1), once = 1; once; once = 0)
#endif

#if GROUP == 1 && defined(__clang__)
#define FETCH(at) __builtin_prefetch(at, 1)
#else
#define FETCH(at)
#endif
enum { ROWS_AHEAD = 32 };

STOW_PORTABLE long start_of_row(cube c, uint32_t row) {
    return c.first + (row >> c.edge_log2) * c.plane + (row & (c.edge - 1)) * c.row;
}

/* `low` is the first cell of a pencil, and `step` leads along it. */
STOW_PORTABLE void wrap_pencil(GLOBAL double *low, long step, uint32_t edge) {
    GLOBAL double *beyond = low + edge * step;
    const double first = low[0], last = beyond[-step];
    low[-step] = last;
    beyond[0] = first;
}

STOW_PORTABLE void wrap_axis(cube c, GLOBAL double *to, uint32_t axis, uint32_t line) {
    GLOBAL double *start = to + c.first + line * (axis == 0 ? c.row : c.plane);
    if (axis < 2) {
        ALONG_LINE(k) wrap_pencil(start + k, axis == 0 ? c.plane : c.row, c.edge);
        return;
    }
    ALONG_LINE(k) {
        FETCH(start + (k + ROWS_AHEAD) * c.row);
        FETCH(start + (k + ROWS_AHEAD) * c.row + c.edge);
        wrap_pencil(start + k * c.row, 1, c.edge);
    }
}

/* The strided faces are the slowest, so they start first. */
KERNEL wrap_two_faces(PARAMETERS) {
    wrap_axis(c, to, 2 - (LINE >> c.edge_log2), LINE & (c.edge - 1));
}

KERNEL wrap_six_faces(PARAMETERS) {
    UNROLLED for (uint32_t axis = 0; axis < 3; axis++) wrap_axis(c, to, axis, LINE);
}

KERNEL diffuse(PARAMETERS) {
    const long start = start_of_row(c, LINE);
    ALONG_LINE(k) {
        GLOBAL const double *u = from + start + k;
        const double around = u[-c.plane] + u[c.plane] + u[-c.row] + u[c.row] + u[-1] + u[1];
        to[start + k] = u[0] + c.alpha * (around - 6 * u[0]);
    }
}

/* The constant bound lets the loop be unrolled before `rows` is known. */
#define FOR_EACH_ROW(r) UNROLLED for (int r = 0; r < CUBE_BATCH; r++) if (r < rows)

STOW_PORTABLE void fill_rows(PARAMETERS, int rows) {
    const long start = start_of_row(c, LINE * rows);
    FOR_EACH_ROW(r) ALONG_LINE(k) to[start + r * c.row + k] = c.alpha;
}

KERNEL fill_one(PARAMETERS) { fill_rows(c, to, from, 1); }
KERNEL fill_batch(PARAMETERS) { fill_rows(c, to, from, CUBE_BATCH); }

/* All the loads come before any store, so that they are in flight together. */
STOW_PORTABLE void axpby_rows(PARAMETERS, int rows) {
    const long start = start_of_row(c, LINE * rows);
    ALONG_LINE(k) {
        double results[CUBE_BATCH];
        FOR_EACH_ROW(r) {
            const long at = start + r * c.row + k;
            results[r] = c.alpha * from[at] + c.beta * to[at];
        }
        FOR_EACH_ROW(r) to[start + r * c.row + k] = results[r];
    }
}

KERNEL axpby_one(PARAMETERS) { axpby_rows(c, to, from, 1); }
KERNEL axpby_batch(PARAMETERS) { axpby_rows(c, to, from, CUBE_BATCH); }

/* So many threads stand side by side in a tile, in so many rows. */
enum { TILE_LANES = GROUP == 1 ? 1 : CUBE_TILE, TILE_ROWS = GROUP / TILE_LANES };

#define OVER_TILE(down, across)                                                                    \
    for (int down = 0; down < CUBE_TILE; down += TILE_ROWS)                                        \
        for (int across = 0; across < CUBE_TILE; across += TILE_LANES)

/* Swaps the first and the last axis. The tile's spare column keeps its columns off one bank. */
KERNEL transpose(PARAMETERS) {
    DECLARE_SHARED double tile[CUBE_TILE][CUBE_TILE + 1];
    const uint32_t tiles_log2 = c.edge_log2 - CUBE_TILE_LOG2, last_tile = (1U << tiles_log2) - 1;
    const long k = (GROUP_NUMBER & last_tile) * CUBE_TILE;
    const long i = (GROUP_NUMBER >> tiles_log2 & last_tile) * CUBE_TILE;
    const long start = c.first + (GROUP_NUMBER >> 2 * tiles_log2) * c.row;
    const uint32_t row = THREAD / TILE_LANES, lane = THREAD % TILE_LANES;
    from += start + (i + row) * c.plane + k + lane;
    to += start + (k + row) * c.plane + i + lane;
    OVER_TILE(down, across) tile[row + down][lane + across] = from[down * c.plane + across];
    BARRIER();
    OVER_TILE(down, across) to[down * c.plane + across] = tile[lane + across][row + down];
}

/* Thread 0 gets the sum. */
STOW_PORTABLE double sum_of_group(double own, SHARED double *sums) {
    UNROLLED for (uint32_t others = GROUP / 2; others > 0; others /= 2) {
        if (THREAD >= others && THREAD < 2 * others) sums[THREAD] = own;
        BARRIER();
        if (THREAD < others) own += sums[THREAD + others];
    }
    return own;
}

/* Each group sums its stretch of a packed array, with several loads of 16 bytes in flight. */
KERNEL sum_stretches(PARAMETERS) {
    DECLARE_SHARED double sums[GROUP];
    GLOBAL const double2 *pairs = (GLOBAL const double2 *)(from + c.first + GROUP_NUMBER * c.terms);
    double2 lanes[CUBE_BATCH];
    UNROLLED for (int b = 0; b < CUBE_BATCH; b++) lanes[b] = 0;
    ROLLED for (long at = THREAD; at < c.terms / 2; at += CUBE_BATCH * GROUP)
        UNROLLED for (int b = 0; b < CUBE_BATCH; b++) lanes[b] += pairs[at + b * GROUP];
    UNROLLED for (int b = 1; b < CUBE_BATCH; b++) lanes[0] += lanes[b];
    const double sum = sum_of_group(lanes[0].x + lanes[0].y, sums);
    if (THREAD == 0) to[GROUP_NUMBER] = sum;
}

/* One group sums those sums, into the first of them. */
KERNEL sum_sums(PARAMETERS) {
    DECLARE_SHARED double sums[GROUP];
    double own = 0;
    for (long at = THREAD; at < c.terms; at += GROUP) own += to[at];
    own = sum_of_group(own, sums);
    if (THREAD == 0) to[0] = own;
}
