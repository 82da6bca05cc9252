/* Finds the tile of this node that holds a cell, in a few instructions and with no division.
 *
 * The tiles' edges cut each axis into stretches, and so the node's part of the array into a grid.
 * Its size depends on the node alone, and it serves every kind of splay. */
#ifndef STOW_ARRAY_ACCESS_LOCATOR_H
#define STOW_ARRAY_ACCESS_LOCATOR_H

#include "array/access/locks.h"
#include "core/base/cpu.h"

typedef struct stow_near_tile {
    stow_view cells;
    uintptr_t origin; /* where the cell with index 0 would lie */
    stow_bands bands;
} stow_near_tile;

enum { STOW_MARKS = 256 };

typedef struct stow_ruler {
    int64_t first;
    uint64_t length;
    int shift;                  /* a mark stands every 2^shift cells */
    int count;                  /* of stretches */
    int64_t *edges;             /* count + 1 of them */
    uint16_t marks[STOW_MARKS]; /* the stretch that each lies in */
} stow_ruler;

typedef struct stow_locator {
    const stow_near_tile **grid; /* NULL where another node has the cells */
    stow_ruler rulers[STOW_MAX_DIMS];
} stow_locator;

/* Of tiles with the same box, `favourite` is found. If the grid would be huge it is left out, and
 * no cell is found. Free the locator whatever the status. */
stow_status stow_locator_init(stow_locator *locator, const stow_near_tile *tiles, int count,
                              int favourite);
void stow_locator_free(stow_locator *locator);

/* NULL if it does not know. The index may lie anywhere. */
STOW_INLINE const stow_near_tile *stow_locate_tile(const stow_locator *locator, int ndim,
                                                   const int64_t *index) {
    int64_t place = 0;
#pragma GCC unroll 3
    for (int a = 0; a < ndim; a++) {
        const stow_ruler *ruler = &locator->rulers[a];
        uint64_t distance = (uint64_t)index[a] - (uint64_t)ruler->first;
        if (distance >= ruler->length) return NULL;
        if (ruler->count == 1) continue;
        int64_t stretch = ruler->marks[distance >> ruler->shift];
        while (__builtin_expect(index[a] >= ruler->edges[stretch + 1], 0)) stretch++;
        place = place * ruler->count + stretch;
    }
    return locator->grid[place];
}

STOW_INLINE char *stow_cell_in(const stow_near_tile *tile, int ndim, const int64_t *index) {
    uintptr_t address = tile->origin;
    for (int a = 0; a < ndim; a++)
        address += (uintptr_t)index[a] * (uintptr_t)tile->cells.strides[a];
    return (char *)address; // NOLINT(performance-no-int-to-ptr)
}

/* Returns function(ndim, ...), with a constant for the usual numbers so that its loops unroll. */
#define STOW_RETURN_BY_NDIM(ndim, function, ...)                                                   \
    switch (ndim) {                                                                                \
    case 1: return function(1, __VA_ARGS__);                                                       \
    case 2: return function(2, __VA_ARGS__);                                                       \
    case 3: return function(3, __VA_ARGS__);                                                       \
    default: return function(ndim, __VA_ARGS__);                                                   \
    }

#endif
