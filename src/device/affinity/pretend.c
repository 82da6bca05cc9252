/* A plan for ranks that the caller describes. */
#include "core/base/text.h"
#include "device/affinity/plan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static stow_device_id id_of(hwloc_obj_t pci) {
    const char *name = hwloc_obj_get_info_by_name(pci, "PCIDevice");
    for (hwloc_obj_t child = pci->io_first_child; child; child = child->next_sibling)
        if (hwloc_obj_get_info_by_name(child, "GPUModel"))
            name = hwloc_obj_get_info_by_name(child, "GPUModel");
    stow_device_id id = {0};
    snprintf(id.name, sizeof id.name, "%.127s", name ? name : "");
    snprintf(id.name, sizeof id.name, "%.127s", stow_printable(id.name).text);
    snprintf(id.pci, sizeof id.pci, "%.23s", stow_pci_text(pci).text);
    snprintf(id.uuid, sizeof id.uuid, "%.39s", stow_printable(stow_uuid_of(pci).text).text);
    return id;
}

static bool is_listed(const stow_affinity *plan, hwloc_obj_t pci) {
    for (int i = 0; i < plan->accelerator_count; i++)
        if (plan->accelerators[i].pci == pci) return true;
    return false;
}

/* A runtime that has devices has applied the masks, and knows what a control group allows. Devices
 * that are only the host's CPUs do not hide real ones from a node that lacks their driver. */
static stow_status list_accelerators(stow_affinity *plan, const stow_affinity_options *options,
                                     stow_selection *visible) {
    stow_device_list devices = {0};
    stow_device_id ids[STOW_MAX_DEVICES];
    if (!options->xml) STOW_TRY(stow_identify_devices(options->backend, &devices, ids));
    if (devices.count > 0 && !*ids[0].pci && !*ids[0].uuid &&
        stow_next_accelerator(plan->machine, NULL))
        devices.count = 0;
    for (int i = 0; i < devices.count; i++) stow_affinity_enter(plan, &ids[i]);
    for (hwloc_obj_t pci = NULL; (pci = stow_next_accelerator(plan->machine, pci));) {
        stow_device_id id = id_of(pci);
        if (!is_listed(plan, pci) && stow_affinity_enter(plan, &id) < 0)
            return STOW_FAIL(STOW_ERR_UNSUPPORTED, "the node has more than %d devices",
                             STOW_MAX_DEVICES);
    }
    stow_affinity_sort(plan);
    *visible = devices.count > 0 ? (stow_selection){0} : stow_apply_masks(plan);
    for (int i = 0; i < devices.count; i++)
        visible->members[visible->count++] = stow_affinity_enter(plan, &ids[i]);
    return STOW_OK;
}

static stow_status read_cpus(const stow_affinity *plan, const char *text, hwloc_bitmap_t cpus) {
    STOW_TRY(stow_parse_cpus(text, cpus));
    hwloc_bitmap_and(cpus, cpus, hwloc_topology_get_topology_cpuset(plan->machine));
    if (!*text || !hwloc_bitmap_iszero(cpus)) return STOW_OK;
    return STOW_FAIL(STOW_ERR_ARGUMENT, "the machine has none of the CPUs \"%s\"", text);
}

static stow_status describe_rank(stow_affinity *plan, int rank,
                                 const stow_affinity_options *options,
                                 const stow_selection *visible) {
    stow_claimant *c = &plan->ranks[rank];
    char *cpus = stow_list_item(options->bindings ? options->bindings : "", rank, false);
    char *seen = stow_list_item(options->visible ? options->visible : "", rank, true);
    c->visible = *visible;
    stow_status status = cpus && seen ? read_cpus(plan, cpus, c->cpus) : STOW_NO_MEMORY();
    if (status == STOW_OK && options->visible)
        status = stow_parse_devices(plan, visible, seen, &c->visible);
    free(cpus);
    free(seen);
    STOW_TRY(stow_explain(status, "rank %d", rank));
    return stow_affinity_restrict(plan, rank, options->devices);
}

/* A job that the caller starts here inherits its binding. */
static stow_status find_job_cpus(stow_affinity *plan, const stow_affinity_options *options) {
    if (options->cpus && *options->cpus) return read_cpus(plan, options->cpus, plan->job_cpus);
    stow_own_cpus(plan->machine, plan->job_cpus);
    return STOW_OK;
}

static int usual_rank_count(const stow_affinity *plan, const stow_affinity_options *options,
                            const stow_selection *visible) {
    const char *wanted = stow_wanted_devices(options->devices);
    const char *lists[] = {options->bindings, options->visible,
                           strchr(wanted, ';') ? wanted : NULL};
    int count = 0;
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        if (lists[i] && stow_list_length(lists[i]) > count) count = stow_list_length(lists[i]);
    if (count > 0) return count;
    stow_selection dealt = *visible;
    if (*wanted) (void)stow_parse_devices(plan, visible, wanted, &dealt); /* rank 0 will tell */
    return dealt.count > 0 ? dealt.count : 1;
}

static stow_status pretend(const stow_affinity_options *options, stow_affinity **out) {
    STOW_TRY(STOW_CHECK_RESERVED(options, "the options"));
    STOW_TRY(stow_affinity_begin(options->xml, out));
    stow_affinity *plan = *out;
    stow_selection visible;
    STOW_TRY(list_accelerators(plan, options, &visible));
    STOW_TRY(find_job_cpus(plan, options));
    int bound = options->bindings ? stow_list_length(options->bindings) : 0;
    int ranks = options->ranks ? options->ranks : usual_rank_count(plan, options, &visible);
    STOW_TRY(stow_affinity_add_ranks(plan, ranks));
    if (bound > ranks)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "there are %d bindings for %d ranks", bound, ranks);
    for (int rank = 0; rank < ranks; rank++) STOW_TRY(describe_rank(plan, rank, options, &visible));
    return stow_affinity_finish(plan);
}

stow_status stow_affinity_plan(const stow_affinity_options *options, stow_affinity **out) {
    static const stow_affinity_options defaults;
    STOW_CLEAR_OUT(out);
    stow_status status = pretend(options ? options : &defaults, out);
    if (status == STOW_OK) return status;
    stow_affinity_destroy(*out);
    *out = NULL;
    return stow_explain(status, "cannot plan for the node");
}
