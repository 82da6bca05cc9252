/* Dealing devices to ranks, as a flow of least cost. Pairs of a rank and a device are added along
 * the cheapest alternating path, for as long as that lowers the cost. In order of weight, it
 * counts: ranks and devices that have nothing; the squares of how many each has; distance; and how
 * far a pair is from the diagonal, which keeps rank order where nothing else decides. */
#include "device/affinity/plan.h"

#include <stdlib.h>

#define FORBIDDEN INT64_MAX
#define DISTANCE_WEIGHT ((int64_t)1 << 31)
#define SHARING_WEIGHT ((int64_t)1 << 49)
#define IDLE_WEIGHT ((int64_t)1 << 61)

enum { DIAGONAL_STEPS = 1 << 10 };

/* Of a CPU, by its reach. One near rank and one far one are better than two in between. */
static const int distances[] = {0, 130, 160, 250};

typedef struct node {
    int64_t cost; /* of the cheapest path to it */
    int previous; /* on the other side, or -1 */
    int pairs;
} node;

typedef struct market {
    int ranks, devices;
    int64_t *costs; /* of each pair, by rank and then device */
    bool *is_paired;
    node *rank_nodes, device_nodes[STOW_MAX_DEVICES];
} market;

/* The mean over the rank's CPUs. */
static int64_t distance(const stow_affinity *plan, const stow_claimant *c, int device,
                        hwloc_bitmap_t scratch) {
    int64_t total = 0, counted = 0;
    for (stow_reach reach = STOW_NEAREST; reach <= STOW_ANYWHERE; reach++) {
        stow_cpus_within(plan, device, reach, scratch);
        hwloc_bitmap_and(scratch, scratch, c->cpus);
        total += distances[reach] * (hwloc_bitmap_weight(scratch) - counted);
        counted = hwloc_bitmap_weight(scratch);
    }
    return counted > 0 ? total / counted : 0;
}

/* An unbound rank will run somewhere among the job's CPUs. */
static int64_t least_distance(const stow_affinity *plan, int device, hwloc_bitmap_t scratch) {
    stow_reach reach = STOW_NEAREST;
    for (; reach < STOW_ANYWHERE; reach++) {
        stow_cpus_within(plan, device, reach, scratch);
        if (hwloc_bitmap_intersects(scratch, plan->job_cpus)) break;
    }
    return distances[reach];
}

static void price_pairs(const stow_affinity *plan, market *m, hwloc_bitmap_t scratch) {
    for (int r = 0; r < m->ranks; r++) {
        const stow_claimant *c = &plan->ranks[r];
        for (int d = 0; d < m->devices; d++) {
            int64_t aside = (2L * r + 1) * DIAGONAL_STEPS / (2L * m->ranks) -
                            (2L * d + 1) * DIAGONAL_STEPS / (2L * m->devices);
            int64_t far = hwloc_bitmap_iszero(c->cpus) ? least_distance(plan, d, scratch)
                                                       : distance(plan, c, d, scratch);
            bool is_allowed = stow_selection_has(&c->allowed, d);
            m->costs[r * m->devices + d] =
                is_allowed && !c->takes_all ? far * DISTANCE_WEIGHT + aside * aside : FORBIDDEN;
            m->device_nodes[d].pairs += is_allowed && c->takes_all;
        }
    }
}

static int64_t cost_of_another(const node *n) {
    return n->pairs == 0 ? -IDLE_WEIGHT : n->pairs * SHARING_WEIGHT;
}

/* A path goes from a rank to a device by adding their pair, and back by giving one up. */
static bool relax_paths(market *m) {
    bool changed = false;
    for (int r = 0; r < m->ranks; r++) {
        for (int d = 0; d < m->devices; d++) {
            int64_t cost = m->costs[r * m->devices + d];
            bool goes_back = m->is_paired[r * m->devices + d];
            node *from = goes_back ? &m->device_nodes[d] : &m->rank_nodes[r];
            node *to = goes_back ? &m->rank_nodes[r] : &m->device_nodes[d];
            if (cost == FORBIDDEN || from->cost == FORBIDDEN) continue;
            cost = from->cost + (goes_back ? -cost : cost);
            if (cost >= to->cost) continue;
            to->cost = cost;
            to->previous = goes_back ? d : r;
            changed = true;
        }
    }
    return changed;
}

static bool add_pair(market *m) {
    for (node *n = m->rank_nodes; n < m->rank_nodes + m->ranks; n++)
        *n = (node){cost_of_another(n), -1, n->pairs};
    for (node *n = m->device_nodes; n < m->device_nodes + m->devices; n++) n->cost = FORBIDDEN;
    while (relax_paths(m)) continue;
    int last = -1;
    int64_t best = 0;
    for (int d = 0; d < m->devices; d++) {
        const node *n = &m->device_nodes[d];
        if (n->cost == FORBIDDEN || n->cost + cost_of_another(n) >= best) continue;
        best = n->cost + cost_of_another(n);
        last = d;
    }
    if (last < 0) return false;
    m->device_nodes[last].pairs++;
    for (int d = last; d >= 0;) {
        int r = m->device_nodes[d].previous;
        m->is_paired[r * m->devices + d] = true;
        d = m->rank_nodes[r].previous;
        if (d >= 0) m->is_paired[r * m->devices + d] = false;
        m->rank_nodes[r].pairs += d < 0;
    }
    return true;
}

static void deal(stow_affinity *plan, market *m, hwloc_bitmap_t scratch) {
    price_pairs(plan, m, scratch);
    while (add_pair(m)) continue;
    for (int r = 0; r < m->ranks; r++) {
        stow_claimant *c = &plan->ranks[r];
        if (c->takes_all) c->given = c->allowed;
        for (int d = 0; d < m->devices; d++)
            if (m->is_paired[r * m->devices + d]) c->given.members[c->given.count++] = d;
    }
}

stow_status stow_deal_devices(stow_affinity *plan) {
    market m = {.ranks = plan->rank_count, .devices = plan->accelerator_count};
    size_t pairs = (size_t)m.ranks * (size_t)m.devices + 1;
    m.costs = calloc(pairs, sizeof *m.costs);
    m.is_paired = calloc(pairs, sizeof *m.is_paired);
    m.rank_nodes = calloc((size_t)m.ranks, sizeof *m.rank_nodes);
    hwloc_bitmap_t scratch = hwloc_bitmap_alloc();
    bool has_memory = m.costs && m.is_paired && m.rank_nodes && scratch;
    if (has_memory) deal(plan, &m, scratch);
    hwloc_bitmap_free(scratch);
    free(m.costs);
    free(m.is_paired);
    free(m.rank_nodes);
    return has_memory ? STOW_OK : STOW_NO_MEMORY();
}
