/* Unbound ranks that get several devices each will be put near them, so each one's devices should
 * be near each other. Of the even ways to cut the devices into runs, this finds the tightest. */
#include "device/affinity/plan.h"

#include <string.h>

static bool are_interchangeable(const stow_affinity *plan) {
    const stow_selection *first = &plan->ranks[0].allowed;
    for (const stow_claimant *c = plan->ranks; c < plan->ranks + plan->rank_count; c++) {
        if (!hwloc_bitmap_iszero(c->cpus) || c->takes_all || c->allowed.count != first->count)
            return false;
        for (int i = 0; i < first->count; i++)
            if (!stow_selection_has(&c->allowed, first->members[i])) return false;
    }
    return true;
}

typedef struct grouping {
    const stow_affinity *plan;
    stow_selection devices;
    hwloc_bitmap_t first, last;
} grouping;

static int spread(const grouping *g, int first, int count) {
    stow_reach reach = STOW_NEAREST;
    stow_cpus_within(g->plan, g->devices.members[first + count - 1], STOW_NEAREST, g->last);
    for (; reach < STOW_ANYWHERE; reach++) {
        stow_cpus_within(g->plan, g->devices.members[first], reach, g->first);
        if (hwloc_bitmap_isincluded(g->last, g->first)) break;
    }
    return (int)reach;
}

/* costs[r][e] is the least for the ranks from r on, once `e` earlier ones have had a device more.
 */
static void cut_into_runs(const grouping *g, stow_claimant *ranks, int count) {
    enum { IMPOSSIBLE = 1 << 20 };
    const int each = g->devices.count / count, extras = g->devices.count % count;
    int costs[STOW_MAX_DEVICES + 1][STOW_MAX_DEVICES + 1] = {{0}};
    bool takes_more[STOW_MAX_DEVICES][STOW_MAX_DEVICES + 1] = {{false}};
    for (int e = 0; e < extras; e++) costs[count][e] = IMPOSSIBLE;
    for (int r = count - 1; r >= 0; r--) {
        for (int e = 0; e <= extras; e++) {
            int fewer = spread(g, r * each + e, each) + costs[r + 1][e];
            int more =
                e < extras ? spread(g, r * each + e, each + 1) + costs[r + 1][e + 1] : IMPOSSIBLE;
            takes_more[r][e] = more <= fewer && more < IMPOSSIBLE;
            costs[r][e] = takes_more[r][e] ? more : fewer;
        }
    }
    for (int r = 0, e = 0; r < count; e += takes_more[r++][e]) {
        stow_selection *given = &ranks[r].given;
        given->count = each + takes_more[r][e];
        memcpy(given->members, g->devices.members + r * each + e,
               (size_t)given->count * sizeof(int));
    }
}

stow_status stow_group_devices(stow_affinity *plan) {
    if (plan->ranks[0].allowed.count <= plan->rank_count || !are_interchangeable(plan))
        return STOW_OK;
    grouping g = {.plan = plan, .first = hwloc_bitmap_alloc(), .last = hwloc_bitmap_alloc()};
    for (int d = 0; d < plan->accelerator_count; d++)
        if (stow_selection_has(&plan->ranks[0].allowed, d))
            g.devices.members[g.devices.count++] = d;
    bool has_memory = g.first && g.last;
    if (has_memory) cut_into_runs(&g, plan->ranks, plan->rank_count);
    hwloc_bitmap_free(g.first);
    hwloc_bitmap_free(g.last);
    return has_memory ? STOW_OK : STOW_NO_MEMORY();
}
