#include "core/copy/view.h"

#include "core/copy/stamp.h"
#include "core/copy/strided.h"
#include "core/numerics/dtype.h"
#include "core/os/pointers.h"

#include <stdlib.h>
#include <string.h>

enum { FILL_PATTERN_BYTES = 4096 };

int64_t stow_view_count(const stow_view *view) {
    return view ? stow_shape_count(view->ndim, view->shape) : 0;
}

stow_status stow_check_reach(int ndim, const int64_t *shape, const int64_t *strides) {
    for (int a = 0; a < ndim; a++) {
        int64_t limit = STOW_MAX_BYTES / stow_max64(shape[a], 1);
        if (strides[a] > limit || strides[a] < -limit)
            return STOW_FAIL(STOW_ERR_ARGUMENT, "strides %s reach beyond 2^58 bytes",
                             stow_tuple_text(ndim, strides).text);
    }
    return STOW_OK;
}

stow_status stow_check_view_layout(const stow_view *view) {
    if (!view) return STOW_FAIL(STOW_ERR_ARGUMENT, "the view is NULL");
    int64_t itemsize = 0;
    STOW_TRY(stow_resolve_itemsize(view->dtype, view->itemsize, &itemsize));
    if (view->itemsize != itemsize)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the view's itemsize is not set");
    STOW_TRY(stow_check_shape(view->ndim, view->shape, itemsize));
    STOW_TRY(stow_check_reach(view->ndim, view->shape, view->strides));
    if (!view->data && stow_view_count(view) > 0)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the view of %s has NULL data", STOW_TYPE_TEXT(view));
    return stow_stamp_check(view);
}

stow_status stow_check_view(const stow_view *view) {
    STOW_TRY(stow_check_view_layout(view));
    return stow_check_host_memory(view->data, stow_view_count(view) * view->itemsize,
                                  "the view's data");
}

stow_status stow_view_wrap(void *data, stow_dtype dtype, int64_t itemsize, int ndim,
                           const int64_t *shape, stow_order order, stow_view *out) {
    STOW_NEED(out);
    stow_view view = {.data = data, .dtype = dtype, .ndim = ndim};
    STOW_TRY(stow_resolve_itemsize(dtype, itemsize, &view.itemsize));
    STOW_TRY(stow_check_shape(ndim, shape, view.itemsize));
    STOW_TRY(stow_check_order(order));
    for (int a = 0; a < ndim; a++) view.shape[a] = shape[a];
    stow_packed_strides(ndim, view.shape, view.itemsize, order, view.strides);
    STOW_TRY(stow_check_view_layout(&view));
    *out = view;
    return STOW_OK;
}

stow_view stow_view_of_box(const stow_view *view, const stow_box *box) {
    stow_view part = *view;
    int64_t offset = 0;
    for (int a = 0; a < view->ndim; a++) {
        offset += (box->lo[a] - view->start[a]) * view->strides[a];
        part.start[a] = box->lo[a];
        part.shape[a] = box->hi[a] - box->lo[a];
    }
    part.data = view->data && stow_view_count(&part) > 0 ? (char *)view->data + offset : NULL;
    return part;
}

static int64_t resolve_bound(int64_t bound, int64_t extent, int64_t step, int64_t omitted) {
    if (bound == STOW_NONE) return omitted;
    if (bound < 0) bound += extent;
    return step > 0 ? stow_min64(stow_max64(bound, 0), extent)
                    : stow_min64(stow_max64(bound, -1), extent - 1);
}

/* Rewrites a slice as its first index, its length (in `stop`) and its step. */
static stow_status resolve_slice(stow_slice *slice, int axis, int64_t extent) {
    if (slice->is_index) {
        if (slice->start < -extent || slice->start >= extent)
            return STOW_FAIL(STOW_ERR_ARGUMENT,
                             "index %" PRId64 " is outside axis %d, of extent %" PRId64,
                             slice->start, axis, extent);
        if (slice->start < 0) slice->start += extent;
        return STOW_OK;
    }
    int64_t step = slice->step == STOW_NONE ? 1 : slice->step;
    if (step == 0) return STOW_FAIL(STOW_ERR_ARGUMENT, "the step on axis %d is zero", axis);
    int64_t start = resolve_bound(slice->start, extent, step, step > 0 ? 0 : extent - 1);
    int64_t stop = resolve_bound(slice->stop, extent, step, step > 0 ? extent : -1);
    int64_t span = step > 0 ? stop - start : start - stop;
    int64_t length = span > 0 ? (span - 1) / stow_abs64(step) + 1 : 0;
    *slice = stow_range(length > 0 ? start : 0, length, length > 1 ? step : 1);
    return STOW_OK;
}

stow_status stow_slice_layout(const stow_view *view, int count, const stow_slice *slices,
                              stow_view *out, int64_t *moved) {
    if (count < 0 || count > view->ndim)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "%d subscripts for a view of %d dimensions", count,
                         view->ndim);
    if (count > 0 && !slices) return STOW_FAIL(STOW_ERR_ARGUMENT, "the list of slices is NULL");
    stow_view part = {.data = view->data, .dtype = view->dtype, .itemsize = view->itemsize};
    int64_t offset = 0;
    for (int a = 0; a < view->ndim; a++) {
        stow_slice slice = a < count ? slices[a] : stow_all();
        STOW_TRY(resolve_slice(&slice, a, view->shape[a]));
        offset += slice.start * view->strides[a];
        if (slice.is_index) continue;
        part.shape[part.ndim] = slice.stop;
        part.strides[part.ndim] = slice.step * view->strides[a];
        part.start[part.ndim++] = view->start[a] + slice.start;
    }
    *moved = stow_view_count(&part) > 0 ? offset : 0;
    *out = part;
    return STOW_OK;
}

/* A slice may be indexed beyond its ends, as far as its parent may. */
static stow_stamp slice_stamp(const stow_view *view, int count, const stow_slice *slices) {
    const stow_stamp whole = stow_stamp_read(view);
    stow_stamp part = {.lease = whole.lease};
    for (int a = 0, kept = 0; a < view->ndim; a++) {
        stow_slice slice = a < count ? slices[a] : stow_all();
        if (slice.is_index || resolve_slice(&slice, a, view->shape[a]) != STOW_OK) continue;
        const int64_t last = slice.start + (slice.stop - 1) * slice.step;
        const int64_t room[2] = {stow_min64(slice.start, last),
                                 view->shape[a] - 1 - stow_max64(slice.start, last)};
        for (int side = 0; side < 2 && slice.stop > 0; side++)
            part.margin[kept][side ^ (slice.step < 0)] =
                whole.margin[a][side] == STOW_ANY_MARGIN
                    ? STOW_ANY_MARGIN
                    : stow_margin_of((room[side] + whole.margin[a][side]) / stow_abs64(slice.step));
        kept++;
    }
    return part;
}

stow_status stow_view_slice(const stow_view *view, int count, const stow_slice *slices,
                            stow_view *out) {
    STOW_NEED(out);
    STOW_TRY(stow_check_view_layout(view));
    int64_t moved = 0;
    const stow_view whole = *view;
    STOW_TRY(stow_slice_layout(&whole, count, slices, out, &moved));
    if (moved) out->data = (char *)out->data + moved;
    const stow_stamp stamp = slice_stamp(&whole, count, slices);
    stow_stamp_write(out, &stamp);
    return STOW_OK;
}

stow_status stow_view_transpose(const stow_view *view, const int *axes, stow_view *out) {
    STOW_NEED(out);
    STOW_TRY(stow_check_view_layout(view));
    if (axes) STOW_TRY(stow_check_permutation(view->ndim, axes));
    stow_view turned = *view;
    const stow_stamp before = stow_stamp_read(view);
    stow_stamp stamp = {.lease = before.lease};
    for (int a = 0; a < view->ndim; a++) {
        int from = axes ? axes[a] : view->ndim - 1 - a;
        turned.shape[a] = view->shape[from];
        turned.strides[a] = view->strides[from];
        turned.start[a] = view->start[from];
        memcpy(stamp.margin[a], before.margin[from], sizeof stamp.margin[a]);
    }
    stow_stamp_write(&turned, &stamp);
    *out = turned;
    return STOW_OK;
}

void stow_strides_reach(int ndim, const int64_t *shape, const int64_t *strides, int64_t *lowest,
                        int64_t *highest) {
    *lowest = *highest = 0;
    for (int a = 0; a < ndim; a++)
        *(strides[a] < 0 ? lowest : highest) += (shape[a] - 1) * strides[a];
}

bool stow_reaches_overlap(const stow_view *a, const stow_view *b, int64_t apart) {
    int64_t a_lowest, a_highest, b_lowest, b_highest;
    stow_strides_reach(a->ndim, a->shape, a->strides, &a_lowest, &a_highest);
    stow_strides_reach(b->ndim, b->shape, b->strides, &b_lowest, &b_highest);
    return apart + b_lowest < a_highest + a->itemsize && a_lowest < apart + b_highest + b->itemsize;
}

bool stow_may_overlap(const stow_view *a, const stow_view *b) {
    return stow_reaches_overlap(a, b, (int64_t)((uintptr_t)b->data - (uintptr_t)a->data));
}

bool stow_strides_nest(int ndim, const int64_t *shape, const int64_t *strides, int64_t itemsize) {
    for (int a = 0; a < ndim; a++) {
        int64_t inside = itemsize, stride = stow_abs64(strides[a]);
        for (int other = 0; other < ndim; other++)
            if (other != a && stow_abs64(strides[other]) <= stride)
                inside += (shape[other] - 1) * stow_abs64(strides[other]);
        if (shape[a] > 1 && stride < inside) return false;
    }
    return true;
}

void stow_copy_elements(const stow_view *to, const stow_view *from) {
    stow_strided copy;
    stow_strided_compile(&copy, to->ndim, to->shape, to->itemsize, to->strides, from->strides,
                         stow_view_count(to) * to->itemsize >= STOW_STREAMING_BYTES);
    stow_strided_run(&copy, to->data, from->data);
}

static stow_status copy_through_buffer(const stow_view *to, const stow_view *from) {
    stow_view buffer = *from;
    buffer.data = malloc((size_t)(stow_view_count(from) * from->itemsize));
    if (!buffer.data) return stow_explain(STOW_NO_MEMORY(), "copying between overlapping views");
    stow_packed_strides(from->ndim, from->shape, from->itemsize, STOW_ROW_MAJOR, buffer.strides);
    stow_copy_elements(&buffer, from);
    stow_copy_elements(to, &buffer);
    free(buffer.data);
    return STOW_OK;
}

stow_status stow_view_copy(const stow_view *to, const stow_view *from) {
    STOW_TRY(stow_check_view(to));
    STOW_TRY(stow_check_view(from));
    if (!STOW_SAME_TYPE(to, from))
        return STOW_FAIL(STOW_ERR_MISMATCH, "cannot copy a view of %s to one of %s",
                         STOW_TYPE_TEXT(from), STOW_TYPE_TEXT(to));
    if (stow_view_count(to) == 0) return STOW_OK;
    if (stow_may_overlap(to, from)) return copy_through_buffer(to, from);
    stow_copy_elements(to, from);
    return STOW_OK;
}

/* A fill is a copy from a source with zero strides. Repeating the value along the contiguous axis
 * first lets that copy move long runs. */
static void fill_from_pattern(stow_view view, int axis, const char *pattern, int64_t repeats) {
    int64_t rest = view.shape[axis] % repeats;
    stow_view runs = view, source = {.data = (void *)pattern};
    runs.itemsize *= repeats;
    runs.strides[axis] *= repeats;
    runs.shape[axis] /= repeats;
    stow_copy_elements(&runs, &source);
    view.data = (char *)view.data + (view.shape[axis] - rest) * view.itemsize;
    view.shape[axis] = 1;
    view.itemsize *= rest;
    if (rest > 0) stow_copy_elements(&view, &source);
}

stow_status stow_check_filling(const stow_view *view, stow_dtype dtype, const void *value) {
    STOW_NEED(value);
    if (dtype == view->dtype) return stow_check_host_memory(value, view->itemsize, "the value");
    return STOW_FAIL(STOW_ERR_MISMATCH, "the cells are %s, but the value is %s",
                     stow_dtype_name(view->dtype), stow_dtype_name(dtype));
}

stow_status stow_view_fill(const stow_view *view, stow_dtype dtype, const void *value) {
    STOW_TRY(stow_check_view(view));
    STOW_TRY(stow_check_filling(view, dtype, value));
    if (stow_view_count(view) == 0) return STOW_OK;
    for (int a = 0; a < view->ndim; a++) {
        int64_t repeats = stow_min64(FILL_PATTERN_BYTES / view->itemsize, view->shape[a]);
        if (view->strides[a] != view->itemsize || repeats < 2) continue;
        char pattern[FILL_PATTERN_BYTES];
        for (int64_t i = 0; i < repeats; i++)
            memcpy(pattern + i * view->itemsize, value, (size_t)view->itemsize);
        fill_from_pattern(*view, a, pattern, repeats);
        return STOW_OK;
    }
    stow_view element = {.data = (void *)value, .itemsize = view->itemsize};
    if (stow_may_overlap(view, &element)) {
        element.data = malloc((size_t)view->itemsize);
        if (!element.data) return STOW_NO_MEMORY();
        memcpy(element.data, value, (size_t)view->itemsize);
    }
    stow_copy_elements(view, &element);
    if (element.data != value) free(element.data);
    return STOW_OK;
}
