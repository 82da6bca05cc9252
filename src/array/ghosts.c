#include "array/route.h"
#include "core/halo.h"
#include "core/hash.h"
#include "team/agree.h"

static stow_status describe_array(stow_exchange *exchange, const stow_array *array) {
    int rank = array->team->rank;
    stow_halo halo = {&array->partition, array->spec.axis, array->spec.corners};
    stow_route route = {exchange, {.array = array}, {.array = array}, .packs_thin_boxes = true};
    stow_planner planner = stow_route_planner(&route);
    STOW_TRY(stow_moves_ghosts(&planner, &halo));
    if (!array->partition.by_node) return STOW_OK;
    exchange->needs_their_writes |= stow_halo_needs_neighbours_margin(&halo, rank);
    return stow_halo_tile_neighbours(&halo, rank, &exchange->sharers);
}

static stow_status describe_ghosts(stow_plan *plan, const void *unused) {
    (void)unused;
    plan->exchange.chunk_bytes = plan->exchange.team->max_message_bytes; /* one message a pair */
    plan->exchange.caching = STOW_KEEP_CACHED;
    for (int64_t i = 0; i < plan->arrays.count; i++)
        STOW_TRY(describe_array(&plan->exchange, plan->arrays.items[i]));
    return STOW_OK;
}

stow_status stow_array_plan_ghosts(stow_array *array) {
    stow_plan_recipe recipe = {.arrays = &array, .count = 1, .describe = describe_ghosts};
    return stow_plan_make(array->team, &recipe, &array->ghosts);
}

static stow_status check_group(int count, stow_array *const *arrays, uint64_t *hash) {
    for (int i = 0; i < count; i++) {
        STOW_TRY(stow_check_teammates(arrays[0], arrays[i]));
        *hash = STOW_HASH(arrays[i]->serial, *hash);
    }
    return STOW_OK;
}

stow_status stow_ghosts_plan(int count, stow_array *const *arrays, stow_plan **out) {
    if (out) *out = NULL;
    if (count < 1 || !arrays || !arrays[0])
        return STOW_FAIL(STOW_ERR_ARGUMENT, "a ghost plan needs at least one array");
    stow_opinion opinions[] = {{"the arrays to update", 0}};
    stow_status status = out ? check_group(count, arrays, &opinions[0].hash) : STOW_CHECK_OUT(out);
    status = STOW_AGREE_ON(arrays[0]->team, status, opinions);
    stow_plan_recipe recipe = {arrays, count, true, describe_ghosts, NULL};
    if (status == STOW_OK) status = stow_plan_make(arrays[0]->team, &recipe, out);
    return stow_explain(status, "cannot plan the ghost update");
}

stow_status stow_ghosts_update(stow_array *array) {
    STOW_NEED(array);
    return array->ghosts ? stow_plan_run(array->ghosts) : STOW_OK;
}

stow_status stow_ghosts_begin(stow_array *array) {
    STOW_NEED(array);
    return array->ghosts ? stow_plan_begin(array->ghosts) : STOW_OK;
}

stow_status stow_ghosts_end(stow_array *array) {
    STOW_NEED(array);
    return array->ghosts ? stow_plan_end(array->ghosts) : STOW_OK;
}

stow_status stow_ghosts_release(stow_array *array) {
    STOW_NEED(array);
    STOW_TRY(stow_array_check_idle(array));
    if (array->ghosts) stow_exchange_release(&array->ghosts->exchange);
    return STOW_OK;
}
