/* Forms, which the tables of segments also hold as they are. */
#ifndef STOW_SHM_FORM_H
#define STOW_SHM_FORM_H

#include "core/dtype.h"
#include "core/view.h"

#include <stowage/shm.h>

/* Checks a form, and gives it with its item size, and zero in all that is unused. */
stow_status stow_form_resolve(const stow_form *form, stow_form *resolved);

/* The same for the form of a view. */
stow_status stow_form_resolve_view(const stow_view *view, stow_form *resolved);

/* These need a resolved form. */
static inline int64_t stow_form_bytes(const stow_form *form) {
    return form->itemsize * stow_shape_count(form->ndim, form->shape);
}

stow_view stow_form_view(const stow_form *form, void *data);

#endif
