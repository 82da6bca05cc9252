/* Random arrays in the test's own memory. */
#ifndef TESTS_SUPPORT_WRAPPED_H
#define TESTS_SUPPORT_WRAPPED_H

#include "support/arrays.h"

#include <stowage/wrap.h>

/* The arguments for a wrap. */
typedef struct wrapping {
    buffer memory;
    stow_box box;
    stow_wrap_options options;
} wrapping;

wrapping random_wrapping(const crew *c, const stow_view *type, stow_order order);

/* Now and then, but never for an empty shape, which boxes cannot describe. */
bool should_wrap(const stow_view *type);

/* Each rank has strides and ghost widths of its own. The memory lasts until the case ends. */
stow_array *random_wrapped_array(const crew *c, const stow_view *type, stow_order order);

/* The same, and says where the memory is. */
stow_array *wrap_random_buffer(const crew *c, const stow_view *type, stow_order order,
                               buffer *mine);

stow_array *random_array_in_any_memory(const crew *c, const stow_view *type);

#endif
