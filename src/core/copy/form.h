/* Checking forms, and making views of them. */
#ifndef STOW_CORE_COPY_FORM_H
#define STOW_CORE_COPY_FORM_H

#include "core/copy/view.h"
#include "core/numerics/dtype.h"

#include <stowage/form.h>

/* Checks a form, and gives it with its item size, and zero in all that is unused. */
stow_status stow_form_resolve(const stow_form *form, stow_form *resolved);

/* The same for the form of a view whose elements the host will read. */
stow_status stow_form_resolve_view(const stow_view *view, stow_form *resolved);

/* For a new array that has a form, or copies a view, or both. */
stow_status stow_form_choose(const stow_form *form, const stow_view *from, stow_form *chosen);

/* Refuses another dtype or shape, showing both. */
stow_status stow_form_check_type(const stow_form *has, const stow_form *wanted);

/* These need a resolved form. */
static inline int64_t stow_form_bytes(const stow_form *form) {
    return form->itemsize * stow_shape_count(form->ndim, form->shape);
}

stow_view stow_form_view(const stow_form *form, void *data);

#endif
