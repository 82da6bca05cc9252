/* The reverse update on devices: against a serial model, and against the host's rounding. */
#include "on_devices/tiles.h"
#include "support/boundaries.h"
#include "support/numbers.h"
#include "support/random.h"

#include <stdlib.h>
#include <stowage/enqueue.h>
#include <string.h>

/* Clones are the planner's business, and tested on the host. */
static bool has_clones(const crew *c, const stow_array *array) {
    const stow_spec *spec = stow_array_spec(array);
    int64_t cells = 0;
    for (int rank = 0; rank < c->size; rank++)
        cells += cells_in(spec->ndim, box_of_rank(array, rank));
    return cells > cells_in(spec->ndim, box_of_shape(spec->ndim, spec->shape));
}

static stow_view numeric_type(const crew *c, stow_dtype dtype) {
    stow_view type = random_type(random_cell_limit(c));
    type.dtype = dtype;
    type.itemsize = stow_dtype_size(dtype);
    return type;
}

static void add_ghosts(stow_array *array) {
    assert_ok((one_in(2) ? stow_ghosts_add : stow_ghosts_add_enqueue)(array));
}

static int64_t term_at(int rank, int tile, const cell *c) {
    uint64_t bits = 977U * (uint64_t)rank + 31U * (uint64_t)tile;
    for (int a = 0; a < c->ndim; a++) bits = bits * 0x9e3779b97f4a7c15 + (uint64_t)c->index[a];
    return (int64_t)(bits * 0xbf58476d1ce4e5b9 >> 57);
}

/* Sets every cell and ghost of a tile, and adds each to where it must end up. */
static void load_terms(const crew *c, stow_array *array, int position, const stow_view *totals) {
    const stow_spec *spec = stow_array_spec(array);
    stow_view tile = download_tile(array, position);
    FOR_EACH_CELL(at, tile.ndim, box_of_view(&tile)) {
        const int64_t term = term_at(c->rank, position, &at);
        store_number(tile.dtype, term, -term, element_at(&tile, at.index));
        const origin o = follow_boundaries(spec, at.index);
        const cell kept = across_seams(spec, o.index);
        if (!o.is_open && !o.is_fixed) *(int64_t *)element_at(totals, kept.index) += term;
    }
    assert_ok(
        stow_device_array_set(stow_array_device_tile_with_ghosts(array, position), &tile, NULL));
    free(tile.data);
}

static void assert_totals(const crew *c, stow_array *array, int position, const stow_view *totals) {
    const stow_view cells = stow_device_array_view(stow_array_device_tile(array, position)).cells;
    stow_view tile = download_tile(array, position);
    FOR_EACH_CELL(at, tile.ndim, box_of_view(&tile)) {
        const cell kept = across_seams(stow_array_spec(array), at.index);
        const int64_t total = axes_outside(&at, box_of_view(&cells)) > 0
                                  ? term_at(c->rank, position, &at)
                                  : *(int64_t *)element_at(totals, kept.index);
        char expected[LARGEST_NUMBER_BYTES];
        store_number(tile.dtype, total, -total, expected);
        assert_that(!memcmp(element_at(&tile, at.index), expected, (size_t)tile.itemsize),
                    "%s of tile %d differs from the model", cell_text(&at), position);
    }
    free(tile.data);
}

static void add_whole_numbers(const crew *c) {
    static const stow_dtype dtypes[] = {STOW_I8, STOW_U16, STOW_I32, STOW_U64, STOW_F64, STOW_C128};
    stow_view type = numeric_type(c, RANDOM_ITEM(dtypes));
    stow_array *array = random_array_in(c, &type, true);
    type.dtype = STOW_I64;
    type.itemsize = sizeof(int64_t);
    stow_view totals = random_model(type);
    const int cells = (int)stow_view_count(&type), tiles = stow_array_device_tile_count(array);
    for (int round = 0; round < 2 && !has_clones(c, array); round++) {
        memset(totals.data, 0, (size_t)cells * sizeof(int64_t));
        for (int i = 0; i < tiles; i++) load_terms(c, array, i, &totals);
        MPI_Allreduce(MPI_IN_PLACE, totals.data, cells, MPI_INT64_T, MPI_SUM, c->comm);
        add_ghosts(array);
        for (int i = 0; i < tiles; i++) assert_totals(c, array, i, &totals);
    }
    stow_array_destroy(array);
    free(totals.data);
}

/* Random fractions whose exponents differ a little, so that the order of the additions shows. */
static void store_fractions(const stow_view *view) {
    const int parts = view->dtype >= STOW_C64 ? 2 : 1, bytes = (int)view->itemsize / parts;
    FOR_EACH_CELL(at, view->ndim, box_of_view(view)) {
        for (int part = 0; part < parts; part++) {
            unsigned char *number = (unsigned char *)element_at(view, at.index) + part * bytes;
            random_bytes(number, bytes);
            number[bytes - 1] = (number[bytes - 1] & 0x80) | (0x3f + random_below(2));
        }
    }
}

/* A ghost of the rank goes to the one tile that is level with it, and the other tiles get zero. */
static void load_like_host(stow_array *array, int position, const stow_view *host) {
    const stow_view cells = stow_device_array_view(stow_array_device_tile(array, position)).cells;
    const int a = stow_array_spec(array)->order == STOW_ROW_MAJOR ? 0 : cells.ndim - 1;
    const bool is_last = position == stow_array_device_tile_count(array) - 1;
    stow_view tile = download_tile(array, position);
    FOR_EACH_CELL(at, tile.ndim, box_of_view(&tile)) {
        char *element = memset(element_at(&tile, at.index), 0, (size_t)tile.itemsize);
        if (tile.ndim == 0 || ((position == 0 || at.index[a] >= cells.start[a]) &&
                               (is_last || at.index[a] < cells.start[a] + cells.shape[a])))
            memcpy(element, element_at(host, at.index), (size_t)tile.itemsize);
    }
    assert_ok(
        stow_device_array_set(stow_array_device_tile_with_ghosts(array, position), &tile, NULL));
    free(tile.data);
}

static void add_fractions(const crew *c) {
    const stow_view type = numeric_type(c, (stow_dtype)random_between(STOW_F16, STOW_C128));
    splay_tables tables;
    stow_spec spec = random_spec_in(c, &type, true, &tables);
    stow_array *array = create_array(c->team, spec);
    spec.memory = STOW_MEMORY_SHARED;
    stow_array *on_host = create_array(c->team, spec);
    const stow_view host = stow_array_with_ghosts(on_host);
    const uint64_t seed = random_bits();
    random_seed(seed + 1 + (uint64_t)c->rank);
    store_fractions(&host);
    random_seed(seed);
    for (int i = 0; i < stow_array_device_tile_count(array); i++) load_like_host(array, i, &host);
    if (!has_clones(c, array)) {
        add_ghosts(array);
        assert_ok(stow_ghosts_add(on_host));
    }
    for (int i = 0; i < stow_array_device_tile_count(array); i++) {
        stow_view tile = download_tile(array, i);
        const stow_view cells = stow_device_array_view(stow_array_device_tile(array, i)).cells;
        FOR_EACH_CELL(at, tile.ndim, box_of_view(&cells)) {
            assert_that(!memcmp(element_at(&tile, at.index), element_at(&host, at.index),
                                (size_t)tile.itemsize),
                        "%s differs from the host's", cell_text(&at));
        }
        free(tile.data);
    }
    stow_array_destroy(array);
    stow_array_destroy(on_host);
}

TEST(every_tiles_ghosts_are_added) { check_device_property(80, add_whole_numbers); }
TEST(the_additions_have_the_hosts_order) { check_device_property(80, add_fractions); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_tiles_ghosts_are_added),
        cmocka_unit_test(the_additions_have_the_hosts_order),
    };
    return RUN_ON_ALL_RANKS(tests);
}
