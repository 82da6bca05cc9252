#include "array/access/locator.h"

#include "core/copy/view.h"

#include <stdlib.h>

enum { LARGEST_GRID = 1 << 15 };

static int ascending(const void *a, const void *b) {
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

static stow_status find_edges(stow_ruler *ruler, const stow_near_tile *tiles, int count, int axis) {
    int64_t *edges = ruler->edges = calloc(2 * (size_t)count, sizeof *edges);
    if (!edges) return STOW_NO_MEMORY();
    size_t found = 0;
    for (const stow_near_tile *tile = tiles; tile < tiles + count; tile++) {
        if (!tile->cells.data) continue;
        edges[found++] = tile->cells.start[axis];
        edges[found++] = tile->cells.start[axis] + tile->cells.shape[axis];
    }
    qsort(edges, found, sizeof *edges, ascending);
    for (size_t i = 1; i < found; i++)
        if (edges[i] != edges[ruler->count]) edges[++ruler->count] = edges[i];
    return STOW_OK;
}

static void set_marks(stow_ruler *ruler) {
    ruler->first = ruler->edges[0];
    ruler->length = (uint64_t)(ruler->edges[ruler->count] - ruler->first);
    while (ruler->length > (uint64_t)STOW_MARKS << ruler->shift) ruler->shift++;
    for (int64_t mark = 0, stretch = 0; (uint64_t)mark << ruler->shift < ruler->length; mark++) {
        while (ruler->first + (mark << ruler->shift) >= ruler->edges[stretch + 1]) stretch++;
        ruler->marks[mark] = (uint16_t)stretch;
    }
}

static void enter_tile(stow_locator *locator, const stow_near_tile *tile, int axis, int64_t place) {
    if (axis == tile->cells.ndim) {
        locator->grid[place] = tile;
        return;
    }
    const stow_ruler *ruler = &locator->rulers[axis];
    int64_t lo = tile->cells.start[axis], hi = lo + tile->cells.shape[axis];
    for (int stretch = 0; stretch < ruler->count; stretch++)
        if (ruler->edges[stretch] >= lo && ruler->edges[stretch] < hi)
            enter_tile(locator, tile, axis + 1, place * ruler->count + stretch);
}

stow_status stow_locator_init(stow_locator *locator, const stow_near_tile *tiles, int count,
                              int favourite) {
    const int ndim = tiles->cells.ndim;
    int64_t places = 1;
    for (int a = 0; a < ndim; a++) {
        STOW_TRY(find_edges(&locator->rulers[a], tiles, count, a));
        places = stow_min64(places * locator->rulers[a].count, LARGEST_GRID + 1);
    }
    if (places == 0 || places > LARGEST_GRID) return STOW_OK;
    if (!(locator->grid = calloc((size_t)places, sizeof(void *)))) return STOW_NO_MEMORY();
    for (int a = 0; a < ndim; a++) set_marks(&locator->rulers[a]);
    for (int i = 1; i <= count; i++) {
        const stow_near_tile *tile = &tiles[(favourite + i) % count];
        if (tile->cells.data) enter_tile(locator, tile, 0, 0);
    }
    return STOW_OK;
}

void stow_locator_free(stow_locator *locator) {
    for (int a = 0; a < STOW_MAX_DIMS; a++) free(locator->rulers[a].edges);
    free(locator->grid);
}
