#include "core/geometry/derive.h"

#include <stdlib.h>

static int64_t scaled(const stow_derivation *rule, int64_t place) {
    return stow_divide_up(place * stow_max64(rule->refine, 1), stow_max64(rule->coarsen, 1));
}

int stow_derived_axis(const stow_splay *splay, int parent_axis) {
    int a = 0;
    while (splay->derive[a].is_new || parent_axis-- > 0) a++;
    return a;
}

/* What lies at the end stays at the end, so added cells go to the last part that has any. */
int64_t stow_derived_place(const stow_layout *layout, const stow_splay *splay, int parent_axis,
                           int64_t place) {
    int a = stow_derived_axis(splay, parent_axis);
    const stow_derivation *rule = &splay->derive[a];
    int64_t moved = scaled(rule, place), end = scaled(rule, splay->parent->shape[parent_axis]);
    return moved == end ? layout->shape[a] : stow_min64(moved, layout->shape[a]);
}

static stow_status check_rule(const stow_derivation *rule, int axis, int64_t before,
                              int64_t after) {
    if (rule->coarsen < 0 || rule->refine < 0 || (rule->coarsen > 1 && rule->refine > 1))
        return STOW_FAIL(STOW_ERR_ARGUMENT,
                         "axis %d may be coarsened or refined, by a positive factor, but not both",
                         axis);
    if (before > STOW_MAX_BYTES / stow_max64(rule->refine, 1) || rule->lengthen > STOW_MAX_BYTES ||
        rule->lengthen < -STOW_MAX_BYTES)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "axis %d would be too long", axis);
    if (before == 0 && after > 0)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "axis %d has no cell whose owner could take more",
                         axis);
    if (after == scaled(rule, before) + rule->lengthen) return STOW_OK;
    return STOW_FAIL(STOW_ERR_MISMATCH,
                     "the shape has %" PRId64 " cells on axis %d, but the parent's %" PRId64
                     " become %" PRId64,
                     after, axis, before, scaled(rule, before) + rule->lengthen);
}

/* Sets parent_axis[a], to -1 for a new axis. */
static stow_status match_axes(const stow_layout *layout, const stow_splay *splay,
                              int *parent_axis) {
    int kept = 0;
    for (int a = 0; a < layout->ndim; a++) {
        const stow_derivation *rule = &splay->derive[a];
        STOW_TRY(STOW_CHECK_RESERVED(rule, "a derivation"));
        if (rule->is_new && (rule->coarsen || rule->refine || rule->lengthen))
            return STOW_FAIL(STOW_ERR_ARGUMENT, "axis %d is new, so it cannot also be changed", a);
        parent_axis[a] = rule->is_new ? -1 : kept++;
    }
    if (kept != splay->parent->ndim)
        return STOW_FAIL(STOW_ERR_MISMATCH, "%d axes are not marked as new, but the parent has %d",
                         kept, splay->parent->ndim);
    for (int a = 0; a < layout->ndim; a++)
        if (parent_axis[a] >= 0)
            STOW_TRY(check_rule(&splay->derive[a], a, splay->parent->shape[parent_axis[a]],
                                layout->shape[a]));
    return STOW_OK;
}

static stow_status derive_boxes(stow_layout *layout, const stow_splay *splay) {
    STOW_TRY(stow_box_set_init(&layout->custom, layout->ndim, layout->parts));
    for (int part = 0; part < layout->parts; part++) {
        stow_box theirs = stow_layout_part(splay->parent, part), *box = &layout->custom.boxes[part];
        *box = stow_whole_box(layout->ndim, layout->shape);
        for (int p = 0; p < splay->parent->ndim; p++) {
            int a = stow_derived_axis(splay, p);
            box->lo[a] = stow_derived_place(layout, splay, p, theirs.lo[p]);
            box->hi[a] = stow_derived_place(layout, splay, p, theirs.hi[p]);
        }
    }
    return stow_box_set_index(&layout->custom, layout->shape);
}

static stow_status derive_cuts(stow_layout *layout, const stow_splay *splay, int parent_axis) {
    int a = stow_derived_axis(splay, parent_axis), blocks = splay->parent->grid[parent_axis];
    int64_t *cuts = calloc((size_t)blocks, sizeof *cuts);
    if (!cuts) return STOW_NO_MEMORY();
    for (int block = 1; block < blocks; block++)
        cuts[block - 1] = stow_derived_place(layout, splay, parent_axis,
                                             stow_layout_cut(splay->parent, parent_axis, block));
    layout->grid[a] = blocks;
    stow_status status = stow_layout_take_cuts(layout, a, cuts);
    free(cuts);
    return status;
}

stow_status stow_layout_derive(stow_layout *layout, const stow_splay *splay,
                               const stow_nodes *nodes) {
    const stow_layout *parent = splay->parent;
    if (!parent) return STOW_FAIL(STOW_ERR_ARGUMENT, "the derived splay has no parent");
    if (parent->parts != layout->parts)
        return STOW_FAIL(STOW_ERR_MISMATCH, "the parent of the derived splay has %d parts, not %d",
                         parent->parts, layout->parts);
    int parent_axis[STOW_MAX_DIMS];
    STOW_TRY(stow_explain(match_axes(layout, splay, parent_axis), "derived splay"));
    layout->kind = parent->kind;
    if (parent->kind == STOW_SPLAY_CLONE) return STOW_OK;
    if (parent->kind == STOW_SPLAY_CUSTOM) return derive_boxes(layout, splay);
    layout->kind = STOW_SPLAY_CUTS;
    for (int p = 0; p < parent->ndim; p++) STOW_TRY(derive_cuts(layout, splay, p));
    return stow_place_as(layout, parent, parent_axis, nodes);
}
