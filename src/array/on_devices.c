#include "array/on_devices.h"

#include "array/spec.h"
#include "team/agree.h"

#include <stdlib.h>
#include <stowage/on_devices.h>
#include <string.h>

static int cut_axis(const stow_spec *spec) { return stow_nested_axis(spec->order, spec->ndim, 0); }

static stow_status create_tile(const stow_spec *spec, stow_device *device, const stow_box *box,
                               stow_device_tile *out) {
    stow_tile tile = stow_tile_of(spec, box);
    stow_form form = stow_spec_form(spec);
    stow_device_options options = {.offset = tile.first};
    for (int a = 0; a < spec->ndim; a++) {
        form.shape[a] = box->hi[a] - box->lo[a] + spec->axis[a].width[0] + spec->axis[a].width[1];
        options.strides[a] = tile.strides[a];
        options.offset -= spec->axis[a].width[0] * tile.strides[a];
    }
    STOW_TRY(stow_device_array_create(device, &form, NULL, &options, &out->with_ghosts));
    stow_device_view *whole = &out->with_ghosts->view;
    for (int a = 0; a < spec->ndim; a++)
        whole->cells.start[a] = box->lo[a] - spec->axis[a].width[0];
    stow_device_view cells = stow_device_view_of_box(whole, box);
    return stow_device_array_share(out->with_ghosts, &cells, &out->cells);
}

static stow_status create_tiles(stow_array *array) {
    const stow_spec *spec = &array->spec;
    const stow_device_list *devices = &array->team->devices;
    const stow_box own = stow_partition_box(&array->partition, array->team->rank);
    const int a = spec->ndim > 0 ? cut_axis(spec) : 0;
    int64_t rows = spec->ndim > 0 ? own.hi[a] - own.lo[a] : 1;
    int count = stow_box_count(spec->ndim, &own) > 0 ? (int)stow_min64(rows, devices->count) : 0;
    array->tiles = calloc(1, sizeof *array->tiles + (size_t)count * sizeof(stow_device_tile));
    if (!array->tiles) return STOW_NO_MEMORY();
    array->tiles->count = count;
    for (int i = 0; i < count; i++) {
        stow_box box = own;
        box.lo[a] = own.lo[a] + stow_even_cut(rows, count, i);
        box.hi[a] = own.lo[a] + stow_even_cut(rows, count, i + 1);
        STOW_TRY(create_tile(spec, devices->devices[i], &box, &array->tiles->tiles[i]));
    }
    return STOW_OK;
}

stow_status stow_array_take_devices(stow_array *array) {
    stow_team *team = array->team;
    if (team->devices.count == 0) STOW_TRY(stow_team_choose_devices(team, NULL));
    return stow_agree(team, create_tiles(array));
}

static const stow_device_tile *tile_at(const stow_array *array, int position) {
    static const stow_device_tile none;
    return position >= 0 && position < stow_array_device_tile_count(array)
               ? &array->tiles->tiles[position]
               : &none;
}

int stow_array_device_tile_count(const stow_array *array) {
    return array && array->tiles ? array->tiles->count : 0;
}

stow_device_array *stow_array_device_tile(const stow_array *array, int position) {
    return tile_at(array, position)->cells;
}

stow_device_array *stow_array_device_tile_with_ghosts(const stow_array *array, int position) {
    return tile_at(array, position)->with_ghosts;
}

static stow_staged_lift make_room(const stow_staging *s, const stow_box *box,
                                  stow_direction direction) {
    const stow_spec *spec = &s->array->spec;
    stow_view room = {.dtype = spec->dtype, .ndim = spec->ndim, .itemsize = s->bytes};
    stow_box_shape(room.ndim, box, room.shape);
    memcpy(room.start, box->lo, sizeof room.start);
    stow_packed_strides(room.ndim, room.shape, room.itemsize, spec->order, room.strides);
    return (stow_staged_lift){&s->array->tiles,
                              {direction, room, s->skipped, -1},
                              stow_stage_reserve(s->stage, stow_view_count(&room) * room.itemsize)};
}

static bool is_outside(const stow_view *cells, const stow_box *box, int a) {
    return box->lo[a] < cells->start[a] || box->hi[a] > cells->start[a] + cells->shape[a];
}

/* Ghosts beside the rank's cells are, further along the cut, corners of a tile. */
static stow_status list_ghost_lifts(const stow_staging *s, const stow_box *box,
                                    const stow_staged_lift *whole) {
    const stow_array *array = s->array;
    const int a = cut_axis(&array->spec);
    bool stays_level = !array->spec.corners && !is_outside(&array->local, box, a);
    for (int i = 0; i < array->tiles->count; i++) {
        const stow_device_tile *tile = &array->tiles->tiles[i];
        const stow_view *reach = &(stays_level ? tile->cells : tile->with_ghosts)->view.cells;
        int64_t lo = stow_max64(box->lo[a], reach->start[a]);
        int64_t hi = stow_min64(box->hi[a], reach->start[a] + reach->shape[a]);
        if (lo >= hi) continue;
        stow_staged_lift part = *whole;
        part.at += (lo - box->lo[a]) * part.lift.host.strides[a];
        part.lift.host.start[a] = lo;
        part.lift.host.shape[a] = hi - lo;
        part.lift.ghosts_of = i;
        STOW_TRY(STOW_APPEND(&s->stage->lifts, part));
    }
    return STOW_OK;
}

stow_status stow_stage_box(const stow_staging *s, const stow_box *box, stow_direction direction,
                           stow_view *room, int64_t *at) {
    stow_staged_lift whole = make_room(s, box, direction);
    *room = whole.lift.host;
    *at = whole.at;
    for (int a = 0; a < room->ndim; a++)
        if (is_outside(&s->array->local, box, a)) return list_ghost_lifts(s, box, &whole);
    return STOW_APPEND(&s->stage->lifts, whole);
}

stow_status stow_stage_inner_ghosts(stow_stage *stage, const stow_array *array) {
    const int a = cut_axis(&array->spec);
    const stow_staging staging = {stage, array, 0, array->spec.itemsize};
    const stow_box own = stow_view_box(&array->local);
    for (int i = 0; i < array->tiles->count; i++) {
        for (int side = 0; side < 2; side++) {
            stow_box box = stow_view_box(&array->tiles->tiles[i].cells->view.cells);
            int64_t edge = side ? box.hi[a] : box.lo[a], width = array->spec.axis[a].width[side];
            box.lo[a] = side ? edge : stow_max64(edge - width, own.lo[a]);
            box.hi[a] = side ? stow_min64(edge + width, own.hi[a]) : edge;
            if (box.lo[a] == box.hi[a]) continue;
            stow_staged_lift way = make_room(&staging, &box, STOW_DOWNLOAD);
            STOW_TRY(STOW_APPEND(&stage->lifts, way));
            way.lift.direction = STOW_UPLOAD;
            way.lift.ghosts_of = i;
            STOW_TRY(STOW_APPEND(&stage->lifts, way));
        }
    }
    return STOW_OK;
}
