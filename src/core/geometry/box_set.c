#include "core/geometry/box_set.h"

#include <stdlib.h>
#include <string.h>

stow_status stow_box_set_init(stow_box_set *set, int ndim, int part_count) {
    *set = (stow_box_set){.ndim = ndim, .part_count = part_count};
    set->boxes = calloc((size_t)part_count, sizeof *set->boxes);
    set->sorted_parts = calloc((size_t)part_count, sizeof *set->sorted_parts);
    set->group_of = calloc((size_t)part_count, sizeof *set->group_of);
    set->groups = calloc((size_t)part_count, sizeof *set->groups);
    bool have_all = set->boxes && set->sorted_parts && set->group_of && set->groups;
    return have_all ? STOW_OK : STOW_NO_MEMORY();
}

void stow_box_set_free(stow_box_set *set) {
    free(set->boxes);
    free(set->sorted_parts);
    free(set->group_of);
    free(set->groups);
}

static const stow_box *box_of(const stow_box_set *set, const stow_clone_group *group) {
    return &set->boxes[group->parts[0]];
}

static int by_box_then_part(const void *left, const void *right, void *boxes) {
    int a = *(const int *)left, b = *(const int *)right;
    int order = memcmp((stow_box *)boxes + a, (stow_box *)boxes + b, sizeof(stow_box));
    return order ? order : (a > b) - (a < b);
}

static void group_clones(stow_box_set *set) {
    for (int part = 0; part < set->part_count; part++) {
        set->sorted_parts[part] = part;
        set->group_of[part] = -1;
    }
    qsort_r(set->sorted_parts, (size_t)set->part_count, sizeof(int), by_box_then_part, set->boxes);
    stow_clone_group *group = NULL;
    for (int i = 0; i < set->part_count; i++) {
        const stow_box *box = &set->boxes[set->sorted_parts[i]];
        if (stow_box_count(set->ndim, box) == 0) continue;
        if (!group || !stow_box_equal(set->ndim, box, box_of(set, group))) {
            group = &set->groups[set->group_count++];
            group->parts = &set->sorted_parts[i];
        }
        group->count++;
    }
}

typedef struct sort_key {
    const stow_box_set *set;
    int axis;
} sort_key;

static int by_position(const void *left, const void *right, void *context) {
    const sort_key *key = context;
    int64_t a = box_of(key->set, left)->lo[key->axis], b = box_of(key->set, right)->lo[key->axis];
    return (a > b) - (a < b);
}

/* The axis along which the most of these boxes would fit side by side. */
static int most_cut_axis(const stow_box_set *set, int first, int end, const stow_box *bounds) {
    int best = 0;
    double best_share = end - first + 1;
    for (int a = 0; a < set->ndim; a++) {
        double share = 0;
        for (int i = first; i < end; i++) {
            const stow_box *box = box_of(set, &set->groups[i]);
            share += (double)(box->hi[a] - box->lo[a]) / (double)(bounds->hi[a] - bounds->lo[a]);
        }
        if (share < best_share) best = a, best_share = share;
    }
    return best;
}

static void build_tree(stow_box_set *set, int first, int end) {
    if (first >= end) return;
    stow_box bounds = *box_of(set, &set->groups[first]);
    for (int i = first + 1; i < end; i++) {
        for (int a = 0; a < set->ndim; a++) {
            bounds.lo[a] = stow_min64(bounds.lo[a], box_of(set, &set->groups[i])->lo[a]);
            bounds.hi[a] = stow_max64(bounds.hi[a], box_of(set, &set->groups[i])->hi[a]);
        }
    }
    sort_key key = {set, most_cut_axis(set, first, end, &bounds)};
    qsort_r(set->groups + first, (size_t)(end - first), sizeof *set->groups, by_position, &key);
    int middle = first + (end - first) / 2;
    set->groups[middle].bounds = bounds;
    for (int i = 0; i < set->groups[middle].count; i++)
        set->group_of[set->groups[middle].parts[i]] = middle;
    build_tree(set, first, middle);
    build_tree(set, middle + 1, end);
}

static stow_status visit_tree(const stow_box_set *set, int first, int end, const stow_box *region,
                              stow_visitor *visit, void *context) {
    if (first >= end) return STOW_OK;
    int middle = first + (end - first) / 2;
    const stow_clone_group *root = &set->groups[middle];
    if (!stow_box_intersect(set->ndim, &root->bounds, region, NULL)) return STOW_OK;
    STOW_TRY(visit_tree(set, first, middle, region, visit, context));
    if (stow_box_intersect(set->ndim, box_of(set, root), region, NULL))
        STOW_TRY(visit(context, root->parts[0]));
    return visit_tree(set, middle + 1, end, region, visit, context);
}

stow_status stow_box_set_visit(const stow_box_set *set, const stow_box *region, stow_visitor *visit,
                               void *context) {
    return visit_tree(set, 0, set->group_count, region, visit, context);
}

const int *stow_box_set_find_clones(const stow_box_set *set) {
    for (int i = 0; i < set->group_count; i++)
        if (set->groups[i].count > 1) return set->groups[i].parts;
    return NULL;
}

typedef struct probe {
    const stow_box_set *set;
    int part;
    stow_box region;
    int64_t covered;
} probe;

static stow_status refuse_other_part(void *context, int other) {
    const probe *p = context;
    if (other == p->part) return STOW_OK;
    return STOW_FAIL(STOW_ERR_ARGUMENT,
                     "the boxes of part %d, %s, and part %d, %s, overlap without being identical",
                     p->part, stow_box_text(p->set->ndim, &p->region).text, other,
                     stow_box_text(p->set->ndim, &p->set->boxes[other]).text);
}

static stow_status add_coverage(void *context, int part) {
    probe *p = context;
    stow_box overlap;
    if (stow_box_intersect(p->set->ndim, &p->set->boxes[part], &p->region, &overlap))
        p->covered += stow_box_count(p->set->ndim, &overlap);
    return STOW_OK;
}

/* Once the boxes are known not to overlap, counting cells is enough. */
static bool is_covered(const stow_box_set *set, const stow_box *region) {
    probe p = {.set = set, .region = *region};
    (void)stow_box_set_visit(set, region, add_coverage, &p);
    return p.covered == stow_box_count(set->ndim, region);
}

static stow_status refuse_gaps(const stow_box_set *set, const int64_t *shape) {
    stow_box gap = stow_whole_box(set->ndim, shape);
    if (is_covered(set, &gap)) return STOW_OK;
    for (int a = 0; a < set->ndim; a++) {
        while (gap.hi[a] - gap.lo[a] > 1) {
            stow_box half = gap;
            half.hi[a] = gap.lo[a] + (gap.hi[a] - gap.lo[a]) / 2;
            *(is_covered(set, &half) ? &gap.lo[a] : &gap.hi[a]) = half.hi[a];
        }
    }
    return STOW_FAIL(STOW_ERR_ARGUMENT, "the boxes leave a gap: no part holds index %s of shape %s",
                     stow_tuple_text(set->ndim, gap.lo).text,
                     stow_tuple_text(set->ndim, shape).text);
}

stow_status stow_box_set_index(stow_box_set *set, const int64_t *shape) {
    for (int part = 0; part < set->part_count; part++) {
        stow_box *box = &set->boxes[part];
        STOW_TRY(stow_explain(stow_check_box(set->ndim, shape, box), "part %d", part));
        for (int a = set->ndim; a < STOW_MAX_DIMS; a++) box->lo[a] = box->hi[a] = 0;
    }
    group_clones(set);
    build_tree(set, 0, set->group_count);
    for (int i = 0; i < set->group_count; i++) {
        probe p = {set, set->groups[i].parts[0], *box_of(set, &set->groups[i]), 0};
        STOW_TRY(stow_box_set_visit(set, &p.region, refuse_other_part, &p));
    }
    return refuse_gaps(set, shape);
}
