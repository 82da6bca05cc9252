/* A stand-in for libcuda.so.1 that holds its callers to CUDA's documented rules, and takes every
 * liberty that they allow: work runs only when somebody waits for it, host memory is read and
 * written only then, new memory is dirty, and the host cannot read a device pointer.
 *
 * That holds between processes too: one that waits for another's event has just that work run.
 *
 * A call that breaks a rule says so on the standard error, and fails. Freeing what queued work
 * uses or another process has open, having no context current, pushes and pops that do not
 * balance, and any fault of a kernel, abort.
 *
 * Beside CUDA_VISIBLE_DEVICES, cuInit() reads:
 *   STAND_IN_DEVICES   how many the node has; 3
 *   STAND_IN_MEMORY    the bytes that each has; 1 GiB
 *   STAND_IN_PITCH     the largest pitch; 2^31 - 1
 *   STAND_IN_PCI       their PCI ids, with commas between; 00F0:0A:00.0, 00F0:0B:00.0, ...
 *   STAND_IN_UUIDS     their UUIDs, likewise; 57a2d100-0000-0000-0000-000000000001, ...
 *   STAND_IN_PEERS     0 if no device can reach another's memory, in any process; 1
 *   STAND_IN_IPC       0 if the cuIpc functions are not supported; 1
 *   STAND_IN_FAIL      FUNCTION:N or FUNCTION:N:ERROR, as for stand_in_fail() */
#ifndef TESTS_CUDA_STAND_IN_STAND_IN_H
#define TESTS_CUDA_STAND_IN_STAND_IN_H

#include <stdbool.h>
#include <stdint.h>

enum { STAND_IN_UPLOAD, STAND_IN_DOWNLOAD, STAND_IN_WITHIN, STAND_IN_FILL, STAND_IN_KINDS };

typedef struct stand_in_counts {
    /* Since the counts were last taken. */
    int64_t calls[STAND_IN_KINDS], bytes[STAND_IN_KINDS];
    int64_t pageable_bytes;                  /* those to or from host memory that is not pinned */
    int64_t far_bytes[STAND_IN_KINDS];       /* those to or from memory pinned for another device */
    int64_t launches, allocations, pinnings; /* cuLaunchKernel(), cuMemAlloc(), cuMemHostAlloc() */
    int64_t waits;      /* calls that block the host: those that synchronize, and those that free */
    int64_t polls;      /* cuEventQuery() */
    int64_t peer_bytes; /* that kernels read or wrote in the process's other devices */
    int64_t ipc_bytes;  /* likewise, in another process's buffers */
    int64_t host_bytes; /* likewise, in pinned memory */
    int64_t injected_failures;
    const char *failed_function; /* the last of those */
    int most_busy_devices;       /* that had work pending at once */

    /* Now. */
    int64_t buffers, pinned_blocks, streams;
    int64_t pending; /* copies, fills and launches, but not records of events or waits for them */
    int64_t events;  /* created or opened */
    int64_t imports; /* other processes' buffers that are open */
    int numa_policy; /* of the thread, in the last cuMemHostAlloc(): an MPOL_ mode, or -1 */
    uint64_t numa_nodes; /* the first 64 of that policy */
} stand_in_counts;

#pragma GCC visibility push(default)

stand_in_counts stand_in_take_counts(void);

/* Call number `nth` of the function from now, counted from 1, does nothing and returns `error`; but
 * a synchronization or a query that fails has run the work. "*" is any function that a driver may
 * well fail. 0 cancels. */
void stand_in_fail(const char *function, int nth, int error);

/* From now on the driver describes the buffer as pieces of `piece` bytes, up to `mapped`. They are
 * mappings in one reserved range, as from cuMemMap(), or else allocations that lie side by side. */
void stand_in_split(void *buffer, int64_t piece, int64_t mapped, bool are_apart);

/* Where these bytes of a buffer really are, whatever work is queued, as a network card finds them.
 * NULL if the pointer is not a device's. */
void *stand_in_contents(const void *pointer, int64_t bytes);

#pragma GCC visibility pop

/* For tests, which do not link it: STAND_IN(device, stand_in_take_counts)(). It is NULL with any
 * other driver. */
#define STAND_IN(device, name) ((__typeof__(name) *)stow_device_function(device, #name))

#endif
