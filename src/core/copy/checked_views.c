/* What STOW_AT, STOW_ROW and STOW_COLUMN call under -DSTOW_CHECKED_VIEWS. */
#include "core/copy/stamp.h"
#include "core/numerics/dtype.h"

#include <stdarg.h>
#include <stdatomic.h>

static _Atomic int world_rank = -1;

void stow_set_world_rank(int rank) { world_rank = rank; }

/* `kind` is as STOW_KIND_ gives it. C has no type for the 16-bit floats, nor one for a record. */
static bool fits(const stow_view *view, int kind, int64_t bytes) {
    const stow_dtype dtype = view->dtype;
    if (kind == 'r') return true;
    if (dtype == STOW_OPAQUE)
        return kind == '?' ? bytes == view->itemsize : bytes <= view->itemsize;
    if (bytes != view->itemsize) return false;
    if (kind == '?') return true;
    if (kind == 'c') return stow_dtype_is_complex(dtype);
    if (dtype == STOW_BOOL) return kind == 'b' || kind == 'u';
    if (dtype == STOW_F16 || dtype == STOW_BF16) return kind == 'u' || kind == 'f';
    if (stow_dtype_is_integer(dtype)) return kind == (stow_dtype_is_signed(dtype) ? 'i' : 'u');
    return kind == 'f' && !stow_dtype_is_complex(dtype);
}

static stow_status check_line(const stow_view *view, const stow_stamp *stamp, int axis) {
    const int64_t cells = view->shape[axis] + stamp->margin[axis][0] + stamp->margin[axis][1];
    if (view->strides[axis] == view->itemsize || cells < 2 || !view->data) return STOW_OK;
    return STOW_FAIL(STOW_ERR_ARGUMENT, "the %s axis is not contiguous: the strides are %s",
                     axis == view->ndim - 1 ? "last" : "first",
                     stow_tuple_text(view->ndim, view->strides).text);
}

static stow_status check_index(const stow_view *view, const stow_stamp *stamp, int axis,
                               int64_t index) {
    const int below = stamp->margin[axis][0], above = stamp->margin[axis][1];
    if (index < 0 ? index >= -below || below == STOW_ANY_MARGIN
                  : index < view->shape[axis] + above || above == STOW_ANY_MARGIN)
        return STOW_OK;
    return STOW_FAIL(STOW_ERR_ARGUMENT,
                     "index %" PRId64 " on axis %d is outside %d to %" PRId64 "%s", index, axis,
                     -below, view->shape[axis] + above - 1,
                     below || above ? ", which includes the ghosts" : "");
}

/* Surplus zeros are harmless, and let one loop nest serve several numbers of dimensions. The macros
 * need an index, so a line of a view of one dimension has one too many. */
static stow_status check_indices(const stow_view *view, int form, int count, const int64_t *index) {
    const stow_stamp stamp = stow_stamp_read(view);
    const int line = form == 'R' ? view->ndim - 1 : form == 'C' ? 0 : -1;
    const int given = count - (form == 'C'), wanted = view->ndim - (form != 'A');
    bool is_right = given >= wanted;
    for (int a = view->ndim - (form == 'R' && view->ndim > 1); a < count; a++)
        is_right &= index[a] == 0;
    if (!is_right)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "it takes %d %s, but has %d", wanted,
                         wanted == 1 ? "index" : "indices", given);
    if (line >= 0) STOW_TRY(check_line(view, &stamp, line));
    for (int a = 0; a < view->ndim && a < count; a++)
        if (a != line || index[a] != 0) STOW_TRY(check_index(view, &stamp, a, index[a]));
    return STOW_OK;
}

void *stow_view_checked_at(stow_view view, const char *file, int line, int form, const char *type,
                           int kind, int64_t bytes, int count, ...) {
    int64_t index[STOW_MAX_DIMS] = {0}, offset = 0;
    va_list indices;
    va_start(indices, count);
    for (int a = 0; a < count; a++) index[a] = va_arg(indices, int64_t);
    va_end(indices);
    stow_status status = stow_stamp_check(&view);
    if (status == STOW_OK && !fits(&view, kind, bytes))
        status = STOW_FAIL(STOW_ERR_MISMATCH, "the elements are not of type %s", type);
    if (status == STOW_OK) status = check_indices(&view, form, count, index);
    if (status != STOW_OK) {
        const char *macro = form == 'R' ? "STOW_ROW" : form == 'C' ? "STOW_COLUMN" : "STOW_AT";
        stow_explain(status, "%s on a view of %s", macro, STOW_TYPE_TEXT(&view));
        if (world_rank >= 0) stow_explain(status, "rank %d", world_rank);
        stow_abort(file, line);
    }
    for (int a = 0; a < count; a++) offset += index[a] * view.strides[a];
    return view.data ? (char *)view.data + offset : NULL;
}
