/* A finished plan, as the caller sees it. */
#include "device/affinity/plan.h"

#include <stdlib.h>

static stow_status cpus_text(stow_affinity *plan, hwloc_const_bitmap_t cpus, const char **text) {
    char *made = NULL;
    if (!STOW_RESERVE(&plan->texts, plan->texts.count + 1) ||
        hwloc_bitmap_list_asprintf(&made, cpus) < 0)
        return STOW_NO_MEMORY();
    *text = plan->texts.items[plan->texts.count++] = made;
    return STOW_OK;
}

/* Its number, or -1. Of NUMA nodes that overlap, hwloc lists the most local first, so this passes
 * over fast memory beside the usual, and over memory that hangs on the whole machine. */
static int holder(const stow_affinity *plan, hwloc_obj_type_t type, hwloc_const_bitmap_t cpus) {
    hwloc_obj_t first = hwloc_get_next_obj_covering_cpuset_by_type(plan->machine, cpus, type, NULL);
    return first && hwloc_bitmap_isincluded(cpus, first->cpuset) ? (int)first->os_index : -1;
}

/* One may lie above its package in hwloc's tree, and one without CPUs below it. */
static int package_of(const stow_affinity *plan, hwloc_obj_t numa) {
    hwloc_obj_t above = hwloc_get_ancestor_obj_by_type(plan->machine, HWLOC_OBJ_PACKAGE, numa);
    return above ? (int)above->os_index : holder(plan, HWLOC_OBJ_PACKAGE, numa->cpuset);
}

static stow_status describe_numas(stow_affinity *plan) {
    for (hwloc_obj_t node = NULL;
         (node = hwloc_get_next_obj_by_type(plan->machine, HWLOC_OBJ_NUMANODE, node));) {
        stow_numa_info info = {.number = (int)node->os_index,
                               .package = package_of(plan, node),
                               .memory_bytes = (int64_t)node->attr->numanode.local_memory};
        STOW_TRY(cpus_text(plan, node->cpuset, &info.cpus));
        STOW_TRY(STOW_APPEND(&plan->numas, info));
    }
    return STOW_OK;
}

static stow_status describe_accelerator(stow_affinity *plan, int position, hwloc_bitmap_t scratch) {
    stow_accelerator *a = &plan->accelerators[position];
    stow_cpus_within(plan, position, STOW_NEAREST, scratch);
    a->info =
        (stow_accelerator_info){.name = a->id.name,
                                .pci = a->id.pci,
                                .uuid = a->id.uuid,
                                .numa = a->pci ? holder(plan, HWLOC_OBJ_NUMANODE, scratch) : -1,
                                .package = a->pci ? holder(plan, HWLOC_OBJ_PACKAGE, scratch) : -1,
                                .is_known = a->pci != NULL};
    for (int r = 0; r < plan->rank_count; r++)
        a->info.is_usable |= stow_selection_has(&plan->ranks[r].allowed, position);
    return cpus_text(plan, scratch, &a->info.cpus);
}

static stow_status describe_rank(stow_affinity *plan, stow_claimant *c, hwloc_bitmap_t scratch) {
    c->info.device_count = c->given.count;
    c->info.devices = c->given.members;
    for (int i = 0; i < c->given.count; i++) {
        stow_cpus_within(plan, c->given.members[i], STOW_SAME_NUMA, scratch);
        c->info.is_far |= !hwloc_bitmap_intersects(scratch, c->cpus);
    }
    for (const stow_claimant *other = plan->ranks; other < plan->ranks + plan->rank_count; other++)
        c->info.is_crowded |=
            c->info.is_proposed && other != c && hwloc_bitmap_intersects(c->cpus, other->cpus);
    c->info.numa = holder(plan, HWLOC_OBJ_NUMANODE, c->cpus);
    STOW_TRY(
        cpus_text(plan, c->info.is_proposed ? plan->job_cpus : c->cpus, &c->info.current_cpus));
    return cpus_text(plan, c->cpus, &c->info.cpus);
}

stow_status stow_describe_plan(stow_affinity *plan) {
    STOW_TRY(describe_numas(plan));
    hwloc_bitmap_t scratch = hwloc_bitmap_alloc();
    stow_status status = scratch ? STOW_OK : STOW_NO_MEMORY();
    for (int i = 0; i < plan->accelerator_count && status == STOW_OK; i++)
        status = describe_accelerator(plan, i, scratch);
    for (int r = 0; r < plan->rank_count && status == STOW_OK; r++)
        status = describe_rank(plan, &plan->ranks[r], scratch);
    hwloc_bitmap_free(scratch);
    return status;
}

const stow_numa_info *stow_affinity_numa(const stow_affinity *affinity, int position) {
    return affinity && position >= 0 && position < affinity->numas.count
               ? &affinity->numas.items[position]
               : NULL;
}

const stow_accelerator_info *stow_affinity_accelerator(const stow_affinity *affinity,
                                                       int position) {
    return affinity && position >= 0 && position < affinity->accelerator_count
               ? &affinity->accelerators[position].info
               : NULL;
}

const stow_rank_info *stow_affinity_rank(const stow_affinity *affinity, int position) {
    return affinity && position >= 0 && position < affinity->rank_count
               ? &affinity->ranks[position].info
               : NULL;
}
