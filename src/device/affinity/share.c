/* A team's share of the devices, where the launcher has started other ranks on the node too. Teams
 * cannot ask each other, so each rank's share follows from its local rank alone. */
#include "device/affinity/plan.h"

typedef stow_selection rule(const stow_claimant *c, int devices);

static stow_selection as_held(const stow_claimant *c, int devices) {
    (void)devices;
    return c->held;
}

static stow_selection in_blocks(const stow_claimant *c, int devices) {
    const int rank = c->launch_info.local_rank, size = c->launch_info.local_size;
    stow_selection share = {0};
    int device = rank * devices / size;
    do share.members[share.count++] = device++;
    while (device < (rank + 1) * devices / size);
    return share;
}

static stow_selection in_turn(const stow_claimant *c, int devices) {
    return (stow_selection){1, {c->launch_info.local_rank % devices}};
}

/* Applies the rule if it gives each rank a device, uses at least `fewest` devices, and gives no
 * rank several while ranks share one. */
static bool try_rule(stow_affinity *plan, rule *share_of, int fewest) {
    int users[STOW_MAX_DEVICES] = {0}, used = 0, pairs = 0;
    for (const stow_claimant *c = plan->ranks; c < plan->ranks + plan->rank_count; c++) {
        const stow_selection share = share_of(c, plan->accelerator_count);
        if (share.count == 0) return false;
        pairs += share.count;
        for (int i = 0; i < share.count; i++) used += users[share.members[i]]++ == 0;
    }
    if (used < fewest || (pairs > used && pairs > plan->rank_count)) return false;
    for (stow_claimant *c = plan->ranks; c < plan->ranks + plan->rank_count; c++) {
        c->allowed = share_of(c, plan->accelerator_count);
        c->takes_all = true;
    }
    return true;
}

/* Ranks from several launches, as after MPI_Comm_spawn(), may have the same local rank. */
static bool has_neighbours(const stow_affinity *plan) {
    const int size = plan->ranks[0].launch_info.local_size;
    for (const stow_claimant *c = plan->ranks; c < plan->ranks + plan->rank_count; c++) {
        if (c->launch_info.local_size != size) return false;
        for (const stow_claimant *earlier = plan->ranks; earlier < c; earlier++)
            if (earlier->launch_info.local_rank == c->launch_info.local_rank) return false;
    }
    return size > plan->rank_count;
}

/* Whether srun or a wrapper script has set the team's devices apart, in which case to divide them
 * again would leave some idle. Without Slurm the sign is that it sees just its part of the node. */
static bool is_divided_already(const stow_affinity *plan) {
    const stow_launch_info *launch_info = &plan->ranks[0].launch_info;
    for (const stow_claimant *c = plan->ranks; c < plan->ranks + plan->rank_count; c++)
        if (c->visible.count < plan->accelerator_count) return true;
    if (launch_info->job_gpus > 0) return launch_info->job_gpus > plan->accelerator_count;
    int installed = 0;
    for (hwloc_obj_t pci = NULL; (pci = stow_next_accelerator(plan->machine, pci));) installed++;
    return installed * plan->rank_count == plan->accelerator_count * launch_info->local_size;
}

void stow_affinity_share(stow_affinity *plan) {
    const int devices = plan->accelerator_count;
    const bool is_part = has_neighbours(plan);
    if (try_rule(plan, as_held, is_part ? 1 : devices)) return;
    if (!is_part || plan->rank_count >= devices || is_divided_already(plan)) return;
    /* The other ranks may have no use for devices, as in a coupled model. So the team's own never
     * share one, and if neither rule keeps them apart it deals all the devices. */
    if (!try_rule(plan, in_blocks, plan->rank_count)) try_rule(plan, in_turn, plan->rank_count);
}
