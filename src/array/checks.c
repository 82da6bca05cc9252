#include "array/checks.h"

#include "core/copy/poison.h"
#include "core/copy/stamp.h"
#include "core/copy/view.h"
#include "core/numerics/dtype.h"
#include "team/checks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void stow_array_label_as(stow_array *array, const char *name) {
    if (!array->team->is_checked) return;
    stow_label_detail(&array->label, "\"%.64s\", %s", name, STOW_TYPE_TEXT(&array->spec));
}

void stow_array_label(stow_array *array) {
    if (!array->team->is_checked) return;
    if (!array->lease) array->lease = stow_lease_begin();
    char name[65];
    if (sscanf(array->label.text, "%*[^\"]\"%64[^\"]", name) == 1)
        stow_array_label_as(array, name);
    else
        stow_label_detail(&array->label, "%s", STOW_TYPE_TEXT(&array->spec));
}

void stow_array_outdate_views(stow_array *array) {
    if (!array->lease) return;
    stow_text why;
    snprintf(why.text, sizeof why.text, "%.40s on %s", stow_current_call()->name,
             array->label.text);
    stow_lease_end(array->lease, why.text);
    array->lease = stow_lease_begin();
}

void stow_array_reclaim(const stow_array *array) {
    if (array->team->checks)
        stow_shared_reads_end_cells(stow_checks_shared_reads(array->team), array->local.data);
}

/* Ghosts beyond an open end are the caller's, also where a mirror shows them. */
static void clip_at_open_ends(const stow_spec *spec, stow_box *box) {
    for (int a = 0; a < spec->ndim; a++) {
        const stow_boundary *ends = spec->axis[a].boundary;
        const int64_t n = spec->shape[a];
        const int64_t image = n - (spec->axis[a].centring == STOW_NODE_CENTRED);
        if (ends[0] == STOW_BOUNDARY_OPEN) box->lo[a] = stow_max64(box->lo[a], 0);
        if (ends[1] == STOW_BOUNDARY_OPEN) box->hi[a] = stow_min64(box->hi[a], n);
        if (ends[0] == STOW_BOUNDARY_MIRROR && ends[1] == STOW_BOUNDARY_OPEN)
            box->lo[a] = stow_max64(box->lo[a], -image);
        if (ends[1] == STOW_BOUNDARY_MIRROR && ends[0] == STOW_BOUNDARY_OPEN)
            box->hi[a] = stow_min64(box->hi[a], n + image);
        box->hi[a] = stow_max64(box->hi[a], box->lo[a]);
    }
}

typedef void margin_visitor(const stow_array *array, stow_box *box, int margins);

/* Visits the boxes of the tile's margin that touch this rank's cells. `margins` counts the axes on
 * which one lies outside the tile: 1 for a face. */
static void walk_margin(const stow_array *array, const stow_box *tile, stow_box box, int a,
                        int margins, margin_visitor *visit) {
    if (a == array->spec.ndim) {
        if (margins > 0) visit(array, &box, margins);
        return;
    }
    const int *width = array->spec.axis[a].width;
    stow_box below = box, above = box;
    below.lo[a] = (below.hi[a] = box.lo[a]) - width[0];
    above.hi[a] = (above.lo[a] = box.hi[a]) + width[1];
    if (width[0] > 0 && box.lo[a] == tile->lo[a])
        walk_margin(array, tile, below, a + 1, margins + 1, visit);
    if (width[1] > 0 && box.hi[a] == tile->hi[a])
        walk_margin(array, tile, above, a + 1, margins + 1, visit);
    walk_margin(array, tile, box, a + 1, margins, visit);
}

static void visit_margin(const stow_array *array, margin_visitor *visit) {
    if (!array->local.data || array->is_wrapped) return;
    const stow_box tile = stow_partition_tile(&array->partition, array->team->rank);
    walk_margin(array, &tile, stow_view_box(&array->local), 0, 0, visit);
}

static void poison_box(const stow_array *array, stow_box *box, int margins) {
    (void)margins;
    const stow_view ghosts = stow_view_of_box(&array->local, box);
    stow_view_poison(&ghosts);
}

void stow_poison_new_ghosts(const stow_array *array) {
    if (array->team->is_checked && array->spec.uninitialised &&
        array->spec.memory != STOW_MEMORY_UNTOUCHED)
        visit_margin(array, poison_box);
}

/* An update leaves the corners alone, so values that the caller has put there stay. */
static void poison_blank_corner(const stow_array *array, stow_box *box, int margins) {
    if (margins < 2) return;
    clip_at_open_ends(&array->spec, box);
    const stow_view corner = stow_view_of_box(&array->local, box);
    if (stow_view_is_zero(&corner)) stow_view_poison(&corner);
}

static void refuse_poisoned_corner(const stow_array *array, stow_box *box, int margins) {
    if (margins < 2) return;
    clip_at_open_ends(&array->spec, box);
    const stow_view corner = stow_view_of_box(&array->local, box);
    if (!stow_view_starts_poisoned(&corner)) return;
    stow_set_message("%s: rank %d adds corner ghosts of %s that nothing has set; an update does "
                     "not fill them, so zero stow_array_with_ghosts() before a deposit",
                     stow_current_call()->name, array->label.rank, array->label.text);
    stow_abort(NULL, 0);
}

static stow_status note_region(stow_plan *plan, const stow_transfer *t, bool is_written) {
    stow_region region = {.address = is_written ? t->to : t->from, .is_written = is_written};
    for (int64_t i = 0; i < plan->arrays.count; i++)
        if (region.address.block == &plan->arrays.items[i]->storage)
            region.array = plan->arrays.items[i];
    if (!region.array) return STOW_OK; /* a fixed value */
    region.peer = is_written ? t->source : t->target;
    region.cells =
        (stow_view){.dtype = region.array->spec.dtype, .ndim = t->ndim, .itemsize = t->itemsize};
    memcpy(region.cells.shape, t->shape, sizeof t->shape);
    memcpy(region.cells.strides, is_written ? t->to_strides : t->from_strides, sizeof t->shape);
    return STOW_APPEND(&plan->regions, region);
}

/* What the sharers use in place is theirs until they too have begun. */
stow_status stow_plan_prepare_checks(stow_plan *plan) {
    stow_exchange *x = &plan->exchange;
    if (!x->team->is_checked) return STOW_OK;
    stow_label_detail(&plan->label, "for %s%s", plan->arrays.items[0]->label.text,
                      plan->arrays.count > 1 ? " and more" : "");
    for (int64_t i = 0; i < plan->arrays.count; i++)
        if (stow_is_on_devices(plan->arrays.items[i])) return STOW_OK;
    const bool is_shared = x->sharers.count > 0;
    STOW_FOR_EACH(t, x->transfers) {
        if (t->source == x->team->rank && !(is_shared && x->adds))
            STOW_TRY(note_region(plan, t, false));
        if (t->target == x->team->rank && !is_shared) STOW_TRY(note_region(plan, t, true));
    }
    return STOW_OK;
}

static stow_view cells_of(const stow_region *region) {
    stow_view cells = region->cells;
    cells.data = stow_locate(region->address, NULL);
    return cells;
}

/* stow_ghosts_begin() forbids writing any cell; a plan, only those that it uses. */
static const stow_array *whole_array(const stow_plan *plan) {
    return plan->holds_arrays || plan->exchange.adds ? NULL : plan->arrays.items[0];
}

void stow_plan_check_begin(stow_plan *plan, bool is_split) {
    for (int64_t i = 0; i < plan->arrays.count; i++) stow_array_reclaim(plan->arrays.items[i]);
    for (int64_t i = 0; i < plan->arrays.count && plan->exchange.adds; i++)
        if (!plan->arrays.items[i]->partition.by_node)
            visit_margin(plan->arrays.items[i], refuse_poisoned_corner);
    plan->is_hashed = is_split;
    if (!is_split) return;
    STOW_FOR_EACH(region, plan->regions) {
        const stow_view cells = cells_of(region);
        if (region->is_written && plan->activity == STOW_UPDATING_GHOSTS) stow_view_poison(&cells);
        region->hash = stow_view_hash(&cells, 0);
    }
    if (whole_array(plan)) plan->hash = stow_view_hash(&whole_array(plan)->local, 0);
}

static _Noreturn void refuse_write(const stow_plan *plan, const stow_array *array,
                                   const char *what) {
    stow_set_message("%s: rank %d wrote to %s between the two halves of %s%s",
                     stow_current_call()->name, array->label.rank, array->label.text,
                     plan->activity == STOW_COPYING ? "a copy" : "a ghost update", what);
    stow_abort(NULL, 0);
}

void stow_plan_check_untouched(stow_plan *plan) {
    if (!plan->is_hashed) return;
    STOW_FOR_EACH(region, plan->regions) {
        const stow_view cells = cells_of(region);
        if (stow_view_hash(&cells, 0) == region->hash) continue;
        char what[64];
        snprintf(what, sizeof what, ", in cells that %s rank %d",
                 region->is_written ? "come from" : "go to", region->peer);
        refuse_write(plan, region->array, what);
    }
    const stow_array *whole = whole_array(plan);
    if (whole && stow_view_hash(&whole->local, 0) != plan->hash) refuse_write(plan, whole, "");
}

/* With global access the update ends in a barrier, and any rank may then write any cell. Without
 * memory for a shared read, the cells just go unchecked. */
static void note_shared_read(stow_plan *plan, const stow_array *array) {
    if (!array->partition.by_node || array->access || !array->ghosts ||
        array->ghosts->exchange.sharers.count == 0)
        return;
    stow_ints readers = {0};
    STOW_FOR_EACH(rank, array->ghosts->exchange.sharers) (void)STOW_APPEND(&readers, *rank);
    const stow_shared_read shared_read = {array->local, stow_view_hash(&array->local, 0),
                                          array->partition.hash, array->label,
                                          stow_ranks_text(&readers)};
    (void)STOW_APPEND(stow_checks_shared_reads(plan->exchange.team), shared_read);
    free(readers.items);
}

void stow_plan_check_end(stow_plan *plan) {
    if (plan->activity != STOW_UPDATING_GHOSTS) return;
    const stow_team *team = plan->exchange.team;
    for (int64_t i = 0; i < plan->arrays.count && team->checks; i++)
        if (plan->arrays.items[i]->partition.by_node)
            stow_shared_reads_end_layout(stow_checks_shared_reads(team),
                                         plan->arrays.items[i]->partition.hash);
    for (int64_t i = 0; i < plan->arrays.count; i++) {
        const stow_array *array = plan->arrays.items[i];
        if (array->is_destroyed) continue;
        if (!array->spec.corners) visit_margin(array, poison_blank_corner);
        note_shared_read(plan, array);
    }
}
