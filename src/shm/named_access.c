/* Getting and setting the elements of a named array. */
#include "core/copy/strided.h"
#include "core/os/pointers.h"
#include "shm/named.h"

#include <stdlib.h>
#include <string.h>

static stow_status explain(stow_status status, const char *verb, const stow_named *array) {
    return stow_explain(status, "cannot %s the named array \"%s\"", verb, stow_named_name(array));
}

static stow_status check_writable(const stow_named *array) {
    return array->segment->is_read_only ? STOW_FAIL(STOW_ERR_STATE, "it is read-only") : STOW_OK;
}

/* A scalar becomes a view of `like`'s shape that repeats it. */
static stow_status match(const stow_view *like, const stow_view *given, bool broadcasts,
                         stow_view *matched) {
    STOW_TRY(stow_check_view(given));
    *matched = *given;
    if (broadcasts && given->ndim == 0) {
        matched->ndim = like->ndim;
        memcpy(matched->shape, like->shape, sizeof matched->shape);
        memset(matched->strides, 0, sizeof matched->strides);
    }
    if (STOW_SAME_TYPE(like, matched)) return STOW_OK;
    return STOW_FAIL(STOW_ERR_MISMATCH, "the selection is %s, but the view is %s",
                     STOW_TYPE_TEXT(like), STOW_TYPE_TEXT(given));
}

static stow_status move_slice(const stow_named *array, int count, const stow_slice *slices,
                              const stow_view *given, bool sets) {
    stow_view part, other;
    if (sets) STOW_TRY(check_writable(array));
    STOW_TRY(stow_view_slice(&array->view, count, slices, &part));
    STOW_TRY(match(&part, given, sets, &other));
    if (!sets) return stow_view_copy(&other, &part);
    return given->ndim == 0 ? stow_view_fill(&part, part.dtype, given->data)
                            : stow_view_copy(&part, &other);
}

stow_status stow_named_get(const stow_named *array, int count, const stow_slice *slices,
                           const stow_view *to) {
    STOW_NEED(array);
    return explain(move_slice(array, count, slices, to, false), "get from", array);
}

stow_status stow_named_set(stow_named *array, int count, const stow_slice *slices,
                           const stow_view *from) {
    STOW_NEED(array);
    return explain(move_slice(array, count, slices, from, true), "set", array);
}

/* A private copy, since the caller's list may lie in the very array that is written. */
static stow_status resolve_rows(const stow_view *all, int64_t count, const int64_t *rows,
                                int64_t **resolved) {
    if (!(*resolved = calloc((size_t)count + 1, sizeof *rows))) return STOW_NO_MEMORY();
    for (int64_t i = 0, extent = all->shape[0]; i < count; i++) {
        int64_t row = rows[i];
        if (row < -extent || row >= extent)
            return STOW_FAIL(STOW_ERR_ARGUMENT,
                             "index %" PRId64 ", at position %" PRId64
                             " of the list, is outside axis 0, of extent %" PRId64,
                             row, i, extent);
        (*resolved)[i] = row < 0 ? row + extent : row;
    }
    return STOW_OK;
}

static void copy_rows(const stow_view *all, const int64_t *rows, const stow_view *other,
                      bool sets) {
    const stow_view *to = sets ? all : other, *from = sets ? other : all;
    stow_strided copy;
    stow_strided_compile(&copy, all->ndim - 1, all->shape + 1, all->itemsize, to->strides + 1,
                         from->strides + 1, false);
    for (int64_t i = 0; i < other->shape[0]; i++) {
        char *own = (char *)all->data + rows[i] * all->strides[0];
        char *theirs = (char *)other->data + i * other->strides[0];
        stow_strided_run(&copy, sets ? own : theirs, sets ? theirs : own);
    }
}

static stow_status copy_rows_safely(const stow_view *all, const int64_t *rows,
                                    const stow_view *other, bool sets) {
    if (stow_view_count(other) == 0) return STOW_OK;
    if (!stow_may_overlap(all, other)) {
        copy_rows(all, rows, other, sets);
        return STOW_OK;
    }
    stow_form form = stow_form_of(other);
    stow_view buffer = stow_form_view(&form, malloc((size_t)stow_form_bytes(&form)));
    if (!buffer.data) return STOW_NO_MEMORY();
    if (sets) stow_copy_elements(&buffer, other);
    copy_rows(all, rows, &buffer, sets);
    if (!sets) stow_copy_elements(other, &buffer);
    free(buffer.data);
    return STOW_OK;
}

static stow_status move_rows(const stow_named *array, int64_t count, const int64_t *rows,
                             const stow_view *given, bool sets) {
    stow_view picked = array->view, other;
    if (sets) STOW_TRY(check_writable(array));
    if (picked.ndim == 0)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "it has no dimensions, and so no rows");
    if (count < 0 || (count > 0 && !rows))
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the list is NULL, or its length is negative");
    STOW_TRY(stow_check_host_list(rows, count, "the list of rows"));
    picked.shape[0] = count;
    STOW_TRY(stow_check_shape(picked.ndim, picked.shape, picked.itemsize));
    STOW_TRY(match(&picked, given, sets, &other));
    int64_t *resolved = NULL;
    stow_status status = resolve_rows(&array->view, count, rows, &resolved);
    if (status == STOW_OK) status = copy_rows_safely(&array->view, resolved, &other, sets);
    free(resolved);
    return status;
}

stow_status stow_named_get_rows(const stow_named *array, int64_t count, const int64_t *rows,
                                const stow_view *to) {
    STOW_NEED(array);
    return explain(move_rows(array, count, rows, to, false), "get from", array);
}

stow_status stow_named_set_rows(stow_named *array, int64_t count, const int64_t *rows,
                                const stow_view *from) {
    STOW_NEED(array);
    return explain(move_rows(array, count, rows, from, true), "set", array);
}

static stow_status move_element(const stow_named *array, const int64_t *index, stow_dtype dtype,
                                void *value, bool sets) {
    const stow_view *all = &array->view;
    stow_slice slices[STOW_MAX_DIMS];
    if (all->ndim > 0 && !index) return STOW_FAIL(STOW_ERR_ARGUMENT, "the index is NULL");
    for (int a = 0; a < all->ndim; a++) slices[a] = stow_index(index[a]);
    int64_t itemsize = dtype == all->dtype ? all->itemsize : stow_dtype_size(dtype);
    stow_view scalar = {.data = value, .dtype = dtype, .itemsize = itemsize};
    return move_slice(array, all->ndim, slices, &scalar, sets);
}

stow_status stow_named_get_at(const stow_named *array, const int64_t *index, stow_dtype dtype,
                              void *value) {
    STOW_NEED(array);
    return explain(move_element(array, index, dtype, value, false), "get from", array);
}

stow_status stow_named_set_at(stow_named *array, const int64_t *index, stow_dtype dtype,
                              const void *value) {
    STOW_NEED(array);
    return explain(move_element(array, index, dtype, (void *)value, true), "set", array);
}
