/* Room in an exchange's stage for boxes of an array on devices, and the lifts that fill it. */
#include "array/on_devices.h"

#include <string.h>

/* Its bytes begin at the stage's end, and are added slab by slab. */
static stow_staged_lift make_room(const stow_staging *s, const stow_box *box,
                                  stow_direction direction) {
    const stow_spec *spec = &s->array->spec;
    stow_view room = {.dtype = spec->dtype, .ndim = spec->ndim, .itemsize = s->bytes};
    stow_box_shape(room.ndim, box, room.shape);
    memcpy(room.start, box->lo, sizeof room.start);
    stow_packed_strides(room.ndim, room.shape, room.itemsize, spec->order, room.strides);
    return (stow_staged_lift){&s->array->tiles, {direction, room, s->skipped, -1}, s->stage->bytes};
}

/* Narrows a lift to the rows from `lo` to `hi`. False if it has none of them. */
static bool keep_rows(stow_staged_lift *part, int a, int64_t lo, int64_t hi) {
    stow_view *host = &part->lift.host;
    lo = stow_max64(lo, host->start[a]);
    hi = stow_min64(hi, host->start[a] + host->shape[a]);
    part->at += (lo - host->start[a]) * host->strides[a];
    host->start[a] = lo;
    host->shape[a] = hi - lo;
    return lo < hi;
}

static bool keep_rows_of(stow_staged_lift *part, int a, const stow_device_array *tile) {
    const stow_view *cells = &tile->view.cells;
    return keep_rows(part, a, cells->start[a], cells->start[a] + cells->shape[a]);
}

/* Narrows a room to its slab for tile `i`; the end tiles get the ghosts beyond them. */
static bool keep_slab(stow_staged_lift *part, const stow_array *array, int i) {
    if (array->spec.ndim == 0) return true;
    const int a = stow_device_cut_axis(&array->spec);
    const stow_box own = stow_view_box(&array->tiles->tiles[i].cells->view.cells);
    return keep_rows(part, a, i > 0 ? own.lo[a] : INT64_MIN,
                     i < array->tiles->count - 1 ? own.hi[a] : INT64_MAX);
}

static stow_status add_slab(stow_stage *stage, int i, const stow_staged_lift *slab) {
    const stow_view *host = &slab->lift.host;
    return stow_stage_extend(stage, i, stow_view_count(host) * host->itemsize);
}

static bool is_outside(const stow_view *cells, const stow_box *box, int a) {
    return box->lo[a] < cells->start[a] || box->hi[a] > cells->start[a] + cells->shape[a];
}

/* Ghosts beside the rank's cells are, further along the cut, corners of a tile. */
static stow_status list_ghost_lifts(const stow_staging *s, const stow_box *box,
                                    const stow_staged_lift *slab) {
    const stow_array *array = s->array;
    const int a = stow_device_cut_axis(&array->spec);
    bool stays_level = !array->spec.corners && !is_outside(&array->local, box, a);
    for (int i = 0; i < array->tiles->count; i++) {
        const stow_device_tile *tile = &array->tiles->tiles[i];
        stow_staged_lift part = *slab;
        part.lift.ghosts_of = i;
        if (keep_rows_of(&part, a, stays_level ? tile->cells : tile->with_ghosts))
            STOW_TRY(STOW_APPEND(&s->stage->lifts, part));
    }
    return STOW_OK;
}

stow_status stow_stage_box(const stow_staging *s, const stow_box *box, stow_direction direction,
                           stow_view *room, int64_t *at) {
    const stow_staged_lift whole = make_room(s, box, direction);
    *room = whole.lift.host;
    *at = whole.at;
    bool is_ghosts = false;
    for (int a = 0; a < room->ndim; a++) is_ghosts |= is_outside(&s->array->local, box, a);
    for (int i = 0; i < s->array->tiles->count; i++) {
        stow_staged_lift slab = whole;
        if (!keep_slab(&slab, s->array, i)) continue;
        STOW_TRY(add_slab(s->stage, i, &slab));
        STOW_TRY(is_ghosts ? list_ghost_lifts(s, box, &slab) : STOW_APPEND(&s->stage->lifts, slab));
    }
    return STOW_OK;
}

/* They pass through the memory of the device that they come from. */
static stow_status stage_between_tiles(const stow_staging *s, const stow_box *box, int target) {
    const int64_t first = s->stage->lifts.count;
    STOW_TRY(stow_stage_box(s, box, STOW_DOWNLOAD, &(stow_view){0}, &(int64_t){0}));
    for (int64_t i = first, end = s->stage->lifts.count; i < end; i++) {
        stow_staged_lift way = s->stage->lifts.items[i];
        way.lift.direction = STOW_UPLOAD;
        way.lift.ghosts_of = target;
        STOW_TRY(STOW_APPEND(&s->stage->lifts, way));
    }
    return STOW_OK;
}

stow_status stow_stage_inner_ghosts(stow_stage *stage, const stow_array *array) {
    const int a = stow_device_cut_axis(&array->spec);
    const stow_staging staging = {stage, array, 0, array->spec.itemsize};
    const stow_box own = stow_view_box(&array->local);
    for (int i = 0; i < array->tiles->count; i++) {
        for (int side = 0; side < 2; side++) {
            stow_box box = stow_view_box(&array->tiles->tiles[i].cells->view.cells);
            int64_t edge = side ? box.hi[a] : box.lo[a], width = array->spec.axis[a].width[side];
            box.lo[a] = side ? edge : stow_max64(edge - width, own.lo[a]);
            box.hi[a] = side ? stow_min64(edge + width, own.hi[a]) : edge;
            if (box.lo[a] < box.hi[a]) STOW_TRY(stage_between_tiles(&staging, &box, i));
        }
    }
    return STOW_OK;
}
