/* Distributed arrays on devices: those whose spec has STOW_MEMORY_DEVICE.
 *
 * A rank's cells are cut along the outermost axis into a tile for each of its devices, and each
 * tile has ghosts of its own. The caller's own buffer is one tile: see wrap.h. Ghosts, copies,
 * arithmetic, reductions, fill, swap, import, publishing and the shelf work as on the host. Each
 * call comes after the work on its tiles' queues, and is complete when it returns; enqueue.h has
 * forms that do not wait. Views from stow_array_local() and its kin have no data.
 *
 * They cannot be ragged, or have node grain or global access. */
#ifndef STOWAGE_ON_DEVICES_H
#define STOWAGE_ON_DEVICES_H

#include <stowage/affinity.h>
#include <stowage/array.h>
#include <stowage/device_array.h>

/* Collective. Deals each host's devices to the team's ranks there, by where they are bound and what
 * each can see. Without this call the team's first array on devices does it, with no options.
 *
 * STOW_ERR_NOT_FOUND: a rank has no device.
 * STOW_ERR_DEVICE: a rank's driver is broken.
 * STOW_ERR_STATE: the team has chosen already. */
STOW_CHECKED stow_status stow_team_choose_devices(stow_team *team,
                                                  const stow_affinity_options *options);

/* Collective. The plan that stow_team_choose_devices() would make for this host. It binds nobody,
 * and ranks with no device are no failure. The caller destroys the result. */
STOW_CHECKED stow_status stow_team_plan_devices(stow_team *team,
                                                const stow_affinity_options *options,
                                                stow_affinity **out);

/* Local and thread-safe. This rank's devices; none before they are chosen. It belongs to the team.
 */
STOW_API const stow_device_list *stow_team_devices(const stow_team *team);

/* Local and thread-safe. A rank has fewer tiles than devices if it has too few cells, and none for
 * an array on the host. A tile is its own cells, with the global index in `start` and the ghosts
 * just outside. The spec's alignment counts from the buffer's start. A tile belongs to the array's
 * storage, and so follows that through a swap. NULL when `position` is out of range. */
STOW_API int stow_array_device_tile_count(const stow_array *array);
STOW_API stow_device_array *stow_array_device_tile(const stow_array *array, int position);

/* The same with the ghosts inside it. */
STOW_API stow_device_array *stow_array_device_tile_with_ghosts(const stow_array *array,
                                                               int position);

/* Local and thread-safe. The queue that the tile's work is ordered on, for the caller's kernels
 * too: its device's own, unless it was given a stream. It belongs to the tile. */
STOW_API stow_queue *stow_array_queue(const stow_array *array, int position);

/* Local. From now on the tile's work is ordered on this native queue, after all that came before.
 * The stream is borrowed, and goes with the cells: through a swap, and to arrays made like this
 * one. Destroy it after all of them. NULL is CUDA's legacy default stream. */
STOW_CHECKED stow_status stow_array_set_stream(stow_array *array, int position, void *stream);

/* Collective. Waits for all that the library has been asked to do on this rank's devices, and
 * gives every rank the first failure that any has kept since the last such call.
 *
 * A rank keeps each failure of a driver that the others did not hear of: in a ghost update, a
 * plan, an enqueued call, or a call of device_array.h. Arrays may then hold anything, so every
 * commit fails on all ranks until this call has given the failure. */
STOW_CHECKED stow_status stow_team_finish(stow_team *team);

/* Local and thread-safe. Keeps a failure of the caller's own, such as a kernel's launch, as one of
 * the library's. */
STOW_API void stow_report_device_failure(const char *message);

/* The ways that cells take to and from a device. $STOW_TRANSPORTS may name the direct ones
 * that are allowed: any of "peer", "ipc" and "mpi" with commas between, or "pinned" for none. */
typedef enum stow_transport {
    STOW_WITHIN_DEVICE = 0,
    STOW_BY_PEER_ACCESS = 1, /* between two devices of a rank */
    STOW_BY_IPC = 2,         /* between ranks of a node */
    STOW_BY_GPU_AWARE_MPI = 3,
    STOW_BY_PINNED_MEMORY = 4
} stow_transport;

#define STOW_MAX_TRANSPORTS 8

/* "device", "peer", "ipc", "mpi" or "pinned"; NULL for a number that is no transport. */
STOW_API const char *stow_transport_name(stow_transport transport);

typedef struct stow_traffic {
    /* By transport: what one run brings to this rank's devices, or takes from them to the host. */
    int64_t bytes[STOW_MAX_TRANSPORTS];
} stow_traffic;

/* Local. Of an array's ghost update, and of a plan. */
STOW_API stow_traffic stow_ghosts_traffic(const stow_array *array);
STOW_API stow_traffic stow_plan_traffic(const stow_plan *plan);

#endif
