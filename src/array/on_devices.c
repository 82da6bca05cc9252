#include "array/on_devices.h"

#include "array/spec.h"
#include "team/agree.h"

#include <stdlib.h>
#include <stowage/on_devices.h>
#include <string.h>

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
    const int a = stow_device_cut_axis(spec);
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
