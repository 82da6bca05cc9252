/* Proposing CPUs for the ranks that are not bound: those nearest to each one's devices, shared out by
 * whole cores if there are enough, else by hardware threads, and only else given twice. */
#include "core/hash.h"
#include "device/affinity/plan.h"

#include <stdlib.h>

/* A core or a hardware thread. */
typedef struct unit {
    hwloc_obj_t object;
    int position, suitors, owner;
    uint64_t suitors_hash;
} unit;

typedef struct proposal {
    stow_affinity *plan;
    hwloc_bitmap_t pool, scratch;
    hwloc_bitmap_t *wishes; /* by rank; empty for one that is bound */
    int *shares;
    unit *units;
    int unit_count;
} proposal;

static void make_wish(proposal *p, const stow_claimant *c, hwloc_bitmap_t wish) {
    for (int i = 0; i < c->given.count; i++) {
        hwloc_bitmap_zero(p->scratch);
        for (stow_reach reach = STOW_NEAREST; reach <= STOW_ANYWHERE && hwloc_bitmap_iszero(p->scratch); reach++) {
            stow_cpus_within(p->plan, c->given.members[i], reach, p->scratch);
            hwloc_bitmap_and(p->scratch, p->scratch, p->pool);
        }
        hwloc_bitmap_or(wish, wish, p->scratch);
    }
    if (hwloc_bitmap_iszero(wish)) hwloc_bitmap_copy(wish, p->pool);
}

static bool wants(const proposal *p, int rank, const unit *u) {
    return hwloc_bitmap_intersects(p->wishes[rank], u->object->cpuset);
}

/* Those that few ranks want come first, and those that the same ranks want lie together. */
static int by_demand(const void *first, const void *second) {
    const unit *a = first, *b = second;
    if (a->suitors != b->suitors) return a->suitors - b->suitors;
    if (a->suitors_hash != b->suitors_hash) return a->suitors_hash < b->suitors_hash ? -1 : 1;
    return a->position - b->position;
}

static void list_units(proposal *p, hwloc_obj_type_t type) {
    p->unit_count = 0;
    for (hwloc_obj_t object = NULL; (object = hwloc_get_next_obj_by_type(p->plan->machine, type, object));) {
        unit u = {.object = object, .position = p->unit_count, .owner = -1};
        for (int r = 0; r < p->plan->rank_count; r++) {
            if (!wants(p, r, &u)) continue;
            u.suitors++;
            u.suitors_hash = STOW_HASH(r, u.suitors_hash);
        }
        if (u.suitors > 0) p->units[p->unit_count++] = u;
    }
    qsort(p->units, (size_t)p->unit_count, sizeof *p->units, by_demand);
}

/* Among units that the same ranks want, any may go to any, so each rank gets neighbouring ones. */
static void gather_owners(proposal *p) {
    for (unit *u = p->units + 1; u < p->units + p->unit_count; u++) {
        for (unit *at = u; at > p->units && at[-1].suitors_hash == u->suitors_hash && at[-1].owner > at->owner; at--) {
            int owner = at->owner;
            at->owner = at[-1].owner;
            at[-1].owner = owner;
        }
    }
}

/* Says whether every rank got one. */
static bool share_out(proposal *p, hwloc_obj_type_t type) {
    const int ranks = p->plan->rank_count;
    list_units(p, type);
    for (int r = 0; r < ranks; r++) p->shares[r] = 0;
    for (unit *u = p->units; u < p->units + p->unit_count; u++) {
        for (int r = 0; r < ranks; r++)
            if (wants(p, r, u) && (u->owner < 0 || p->shares[r] < p->shares[u->owner])) u->owner = r;
        p->shares[u->owner]++;
    }
    gather_owners(p);
    for (int r = 0; r < ranks; r++)
        if (p->plan->ranks[r].info.is_proposed && p->shares[r] == 0) return false;
    return true;
}

/* `owner` now counts how often a unit has been given again. */
static void double_up(proposal *p) {
    for (unit *u = p->units; u < p->units + p->unit_count; u++) u->owner = 0;
    for (int r = 0; r < p->plan->rank_count; r++) {
        unit *best = NULL;
        for (unit *u = p->units; u < p->units + p->unit_count && p->shares[r] == 0; u++)
            if (wants(p, r, u) && (!best || u->owner < best->owner)) best = u;
        if (!best) continue;
        best->owner++;
        hwloc_bitmap_copy(p->plan->ranks[r].cpus, best->object->cpuset);
    }
}

static void propose(proposal *p) {
    stow_affinity *plan = p->plan;
    hwloc_bitmap_copy(p->pool, plan->job_cpus);
    for (int r = 0; r < plan->rank_count; r++) hwloc_bitmap_andnot(p->pool, p->pool, plan->ranks[r].cpus);
    if (hwloc_bitmap_iszero(p->pool)) hwloc_bitmap_copy(p->pool, plan->job_cpus);
    for (int r = 0; r < plan->rank_count; r++) {
        stow_claimant *c = &plan->ranks[r];
        c->info.is_proposed = hwloc_bitmap_iszero(c->cpus);
        if (c->info.is_proposed) make_wish(p, c, p->wishes[r]);
    }
    if (!share_out(p, HWLOC_OBJ_CORE)) share_out(p, HWLOC_OBJ_PU);
    for (const unit *u = p->units; u < p->units + p->unit_count; u++) {
        hwloc_bitmap_and(p->scratch, u->object->cpuset, p->wishes[u->owner]);
        hwloc_bitmap_or(plan->ranks[u->owner].cpus, plan->ranks[u->owner].cpus, p->scratch);
    }
    double_up(p);
}

stow_status stow_propose_cpus(stow_affinity *plan) {
    size_t ranks = (size_t)plan->rank_count;
    int most_units = hwloc_get_nbobjs_by_type(plan->machine, HWLOC_OBJ_PU);
    proposal p = {.plan = plan,
                  .pool = hwloc_bitmap_alloc(),
                  .scratch = hwloc_bitmap_alloc(),
                  .wishes = calloc(ranks, sizeof(hwloc_bitmap_t)),
                  .shares = calloc(ranks, sizeof *p.shares),
                  .units = calloc((size_t)most_units + 1, sizeof *p.units)};
    bool has_memory = p.pool && p.scratch && p.wishes && p.shares && p.units;
    for (size_t r = 0; r < ranks && has_memory; r++) has_memory = (p.wishes[r] = hwloc_bitmap_alloc());
    if (has_memory) propose(&p);
    for (size_t r = 0; r < ranks && p.wishes; r++) hwloc_bitmap_free(p.wishes[r]);
    hwloc_bitmap_free(p.pool);
    hwloc_bitmap_free(p.scratch);
    free(p.wishes);
    free(p.shares);
    free(p.units);
    return has_memory ? STOW_OK : STOW_NO_MEMORY();
}
