#include "core/geometry/layout.h"

#include "core/base/hash.h"
#include "core/geometry/derive.h"
#include "core/geometry/grid.h"

#include <stdlib.h>
#include <string.h>

static stow_status take_grid(stow_layout *layout, const stow_splay *splay, stow_order order) {
    int64_t asked[STOW_MAX_DIMS] = {0}, product = 1;
    bool has_free_axis = false;
    for (int a = 0; a < layout->ndim; a++) {
        if (splay->grid[a] < 0)
            return STOW_FAIL(STOW_ERR_ARGUMENT, "the splay's grid has %d parts on axis %d",
                             splay->grid[a], a);
        asked[a] = splay->grid[a];
        layout->grid[a] =
            splay->grid[a] == 0 && splay->kind == STOW_SPLAY_CUTS ? 1 : splay->grid[a];
        has_free_axis |= layout->grid[a] == 0;
        product = stow_min64(product * stow_max64(asked[a], 1), (int64_t)INT32_MAX + 1);
    }
    if (has_free_axis ? layout->parts % product != 0 : product != layout->parts)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the splay's grid %s cannot make %d parts",
                         stow_tuple_text(layout->ndim, asked).text, layout->parts);
    stow_choose_grid(layout->ndim, layout->shape, order, layout->parts, layout->grid);
    return STOW_OK;
}

stow_status stow_layout_take_cuts(stow_layout *layout, int axis, const int64_t *cuts) {
    int count = layout->grid[axis] - 1;
    if (count == 0) return STOW_OK;
    if (!cuts)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "axis %d has %d parts, but its cuts are NULL", axis,
                         count + 1);
    bool even = true;
    for (int i = 0; i < count; i++) {
        int64_t least = i > 0 ? cuts[i - 1] : 0;
        if (cuts[i] < least || cuts[i] > layout->shape[axis])
            return STOW_FAIL(STOW_ERR_ARGUMENT,
                             "cut %d of axis %d is %" PRId64 ", but must be from %" PRId64
                             " to %" PRId64,
                             i, axis, cuts[i], least, layout->shape[axis]);
        even &= cuts[i] == stow_even_cut(layout->shape[axis], count + 1, i + 1);
    }
    layout->is_even[axis] = even;
    layout->cuts[axis] = malloc((size_t)count * sizeof *cuts);
    if (!layout->cuts[axis]) return STOW_NO_MEMORY();
    memcpy(layout->cuts[axis], cuts, (size_t)count * sizeof *cuts);
    return STOW_OK;
}

static stow_status take_function(stow_layout *layout, const stow_splay *splay) {
    if (!splay->function) return STOW_FAIL(STOW_ERR_ARGUMENT, "the custom splay has no function");
    STOW_TRY(stow_box_set_init(&layout->custom, layout->ndim, layout->parts));
    for (int part = 0; part < layout->parts; part++)
        splay->function(splay->context, layout->ndim, layout->shape, layout->parts, part,
                        &layout->custom.boxes[part]);
    return stow_explain(stow_box_set_index(&layout->custom, layout->shape), "custom splay");
}

static bool is_grid(stow_splay_kind kind) { return kind <= STOW_SPLAY_CUTS; }

/* A member that the kind would ignore is a sign that the kind was forgotten. */
static stow_status check_splay(const stow_splay *splay, int ndim) {
    stow_splay_kind kind = splay->kind;
    if (kind == STOW_SPLAY_RAGGED)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "only an array can have a ragged splay");
    if ((unsigned)kind > STOW_SPLAY_DERIVED)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "%d is not a kind of splay", (int)kind);
    if ((unsigned)splay->placement > STOW_PLACE_COLUMN_MAJOR)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "%d is not a placement", (int)splay->placement);
    if (splay->function && kind != STOW_SPLAY_CUSTOM)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "a splay with a function needs STOW_SPLAY_CUSTOM");
    if (splay->parent && kind != STOW_SPLAY_DERIVED)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "a splay with a parent needs STOW_SPLAY_DERIVED");
    if (splay->rows)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "a splay with rows needs STOW_SPLAY_RAGGED");
    if ((splay->placement || splay->parts) &&
        (!is_grid(kind) || (splay->placement && splay->parts)))
        return STOW_FAIL(STOW_ERR_ARGUMENT, "a splay may have a placement or parts, not both, and "
                                            "only if it is a grid, equal or cuts");
    for (int a = 0; a < ndim; a++) {
        if (splay->cuts[a] && kind != STOW_SPLAY_CUTS)
            return STOW_FAIL(STOW_ERR_ARGUMENT, "a splay with cuts needs STOW_SPLAY_CUTS");
        if (splay->grid[a] && kind != STOW_SPLAY_GRID && kind != STOW_SPLAY_CUTS)
            return STOW_FAIL(STOW_ERR_ARGUMENT,
                             "a splay with a grid needs STOW_SPLAY_GRID or STOW_SPLAY_CUTS");
        if (stow_derivation_is_set(&splay->derive[a]) && kind != STOW_SPLAY_DERIVED)
            return STOW_FAIL(STOW_ERR_ARGUMENT, "a splay with derive needs STOW_SPLAY_DERIVED");
    }
    return STOW_CHECK_RESERVED(splay, "the splay");
}

static stow_status apply_splay(stow_layout *layout, const stow_splay *splay, stow_order order,
                               const stow_nodes *nodes) {
    for (int a = 0; a < layout->ndim; a++) layout->grid[a] = 1;
    switch (layout->kind) {
    case STOW_SPLAY_CLONE: return STOW_OK;
    case STOW_SPLAY_CUSTOM: return take_function(layout, splay);
    case STOW_SPLAY_DERIVED: return stow_layout_derive(layout, splay, nodes);
    case STOW_SPLAY_EQUAL:
        layout->grid[stow_nested_axis(order, layout->ndim, 0)] = layout->parts;
        break;
    default: STOW_TRY(take_grid(layout, splay, order));
    }
    for (int a = 0; a < layout->ndim && layout->kind == STOW_SPLAY_CUTS; a++)
        STOW_TRY(stow_layout_take_cuts(layout, a, splay->cuts[a]));
    return stow_place_parts(layout, splay, nodes);
}

stow_status stow_layout_create(const stow_splay *splay, int ndim, const int64_t *shape,
                               stow_order order, int parts, stow_layout **out) {
    STOW_NEED(out);
    return stow_layout_make(splay, ndim, shape, order, parts, NULL, out);
}

stow_status stow_layout_make(const stow_splay *splay, int ndim, const int64_t *shape,
                             stow_order order, int parts, const stow_nodes *nodes,
                             stow_layout **out) {
    static const stow_splay default_splay;

    *out = NULL;
    if (!splay) splay = &default_splay;
    STOW_TRY(stow_check_shape(ndim, shape, 1));
    STOW_TRY(stow_check_order(order));
    STOW_TRY(check_splay(splay, ndim));
    if (parts < 1) return STOW_FAIL(STOW_ERR_ARGUMENT, "cannot cut a shape into %d parts", parts);
    stow_layout *layout = calloc(1, sizeof *layout);
    if (!layout) return STOW_NO_MEMORY();
    layout->kind = ndim == 0 ? STOW_SPLAY_CLONE : splay->kind;
    layout->ndim = ndim;
    layout->parts = parts;
    for (int a = 0; a < ndim; a++) layout->shape[a] = shape[a];
    stow_status status = apply_splay(layout, splay, order, nodes);
    if (status == STOW_OK)
        *out = layout;
    else
        stow_layout_destroy(layout);
    return status;
}

void stow_layout_destroy(stow_layout *layout) {
    if (!layout) return;
    for (int a = 0; a < layout->ndim; a++) free(layout->cuts[a]);
    stow_box_set_free(&layout->custom);
    free(layout->places.part_of);
    free(layout);
}

int64_t stow_layout_cut(const stow_layout *layout, int axis, int block) {
    if (layout->cuts[axis] && block > 0 && block < layout->grid[axis])
        return layout->cuts[axis][block - 1];
    return stow_even_cut(layout->shape[axis], layout->grid[axis], block);
}

static int block_holding(const stow_layout *layout, int axis, int64_t index) {
    if (!layout->cuts[axis]) return stow_even_part(layout->shape[axis], layout->grid[axis], index);
    int first = 0, last = layout->grid[axis] - 1;
    while (first < last) {
        int middle = first + (last - first) / 2;
        if (index < layout->cuts[axis][middle])
            last = middle;
        else
            first = middle + 1;
    }
    return first;
}

static void find_position(const stow_layout *layout, int part, int *position) {
    for (int a = layout->ndim - 1, block = stow_block_of_part(layout, part); a >= 0; a--) {
        position[a] = block % layout->grid[a];
        block /= layout->grid[a];
    }
}

stow_box stow_layout_part(const stow_layout *layout, int part) {
    if (layout->kind == STOW_SPLAY_CUSTOM) return layout->custom.boxes[part];
    stow_box box = {{0}, {0}};
    int position[STOW_MAX_DIMS];
    find_position(layout, part, position);
    for (int a = 0; a < layout->ndim; a++) {
        box.lo[a] = stow_layout_cut(layout, a, position[a]);
        box.hi[a] = stow_layout_cut(layout, a, position[a] + 1);
    }
    return box;
}

static stow_status visit_blocks(const stow_layout *layout, const stow_box *region, int axis,
                                int outer_blocks, stow_visitor *visit, void *context) {
    if (axis == layout->ndim) return visit(context, stow_part_of_block(layout, outer_blocks));
    for (int64_t index = region->lo[axis]; index < region->hi[axis];) {
        int block = block_holding(layout, axis, index);
        STOW_TRY(visit_blocks(layout, region, axis + 1, outer_blocks * layout->grid[axis] + block,
                              visit, context));
        index = stow_layout_cut(layout, axis, block + 1);
    }
    return STOW_OK;
}

stow_status stow_layout_visit(const stow_layout *layout, const stow_box *region,
                              stow_visitor *visit, void *context) {
    stow_box inside = stow_whole_box(layout->ndim, layout->shape);
    if (!stow_box_intersect(layout->ndim, region, &inside, &inside)) return STOW_OK;
    if (layout->kind == STOW_SPLAY_CUSTOM)
        return stow_box_set_visit(&layout->custom, &inside, visit, context);
    return visit_blocks(layout, &inside, 0, 0, visit, context);
}

static const stow_clone_group *custom_clones(const stow_layout *layout, int part) {
    if (layout->kind != STOW_SPLAY_CUSTOM || layout->custom.group_of[part] < 0) return NULL;
    return &layout->custom.groups[layout->custom.group_of[part]];
}

int stow_layout_clone_count(const stow_layout *layout, int part) {
    const stow_clone_group *group = custom_clones(layout, part);
    return group ? group->count : layout->kind == STOW_SPLAY_CLONE ? layout->parts : 1;
}

int stow_layout_clone(const stow_layout *layout, int part, int which) {
    const stow_clone_group *group = custom_clones(layout, part);
    return group ? group->parts[which] : layout->kind == STOW_SPLAY_CLONE ? which : part;
}

/* Asked for another shape or number of parts, it leaves gaps, which are then refused. */
static void recall_box(void *context, int ndim, const int64_t *shape, int parts, int part,
                       stow_box *box) {
    const stow_layout *layout = context;
    if (parts == layout->parts && stow_same_shape(ndim, shape, layout->ndim, layout->shape))
        *box = stow_layout_part(layout, part);
}

void stow_layout_adopt_splay(stow_layout *layout, stow_splay *splay) {
    if (splay->kind == STOW_SPLAY_DERIVED) {
        *splay = (stow_splay){.kind = STOW_SPLAY_DERIVED, .parent = layout};
        return;
    }
    for (int a = 0; a < STOW_MAX_DIMS; a++) splay->cuts[a] = layout->cuts[a];
    splay->parts = layout->places.part_of;
    if (splay->kind != STOW_SPLAY_CUSTOM) return;
    splay->function = recall_box;
    splay->context = layout;
}

uint64_t stow_layout_hash(const stow_layout *layout) {
    uint64_t hash = STOW_HASH(layout->shape, STOW_HASH(layout->grid, stow_places_hash(layout)));
    for (int a = 0; a < layout->ndim; a++)
        if (layout->cuts[a] && !layout->is_even[a])
            hash = stow_hash(layout->cuts[a], (size_t)(layout->grid[a] - 1) * 8, hash);
    if (layout->kind == STOW_SPLAY_CUSTOM)
        hash = stow_hash(layout->custom.boxes, (size_t)layout->parts * sizeof(stow_box), hash);
    return hash;
}

stow_status stow_layout_box(const stow_layout *layout, int part, stow_box *box) {
    STOW_NEED(layout);
    STOW_NEED(box);
    if (part < 0 || part >= layout->parts)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "there is no part %d among %d", part, layout->parts);
    *box = stow_layout_part(layout, part);
    return STOW_OK;
}

stow_status stow_layout_owner(const stow_layout *layout, const int64_t *index, int *part) {
    STOW_NEED(layout);
    STOW_NEED(part);
    STOW_TRY(stow_check_index(layout->ndim, layout->shape, index));
    stow_box cell = stow_cell_box(layout->ndim, index);
    return stow_layout_visit(layout, &cell, stow_remember_member, part);
}

stow_status stow_layout_grid(const stow_layout *layout, int part, int *grid, int *position) {
    stow_box box;
    STOW_TRY(stow_layout_box(layout, part, &box));
    if (!is_grid(layout->kind))
        return STOW_FAIL(STOW_ERR_ARGUMENT, "clones and custom boxes do not form a grid");
    if (position) find_position(layout, part, position);
    for (int a = 0; a < layout->ndim && grid; a++) grid[a] = layout->grid[a];
    return STOW_OK;
}
