#include "on_devices/tiles.h"

#include "support/boundaries.h"
#include "support/property.h"
#include "support/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { UNKNOWN_ERROR = 999, LONGEST_MESSAGE = 1024 };

int count_devices(void) {
    stow_device_list found;
    assert_ok(stow_devices_find(STOW_ANY_BACKEND, &found));
    return found.count;
}

void choose_devices(const crew *c) {
    static const char *const uneven[] = {"0", "0,1;1", "0,1,2;2,0;1"};
    if (stow_team_devices(c->team)->count > 0) return;
    const char *list = uneven[count_devices() < 3 ? count_devices() - 1 : 2];
    stow_affinity_options options = {.devices = case_seed() / 8 % 2 ? list : NULL};
    assert_ok(stow_team_choose_devices(c->team, &options));
}

stow_spec random_spec_in(const crew *c, const stow_view *type, bool on_devices,
                         splay_tables *tables) {
    stow_spec spec = random_spec(c, type, tables);
    if (!on_devices) return spec;
    choose_devices(c);
    while (spec.grain != STOW_GRAIN_RANK) spec = random_spec(c, type, tables);
    spec.memory = STOW_MEMORY_DEVICE;
    return spec;
}

stow_array *random_array_in(const crew *c, const stow_view *type, bool on_devices) {
    if (on_devices && should_wrap(type)) return random_wrapped_device_array(c, type);
    splay_tables tables;
    stow_array *array = create_array(c->team, random_spec_in(c, type, on_devices, &tables));
    const bool has_own_streams = one_in(4);
    for (int i = 0; i < stow_array_device_tile_count(array) && has_own_streams; i++) {
        stow_device *device = stow_device_array_view(stow_array_device_tile(array, i)).device;
        assert_ok(stow_array_set_stream(array, i, create_own_stream(device)));
    }
    return array;
}

stow_array *swappable_with(stow_array *array) {
    stow_array *other = NULL;
    assert_ok(stow_array_like(array, &other));
    if (stow_array_swap(array, other) == STOW_OK) return other;
    assert_non_null(strstr(stow_error_message(), "wrapped"));
    stow_array_destroy(other);
    return NULL;
}

static bool is_on_devices(const stow_array *array) {
    return stow_array_spec(array)->memory == STOW_MEMORY_DEVICE;
}

static stow_box box_of_tile(const stow_array *array, int position) {
    stow_view cells = stow_device_array_view(stow_array_device_tile(array, position)).cells;
    return box_of_view(&cells);
}

static void paint_tile(stow_device_array *tile) {
    stow_view paint = stow_device_array_view(tile).cells;
    paint.data = memset(allocate(paint.itemsize), PAINT, (size_t)paint.itemsize);
    memset(paint.strides, 0, sizeof paint.strides);
    assert_ok(stow_device_array_set(tile, &paint, NULL));
    free(paint.data);
}

static void load_tile(stow_device_array *tile, stow_queue *queue, const stow_view *model) {
    stow_device_view view = stow_device_array_view(tile);
    stow_view part = view.cells;
    part.data = element_at(model, part.start);
    memcpy(part.strides, model->strides, sizeof part.strides);
    assert_ok(stow_device_array_set(tile, &part, queue));
}

void load_cells(const crew *c, stow_array *array, const stow_view *model) {
    if (!is_on_devices(array)) {
        paint_margin(c, array);
        load_array(array, model);
    }
    int count = stow_array_device_tile_count(array);
    for (int i = 0; i < count; i++) paint_tile(stow_array_device_tile_with_ghosts(array, i));
    for (int i = 0; i < count; i++)
        load_tile(stow_array_device_tile(array, i), stow_array_queue(array, i), model);
}

stow_view download_tile(const stow_array *array, int position) {
    const stow_device_array *tile = stow_array_device_tile_with_ghosts(array, position);
    stow_view cells = stow_device_array_view(tile).cells, copy;
    assert_ok(stow_device_array_get_new(tile, NULL, &copy));
    memcpy(copy.start, cells.start, sizeof copy.start);
    return copy;
}

/* Or else the checks of the tiles might leave cells out. */
static void assert_tiles_cover_the_rank(const stow_array *array) {
    const stow_spec *spec = stow_array_spec(array);
    const stow_device_list *devices = stow_team_devices(stow_array_team(array));
    const stow_view local = stow_array_local(array);
    const int cut = spec->order == STOW_COLUMN_MAJOR && spec->ndim > 0 ? spec->ndim - 1 : 0;
    stow_box rest = box_of_view(&local);
    int64_t rows = cells_in(spec->ndim, rest) == 0 ? 0 : spec->ndim > 0 ? local.shape[cut] : 1;
    int count = stow_array_device_tile_count(array);
    if (spec->splay.kind == STOW_SPLAY_CUSTOM && count == (rows > 0)) { /* it may be wrapped */
        assert_true(count == 0 || same_box(spec->ndim, box_of_tile(array, 0), rest));
        return;
    }
    assert_int_equal(count, rows < devices->count ? rows : devices->count);
    for (int i = 0; i < count; i++) {
        stow_device_view whole =
            stow_device_array_view(stow_array_device_tile_with_ghosts(array, i));
        stow_box box = box_of_tile(array, i), wanted = rest;
        if (i < count - 1) rest.lo[cut] = wanted.hi[cut] = box.hi[cut];
        assert_true(same_box(spec->ndim, box, wanted));
        for (int a = 0; a < spec->ndim; a++) {
            wanted.lo[a] -= spec->axis[a].width[0];
            wanted.hi[a] += spec->axis[a].width[1];
        }
        assert_true(same_box(spec->ndim, box_of_view(&whole.cells), wanted));
        int64_t first = stow_device_array_view(stow_array_device_tile(array, i)).offset;
        assert_int_equal(first % (spec->alignment > 64 ? spec->alignment : 64), 0);
        assert_ptr_equal(whole.device, devices->devices[i]);
    }
}

static void assert_tile_holds(const stow_view *tile, stow_box owned, const stow_view *model) {
    FOR_EACH_CELL(c, tile->ndim, box_of_view(tile)) {
        const char *element = element_at(tile, c.index);
        if (axes_outside(&c, owned) > 0)
            assert_that(is_painted(element, tile->itemsize), "ghost %s was written", cell_text(&c));
        else
            assert_that(!memcmp(element, element_at(model, c.index), (size_t)tile->itemsize),
                        "cell %s differs from the model", cell_text(&c));
    }
}

void assert_holds(stow_array *array, const stow_view *model) {
    if (is_on_devices(array))
        assert_tiles_cover_the_rank(array);
    else
        assert_array_holds(array, model);
    for (int i = 0; i < stow_array_device_tile_count(array); i++) {
        stow_view tile = download_tile(array, i);
        assert_tile_holds(&tile, box_of_tile(array, i), model);
        free(tile.data);
    }
}

void assert_updated(const stow_array *array, const stow_view *model) {
    if (is_on_devices(array))
        assert_tiles_cover_the_rank(array);
    else
        assert_ghosts_match(array, model);
    for (int i = 0; i < stow_array_device_tile_count(array); i++) {
        stow_view tile = download_tile(array, i);
        stow_box owned = box_of_tile(array, i);
        assert_margin_matches(stow_array_spec(array), &tile, owned, owned, model);
        free(tile.data);
    }
}

void assert_same_message_everywhere(const crew *c) {
    char own[LONGEST_MESSAGE] = "", first[LONGEST_MESSAGE];
    snprintf(own, sizeof own, "%s", stow_error_message());
    MPI_Bcast(memcpy(first, own, sizeof own), sizeof first, MPI_CHAR, 0, c->comm);
    assert_string_equal(own, first);
}

static stow_device *any_device(void) {
    stow_device_list found;
    assert_ok(stow_devices_find(STOW_CUDA, &found));
    return found.devices[0];
}

stand_in_counts take_driver_counts(void) { return STAND_IN(any_device(), stand_in_take_counts)(); }

void fail_driver_call(int nth) { STAND_IN(any_device(), stand_in_fail)("*", nth, UNKNOWN_ERROR); }
