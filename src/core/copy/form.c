#include "core/copy/form.h"

#include <string.h>

stow_form stow_form_of(const stow_view *view) {
    if (!view) return (stow_form){0};
    stow_form form = {.dtype = view->dtype, .ndim = view->ndim, .itemsize = view->itemsize};
    uint64_t first = 0, last = 0;
    for (int a = 0; a < view->ndim && a < STOW_MAX_DIMS; a++) {
        form.shape[a] = view->shape[a];
        if (view->shape[a] < 2) continue;
        last = view->strides[a] < 0 ? -(uint64_t)view->strides[a] : (uint64_t)view->strides[a];
        if (first == 0) first = last;
    }
    form.order = first < last ? STOW_COLUMN_MAJOR : STOW_ROW_MAJOR;
    return form;
}

stow_status stow_form_resolve(const stow_form *form, stow_form *resolved) {
    if (!form) return STOW_FAIL(STOW_ERR_ARGUMENT, "the form is NULL");
    stow_form given = *form;
    memset(resolved, 0, sizeof *resolved);
    STOW_TRY(stow_resolve_itemsize(given.dtype, given.itemsize, &resolved->itemsize));
    STOW_TRY(stow_check_shape(given.ndim, given.shape, resolved->itemsize));
    STOW_TRY(stow_check_order(given.order));
    resolved->dtype = given.dtype;
    resolved->ndim = given.ndim;
    resolved->order = given.order;
    for (int a = 0; a < given.ndim; a++) resolved->shape[a] = given.shape[a];
    return STOW_CHECK_RESERVED(&given, "the form");
}

stow_status stow_form_resolve_view(const stow_view *view, stow_form *resolved) {
    STOW_TRY(stow_check_view(view));
    stow_form form = stow_form_of(view);
    return stow_form_resolve(&form, resolved);
}

stow_status stow_form_check_type(const stow_form *has, const stow_form *wanted) {
    if (STOW_SAME_TYPE(has, wanted)) return STOW_OK;
    return STOW_FAIL(STOW_ERR_MISMATCH, "it is %s, but the caller has %s", STOW_TYPE_TEXT(has),
                     STOW_TYPE_TEXT(wanted));
}

stow_status stow_form_choose(const stow_form *form, const stow_view *from, stow_form *chosen) {
    if (!form && !from) return STOW_FAIL(STOW_ERR_ARGUMENT, "it needs a form or a view to copy");
    if (!from) return stow_form_resolve(form, chosen);
    STOW_TRY(stow_form_resolve_view(from, chosen));
    stow_form of_view = *chosen;
    if (form) STOW_TRY(stow_form_resolve(form, chosen));
    return stow_form_check_type(chosen, &of_view);
}

stow_view stow_form_view(const stow_form *form, void *data) {
    stow_view view = {
        .data = data, .dtype = form->dtype, .ndim = form->ndim, .itemsize = form->itemsize};
    memcpy(view.shape, form->shape, sizeof view.shape);
    stow_packed_strides(view.ndim, view.shape, view.itemsize, form->order, view.strides);
    return view;
}
