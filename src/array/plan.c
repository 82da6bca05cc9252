/* The handle around an exchange: it keeps track of the arrays that the exchange points into. */
#include "array/array.h"
#include "array/checks.h"
#include "device/failure.h"
#include "team/agree.h"

#include <stdlib.h>
#include <stowage/enqueue.h>

static uint64_t count_resizes(const stow_plan *plan) {
    uint64_t resizes = 0;
    for (int64_t i = 0; i < plan->arrays.count; i++) resizes += plan->arrays.items[i]->resizes;
    return resizes;
}

static stow_status list_arrays(stow_plan *plan, const stow_plan_recipe *recipe) {
    if (!STOW_RESERVE(&plan->arrays, recipe->count)) return STOW_NO_MEMORY();
    plan->holds_arrays = recipe->holds_arrays;
    for (int i = 0; i < recipe->count; i++) {
        plan->arrays.items[plan->arrays.count++] = recipe->arrays[i];
        if (plan->holds_arrays) stow_array_hold(recipe->arrays[i]);
    }
    plan->resizes = count_resizes(plan);
    return STOW_OK;
}

stow_status stow_plan_make(stow_team *team, const stow_plan_recipe *recipe, stow_plan **out) {
    stow_plan *plan = calloc(1, sizeof *plan);
    if (!plan) return stow_exchange_once(&(stow_exchange){.team = team}, STOW_NO_MEMORY());
    plan->exchange.team = stow_team_hold(team);
    stow_label_init(&plan->label, team, "plan", ++team->handles_ever);
    stow_status status = list_arrays(plan, recipe);
    if (status == STOW_OK) status = recipe->describe(plan, recipe->context);
    if (status == STOW_OK) status = stow_plan_prepare_checks(plan);
    status = stow_exchange_compile(&plan->exchange, status);
    if (status == STOW_OK)
        *out = plan;
    else
        stow_plan_destroy(plan);
    return status;
}

/* One barrier serves all the arrays. */
static stow_status settle(const stow_plan *plan) {
    const stow_array *global = NULL;
    for (int64_t i = 0; i < plan->arrays.count; i++) {
        stow_array_complete(plan->arrays.items[i]);
        if (plan->arrays.items[i]->access) global = plan->arrays.items[i];
    }
    return global ? stow_array_settle(global) : STOW_OK;
}

#define COLLECTIVE_ON(plan)                                                                        \
    STOW_COLLECTIVE((plan)->exchange.team, __func__, .first = &(plan)->label)

static stow_status begin(stow_plan *plan, bool is_split) {
    STOW_TIME_AS(plan->exchange.team, plan->activity, 1);
    stow_profile_bytes(plan->exchange.team, plan->activity, plan->exchange.written_bytes);
    if (plan->is_under_way)
        return STOW_FAIL(STOW_ERR_STATE, "the update or copy has begun already; end it first");
    for (int64_t i = 0; i < plan->arrays.count; i++)
        if (plan->arrays.items[i]->is_destroyed)
            return STOW_FAIL(STOW_ERR_STATE, "an array that the plan uses has been destroyed");
    if (count_resizes(plan) != plan->resizes)
        return STOW_FAIL(STOW_ERR_STATE, "a ragged array has been resized; make the plan again");
    STOW_TRY(settle(plan));
    for (int64_t i = 0; i < plan->arrays.count; i++) plan->arrays.items[i]->plans_under_way++;
    plan->is_under_way = true;
    stow_access_guard_plan(plan);
    if (plan->exchange.team->is_checked) stow_plan_check_begin(plan, is_split);
    return stow_exchange_begin(&plan->exchange);
}

stow_status stow_plan_begin(stow_plan *plan) {
    STOW_NEED(plan);
    COLLECTIVE_ON(plan);
    return begin(plan, true);
}

/* They run after a driver's failure too, so that no rank is left waiting. */
static stow_status run_sequels(const stow_plan *plan, bool waits, stow_status status) {
    for (stow_plan *next = plan->sequel; next && status != STOW_ERR_MPI; next = next->sequel) {
        STOW_TRY(stow_exchange_begin(&next->exchange));
        const stow_status ended = stow_exchange_end(&next->exchange, waits);
        if (status == STOW_OK) status = ended;
    }
    return status;
}

static void release_arrays(stow_plan *plan) {
    plan->is_under_way = false;
    stow_access_release_plan(plan);
    for (int64_t i = 0; i < plan->arrays.count; i++) {
        stow_array *array = plan->arrays.items[i];
        if (--array->plans_under_way == 0 && array->is_destroyed) stow_array_release_storage(array);
    }
}

stow_status stow_plan_conclude(stow_plan *plan, bool waits) {
    STOW_TIME_AS(plan->exchange.team, plan->activity, 0);
    if (!plan->is_under_way)
        return STOW_FAIL(STOW_ERR_STATE, "there is no update or copy to end: it has not begun");
    const bool is_checked = plan->exchange.team->is_checked;
    if (is_checked) stow_plan_check_untouched(plan);
    stow_status status = stow_exchange_end(&plan->exchange, waits);
    if (plan->sequel) status = run_sequels(plan, waits, status);
    /* A call that is complete waits also for the tiles that it had no work for. */
    for (int64_t i = 0; waits && i < plan->arrays.count; i++)
        status = stow_array_drain(plan->arrays.items[i], &plan->exchange, status);
    if (is_checked) stow_plan_check_end(plan);
    stow_status settled = settle(plan);
    if (status == STOW_OK) status = settled;
    release_arrays(plan);
    return status;
}

stow_status stow_plan_end(stow_plan *plan) {
    STOW_NEED(plan);
    COLLECTIVE_ON(plan);
    return stow_keep_device_failure(stow_plan_conclude(plan, true));
}

stow_status stow_plan_end_enqueue(stow_plan *plan) {
    STOW_NEED(plan);
    COLLECTIVE_ON(plan);
    return stow_keep_device_failure(stow_plan_conclude(plan, false));
}

stow_status stow_plan_run_enqueue(stow_plan *plan) {
    STOW_NEED(plan);
    COLLECTIVE_ON(plan);
    STOW_TRY(begin(plan, false));
    return stow_plan_end_enqueue(plan);
}

stow_status stow_plan_run(stow_plan *plan) {
    STOW_NEED(plan);
    COLLECTIVE_ON(plan);
    STOW_TRY(begin(plan, false));
    return stow_plan_end(plan);
}

void stow_plan_destroy(stow_plan *plan) {
    if (!plan) return;
    stow_team *team = plan->exchange.team;
    STOW_COLLECTIVE(team, __func__, .first = &plan->label, .meets = true);
    if (plan->is_under_way && (team->size == 1 || stow_team_can_talk(team))) {
        stow_status unreportable = stow_plan_end(plan);
        (void)unreportable;
    } else if (plan->is_under_way) {
        release_arrays(plan);
    }
    stow_plan_destroy(plan->sequel);
    stow_exchange_free(&plan->exchange);
    for (int64_t i = 0; i < plan->arrays.count && plan->holds_arrays; i++)
        stow_array_drop(plan->arrays.items[i]);
    free(plan->arrays.items);
    free(plan->regions.items);
    stow_team_release(team);
    stow_retire(plan, &plan->label); /* last, since the watchdog reads the label */
}

stow_traffic stow_plan_traffic(const stow_plan *plan) {
    STOW_CHECK_ALIVE(plan);
    return plan ? stow_exchange_traffic(&plan->exchange) : (stow_traffic){{0}};
}
