/* Distributed arrays on devices: those whose spec has STOW_MEMORY_DEVICE.
 *
 * A rank's cells are cut along the outermost axis into a tile for each of its devices, and each
 * tile has ghosts of its own. Ghost updates, copies, scatter, gather, reductions, fill, swap,
 * import, publishing and the shelf work as on the host. Each comes after the work on the devices'
 * own queues, and is complete when it returns; finish other queues first. Views from
 * stow_array_local() and its kin have no data.
 *
 * They cannot be ragged or have node grain, and their ghosts cannot be added. */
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

#endif
