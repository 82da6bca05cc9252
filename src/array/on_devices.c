#include "array/on_devices.h"

#include "array/handle/spec.h"
#include "device/failure.h"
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

static stow_rank_devices devices_of(const stow_array *array, int rank) {
    return (array->rank_devices ? array->rank_devices : array->team->rank_devices)[rank];
}

stow_tiling stow_tiling_of(const stow_array *array, int rank) {
    stow_tiling t = {.count = 1};
    if (!stow_is_on_devices(array)) return t;
    t.box = stow_partition_box(&array->partition, rank);
    t.axis = stow_device_cut_axis(&array->spec);
    const stow_rank_devices devices = devices_of(array, rank);
    const int64_t rows = array->spec.ndim > 0 ? t.box.hi[t.axis] - t.box.lo[t.axis] : 1;
    t.count =
        stow_box_count(array->spec.ndim, &t.box) > 0 ? (int)stow_min64(rows, devices.count) : 0;
    t.first_key = devices.count == 1 ? devices.first : 1;
    return t;
}

stow_box stow_tiling_box(const stow_tiling *tiling, int position) {
    stow_box box = tiling->box;
    const int a = tiling->axis;
    const int64_t rows = box.hi[a] - box.lo[a];
    box.hi[a] = box.lo[a] + stow_even_cut(rows, tiling->count, position + 1);
    box.lo[a] += stow_even_cut(rows, tiling->count, position);
    return box;
}

static stow_status allocate_tiles(stow_array *array, int count, int64_t alignment) {
    array->tiles = calloc(1, sizeof *array->tiles + (size_t)count * sizeof(stow_device_tile));
    if (!array->tiles) return STOW_NO_MEMORY();
    array->tiles->count = count;
    array->tiles->alignment = alignment;
    return STOW_OK;
}

static stow_status create_tiles(stow_array *array, const stow_array *model) {
    if (model && model->rank_devices) {
        const size_t bytes = (size_t)array->team->size * sizeof *array->rank_devices;
        if (!(array->rank_devices = malloc(bytes))) return STOW_NO_MEMORY();
        memcpy(array->rank_devices, model->rank_devices, bytes);
    }
    const stow_tiling tiling = stow_tiling_of(array, array->team->rank);
    STOW_TRY(allocate_tiles(array, tiling.count, array->spec.alignment));
    for (int i = 0; i < tiling.count; i++) {
        const stow_device_buffer *beside = model ? model->tiles->tiles[i].cells->buffer : NULL;
        const stow_box box = stow_tiling_box(&tiling, i);
        stow_device_tile *tile = &array->tiles->tiles[i];
        STOW_TRY(create_tile(
            &array->spec, beside ? beside->device : array->team->devices.devices[i], &box, tile));
        if (beside && beside->queue)
            STOW_TRY(stow_buffer_set_stream(tile->cells->buffer, beside->queue->native));
    }
    return STOW_OK;
}

static stow_status prepare_team(stow_team *team) {
    STOW_TAKE_TURN(team);
    if (team->devices.count == 0) STOW_TRY(stow_team_choose_devices(team, NULL));
    STOW_TRY(stow_transports_choose(team, team->devices.devices[0]));
    if (team->rank_devices) return STOW_OK;
    stow_rank_devices *all = calloc((size_t)team->size, sizeof *all);
    stow_status status = stow_agree(team, all ? STOW_OK : STOW_NO_MEMORY());
    if (status == STOW_OK) {
        all[team->rank] =
            (stow_rank_devices){team->devices.count, stow_device_key(team->devices.devices[0])};
        status = stow_team_gather(team, all, sizeof *all);
    }
    if (status == STOW_OK)
        team->rank_devices = all;
    else
        free(all);
    return status;
}

stow_status stow_array_take_devices(stow_array *array, const stow_array *model) {
    if (model) array->placement = model->placement;
    if (!model) STOW_TRY(prepare_team(array->team));
    stow_exports_free_retired(array->team);
    return stow_agree(array->team, create_tiles(array, model));
}

stow_status stow_array_adopt_tile(stow_array *array, stow_device_array *buffer, int64_t alignment) {
    stow_status status = allocate_tiles(array, buffer != NULL, alignment);
    if (status != STOW_OK || !buffer) {
        stow_device_array_destroy(buffer);
        return status;
    }
    array->tiles->tiles[0].with_ghosts = buffer;
    const stow_box box = stow_view_box(&array->local);
    const stow_device_view cells = stow_device_view_of_box(&buffer->view, &box);
    return stow_device_array_share(buffer, &cells, &array->tiles->tiles[0].cells);
}

bool stow_arrays_are_aligned(const stow_array *a, const stow_array *b) {
    if (a->partition.hash != b->partition.hash || stow_is_on_devices(a) != stow_is_on_devices(b))
        return false;
    if (!stow_is_on_devices(a) ||
        (a->placement == b->placement && (a->placement || a->spec.order == b->spec.order)))
        return true;
    for (int rank = 0; rank < a->team->size; rank++) {
        const stow_rank_devices of_a = devices_of(a, rank), of_b = devices_of(b, rank);
        const bool is_empty = of_a.count == 0 || of_b.count == 0;
        if (!is_empty && (of_a.count > 1 || of_b.count > 1 || of_a.first != of_b.first))
            return false;
    }
    return true;
}

stow_status stow_array_drain(const stow_array *array, const stow_exchange *ended,
                             stow_status status) {
    for (int i = 0; i < stow_array_device_tile_count(array); i++) {
        stow_queue *queue = stow_tile_queue(&array->tiles->tiles[i]);
        if (!ended || !stow_exchange_uses_queue(ended, queue))
            status = stow_queue_drain(queue, status);
    }
    return status;
}

stow_status stow_conclude_on_tiles(const stow_array *array, stow_status status, bool waits) {
    if (waits) return stow_agree(array->team, stow_array_drain(array, NULL, status));
    return stow_keep_device_failure(status);
}

stow_status stow_for_each_tile(const stow_array *a, const stow_array *b, stow_tile_work *work,
                               void *context) {
    for (int i = 0; i < a->tiles->count; i++) {
        const stow_device_tile *first = &a->tiles->tiles[i];
        const stow_device_tile *second = b ? &b->tiles->tiles[i] : first;
        stow_queue *queue = stow_tile_queue(first), *other = stow_tile_queue(second);
        STOW_TRY(stow_queue_follow(queue, other));
        STOW_TRY(work(context, queue, &first->cells->view, &second->cells->view));
        STOW_TRY(stow_queue_follow(other, queue));
    }
    return STOW_OK;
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

stow_queue *stow_array_queue(const stow_array *array, int position) {
    const stow_device_tile *tile = tile_at(array, position);
    return tile->cells ? stow_tile_queue(tile) : NULL;
}

stow_status stow_array_set_stream(stow_array *array, int position, void *stream) {
    STOW_NEED(array);
    const stow_device_tile *tile = tile_at(array, position);
    if (!tile->cells)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "there is no tile %d: this rank has %d on devices",
                         position, stow_array_device_tile_count(array));
    STOW_TRY(stow_array_check_idle(array));
    return stow_explain(stow_buffer_set_stream(tile->cells->buffer, stream),
                        "cannot set the tile's stream");
}
