/* Doing with CUDA_VISIBLE_DEVICES and its kin what a runtime would, where none can be asked. */
#include "device/affinity/plan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NAMES = 4 };

/* What an entry that names no device, or one for the second time, does to a mask. */
typedef enum dialect {
    CUDA,      /* the first ends it, and the second voids it */
    ROCM,      /* either ends it */
    LEVEL_ZERO /* either is passed over; 1.0 is a tile of device 1; an empty mask is none */
} dialect;

typedef struct vendor {
    unsigned id;
    dialect dialect;
    const char *drivers[MOST_NAMES]; /* hwloc's names for a device, before its number; best first */
    const char *mask;
    const char *second_masks[MOST_NAMES]; /* the first that is set counts among what that leaves */
} vendor;

static const vendor vendors[] = {
    {0x10de, CUDA, {"cuda", "nvml", "opencl0d"}, "CUDA_VISIBLE_DEVICES", {NULL}},
    {0x1002,
     ROCM,
     {"rsmi", "opencl0d"},
     "ROCR_VISIBLE_DEVICES",
     {"HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "CUDA_VISIBLE_DEVICES"}},
    {0x8086, LEVEL_ZERO, {"ze", "opencl0d"}, "ZE_AFFINITY_MASK", {NULL}}};

/* Runtimes go by the PCI id, unless hwloc has recorded their numbers. */
static int64_t runtime_order(hwloc_obj_t pci, const vendor *v) {
    for (const char *const *driver = v->drivers; *driver; driver++)
        for (hwloc_obj_t child = pci->io_first_child; child; child = child->next_sibling)
            if (child->name && strncmp(child->name, *driver, strlen(*driver)) == 0)
                return strtoll(child->name + strlen(*driver), NULL, 10);
    const struct hwloc_pcidev_attr_s *id = &pci->attr->pcidev;
    return (1 + (int64_t)id->domain) << 16 | id->bus << 8 | id->dev << 3 | id->func;
}

static stow_selection devices_of(const stow_affinity *plan, const vendor *v) {
    stow_selection own = {0};
    for (int i = 0; i < plan->accelerator_count; i++) {
        hwloc_obj_t pci = plan->accelerators[i].pci;
        if (!pci || pci->attr->pcidev.vendor_id != v->id) continue;
        int at = own.count++;
        for (; at > 0 && runtime_order(plan->accelerators[own.members[at - 1]].pci, v) >
                             runtime_order(pci, v);
             at--)
            own.members[at] = own.members[at - 1];
        own.members[at] = i;
    }
    return own;
}

static stow_selection masked(const stow_affinity *plan, dialect rules, stow_selection all,
                             const char *mask) {
    if (!mask || (rules == LEVEL_ZERO && !*mask)) return all;
    stow_selection shown = {0};
    for (const char *at = mask; *at; at += *at == ',') {
        char word[64];
        at += strspn(at, " ");
        snprintf(word, sizeof word, "%.*s", (int)strcspn(at, rules == LEVEL_ZERO ? ",." : ","), at);
        at += strcspn(at, ",");
        stow_selection called = stow_devices_called(plan, &all, word);
        bool is_valid = called.count == 1 && !strchr(word, ':'); /* no runtime takes PCI ids */
        if (is_valid && !stow_selection_has(&shown, called.members[0]))
            shown.members[shown.count++] = called.members[0];
        else if (rules != LEVEL_ZERO)
            return is_valid && rules == CUDA ? (stow_selection){0} : shown;
    }
    return shown;
}

static stow_selection shown_by(const stow_affinity *plan, const vendor *v) {
    const char *first = getenv(v->mask), *second = NULL;
    for (const char *const *name = v->second_masks; *name && !second; name++)
        second = getenv(*name);
    /* Slurm sets them all alike, meaning the same devices. */
    if (first && second && strcmp(first, second) == 0) second = NULL;
    return masked(plan, v->dialect, masked(plan, v->dialect, devices_of(plan, v), first), second);
}

stow_selection stow_apply_masks(const stow_affinity *plan) {
    stow_selection visible = {0};
    bool is_maskable[STOW_MAX_DEVICES] = {false};
    for (const vendor *v = vendors; v < vendors + sizeof vendors / sizeof *vendors; v++) {
        stow_selection all = devices_of(plan, v), shown = shown_by(plan, v);
        for (int i = 0; i < all.count; i++) is_maskable[all.members[i]] = true;
        for (int i = 0; i < shown.count; i++) visible.members[visible.count++] = shown.members[i];
    }
    for (int i = 0; i < plan->accelerator_count; i++)
        if (!is_maskable[i]) visible.members[visible.count++] = i;
    return visible;
}
