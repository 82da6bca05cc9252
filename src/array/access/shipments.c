#include "array/access/shipments.h"

#include "array/access/request.h"
#include "core/copy/view.h"
#include "core/numerics/dtype.h"

#include <stdlib.h>

/* Its axes are turned and ordered so that the cells go upwards through the owner's window. */
typedef struct shipment {
    int owner;
    stow_view values;
    char *buffer;                           /* the same packed, unless they are so already */
    int64_t offset, strides[STOW_MAX_DIMS]; /* in the window */
} shipment;

typedef STOW_LIST(shipment) shipments;

static stow_view packed(const shipment *s) {
    stow_view view = s->values;
    if (s->buffer) view.data = s->buffer;
    stow_packed_strides(view.ndim, view.shape, view.itemsize, STOW_ROW_MAJOR, view.strides);
    return view;
}

static void unload(void *cargo, bool delivers) {
    shipments *all = cargo;
    for (int64_t i = 0; i < all->count; i++) {
        const shipment *s = &all->items[i];
        stow_view got = packed(s);
        if (delivers && s->buffer) stow_copy_elements(&s->values, &got);
        free(s->buffer);
    }
    free(all->items);
}

static shipment line_up(const stow_array *array, int owner, const stow_view *values) {
    shipment s = {.owner = owner, .values = *values};
    s.offset = stow_window_offset(array, owner, values->start, s.strides);
    stow_nest nest = stow_nest_of(values->ndim, values->shape, s.strides, values->strides);
    s.offset += nest.to_shift;
    s.values.data = (char *)values->data + nest.from_shift;
    s.values.ndim = nest.depth;
    for (int a = 0; a < nest.depth; a++) {
        s.values.shape[a] = nest.loops[a].count;
        s.values.strides[a] = nest.loops[a].from;
        s.strides[a] = nest.loops[a].to;
    }
    return s;
}

static stow_status pack(const stow_errand *errand, shipment *s) {
    stow_view view = packed(s);
    bool is_aligned = (uintptr_t)view.data % (uintptr_t)stow_dtype_alignment(view.dtype) == 0;
    if (!errand->is_scaled && is_aligned &&
        stow_same_shape(view.ndim, view.strides, view.ndim, s->values.strides))
        return STOW_OK;
    if (!(view.data = s->buffer = malloc((size_t)(stow_view_count(&view) * view.itemsize))))
        return STOW_NO_MEMORY();
    if (errand->is_scaled)
        stow_combine_elements(&view, &s->values, &errand->scaling);
    else if (errand->action != STOW_GETTING)
        stow_copy_elements(&view, &s->values);
    return STOW_OK;
}

stow_status stow_shipment_prepare(const stow_errand *errand, int owner, const stow_view *values,
                                  stow_request **request) {
    if (!*request && !(*request = stow_request_create(errand, sizeof(shipments), unload)))
        return STOW_ERR_MEMORY;
    shipments *all = (*request)->cargo;
    STOW_TRY(STOW_APPEND(all, line_up(errand->array, owner, values)));
    return pack(errand, &all->items[all->count - 1]);
}

static stow_status add_runs(stow_runs *runs, const shipment *s, int axis, int64_t offset) {
    const stow_view *v = &s->values;
    if (axis == v->ndim) return stow_runs_add(runs, offset, v->itemsize);
    if (axis == v->ndim - 1 && s->strides[axis] == v->itemsize)
        return stow_runs_add(runs, offset, v->shape[axis] * v->itemsize);
    for (int64_t i = 0; i < v->shape[axis]; i++)
        STOW_TRY(add_runs(runs, s, axis + 1, offset + i * s->strides[axis]));
    return STOW_OK;
}

stow_status stow_shipments_send(const stow_errand *errand, stow_request *request) {
    const shipments *all = request->cargo;
    for (int64_t i = 0; i < all->count; i++) {
        const shipment *s = &all->items[i];
        stow_runs runs = {errand, request, s->owner, .buffer = packed(s).data};
        STOW_TRY(add_runs(&runs, s, 0, s->offset));
        STOW_TRY(stow_runs_issue(&runs));
    }
    return STOW_OK;
}
