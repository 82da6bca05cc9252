#include "array/checks.h"
#include "array/handle/spec.h"
#include "array/route.h"
#include "core/base/hash.h"
#include "core/numerics/dtype.h"
#include "device/failure.h"
#include "team/agree.h"

#include <stowage/enqueue.h>

static stow_status describe_array(stow_exchange *exchange, const stow_array *array) {
    if (!stow_spec_has_ghosts(&array->spec)) return STOW_OK;
    int rank = array->team->rank;
    /* A deposit reaches the corners whether or not a stencil reads them. */
    const bool corners = array->spec.corners || exchange->adds;
    stow_halo halo = {&array->partition, array->spec.axis, corners, array->widths};
    stow_route route = {exchange,      {.array = array},         {.array = array},
                        .halo = &halo, .packs_thin_boxes = true, .adds_back = exchange->adds};
    stow_planner planner = stow_route_planner(&route);
    STOW_TRY(stow_moves_ghosts(&planner, &halo));
    if (array->tiles) return stow_route_inner_ghosts(&route);
    if (!array->partition.by_node) return STOW_OK;
    exchange->needs_their_writes |= stow_halo_needs_neighbours_margin(&halo, rank);
    return stow_halo_tile_neighbours(&halo, rank, &exchange->sharers);
}

static stow_status describe_ghosts(stow_plan *plan, const void *adds) {
    plan->exchange.is_whole = true;
    plan->exchange.caching = STOW_KEEP_CACHED;
    plan->exchange.adds = *(const bool *)adds;
    plan->activity = plan->exchange.adds ? STOW_ADDING_GHOSTS : STOW_UPDATING_GHOSTS;
    for (int64_t i = 0; i < plan->arrays.count; i++)
        STOW_TRY(describe_array(&plan->exchange, plan->arrays.items[i]));
    return STOW_OK;
}

stow_status stow_array_plan_ghosts(stow_array *array) {
    if (!stow_spec_has_ghosts(&array->spec)) return STOW_OK;
    stow_plan_recipe recipe = {&array, 1, false, describe_ghosts, &(bool){false}};
    return stow_plan_make(array->team, &recipe, &array->ghosts);
}

/* The first and the last point of a node-centred periodic axis are one point. */
static bool has_seam(const stow_spec *spec, int a) {
    return spec->axis[a].centring == STOW_NODE_CENTRED &&
           spec->axis[a].boundary[0] == STOW_BOUNDARY_PERIODIC && spec->shape[a] > 1;
}

typedef struct seam {
    int axis;
    bool adds; /* the last points to the first; otherwise it copies the first to the last */
} seam;

static stow_status describe_seam(stow_plan *plan, const void *context) {
    const seam *s = context;
    const stow_array *array = plan->arrays.items[0];
    const stow_box whole = stow_whole_box(array->spec.ndim, array->spec.shape);
    stow_box_map mapping = {whole, whole, {0}};
    for (int a = 0; a < array->spec.ndim; a++) mapping.axes[a] = a;
    mapping.from.hi[s->axis] = 1;
    mapping.to.lo[s->axis] = whole.hi[s->axis] - 1;
    plan->exchange.is_whole = true;
    plan->exchange.caching = STOW_KEEP_CACHED;
    plan->exchange.adds = s->adds;
    stow_route route = {&plan->exchange, {.array = array}, {.array = array}, .adds_back = s->adds};
    stow_planner planner = stow_route_planner(&route);
    STOW_TRY(stow_moves_copy(&planner, &array->partition, &array->partition, &mapping));
    return stow_route_share_tile(&plan->exchange, array);
}

/* One axis after another, so that a point on several seams gets all its shares. */
static stow_status append_seams(stow_plan *plan) {
    stow_plan **last = &plan->sequel;
    for (int64_t i = 0; i < plan->arrays.count; i++) {
        stow_array *const *array = &plan->arrays.items[i];
        for (int step = 0; step < 2 * (*array)->spec.ndim; step++) {
            if (!has_seam(&(*array)->spec, step / 2)) continue;
            stow_plan_recipe recipe = {array, 1, false, describe_seam,
                                       &(seam){step / 2, step % 2 == 0}};
            STOW_TRY(stow_plan_make((*array)->team, &recipe, last));
            last = &(*last)->sequel;
        }
    }
    return STOW_OK;
}

/* A ghost is read from one clone, so adding it back would reach only that one. */
static stow_status check_addable(const stow_array *array) {
    const stow_layout *layout = array->partition.layout;
    if (array->spec.dtype == STOW_BOOL || array->spec.dtype == STOW_OPAQUE)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the elements of %s cannot be added",
                         STOW_TYPE_TEXT(&array->spec));
    if (array->partition.by_node && array->team->node_size > 1 &&
        stow_spec_has_ghosts(&array->spec) && !array->allows_shared_adds)
        return STOW_FAIL(STOW_ERR_ARGUMENT,
                         "at node grain a rank's inner ghosts are its neighbours' cells, so "
                         "deposits race and are lost; deposit at rank grain, or keep them apart "
                         "yourself and call stow_ghosts_allow_shared_add()");
    const int *clones = stow_box_set_find_clones(&layout->custom);
    if (!clones || layout->custom.group_count == 1) return STOW_OK;
    return STOW_FAIL(STOW_ERR_ARGUMENT, "parts %d and %d are clones of only part of the array",
                     clones[0], clones[1]);
}

static stow_status check_group(const stow_plan_recipe *recipe, bool adds, uint64_t *hash) {
    for (int i = 0; i < recipe->count; i++) {
        STOW_TRY(stow_check_teammates(recipe->arrays[0], recipe->arrays[i]));
        if (adds) STOW_TRY(check_addable(recipe->arrays[i]));
        for (int earlier = 0; earlier < i && adds; earlier++)
            if (recipe->arrays[earlier] == recipe->arrays[i])
                return STOW_FAIL(STOW_ERR_ARGUMENT, "arrays %d and %d are the same", earlier, i);
        *hash = STOW_HASH(recipe->arrays[i]->serial, *hash);
    }
    return STOW_OK;
}

static stow_status plan_group(int count, stow_array *const *arrays, bool holds_arrays, bool adds,
                              stow_plan **out) {
    if (out) *out = NULL;
    if (count < 1 || !arrays || !arrays[0])
        return STOW_FAIL(STOW_ERR_ARGUMENT, "a ghost plan needs at least one array");
    STOW_COLLECTIVE(arrays[0]->team, adds ? "stow_ghosts_add_plan" : "stow_ghosts_plan",
                    .first = &arrays[0]->label, .compares_itself = true);
    STOW_TIME_AS(arrays[0]->team, STOW_PLANNING, 1);
    stow_plan_recipe recipe = {arrays, count, holds_arrays, describe_ghosts, &adds};
    stow_digest digests[] = {{"the arrays to update", adds}};
    stow_status status = out ? check_group(&recipe, adds, &digests[0].hash) : STOW_CHECK_OUT(out);
    status = STOW_AGREE_ON(arrays[0]->team, status, digests);
    if (status == STOW_OK) status = stow_plan_make(arrays[0]->team, &recipe, out);
    if (status == STOW_OK && adds && (status = append_seams(*out)) != STOW_OK) {
        stow_plan_destroy(*out);
        *out = NULL;
    }
    return stow_explain(status, adds ? "cannot add the ghosts" : "cannot plan the ghost update");
}

stow_status stow_ghosts_plan(int count, stow_array *const *arrays, stow_plan **out) {
    return plan_group(count, arrays, true, false, out);
}

stow_status stow_ghosts_add_plan(int count, stow_array *const *arrays, stow_plan **out) {
    return plan_group(count, arrays, true, true, out);
}

/* An array without ghosts has no plan, but a call that is complete must still wait for its tiles.
 */
static stow_status use_plan(stow_array *array, stow_status (*call)(stow_plan *), bool waits) {
    if (array->ghosts) return call(array->ghosts);
    if (waits) STOW_TRY(stow_keep_failure(stow_array_drain(array, NULL, STOW_OK)));
    return stow_array_settle(array);
}

static stow_status add_ghosts(stow_array *array, stow_status (*run)(stow_plan *), bool waits) {
    STOW_TRY(stow_array_check_idle(array));
    bool has_work = array->ghosts;
    for (int a = 0; a < array->spec.ndim; a++) has_work |= has_seam(&array->spec, a);
    if (!has_work) return use_plan(array, run, waits);
    if (!array->ghost_adds) STOW_TRY(plan_group(1, &array, false, true, &array->ghost_adds));
    return run(array->ghost_adds);
}

stow_status stow_ghosts_allow_shared_add(stow_array *array) {
    STOW_NEED(array);
    STOW_CHECK_ALIVE(array);
    array->allows_shared_adds = true;
    return STOW_OK;
}

stow_status stow_ghosts_add(stow_array *array) {
    STOW_NEED(array);
    STOW_COLLECTIVE_ON(array);
    return add_ghosts(array, stow_plan_run, true);
}

stow_status stow_ghosts_add_enqueue(stow_array *array) {
    STOW_NEED(array);
    STOW_COLLECTIVE_ON(array);
    return add_ghosts(array, stow_plan_run_enqueue, false);
}

stow_status stow_ghosts_update(stow_array *array) {
    STOW_NEED(array);
    STOW_COLLECTIVE_ON(array);
    return use_plan(array, stow_plan_run, true);
}

stow_status stow_ghosts_update_enqueue(stow_array *array) {
    STOW_NEED(array);
    STOW_COLLECTIVE_ON(array);
    return use_plan(array, stow_plan_run_enqueue, false);
}

stow_status stow_ghosts_begin(stow_array *array) {
    STOW_NEED(array);
    STOW_COLLECTIVE_ON(array);
    return use_plan(array, stow_plan_begin, false);
}

stow_status stow_ghosts_end(stow_array *array) {
    STOW_NEED(array);
    STOW_COLLECTIVE_ON(array);
    return use_plan(array, stow_plan_end, true);
}

stow_status stow_ghosts_end_enqueue(stow_array *array) {
    STOW_NEED(array);
    STOW_COLLECTIVE_ON(array);
    return use_plan(array, stow_plan_end_enqueue, false);
}

stow_traffic stow_ghosts_traffic(const stow_array *array) {
    return stow_plan_traffic(array ? array->ghosts : NULL);
}

stow_status stow_ghosts_release(stow_array *array) {
    STOW_NEED(array);
    STOW_COLLECTIVE_ON(array);
    STOW_TIME_AS(array->team, STOW_SYNCING, 1);
    STOW_TRY(stow_array_check_idle(array));
    stow_array_reclaim(array);
    if (array->ghosts) stow_exchange_release(&array->ghosts->exchange);
    return stow_array_settle(array);
}
