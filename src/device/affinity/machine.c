#include "device/affinity/machine.h"

#include "core/os/system.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { NVIDIA = 0x10de, AMD = 0x1002, ASPEED = 0x1a03, MATROX = 0x102b, AMD_ES1000 = 0x515e };
enum { VGA = 0x0300, CONTROLLER_3D = 0x0302, OTHER_DISPLAY = 0x0380, ACCELERATOR = 0x1200 };

static stow_status configure(hwloc_topology_t machine, const char *xml) {
    hwloc_topology_set_flags(machine, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_set_io_types_filter(machine, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    /* These say nothing that is needed here. They would look for displays, start drivers, or bind
     * the thread to each CPU in turn. HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING does no more than
     * leave out the last, and hwloc 2.1 lacks it. */
    for (const char *const *name = (const char *const[]){"gl", "opencl", "cuda", "x86", NULL};
         *name; name++)
        hwloc_topology_set_components(machine, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, *name);
    if (xml && access(xml, R_OK) != 0) return stow_io_error("read", xml);
    if ((!xml || hwloc_topology_set_xml(machine, xml) == 0) && hwloc_topology_load(machine) == 0)
        return STOW_OK;
    if (!xml) return stow_io_error("examine", "this machine with hwloc");
    return STOW_FAIL(
        STOW_ERR_DAMAGED,
        "%s is not a topology that this hwloc can read; make it with `lstopo --of xml`, "
        "and with hwloc 3 add `--export-xml-flags v2`",
        xml);
}

stow_status stow_machine_load(const char *xml, hwloc_topology_t *machine) {
    if (hwloc_topology_init(machine) != 0) return STOW_NO_MEMORY();
    stow_status status = configure(*machine, xml);
    if (status == STOW_OK) return status;
    hwloc_topology_destroy(*machine);
    *machine = NULL;
    return status;
}

stow_status stow_this_machine(hwloc_topology_t *machine) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static hwloc_topology_t loaded;
    pthread_mutex_lock(&mutex);
    stow_status status = loaded ? STOW_OK : stow_machine_load(NULL, &loaded);
    *machine = loaded;
    pthread_mutex_unlock(&mutex);
    return status;
}

void stow_own_cpus(hwloc_topology_t machine, hwloc_bitmap_t cpus) {
    if (hwloc_get_cpubind(machine, cpus, HWLOC_CPUBIND_THREAD) != 0) hwloc_bitmap_fill(cpus);
    hwloc_bitmap_and(cpus, cpus, hwloc_topology_get_allowed_cpuset(machine));
}

static bool has_compute_driver(hwloc_obj_t pci) {
    for (hwloc_obj_t child = pci->io_first_child; child; child = child->next_sibling)
        if (child->type == HWLOC_OBJ_OS_DEVICE && child->attr->osdev.type == HWLOC_OBJ_OSDEV_COPROC)
            return true;
    return false;
}

/* A management chip has a GPU's class, and may have its kind of OS device too. */
static bool is_accelerator(hwloc_obj_t pci) {
    const struct hwloc_pcidev_attr_s *id = &pci->attr->pcidev;
    if (id->vendor_id == ASPEED || id->vendor_id == MATROX ||
        (id->vendor_id == AMD && id->device_id == AMD_ES1000))
        return false;
    if (id->class_id == VGA && (id->vendor_id == NVIDIA || id->vendor_id == AMD)) return true;
    return id->class_id == CONTROLLER_3D || id->class_id == OTHER_DISPLAY ||
           id->class_id == ACCELERATOR || has_compute_driver(pci);
}

hwloc_obj_t stow_next_accelerator(hwloc_topology_t machine, hwloc_obj_t previous) {
    do previous = hwloc_get_next_pcidev(machine, previous);
    while (previous && !is_accelerator(previous));
    return previous;
}

bool stow_has_nvidia_gpu(void) {
    hwloc_topology_t machine = NULL;
    if (stow_this_machine(&machine) != STOW_OK) return false;
    for (hwloc_obj_t pci = NULL; (pci = stow_next_accelerator(machine, pci));)
        if (pci->attr->pcidev.vendor_id == NVIDIA) return true;
    return false;
}

stow_text stow_pci_text(hwloc_obj_t pci) {
    const struct hwloc_pcidev_attr_s *id = &pci->attr->pcidev;
    stow_text out;
    snprintf(out.text, sizeof out.text, "%04x:%02x:%02x.%x", id->domain, id->bus, id->dev,
             id->func);
    return out;
}

stow_text stow_uuid_of(hwloc_obj_t pci) {
    stow_text out = {""};
    for (hwloc_obj_t child = pci->io_first_child; child && !*out.text;
         child = child->next_sibling) {
        const char *uuid = hwloc_obj_get_info_by_name(child, "NVIDIAUUID");
        if (!uuid) uuid = hwloc_obj_get_info_by_name(child, "AMDUUID");
        if (uuid)
            snprintf(out.text, sizeof out.text, "%.36s",
                     strncmp(uuid, "GPU-", 4) ? uuid : uuid + 4);
    }
    return out;
}

hwloc_obj_t stow_find_pci(hwloc_topology_t machine, const char *pci, const char *uuid) {
    hwloc_obj_t found = *pci ? hwloc_get_pcidev_by_busidstring(machine, pci) : NULL;
    for (hwloc_obj_t each = NULL; !found && *uuid && (each = hwloc_get_next_pcidev(machine, each));)
        if (strcmp(stow_uuid_of(each).text, uuid) == 0) found = each;
    return found;
}

void stow_find_pci_domain(stow_device_info *device) {
    hwloc_topology_t machine = NULL;
    const char *address = strchr(device->pci, ':');
    if (!address || stow_this_machine(&machine) != STOW_OK) return;
    stow_text found = {""};
    int count = 0;
    for (hwloc_obj_t pci = NULL; (pci = stow_next_accelerator(machine, pci));) {
        stow_text id = stow_pci_text(pci);
        if (strcmp(id.text + strcspn(id.text, ":"), address) != 0) continue;
        found = id;
        count++;
    }
    if (count > 0) snprintf(device->pci, sizeof device->pci, "%.23s", count == 1 ? found.text : "");
}

stow_status stow_allocate_near(const stow_device_info *device, stow_status (*work)(void *context),
                               void *context) {
    const int flags = HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_BYNODESET;
    hwloc_topology_t machine = NULL;
    bool is_named = *device->pci || *device->uuid;
    hwloc_obj_t pci = is_named && stow_this_machine(&machine) == STOW_OK
                          ? stow_find_pci(machine, device->pci, device->uuid)
                          : NULL;
    hwloc_nodeset_t before = pci ? hwloc_bitmap_alloc() : NULL;
    hwloc_membind_policy_t policy = HWLOC_MEMBIND_DEFAULT;
    /* A policy that the caller chose is left alone. */
    bool moves = before && hwloc_get_membind(machine, before, &policy, flags) == 0 &&
                 (policy == HWLOC_MEMBIND_FIRSTTOUCH || policy == HWLOC_MEMBIND_DEFAULT) &&
                 hwloc_set_membind(machine, hwloc_get_non_io_ancestor_obj(machine, pci)->nodeset,
                                   HWLOC_MEMBIND_BIND, flags) == 0;
    stow_status status = work(context);
    if (moves)
        hwloc_set_membind(machine, hwloc_topology_get_complete_nodeset(machine),
                          HWLOC_MEMBIND_DEFAULT, flags);
    hwloc_bitmap_free(before);
    return status;
}
