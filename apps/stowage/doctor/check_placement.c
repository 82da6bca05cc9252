/* Whether ranks have CPUs of their own, near their devices. */
#include "exam.h"
#include "hosts/hosts.h"
#include "output/say.h"

#include <stdlib.h>
#include <stowage/on_devices.h>

#define BIND_CURE "bind each rank: mpirun --bind-to core, or srun --cpu-bind=cores"
#define CROWD_CURE                                                                                 \
    "start fewer ranks on a node, or give each a core: mpirun --map-by core --bind-to core, or "   \
    "srun --cpus-per-task=1 --cpu-bind=cores. Jobs that share a node must not bind to the same "   \
    "ones"
#define FAR_CURE                                                                                   \
    "spread the ranks as the devices are: mpirun --map-by numa --bind-to numa, or srun "           \
    "--gpu-bind=closest; `stowage topo` draws the node"
#define DEVICE_CURE                                                                                \
    "check STOW_DEVICES, STOW_BACKEND, CUDA_VISIBLE_DEVICES and srun's --gpus-per-task; "          \
    "`stowage topo` shows what each rank sees"

enum { MOST_CPUS = 8192, WORD_BITS = 64 };

typedef struct cpu_set {
    uint64_t words[MOST_CPUS / WORD_BITS];
    int count;
} cpu_set;

/* From text such as 0-7,64-71. */
static void add_cpus(cpu_set *set, const char *text) {
    for (char *at = (char *)text; *at >= '0' && *at <= '9'; at += *at == ',') {
        long first = strtol(at, &at, 10), last = *at == '-' ? strtol(at + 1, &at, 10) : first;
        for (long cpu = first; cpu <= last && cpu < MOST_CPUS; cpu++) {
            set->count += !(set->words[cpu / WORD_BITS] >> cpu % WORD_BITS & 1);
            set->words[cpu / WORD_BITS] |= (uint64_t)1 << cpu % WORD_BITS;
        }
    }
}

static int ranks_confined_to(const host *h, const cpu_set *cpus) {
    int count = 0;
    for (int r = 0; r < h->rank_count; r++) {
        cpu_set both = *cpus;
        add_cpus(&both, h->ranks[r].current_cpus);
        count += both.count == cpus->count;
    }
    return count;
}

static finding judge_binding(const host *h) {
    cpu_set all = {0};
    int unbound = 0;
    for (int i = 0; i < h->numa_count; i++) add_cpus(&all, h->numas[i].cpus);
    for (const stow_rank_info *rank = h->ranks; rank < h->ranks + h->rank_count; rank++) {
        cpu_set own = {0};
        add_cpus(&own, rank->current_cpus);
        const int crowd = ranks_confined_to(h, &own);
        if (crowd > own.count)
            return warning(CROWD_CURE, "on %s, %d ranks share %d CPU%s (%s)", h->name, crowd,
                           own.count, plural(own.count), rank->current_cpus);
        /* The plan calls every rank unbound that is alone on its host. */
        unbound +=
            own.count > 1 && (h->rank_count > 1 ? rank->is_proposed : own.count >= all.count);
    }
    if (unbound == 0) return fine("every rank is bound, and has a CPU to itself");
    return warning(BIND_CURE, "on %s, %d of %d rank%s may run on any of the job's CPUs", h->name,
                   unbound, h->rank_count, plural(h->rank_count));
}

static bool overlap(const char *first, const char *second) {
    cpu_set a = {0}, b = {0};
    add_cpus(&a, first);
    add_cpus(&b, second);
    const int apart = a.count + b.count;
    add_cpus(&a, second);
    return a.count < apart;
}

/* For an unbound rank `is_far` is about its proposal, so where it may really run counts too. */
static finding judge_devices(const host *h) {
    for (const stow_rank_info *rank = h->ranks; rank < h->ranks + h->rank_count; rank++) {
        if (rank->device_count == 0)
            return warning(DEVICE_CURE, "on %s, rank %d has no device, though others have", h->name,
                           rank->rank);
        for (int i = 0; rank->is_far && i < rank->device_count; i++) {
            const char *near = h->devices[rank->devices[i]].cpus;
            if (overlap(rank->current_cpus, near)) continue;
            return warning(FAR_CURE, "on %s, rank %d on CPUs %s is far from %s, near CPUs %s",
                           h->name, rank->rank, rank->current_cpus,
                           device_label(h, rank->devices[i]).text, near);
        }
    }
    for (int d = 0; d < h->device_count; d++)
        if (h->devices[d].is_known) return fine("no rank is far from its devices");
    return skipped("hwloc does not know where the devices are, such as %s", h->devices[0].name);
}

/* Destroys the plan. */
static finding judge_each_host(const exam *e, stow_affinity *plan, finding (*judge)(const host *)) {
    finding own = skipped("its host's first rank looks");
    if (e->leads_node) {
        size_t size = 0;
        char *bytes = pack_host(e->host.text, plan, &size);
        hosts here = unpack_hosts(bytes, size);
        own = judge(&here.items[0]);
        free_hosts(&here);
        free(bytes);
    }
    stow_affinity_destroy(plan);
    return worst_of(e, own);
}

finding check_binding(exam *e) {
    if (e->ranks == 1) return skipped("it takes two ranks");
    stow_affinity *plan = NULL;
    const stow_affinity_options any_device = {.devices = ""};
    if (stow_team_plan_devices(e->team, &any_device, &plan) != STOW_OK)
        return skipped("%s", stow_error_message());
    return judge_each_host(e, plan, judge_binding);
}

finding check_devices(exam *e) {
    stow_affinity *plan = NULL;
    if (stow_team_plan_devices(e->team, NULL, &plan) != STOW_OK)
        return failure(DEVICE_CURE, "%s", stow_error_message());
    if (reduced(e, MPI_MAX, stow_affinity_accelerator(plan, 0) != NULL))
        return judge_each_host(e, plan, judge_devices);
    stow_affinity_destroy(plan);
    if (stow_devices_find(STOW_ANY_BACKEND, &(stow_device_list){0}) == STOW_OK)
        return skipped("no rank has a device");
    return skipped("%s", stow_error_message());
}
