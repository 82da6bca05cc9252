/* Which of a node's accelerators each of its ranks gets. This plans, locally and without MPI, for
 * this machine or another; on_devices.h does the same for the ranks of a job.
 *
 * Devices are dealt evenly first: none is idle while another is shared, and with fewer ranks than
 * devices each rank gets several. Among the even ways it takes the one with the ranks nearest to
 * their devices. A set of CPUs is text such as "0-7,64-71", in the operating system's numbers. */
#ifndef STOWAGE_AFFINITY_H
#define STOWAGE_AFFINITY_H

#include <stowage/device.h>

#define STOW_MAX_NODE_RANKS 1024

typedef struct stow_affinity stow_affinity;

/* A list of devices is text with commas between. Each is a PCI id, the start of a UUID after
 * "GPU-", or a number, which counts the devices that the rank can see, in the runtime's order. */
typedef struct stow_affinity_options {
    stow_backend backend;
    /* One list, to deal out only those; or a list for each of the node's ranks, with `;` between,
     * to give exactly those. Lists repeat if there are more ranks. Default: $STOW_DEVICES.
     * With no list, a team that has only some of the job's ranks on a node takes their share. */
    const char *devices;
    bool bind; /* for a team: bind each rank that is not bound to its proposed CPUs */

    /* The rest is for stow_affinity_plan() only. */
    const char *xml; /* a file from `lstopo`; default: this machine */
    int ranks;       /* default: as the longest list with `;` has it, or else one for each device */
    const char *cpus; /* that the job may use; default: those that the file or the caller may */
    /* Each rank's CPUs, with `;` between. An empty one, or one that is missing, is not bound. */
    const char *bindings;
    /* The devices that each rank can see, as with Slurm's --gpus-per-task: lists with `;` between,
     * which repeat if there are more ranks. Default: all. */
    const char *visible;
    int64_t reserved[12];
} stow_affinity_options;

/* Where no runtime can be asked, as for another machine, CUDA_VISIBLE_DEVICES and its kin are
 * applied as the runtimes would. A node with no device is no failure. `options` may be NULL. The
 * caller destroys the result.
 *
 * STOW_ERR_DAMAGED: hwloc cannot read the file.
 * STOW_ERR_DEVICE: this machine's driver is broken.
 * STOW_ERR_NOT_FOUND: there is no such file, or a list names a device that cannot be seen. */
STOW_CHECKED stow_status stow_affinity_plan(const stow_affinity_options *options,
                                            stow_affinity **out);

STOW_API void stow_affinity_destroy(stow_affinity *affinity);

/* The rest is thread-safe. Results belong to the plan, and are NULL when `position` is out of
 * range. */

typedef struct stow_numa_info {
    int number, package; /* the operating system's; the package is -1 if there is not one */
    const char *cpus;
    int64_t memory_bytes;
    int64_t reserved[8];
} stow_numa_info;

typedef struct stow_accelerator_info {
    const char *name, *pci, *uuid; /* "" where unknown */
    const char *cpus;              /* nearest to it; all, if hwloc does not know it */
    int numa, package;             /* their numbers; -1 if it has not just one */
    bool is_known;                 /* to hwloc */
    bool is_usable;                /* some rank can see it, and no list leaves it out */
    int64_t reserved[8];
} stow_accelerator_info;

typedef struct stow_rank_info {
    int rank;                 /* in the team, or else on the node */
    const char *cpus;         /* that it is bound to, or else proposed */
    const char *current_cpus; /* where it may run unless it is bound to a proposal */
    int numa; /* the number of the NUMA node of `cpus`; -1 if they have not just one */
    bool is_proposed;
    bool is_crowded; /* its proposal overlaps another rank's CPUs, for want of near ones */
    bool is_far;     /* none of those CPUs is on the NUMA node of one of its devices */
    int device_count;
    const int *devices; /* positions among the accelerators */
    int64_t reserved[8];
} stow_rank_info;

STOW_API const stow_numa_info *stow_affinity_numa(const stow_affinity *affinity, int position);
STOW_API const stow_accelerator_info *stow_affinity_accelerator(const stow_affinity *affinity,
                                                                int position);
STOW_API const stow_rank_info *stow_affinity_rank(const stow_affinity *affinity, int position);

#endif
