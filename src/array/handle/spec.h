/* Checking and comparing specs. */
#ifndef STOW_ARRAY_HANDLE_SPEC_H
#define STOW_ARRAY_HANDLE_SPEC_H

#include "core/geometry/box.h"

#include <stowage/array.h>
#include <stowage/form.h>

enum { STOW_LEAST_ALIGNMENT = 64 };

/* Checks all that does not depend on the team, and fills in the item size and the alignment. */
stow_status stow_spec_resolve(const stow_spec *spec, stow_spec *resolved);

bool stow_spec_has_ghosts(const stow_spec *spec);
bool stow_spec_has_strides(const stow_spec *spec);

/* Of the widths, the boundaries and all that goes with them. */
uint64_t stow_hash_ghosts(const stow_spec *spec);

static inline bool stow_spec_is_ragged(const stow_spec *spec) {
    return spec->splay.kind == STOW_SPLAY_RAGGED;
}

static inline int stow_row_axis(const stow_spec *spec) {
    return stow_nested_axis(spec->order, spec->ndim, 0);
}

/* Without pointers, and without what holds for one run only. */
stow_spec stow_lasting_spec(const stow_spec *spec);
uint64_t stow_hash_lasting_spec(const stow_spec *s);

stow_form stow_spec_form(const stow_spec *spec);
stow_spec stow_form_spec(const stow_form *form);

#endif
