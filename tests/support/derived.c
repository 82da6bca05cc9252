#include "support/derived.h"

#include "support/cells.h"
#include "support/check.h"
#include "support/random.h"

enum { ROOM_TO_GROW = 600 };

static int64_t scaled_extent(const stow_derivation *rule, int64_t extent) {
    if (rule->coarsen > 1) return (extent + rule->coarsen - 1) / rule->coarsen;
    return rule->refine > 1 ? extent * rule->refine : extent;
}

static stow_derivation random_rule(int64_t extent, bool may_grow) {
    stow_derivation rule = {0};
    if (one_in(3))
        rule.coarsen = 1 + random_below(4);
    else if (may_grow && one_in(2))
        rule.refine = 1 + random_below(3);
    int64_t scaled = scaled_extent(&rule, extent);
    if (scaled > 0 && one_in(2))
        rule.lengthen = random_between(one_in(8) ? -scaled : -(scaled > 1), may_grow ? 2 : 0);
    return rule;
}

lineage random_lineage(stow_view type, const stow_layout *parent) {
    lineage l = {type,
                 {.dtype = type.dtype, .itemsize = type.itemsize},
                 {.kind = STOW_SPLAY_DERIVED, .parent = parent}};
    int64_t cells = 1;
    for (int a = 0; a < type.ndim; a++) cells *= type.shape[a] ? type.shape[a] : 1;
    for (int p = 0;;) {
        int a = l.child.ndim;
        if (a + type.ndim - p < STOW_MAX_DIMS && cells < ROOM_TO_GROW && one_in(6)) {
            l.splay.derive[a].is_new = true;
            cells *= l.child.shape[a] = random_between(1, 3);
        } else if (p < type.ndim) {
            int64_t extent = type.shape[p++];
            stow_derivation rule = l.splay.derive[a] = random_rule(extent, cells < ROOM_TO_GROW);
            l.child.shape[a] = scaled_extent(&rule, extent) + rule.lengthen;
            if (extent > 0 && l.child.shape[a] > 0) cells = cells / extent * l.child.shape[a];
        } else {
            return l;
        }
        l.child.ndim++;
    }
}

static cell parents_cell(const lineage *l, const cell *c) {
    cell theirs = {0};
    for (int a = 0; a < c->ndim; a++) {
        const stow_derivation *rule = &l->splay.derive[a];
        if (rule->is_new) continue;
        int64_t last = scaled_extent(rule, l->parent.shape[theirs.ndim]) - 1;
        int64_t index = c->index[a] < last ? c->index[a] : last;
        if (rule->coarsen > 1) index *= rule->coarsen;
        theirs.index[theirs.ndim++] = rule->refine > 1 ? index / rule->refine : index;
    }
    return theirs;
}

void assert_box_is_inherited(const lineage *l, stow_box before, stow_box after) {
    int64_t held = 0;
    FOR_EACH_CELL(c, l->child.ndim, box_of_view(&l->child)) {
        cell theirs = parents_cell(l, &c);
        bool holds = axes_outside(&c, after) == 0;
        assert_that(holds == (axes_outside(&theirs, before) == 0), "%s has another owner",
                    cell_text(&c));
        held += holds;
    }
    assert_int_equal(held, cells_in(l->child.ndim, after));
}
