#include "array/access/buffers.h"

#include "array/access/request.h"
#include "core/copy/view.h"
#include "core/numerics/dtype.h"

#include <stdlib.h>

/* Its axes are turned and ordered so that the cells go upwards through the owner's window. */
typedef struct buffer {
    int owner;
    stow_view values;
    char *copy;                             /* the same packed, unless they are so already */
    int64_t offset, strides[STOW_MAX_DIMS]; /* in the window */
} buffer;

typedef STOW_LIST(buffer) buffers;

static stow_view packed(const buffer *b) {
    stow_view view = b->values;
    if (b->copy) view.data = b->copy;
    stow_packed_strides(view.ndim, view.shape, view.itemsize, STOW_ROW_MAJOR, view.strides);
    return view;
}

static void unload(void *cargo, bool delivers) {
    buffers *all = cargo;
    for (int64_t i = 0; i < all->count; i++) {
        const buffer *b = &all->items[i];
        stow_view got = packed(b);
        if (delivers && b->copy) stow_copy_elements(&b->values, &got);
        free(b->copy);
    }
    free(all->items);
}

static buffer line_up(const stow_array *array, int owner, const stow_view *values) {
    buffer b = {.owner = owner, .values = *values};
    b.offset = stow_window_offset(array, owner, values->start, b.strides);
    stow_nest nest = stow_nest_of(values->ndim, values->shape, b.strides, values->strides);
    b.offset += nest.to_shift;
    b.values.data = (char *)values->data + nest.from_shift;
    b.values.ndim = nest.depth;
    for (int a = 0; a < nest.depth; a++) {
        b.values.shape[a] = nest.loops[a].count;
        b.values.strides[a] = nest.loops[a].from;
        b.strides[a] = nest.loops[a].to;
    }
    return b;
}

static stow_status pack(const stow_operation *operation, buffer *b) {
    stow_view view = packed(b);
    bool is_aligned = (uintptr_t)view.data % (uintptr_t)stow_dtype_alignment(view.dtype) == 0;
    if (!operation->is_scaled && is_aligned &&
        stow_same_shape(view.ndim, view.strides, view.ndim, b->values.strides))
        return STOW_OK;
    if (!(view.data = b->copy = malloc((size_t)(stow_view_count(&view) * view.itemsize))))
        return STOW_NO_MEMORY();
    if (operation->is_scaled)
        stow_combine_elements(&view, &b->values, &operation->scaling);
    else if (operation->action != STOW_GETTING)
        stow_copy_elements(&view, &b->values);
    return STOW_OK;
}

stow_status stow_buffer_prepare(const stow_operation *operation, int owner, const stow_view *values,
                                stow_request **request) {
    if (!*request && !(*request = stow_request_create(operation, sizeof(buffers), unload)))
        return STOW_ERR_MEMORY;
    buffers *all = (*request)->cargo;
    STOW_TRY(STOW_APPEND(all, line_up(operation->array, owner, values)));
    return pack(operation, &all->items[all->count - 1]);
}

static stow_status add_runs(stow_runs *runs, const buffer *b, int axis, int64_t offset) {
    const stow_view *v = &b->values;
    if (axis == v->ndim) return stow_runs_add(runs, offset, v->itemsize);
    if (axis == v->ndim - 1 && b->strides[axis] == v->itemsize)
        return stow_runs_add(runs, offset, v->shape[axis] * v->itemsize);
    for (int64_t i = 0; i < v->shape[axis]; i++)
        STOW_TRY(add_runs(runs, b, axis + 1, offset + i * b->strides[axis]));
    return STOW_OK;
}

stow_status stow_buffers_send(const stow_operation *operation, stow_request *request) {
    const buffers *all = request->cargo;
    for (int64_t i = 0; i < all->count; i++) {
        const buffer *b = &all->items[i];
        stow_runs runs = {operation, request, b->owner, .buffer = packed(b).data};
        STOW_TRY(add_runs(&runs, b, 0, b->offset));
        STOW_TRY(stow_runs_issue(&runs));
    }
    return STOW_OK;
}
