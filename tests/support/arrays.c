#include "support/arrays.h"

#include "support/random.h"

#include <string.h>

enum { GHOST_ALLOWANCE = 3000, WIDEST_GHOST = 40 };

int64_t random_cell_limit(const crew *c) {
    if (one_in(40) && c->options.max_message_bytes == 0) return 40000;
    return one_in(3) ? 30 : 600;
}

static int random_width(int64_t extent) {
    if (extent * 2 < WIDEST_GHOST && one_in(5)) return (int)random_between(extent, 2 * extent + 2);
    return random_below(one_in(4) ? 7 : 3);
}

static double random_fixed_value(stow_dtype dtype) {
    if (dtype == STOW_BOOL) return random_below(2);
    return (double)random_between(dtype >= STOW_U8 && dtype <= STOW_U64 ? 0 : -100, 100);
}

static stow_axis random_axis(stow_dtype dtype, int64_t extent) {
    stow_axis axis = {.centring = one_in(2) ? STOW_CELL_CENTRED : STOW_NODE_CENTRED};
    bool periodic = one_in(3);
    for (int side = 0; side < 2; side++) {
        axis.width[side] = random_width(extent);
        axis.boundary[side] = periodic    ? STOW_BOUNDARY_PERIODIC
                              : one_in(3) ? STOW_BOUNDARY_OPEN
                                          : STOW_BOUNDARY_MIRROR;
        if (periodic || dtype == STOW_OPAQUE || !one_in(3)) continue;
        axis.boundary[side] = STOW_BOUNDARY_FIXED;
        axis.value[side] = random_fixed_value(dtype);
    }
    return axis;
}

/* Ghosts on all of many axes would dwarf the array, so axes get them while there is room. */
void choose_ghosts(stow_spec *spec) {
    int axes[STOW_MAX_DIMS];
    random_permutation(spec->ndim, axes);
    int64_t cells = 1;
    for (int a = 0; a < spec->ndim; a++) cells *= spec->shape[a] ? spec->shape[a] : 1;
    int64_t limit = 2 * cells + GHOST_ALLOWANCE;
    for (int i = 0; i < spec->ndim; i++) {
        int64_t extent = spec->shape[axes[i]] ? spec->shape[axes[i]] : 1;
        stow_axis axis = random_axis(spec->dtype, extent);
        int64_t grown = cells / extent * (extent + axis.width[0] + axis.width[1]);
        if (grown > limit) continue;
        spec->axis[axes[i]] = axis;
        cells = grown;
    }
    spec->corners = one_in(2);
}

/* With just enough room for the largest tile, apart from the random padding. */
static void choose_strides(stow_spec *spec, int parts) {
    stow_view room = {.dtype = spec->dtype, .itemsize = spec->itemsize, .ndim = spec->ndim};
    stow_layout *layout = NULL;
    assert_ok(
        stow_layout_create(&spec->splay, spec->ndim, spec->shape, spec->order, parts, &layout));
    for (int part = 0; part < parts; part++) {
        stow_box box;
        assert_ok(stow_layout_box(layout, part, &box));
        for (int a = 0; a < spec->ndim; a++) {
            int64_t extent =
                box.hi[a] - box.lo[a] + spec->axis[a].width[0] + spec->axis[a].width[1];
            if (extent > room.shape[a]) room.shape[a] = extent;
        }
    }
    stow_layout_destroy(layout);
    random_strides(&room, spec->strides);
}

stow_spec random_spec(const crew *c, const stow_view *type, splay_tables *tables) {
    stow_spec spec = {.dtype = type->dtype, .ndim = type->ndim, .itemsize = type->itemsize};
    memcpy(spec.shape, type->shape, sizeof spec.shape);
    spec.order = one_in(2) ? STOW_ROW_MAJOR : STOW_COLUMN_MAJOR;
    spec.grain = one_in(2) ? STOW_GRAIN_RANK : STOW_GRAIN_NODE;
    int parts = spec.grain == STOW_GRAIN_RANK ? c->size : stow_team_node_count(c->team);
    spec.splay = random_splay(spec.ndim, spec.shape, parts, tables);
    if (!one_in(8)) choose_ghosts(&spec);
    if (one_in(3)) choose_strides(&spec, parts);
    if (one_in(4)) spec.alignment = (int64_t)1 << random_below(one_in(8) ? 22 : 14);
    spec.uninitialised = one_in(4);
    if (spec.grain == STOW_GRAIN_RANK && one_in(3))
        spec.memory = one_in(2) ? STOW_MEMORY_PRIVATE : STOW_MEMORY_UNTOUCHED;
    return spec;
}

stow_status create_refused(stow_spec spec) {
    stow_array *array = (stow_array *)&spec;
    stow_status status = stow_array_create(world.team, &spec, &array);
    assert_null(array);
    return status;
}

stow_array *create_array(stow_team *team, stow_spec spec) {
    stow_array *array = NULL;
    assert_ok(stow_array_create(team, &spec, &array));
    return array;
}

stow_array *random_array(const crew *c, const stow_view *type) {
    splay_tables tables;
    return create_array(c->team, random_spec(c, type, &tables));
}

stow_box box_of_rank(const stow_array *array, int rank) {
    stow_box box;
    assert_ok(stow_array_box(array, rank, &box));
    return box;
}

stow_box box_with_ghosts(const stow_array *array, const stow_view *view) {
    stow_box box = box_of_view(view);
    if (cells_in(view->ndim, box) == 0) return box;
    if (stow_array_spec(array)->grain == STOW_GRAIN_RANK) { /* wrapped widths differ by rank */
        stow_view whole = stow_array_with_ghosts(array);
        return box_of_view(&whole);
    }
    for (int a = 0; a < view->ndim; a++) {
        box.lo[a] -= stow_array_spec(array)->axis[a].width[0];
        box.hi[a] += stow_array_spec(array)->axis[a].width[1];
    }
    return box;
}

void load_array(const stow_array *array, const stow_view *model) {
    stow_view local = stow_array_local(array);
    copy_cells(&local, model);
}

void paint_margin(const crew *c, stow_array *array) {
    stow_view tile = stow_array_tile(array);
    stow_box inside = box_of_view(&tile);
    assert_ok(stow_array_sync(array));
    if (stow_array_spec(array)->grain == STOW_GRAIN_RANK || leads_node(c)) {
        FOR_EACH_CELL(at, tile.ndim, box_with_ghosts(array, &tile)) {
            if (axes_outside(&at, inside) > 0)
                memset(element_at(&tile, at.index), PAINT, (size_t)tile.itemsize);
        }
    }
    assert_ok(stow_array_sync(array));
}

bool is_painted(const char *element, int64_t itemsize) {
    for (int64_t i = 0; i < itemsize; i++)
        if ((uint8_t)element[i] != PAINT) return false;
    return true;
}

void assert_array_holds(stow_array *array, const stow_view *model) {
    stow_view tile = stow_array_tile(array);
    stow_box inside = box_of_view(&tile);
    assert_cells_equal(&tile, model);
    FOR_EACH_CELL(at, tile.ndim, box_with_ghosts(array, &tile)) {
        if (axes_outside(&at, inside) > 0)
            assert_that(is_painted(element_at(&tile, at.index), tile.itemsize),
                        "ghost %s was overwritten", cell_text(&at));
    }
    assert_ok(stow_array_sync(array));
}
