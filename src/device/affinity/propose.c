/* Proposing CPUs for the ranks that are not bound: those nearest to each one's devices, shared out
 * by whole cores if there are enough, else by hardware threads, and only else given twice. */
#include "device/affinity/plan.h"

#include <stdlib.h>

typedef uint64_t device_set;
_Static_assert(STOW_MAX_DEVICES <= 64, "a device_set has a bit for each");

/* A core or a hardware thread. */
typedef struct unit {
    hwloc_obj_t object;
    device_set devices; /* that have no nearer CPUs to use */
    int position, suitors, owner, times_shared;
} unit;

typedef struct suitor {
    stow_claimant *rank;
    device_set devices, unreached; /* by the units that it has so far */
    int choices, shares;           /* the units that it wants, and that it has */
} suitor;

typedef struct proposal {
    stow_affinity *plan;
    hwloc_bitmap_t pool, scratch;
    suitor *suitors;
    unit *units;
    int suitor_count, unit_count;
} proposal;

/* Each rank gets a unit, then one near each of its other devices, and then a share of the rest. */
typedef enum stage { FIRST_UNIT, OTHER_DEVICES, THE_REST } stage;

static bool wants(const suitor *s, const unit *u) {
    return !s->devices || (s->devices & u->devices);
}

static void mark_nearest_units(proposal *p, int device) {
    hwloc_bitmap_zero(p->scratch);
    for (stow_reach reach = STOW_NEAREST; reach <= STOW_ANYWHERE && hwloc_bitmap_iszero(p->scratch);
         reach++) {
        stow_cpus_within(p->plan, device, reach, p->scratch);
        hwloc_bitmap_and(p->scratch, p->scratch, p->pool);
    }
    for (unit *u = p->units; u < p->units + p->unit_count; u++)
        if (hwloc_bitmap_intersects(p->scratch, u->object->cpuset))
            u->devices |= (device_set)1 << device;
}

/* Those that few ranks want come first, and those near the same devices lie together. */
static int by_demand(const void *first, const void *second) {
    const unit *a = first, *b = second;
    if (a->suitors != b->suitors) return a->suitors - b->suitors;
    if (a->devices != b->devices) return a->devices < b->devices ? -1 : 1;
    return a->position - b->position;
}

static void list_units(proposal *p, hwloc_obj_type_t type) {
    p->unit_count = 0;
    for (hwloc_obj_t object = NULL; (object = hwloc_get_next_obj_covering_cpuset_by_type(
                                         p->plan->machine, p->pool, type, object));
         p->unit_count++)
        p->units[p->unit_count] = (unit){.object = object, .position = p->unit_count, .owner = -1};
    device_set dealt = 0;
    for (int i = 0; i < p->suitor_count; i++) dealt |= p->suitors[i].devices;
    for (int device = 0; device < p->plan->accelerator_count; device++)
        if (dealt >> device & 1) mark_nearest_units(p, device);
    for (suitor *s = p->suitors; s < p->suitors + p->suitor_count; s++) {
        *s = (suitor){.rank = s->rank, .devices = s->devices, .unreached = s->devices};
        for (unit *u = p->units; u < p->units + p->unit_count; u++) {
            s->choices += wants(s, u);
            u->suitors += wants(s, u);
        }
    }
    qsort(p->units, (size_t)p->unit_count, sizeof *p->units, by_demand);
}

static bool may_take(const suitor *s, const unit *u, stage now) {
    if (now == OTHER_DEVICES) return s->unreached & u->devices;
    return wants(s, u) && (now == THE_REST || s->shares == 0);
}

/* To the rank that has least, and of those to the one with the least choice. */
static void give(proposal *p, unit *u, stage now) {
    suitor *best = NULL;
    for (suitor *s = p->suitors; s < p->suitors + p->suitor_count; s++) {
        if (!may_take(s, u, now)) continue;
        if (!best || s->shares < best->shares ||
            (s->shares == best->shares && s->choices < best->choices))
            best = s;
    }
    if (!best) return;
    u->owner = (int)(best - p->suitors);
    best->shares++;
    best->unreached &= ~u->devices;
}

/* Among units near the same devices any may go to any, so each rank gets neighbouring ones. */
static void gather_owners(proposal *p) {
    for (unit *u = p->units + 1; u < p->units + p->unit_count; u++) {
        for (unit *at = u;
             at > p->units && at[-1].devices == u->devices && at[-1].owner > at->owner; at--) {
            int owner = at->owner;
            at->owner = at[-1].owner;
            at[-1].owner = owner;
        }
    }
}

/* Says whether every rank got one. */
static bool share_out(proposal *p, hwloc_obj_type_t type) {
    list_units(p, type);
    for (stage now = FIRST_UNIT; now <= THE_REST; now++)
        for (unit *u = p->units; u < p->units + p->unit_count; u++)
            if (u->owner < 0) give(p, u, now);
    gather_owners(p);
    for (int i = 0; i < p->suitor_count; i++)
        if (p->suitors[i].shares == 0) return false;
    return true;
}

static void hand_over(const proposal *p, const unit *u, const suitor *s) {
    hwloc_bitmap_or(s->rank->cpus, s->rank->cpus, u->object->cpuset);
    hwloc_bitmap_and(s->rank->cpus, s->rank->cpus, p->pool);
}

static void double_up(const proposal *p, const suitor *s) {
    unit *best = NULL;
    for (unit *u = p->units; u < p->units + p->unit_count; u++)
        if (wants(s, u) && (!best || u->times_shared < best->times_shared)) best = u;
    if (!best) return;
    best->times_shared++;
    hand_over(p, best, s);
}

static void propose(proposal *p) {
    stow_affinity *plan = p->plan;
    hwloc_bitmap_copy(p->pool, plan->job_cpus);
    for (stow_claimant *c = plan->ranks; c < plan->ranks + plan->rank_count; c++) {
        hwloc_bitmap_andnot(p->pool, p->pool, c->cpus);
        c->info.is_proposed = hwloc_bitmap_iszero(c->cpus);
        if (!c->info.is_proposed) continue;
        suitor *s = &p->suitors[p->suitor_count++];
        s->rank = c;
        for (int i = 0; i < c->given.count; i++) s->devices |= (device_set)1 << c->given.members[i];
    }
    if (hwloc_bitmap_iszero(p->pool)) hwloc_bitmap_copy(p->pool, plan->job_cpus);
    if (!share_out(p, HWLOC_OBJ_CORE)) share_out(p, HWLOC_OBJ_PU);
    for (const unit *u = p->units; u < p->units + p->unit_count; u++)
        if (u->owner >= 0) hand_over(p, u, &p->suitors[u->owner]);
    for (const suitor *s = p->suitors; s < p->suitors + p->suitor_count; s++)
        if (s->shares == 0) double_up(p, s);
}

stow_status stow_propose_cpus(stow_affinity *plan) {
    int most_units = hwloc_get_nbobjs_by_type(plan->machine, HWLOC_OBJ_CORE) +
                     hwloc_get_nbobjs_by_type(plan->machine, HWLOC_OBJ_PU);
    proposal p = {.plan = plan,
                  .pool = hwloc_bitmap_alloc(),
                  .scratch = hwloc_bitmap_alloc(),
                  .suitors = calloc((size_t)plan->rank_count, sizeof *p.suitors),
                  .units = calloc(most_units > 0 ? (size_t)most_units + 1 : 1, sizeof *p.units)};
    bool has_memory = p.pool && p.scratch && p.suitors && p.units;
    if (has_memory) propose(&p);
    hwloc_bitmap_free(p.pool);
    hwloc_bitmap_free(p.scratch);
    free(p.suitors);
    free(p.units);
    return has_memory ? STOW_OK : STOW_NO_MEMORY();
}
