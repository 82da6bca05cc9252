/* What the host passes to the rivals' kernels. It has one layout in all three languages. */
#ifndef BENCH_DEVICE_CUBE_H
#define BENCH_DEVICE_CUBE_H

enum { CUBE_GROUP = 256, CUBE_TILE_LOG2 = 5, CUBE_TILE = 1 << CUBE_TILE_LOG2, CUBE_BATCH = 4 };

/* Both buffers have this layout, counted in elements. The edge is a power of two and at least a
 * tile, so that a thread finds its cell with no division and no test, as in a grid of three axes.
 */
typedef struct cube {
    long first, plane, row;
    unsigned edge, edge_log2;
    long terms; /* that a group sums */
    double alpha, beta;
} cube;

#endif
