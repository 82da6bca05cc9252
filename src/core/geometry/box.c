#include "core/geometry/box.h"

#include <stdio.h>

int stow_even_part(int64_t n, int parts, int64_t index) {
    int64_t small = n / parts, longer = n % parts;
    int64_t in_longer = longer * (small + 1);
    return (int)(index < in_longer ? index / (small + 1) : longer + (index - in_longer) / small);
}

stow_status stow_check_order(stow_order order) {
    if (order == STOW_ROW_MAJOR || order == STOW_COLUMN_MAJOR) return STOW_OK;
    return STOW_FAIL(STOW_ERR_ARGUMENT, "order %d is neither row-major nor column-major",
                     (int)order);
}

stow_status stow_check_shape(int ndim, const int64_t *shape, int64_t itemsize) {
    if (ndim < 0 || ndim > STOW_MAX_DIMS)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "%d dimensions: there may be 0 to %d", ndim,
                         STOW_MAX_DIMS);
    if (ndim > 0 && !shape) return STOW_FAIL(STOW_ERR_ARGUMENT, "the shape is NULL");
    int64_t bytes = itemsize;
    for (int a = 0; a < ndim; a++) {
        if (shape[a] < 0)
            return STOW_FAIL(STOW_ERR_ARGUMENT, "shape %s has a negative extent",
                             stow_tuple_text(ndim, shape).text);
        if (__builtin_mul_overflow(bytes, stow_max64(shape[a], 1), &bytes) ||
            bytes > STOW_MAX_BYTES)
            return STOW_FAIL(STOW_ERR_ARGUMENT, "shape %s is too large: the limit is 2^58 bytes",
                             stow_tuple_text(ndim, shape).text);
    }
    return STOW_OK;
}

stow_status stow_check_index(int ndim, const int64_t *shape, const int64_t *index) {
    if (ndim > 0 && !index) return STOW_FAIL(STOW_ERR_ARGUMENT, "the index is NULL");
    for (int a = 0; a < ndim; a++)
        if (index[a] < 0 || index[a] >= shape[a])
            return STOW_FAIL(STOW_ERR_ARGUMENT, "index %s is outside shape %s",
                             stow_tuple_text(ndim, index).text, stow_tuple_text(ndim, shape).text);
    return STOW_OK;
}

stow_status stow_check_box(int ndim, const int64_t *shape, const stow_box *box) {
    for (int a = 0; a < ndim; a++)
        if (box->lo[a] < 0 || box->lo[a] > box->hi[a] || box->hi[a] > shape[a])
            return STOW_FAIL(STOW_ERR_ARGUMENT, "box %s does not lie within shape %s",
                             stow_box_text(ndim, box).text, stow_tuple_text(ndim, shape).text);
    return STOW_OK;
}

stow_status stow_check_permutation(int ndim, const int *axes) {
    unsigned seen = 0;
    for (int a = 0; a < ndim; a++) {
        if (axes[a] < 0 || axes[a] >= ndim || (seen >> axes[a] & 1))
            return STOW_FAIL(STOW_ERR_ARGUMENT,
                             "axes[%d] is %d, but the axes must be a permutation of 0 to %d", a,
                             axes[a], ndim - 1);
        seen |= 1U << axes[a];
    }
    return STOW_OK;
}

int64_t stow_shape_count(int ndim, const int64_t *shape) {
    int64_t count = 1;
    for (int a = 0; a < ndim; a++) count *= shape[a];
    return count;
}

bool stow_same_shape(int ndim, const int64_t *a, int other_ndim, const int64_t *b) {
    if (ndim != other_ndim) return false;
    for (int i = 0; i < ndim; i++)
        if (a[i] != b[i]) return false;
    return true;
}

void stow_packed_strides(int ndim, const int64_t *shape, int64_t itemsize, stow_order order,
                         int64_t *strides) {
    for (int depth = ndim - 1; depth >= 0; depth--) {
        int a = stow_nested_axis(order, ndim, depth);
        strides[a] = itemsize;
        itemsize *= stow_max64(shape[a], 1);
    }
}

void stow_unravel(int ndim, const int64_t *shape, stow_order order, int64_t position,
                  int64_t *index) {
    for (int depth = ndim - 1; depth >= 0; depth--) {
        int a = stow_nested_axis(order, ndim, depth);
        index[a] = position % shape[a];
        position /= shape[a];
    }
}

int64_t stow_ravel(int ndim, const int64_t *shape, stow_order order, const int64_t *index) {
    int64_t position = 0;
    for (int depth = 0; depth < ndim; depth++) {
        int a = stow_nested_axis(order, ndim, depth);
        position = position * shape[a] + index[a];
    }
    return position;
}

stow_box stow_whole_box(int ndim, const int64_t *shape) {
    stow_box box = {{0}, {0}};
    for (int a = 0; a < ndim; a++) box.hi[a] = shape[a];
    return box;
}

stow_box stow_cell_box(int ndim, const int64_t *index) {
    stow_box box = {{0}, {0}};
    for (int a = 0; a < ndim; a++) {
        box.lo[a] = index[a];
        box.hi[a] = index[a] + 1;
    }
    return box;
}

void stow_box_shape(int ndim, const stow_box *box, int64_t *shape) {
    for (int a = 0; a < ndim; a++) shape[a] = box->hi[a] - box->lo[a];
}

int64_t stow_box_count(int ndim, const stow_box *box) {
    int64_t count = 1;
    for (int a = 0; a < ndim; a++) count *= box->hi[a] - box->lo[a];
    return count;
}

bool stow_box_equal(int ndim, const stow_box *a, const stow_box *b) {
    return stow_same_shape(ndim, a->lo, ndim, b->lo) && stow_same_shape(ndim, a->hi, ndim, b->hi);
}

bool stow_box_intersect(int ndim, const stow_box *a, const stow_box *b, stow_box *overlap) {
    stow_box both = {{0}, {0}};
    for (int i = 0; i < ndim; i++) {
        both.lo[i] = stow_max64(a->lo[i], b->lo[i]);
        both.hi[i] = stow_min64(a->hi[i], b->hi[i]);
        if (both.lo[i] >= both.hi[i]) return false;
    }
    if (overlap) *overlap = both;
    return true;
}

stow_box stow_leading_box(int ndim, const int64_t *shape, stow_order order, int64_t first,
                          int64_t limit) {
    int64_t index[STOW_MAX_DIMS] = {0};
    stow_unravel(ndim, shape, order, first, index);
    stow_box box = stow_cell_box(ndim, index);
    for (int depth = ndim - 1; depth >= 0; depth--) {
        int a = stow_nested_axis(order, ndim, depth);
        int64_t taken = stow_min64(limit, shape[a] - index[a]);
        box.hi[a] = index[a] + taken;
        if (taken < shape[a]) break;
        limit /= shape[a];
    }
    return box;
}

stow_text stow_box_text(int ndim, const stow_box *box) {
    stow_text out = {"["};
    size_t used = 1;
    for (int a = 0; a < ndim && used < sizeof out.text - 48; a++)
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%" PRId64 ":%" PRId64,
                                 a ? ", " : "", box->lo[a], box->hi[a]);
    out.text[used] = ']';
    return out;
}
