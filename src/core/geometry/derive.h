/* Layouts that follow another. Every place where the parent is cut moves by one rule, which keeps
 * the order of the places; so the boxes still tile, and each keeps its owner. */
#ifndef STOW_CORE_GEOMETRY_DERIVE_H
#define STOW_CORE_GEOMETRY_DERIVE_H

#include "core/geometry/layout.h"

static inline bool stow_derivation_is_set(const stow_derivation *rule) {
    return rule->coarsen || rule->refine || rule->lengthen || rule->is_new;
}

/* Completes a layout that has its shape and its number of parts. */
stow_status stow_layout_derive(stow_layout *layout, const stow_splay *splay,
                               const stow_nodes *nodes);

/* For a splay that has passed the above: the axis that comes from `parent_axis`, and where a place
 * on that axis of the parent goes. */
int stow_derived_axis(const stow_splay *splay, int parent_axis);
int64_t stow_derived_place(const stow_layout *layout, const stow_splay *splay, int parent_axis,
                           int64_t place);

#endif
