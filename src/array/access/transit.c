#include "array/access/transit.h"

static void count_plan(stow_access *access, const stow_plan *plan, int change) {
    if (plan->activity == STOW_UPDATING_GHOSTS) access->ghost_updates += change;
    if (plan->activity == STOW_ADDING_GHOSTS) access->ghost_adds += change;
}

/* Elements go the slow way meanwhile, so that the quick way has nothing to check. */
void stow_access_guard_plan(stow_plan *plan) {
    for (int64_t i = 0; i < plan->arrays.count; i++) {
        stow_access *access = plan->arrays.items[i]->access;
        if (!access) continue;
        count_plan(access, plan, 1);
        if (plan->activity == STOW_COPYING)
            SLIST_INSERT_HEAD(&access->copied, &plan->copied[i], next);
        stow_access_choose_ways(plan->arrays.items[i]);
    }
}

void stow_access_release_plan(stow_plan *plan) {
    for (int64_t i = 0; i < plan->arrays.count; i++) {
        stow_access *access = plan->arrays.items[i]->access;
        if (!access) continue;
        count_plan(access, plan, -1);
        if (plan->activity == STOW_COPYING)
            SLIST_REMOVE(&access->copied, &plan->copied[i], stow_copied_box, next);
        stow_access_choose_ways(plan->arrays.items[i]);
    }
}

/* How many cells at an end of the axis the boundary's ghosts repeat. */
static int64_t depth_at_end(const stow_axis *axis, int side) {
    int64_t width = axis->boundary[side] == STOW_BOUNDARY_PERIODIC ? axis->width[!side]
                    : axis->boundary[side] == STOW_BOUNDARY_MIRROR ? axis->width[side]
                                                                   : 0;
    return width > 0 && axis->centring == STOW_NODE_CENTRED ? width + 1 : width;
}

/* The cells of a tile that no ghost repeats. */
static stow_box interior_of(const stow_spec *spec, stow_box tile) {
    for (int a = 0; a < spec->ndim; a++) {
        const stow_axis *axis = &spec->axis[a];
        if (tile.lo[a] > 0) tile.lo[a] += axis->width[1];
        if (tile.hi[a] < spec->shape[a]) tile.hi[a] -= axis->width[0];
        tile.lo[a] = stow_max64(tile.lo[a], depth_at_end(axis, 0));
        tile.hi[a] = stow_min64(tile.hi[a], spec->shape[a] - depth_at_end(axis, 1));
    }
    return tile;
}

static stow_status refuse(const stow_array *array, const stow_box *box, const char *plan) {
    return STOW_FAIL(STOW_ERR_STATE,
                     "%s of the array of %s has begun, and uses cells of box %s; end it first",
                     plan, STOW_TYPE_TEXT(&array->spec), stow_box_text(array->spec.ndim, box).text);
}

typedef struct query {
    const stow_array *array;
    const stow_box *box;
} query;

static stow_status check_owner(void *context, int owner) {
    const query *q = context;
    const stow_spec *spec = &q->array->spec;
    stow_box tile = stow_partition_tile(&q->array->partition, owner), part;
    if (!stow_box_intersect(spec->ndim, q->box, &tile, &part)) return STOW_OK;
    const stow_box interior = interior_of(spec, tile);
    for (int a = 0; a < spec->ndim; a++)
        if (part.lo[a] < interior.lo[a] || part.hi[a] > interior.hi[a])
            return refuse(q->array, q->box, "a ghost update");
    return STOW_OK;
}

stow_status stow_check_not_in_transit(const stow_array *array, stow_action action,
                                      const stow_box *box) {
    const stow_access *access = array->access;
    const bool writes = action != STOW_GETTING;
    for (const stow_copied_box *c = SLIST_FIRST(&access->copied); c; c = SLIST_NEXT(c, next))
        if ((writes || c->is_written) && stow_box_intersect(array->spec.ndim, box, &c->box, NULL))
            return refuse(array, box, "a copy");
    if (access->ghost_adds == 0 && (access->ghost_updates == 0 || !writes)) return STOW_OK;
    return stow_partition_visit_sources(&array->partition, array->team->rank, box, check_owner,
                                        &(query){array, box});
}
