/* Forms. Everything here is local, thread-safe and works without MPI. */
#ifndef STOWAGE_FORM_H
#define STOWAGE_FORM_H

#include <stowage/view.h>

/* The dtype and the shape of an array that has no memory yet. */
typedef struct stow_form {
    stow_dtype dtype;
    int ndim;
    int64_t shape[STOW_MAX_DIMS];
    int64_t itemsize; /* needed for STOW_OPAQUE only */
    stow_order order;
    int64_t reserved[4];
} stow_form;

/* Column-major if the view's first axis lies closer in memory than its last. */
STOW_API stow_form stow_form_of(const stow_view *view);

#endif
