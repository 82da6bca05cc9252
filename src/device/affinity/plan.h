/* The inside of a plan for a node: its accelerators, and its ranks with what each can see. */
#ifndef STOW_DEVICE_AFFINITY_PLAN_H
#define STOW_DEVICE_AFFINITY_PLAN_H

#include "core/base/list.h"
#include "device/affinity/machine.h"

#include <stowage/affinity.h>

/* What tells a device from the others in every process of the node. */
typedef struct stow_device_id {
    char name[128], pci[24], uuid[40];
    int twins_before; /* with all three the same, as PoCL's have */
} stow_device_id;

typedef struct stow_accelerator {
    stow_accelerator_info info;
    stow_device_id id;
    hwloc_obj_t pci; /* NULL if hwloc does not know it */
} stow_accelerator;

/* Accelerators, by position. */
typedef struct stow_selection {
    int count;
    int members[STOW_MAX_DEVICES];
} stow_selection;

/* A process's place among those that the launcher has started on the node. */
typedef struct stow_launch_info {
    int local_rank, local_size; /* the size is 0 if no launcher tells */
    int job_gpus;               /* on the node, or 0 if the batch system does not tell */
} stow_launch_info;

stow_launch_info stow_own_launch_info(void);

typedef struct stow_claimant {
    stow_rank_info info;
    hwloc_bitmap_t cpus;    /* empty while it is unbound and has no proposal */
    stow_selection visible; /* in the runtime's order */
    stow_selection allowed; /* by the caller's list */
    bool takes_all;         /* that it is allowed */
    stow_selection given;
    stow_launch_info launch_info;
    stow_selection held; /* by its process, in another team */
} stow_claimant;

struct stow_affinity {
    hwloc_topology_t machine;
    bool owns_machine;
    hwloc_bitmap_t job_cpus;
    STOW_LIST(stow_numa_info) numas;
    int accelerator_count, rank_count;
    stow_accelerator accelerators[STOW_MAX_DEVICES];
    stow_claimant *ranks;
    STOW_LIST(char *) texts; /* that the infos point to */
};

/* The steps of planning, in their order. Destroy the plan whatever the status. */
stow_status stow_affinity_begin(const char *xml, stow_affinity **out);

/* Gives its position, adding it if it is new; -1 if there is no room. */
int stow_affinity_enter(stow_affinity *plan, const stow_device_id *id);

/* Puts neighbours side by side. Positions change, and then stay. */
void stow_affinity_sort(stow_affinity *plan);

stow_status stow_affinity_add_ranks(stow_affinity *plan, int count);

/* The caller's list of devices, or else the environment's, or else "". */
const char *stow_wanted_devices(const char *option);

/* Applies the caller's list of devices to one rank, once it has what it can see. */
stow_status stow_affinity_restrict(stow_affinity *plan, int rank, const char *devices);

/* For a team whose ranks have no lists: restricts them to their share of the node's devices. */
void stow_affinity_share(stow_affinity *plan);

stow_status stow_affinity_finish(stow_affinity *plan);

/* Parts of the last step. */
stow_status stow_deal_devices(stow_affinity *plan);
stow_status stow_group_devices(stow_affinity *plan);
stow_status stow_propose_cpus(stow_affinity *plan);
stow_status stow_describe_plan(stow_affinity *plan);

/* The CPUs that are at most so far from an accelerator. */
typedef enum stow_reach {
    STOW_NEAREST,
    STOW_SAME_NUMA,
    STOW_SAME_PACKAGE,
    STOW_ANYWHERE
} stow_reach;
void stow_cpus_within(const stow_affinity *plan, int accelerator, stow_reach reach,
                      hwloc_bitmap_t cpus);

/* The runtime's devices. Having none is no failure, and leaves the message that says why. A broken
 * driver is one. */
stow_status stow_identify_devices(stow_backend backend, stow_device_list *devices,
                                  stow_device_id *ids);

bool stow_selection_has(const stow_selection *selection, int member);

/* Text: see lists.c and masks.c. */

/* Item `index` of a list with `;` between, which repeats if `repeats`. The caller frees it. */
char *stow_list_item(const char *list, int index, bool repeats);
int stow_list_length(const char *list);

stow_status stow_parse_cpus(const char *text, hwloc_bitmap_t cpus);

/* Those of `among` that one word names: several for a PCI id that partitions share, or for too
 * little of a UUID. */
stow_selection stow_devices_called(const stow_affinity *plan, const stow_selection *among,
                                   const char *word);

/* Those of `among` that the text names. */
stow_status stow_parse_devices(const stow_affinity *plan, const stow_selection *among,
                               const char *text, stow_selection *named);

/* What the runtimes would show of hwloc's accelerators, given CUDA_VISIBLE_DEVICES and its kin. */
stow_selection stow_apply_masks(const stow_affinity *plan);

#endif
