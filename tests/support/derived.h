/* Random derived splays, and a naive model of who owns their cells. */
#ifndef TESTS_SUPPORT_DERIVED_H
#define TESTS_SUPPORT_DERIVED_H

#include "support/generate.h"

typedef struct lineage {
    stow_view parent, child; /* types */
    stow_splay splay;
} lineage;

lineage random_lineage(stow_view type, const stow_layout *parent);

/* Whoever has the box `before` of the parent must have `after` of the child. */
void assert_box_is_inherited(const lineage *l, stow_box before, stow_box after);

#endif
