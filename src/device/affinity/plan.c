/* Putting a plan together. */
#include "device/affinity/plan.h"

#include "core/base/settings.h"
#include "core/base/text.h"

#include <stdlib.h>
#include <string.h>

stow_status stow_affinity_begin(const char *xml, stow_affinity **out) {
    stow_affinity *plan = *out = calloc(1, sizeof *plan);
    if (!plan || !(plan->job_cpus = hwloc_bitmap_alloc())) return STOW_NO_MEMORY();
    plan->owns_machine = xml != NULL;
    return xml ? stow_machine_load(xml, &plan->machine) : stow_this_machine(&plan->machine);
}

/* Partitions of one GPU share a PCI id, and differ in their UUIDs. */
static bool is_same_device(const stow_device_id *a, const stow_device_id *b) {
    return strcmp(a->pci, b->pci) == 0 && strcmp(a->uuid, b->uuid) == 0 &&
           strcmp(a->name, b->name) == 0 && a->twins_before == b->twins_before;
}

stow_status stow_identify_devices(stow_backend backend, stow_device_list *devices,
                                  stow_device_id *ids) {
    stow_status status = stow_devices_find(backend, devices);
    for (int i = 0; i < devices->count; i++) {
        const stow_device_info *info = stow_device_info_of(devices->devices[i]);
        ids[i] = (stow_device_id){0};
        memcpy(ids[i].name, info->name, sizeof ids[i].name);
        memcpy(ids[i].pci, info->pci, sizeof ids[i].pci);
        memcpy(ids[i].uuid, info->uuid, sizeof ids[i].uuid);
        for (int j = 0; j < i; j++) ids[i].twins_before += is_same_device(&ids[i], &ids[j]);
    }
    return status == STOW_ERR_NOT_FOUND ? STOW_OK : status;
}

int stow_affinity_enter(stow_affinity *plan, const stow_device_id *id) {
    for (int i = 0; i < plan->accelerator_count; i++)
        if (is_same_device(&plan->accelerators[i].id, id)) return i;
    if (plan->accelerator_count == STOW_MAX_DEVICES) return -1;
    plan->accelerators[plan->accelerator_count] =
        (stow_accelerator){.id = *id, .pci = stow_find_pci(plan->machine, id->pci, id->uuid)};
    return plan->accelerator_count++;
}

static unsigned place_of(const stow_accelerator *a) { return a->pci ? a->pci->logical_index : ~0U; }

/* Stable, so that those which hwloc does not know keep the runtime's order. */
void stow_affinity_sort(stow_affinity *plan) {
    for (int i = 1; i < plan->accelerator_count; i++) {
        stow_accelerator moved = plan->accelerators[i], *at = &plan->accelerators[i];
        for (; at > plan->accelerators && place_of(at - 1) > place_of(&moved); at--) *at = at[-1];
        *at = moved;
    }
}

stow_status stow_affinity_add_ranks(stow_affinity *plan, int count) {
    if (count < 1 || count > STOW_MAX_NODE_RANKS)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "%d ranks on a node: there may be 1 to %d", count,
                         STOW_MAX_NODE_RANKS);
    if (!(plan->ranks = calloc((size_t)count, sizeof *plan->ranks))) return STOW_NO_MEMORY();
    plan->rank_count = count;
    for (int r = 0; r < count; r++) {
        plan->ranks[r].info.rank = r;
        if (!(plan->ranks[r].cpus = hwloc_bitmap_alloc())) return STOW_NO_MEMORY();
    }
    return STOW_OK;
}

const char *stow_wanted_devices(const char *option) {
    if (!option) option = stow_setting("STOW_DEVICES");
    return option ? option : "";
}

stow_status stow_affinity_restrict(stow_affinity *plan, int rank, const char *devices) {
    stow_claimant *c = &plan->ranks[rank];
    c->allowed = c->visible;
    size_t length = 0;
    devices = stow_setting_trim(stow_wanted_devices(devices), &length);
    if (length == 0) return STOW_OK;
    c->takes_all = stow_list_length(devices) > 1;
    char *list = strndup(devices, length), *item = list ? stow_list_item(list, rank, true) : NULL;
    stow_status status =
        item ? stow_parse_devices(plan, &c->visible, item, &c->allowed) : STOW_NO_MEMORY();
    if (item)
        stow_explain(status, "the devices \"%s\", for the node's rank %d",
                     stow_printable(list).text, rank);
    free(item);
    free(list);
    return status;
}

bool stow_selection_has(const stow_selection *selection, int member) {
    for (int i = 0; i < selection->count; i++)
        if (selection->members[i] == member) return true;
    return false;
}

static bool holds_memory(hwloc_topology_t machine, hwloc_obj_t object) {
    return hwloc_get_next_obj_inside_cpuset_by_type(machine, object->cpuset, HWLOC_OBJ_NUMANODE,
                                                    NULL);
}

/* A device may hang on a part of the machine that has only memory. */
void stow_cpus_within(const stow_affinity *plan, int accelerator, stow_reach reach,
                      hwloc_bitmap_t cpus) {
    hwloc_obj_t pci = plan->accelerators[accelerator].pci;
    hwloc_obj_t home = pci && reach != STOW_ANYWHERE
                           ? hwloc_get_non_io_ancestor_obj(plan->machine, pci)
                           : hwloc_get_root_obj(plan->machine);
    while (home->parent && (hwloc_bitmap_iszero(home->cpuset) ||
                            (reach >= STOW_SAME_NUMA && !holds_memory(plan->machine, home))))
        home = home->parent;
    hwloc_obj_t package = hwloc_get_ancestor_obj_by_type(plan->machine, HWLOC_OBJ_PACKAGE, home);
    hwloc_bitmap_copy(cpus, (reach == STOW_SAME_PACKAGE && package ? package : home)->cpuset);
}

stow_status stow_affinity_finish(stow_affinity *plan) {
    STOW_TRY(stow_deal_devices(plan));
    STOW_TRY(stow_group_devices(plan));
    STOW_TRY(stow_propose_cpus(plan));
    return stow_describe_plan(plan);
}

void stow_affinity_destroy(stow_affinity *affinity) {
    if (!affinity) return;
    for (int r = 0; r < affinity->rank_count; r++) hwloc_bitmap_free(affinity->ranks[r].cpus);
    for (int64_t i = 0; i < affinity->texts.count; i++) free(affinity->texts.items[i]);
    if (affinity->owns_machine && affinity->machine) hwloc_topology_destroy(affinity->machine);
    hwloc_bitmap_free(affinity->job_cpus);
    free(affinity->texts.items);
    free(affinity->numas.items);
    free(affinity->ranks);
    free(affinity);
}
