/* What hwloc knows of a machine. */
#ifndef STOW_DEVICE_AFFINITY_MACHINE_H
#define STOW_DEVICE_AFFINITY_MACHINE_H

#include "core/base/error.h"

#include <hwloc.h>
#include <stowage/device.h>

/* With its PCI devices, and with the CPUs that a control group withholds. The caller destroys it.
 */
stow_status stow_machine_load(const char *xml, hwloc_topology_t *machine);

/* This one, loaded once. */
stow_status stow_this_machine(hwloc_topology_t *machine);

/* Where this thread may run; on another machine, all that it allows. */
void stow_own_cpus(hwloc_topology_t machine, hwloc_bitmap_t cpus);

/* Walks the PCI devices that compute, starting from NULL. */
hwloc_obj_t stow_next_accelerator(hwloc_topology_t machine, hwloc_obj_t previous);

/* On this machine's PCI buses, whether or not the process may use it. */
bool stow_has_nvidia_gpu(void);

stow_text stow_pci_text(hwloc_obj_t pci);

/* As a runtime gives it, or "". */
stow_text stow_uuid_of(hwloc_obj_t pci);

/* By PCI id, or else by UUID. NULL if hwloc does not know it. */
hwloc_obj_t stow_find_pci(hwloc_topology_t machine, const char *pci, const char *uuid);

/* Gives a PCI id the domain of this machine's accelerator at that bus address. If several domains
 * have one there, it empties the id. */
void stow_find_pci_domain(stow_device_info *device);

/* Runs `work` with the thread's memory preferring the device's NUMA node, where that can be had. */
stow_status stow_allocate_near(const stow_device_info *device, stow_status (*work)(void *context),
                               void *context);

#endif
