#include "array/shadow.h"

#include "array/handle/spec.h"
#include "array/runs.h"
#include "core/copy/form.h"
#include "device/scratch.h"

#include <string.h>

stow_shadow stow_shadow_of(const stow_array *array) {
    const int rank = array->team->rank;
    const bool is_stored = stow_partition_is_first_clone(&array->partition, rank);
    return (stow_shadow){stow_spec_form(&array->spec), stow_partition_box(&array->partition, rank),
                         .bytes = is_stored ? stow_array_own_bytes(array) : 0};
}

static stow_view packed_view(const stow_form *form, const stow_box *box, void *data) {
    stow_form part = *form;
    stow_box_shape(form->ndim, box, part.shape);
    stow_view view = stow_form_view(&part, data);
    for (int a = 0; a < form->ndim; a++) view.start[a] = box->lo[a];
    return view;
}

/* Where the device's memory is the host's, a copy there would gain nothing. */
static stow_status copy_tile(stow_shadow *shadow, const stow_device_tile *tile) {
    const stow_device_view *cells = &tile->cells->view;
    stow_device *device = cells->device;
    const stow_box box = stow_view_box(&cells->cells);
    stow_device_view copy = {.device = device, .cells = packed_view(&shadow->form, &box, NULL)};
    const int64_t bytes = stow_view_count(&copy.cells) * copy.cells.itemsize;
    if (device->runs_on_cpus || bytes > device->largest_buffer ||
        bytes > device->info.memory_bytes - device->allocated ||
        !STOW_RESERVE(&shadow->copies, shadow->copies.count + 1))
        return STOW_ERR_MEMORY;
    STOW_TRY(stow_device_allocate(device, bytes, &copy.buffer));
    shadow->copies.items[shadow->copies.count++] = copy;
    return stow_device_copy(stow_tile_queue(tile), &copy, cells, NULL);
}

stow_status stow_shadow_capture(stow_shadow *shadow, const stow_array *array) {
    if (shadow->bytes == 0) return STOW_OK;
    stow_status status = array->tiles ? STOW_OK : STOW_ERR_MEMORY;
    for (int i = 0; status == STOW_OK && i < array->tiles->count; i++)
        status = copy_tile(shadow, &array->tiles->tiles[i]);
    status = stow_array_drain(array, NULL, status);
    if (status != STOW_OK) (void)stow_shadow_land(shadow, status);
    if (status != STOW_ERR_MEMORY) return status;
    const stow_view to = packed_view(&shadow->form, &shadow->box, shadow->memory);
    return stow_array_read_cells(array, &to);
}

static stow_status download(const stow_shadow *shadow, const stow_device_view *copy) {
    const stow_view whole = packed_view(&shadow->form, &shadow->box, shadow->memory);
    const stow_box box = stow_view_box(&copy->cells);
    const stow_view part = stow_view_of_box(&whole, &box);
    stow_queue *queue = NULL;
    STOW_TRY(stow_copy_queue(copy->device, STOW_DOWNLOAD, &queue));
    return stow_queue_drain(queue, stow_device_transfer(queue, copy, &part, STOW_DOWNLOAD));
}

stow_status stow_shadow_land(stow_shadow *shadow, stow_status status) {
    STOW_FOR_EACH(copy, shadow->copies) {
        if (status == STOW_OK) status = download(shadow, copy);
        if (stow_device_enter(copy->device) != STOW_OK) continue;
        copy->device->ops->release(copy->buffer);
        copy->device->ops->leave();
    }
    free(shadow->copies.items);
    memset(&shadow->copies, 0, sizeof shadow->copies);
    return status;
}

int64_t stow_bytes_before(const stow_form *form, const stow_box *box, int64_t at) {
    int64_t index[STOW_MAX_DIMS], before = 0, inner = stow_box_count(form->ndim, box);
    if (inner == 0 || at >= stow_form_bytes(form)) return inner * form->itemsize;
    stow_unravel(form->ndim, form->shape, form->order, at / form->itemsize, index);
    for (int depth = 0; depth < form->ndim; depth++) {
        const int a = stow_nested_axis(form->order, form->ndim, depth);
        inner /= box->hi[a] - box->lo[a];
        before += (stow_min64(stow_max64(index[a], box->lo[a]), box->hi[a]) - box->lo[a]) * inner;
        if (index[a] < box->lo[a] || index[a] >= box->hi[a]) return before * form->itemsize;
    }
    return before * form->itemsize + at % form->itemsize;
}

void stow_shadow_scatter(const stow_form *form, const stow_box *box, int64_t start, int64_t end,
                         char *to, const char *from) {
    const int ndim = form->ndim;
    const stow_view whole = stow_form_view(form, NULL), packed = packed_view(form, box, NULL);
    stow_spec spec = {.ndim = ndim, .itemsize = form->itemsize, .order = form->order};
    memcpy(spec.shape, form->shape, sizeof spec.shape);
    const int64_t skipped = stow_bytes_before(form, box, start);
    int64_t at = start, shape[STOW_MAX_DIMS];
    stow_box both;
    for (stow_run run; stow_next_run(&spec, &at, end, &run);) {
        if (!stow_box_intersect(ndim, &run.box, box, &both)) continue;
        int64_t there = run.skipped - start, here = run.skipped - skipped;
        for (int a = 0; a < ndim; a++) {
            there += both.lo[a] * whole.strides[a];
            here += (both.lo[a] - box->lo[a]) * packed.strides[a];
        }
        stow_strided copy;
        stow_box_shape(ndim, &both, shape);
        stow_strided_compile(&copy, ndim, shape, run.bytes, whole.strides, packed.strides, false);
        stow_strided_run(&copy, to + there, from + here);
    }
}
