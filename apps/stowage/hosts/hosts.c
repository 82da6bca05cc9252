/* Packing plans. Each info goes as it lies in memory, followed by what it points to. */
#include "hosts/hosts.h"

#include "base/allocate.h"

#include <stdlib.h>
#include <string.h>

typedef struct parcel {
    char *bytes;
    int64_t size, room;
} parcel;

static void put(parcel *p, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++) {
        p->bytes = with_room(p->bytes, p->size, &p->room, 1);
        memcpy(p->bytes + p->size++, (const char *)data + i, 1);
    }
}

static void put_text(parcel *p, const char *text) { put(p, text, strlen(text) + 1); }

static void take(const char **at, void *data, size_t size) {
    memcpy(data, *at, size);
    *at += size;
}

static const char *take_text(const char **at) {
    const char *text = *at;
    *at += strlen(text) + 1;
    return text;
}

char *pack_host(const char *name, const stow_affinity *plan, size_t *size) {
    parcel p = {0};
    host h = {0};
    while (stow_affinity_numa(plan, h.numa_count)) h.numa_count++;
    while (stow_affinity_accelerator(plan, h.device_count)) h.device_count++;
    while (stow_affinity_rank(plan, h.rank_count)) h.rank_count++;
    put(&p, &h, sizeof h);
    put_text(&p, name ? name : "");
    for (int i = 0; i < h.numa_count; i++) {
        const stow_numa_info *numa = stow_affinity_numa(plan, i);
        put(&p, numa, sizeof *numa);
        put_text(&p, numa->cpus);
    }
    for (int i = 0; i < h.device_count; i++) {
        const stow_accelerator_info *device = stow_affinity_accelerator(plan, i);
        put(&p, device, sizeof *device);
        put_text(&p, device->name);
        put_text(&p, device->pci);
        put_text(&p, device->uuid);
        put_text(&p, device->cpus);
    }
    for (int i = 0; i < h.rank_count; i++) {
        const stow_rank_info *rank = stow_affinity_rank(plan, i);
        put(&p, rank, sizeof *rank);
        put_text(&p, rank->cpus);
        put_text(&p, rank->current_cpus);
        put(&p, rank->devices, (size_t)rank->device_count * sizeof *rank->devices);
    }
    *size = (size_t)p.size;
    return p.bytes;
}

static host unpack_host(const char **at) {
    host h;
    take(at, &h, sizeof h);
    h.name = take_text(at);
    if (!*h.name) h.name = NULL;
    h.numas = zeroed(h.numa_count, sizeof *h.numas);
    h.devices = zeroed(h.device_count, sizeof *h.devices);
    h.ranks = zeroed(h.rank_count, sizeof *h.ranks);
    for (stow_numa_info *numa = h.numas; numa < h.numas + h.numa_count; numa++) {
        take(at, numa, sizeof *numa);
        numa->cpus = take_text(at);
    }
    for (stow_accelerator_info *device = h.devices; device < h.devices + h.device_count; device++) {
        take(at, device, sizeof *device);
        device->name = take_text(at);
        device->pci = take_text(at);
        device->uuid = take_text(at);
        device->cpus = take_text(at);
    }
    for (stow_rank_info *rank = h.ranks; rank < h.ranks + h.rank_count; rank++) {
        take(at, rank, sizeof *rank);
        rank->cpus = take_text(at);
        rank->current_cpus = take_text(at);
        int *devices = zeroed(rank->device_count, sizeof *devices);
        take(at, devices, (size_t)rank->device_count * sizeof *devices);
        rank->devices = devices;
    }
    return h;
}

hosts unpack_hosts(const char *bytes, size_t size) {
    hosts all = {0};
    for (const char *at = bytes; at < bytes + size;) {
        all.items = with_room(all.items, all.count, &all.room, sizeof *all.items);
        all.items[all.count++] = unpack_host(&at);
    }
    return all;
}

void free_hosts(hosts *all) {
    for (int64_t i = 0; i < all->count; i++) {
        host *h = &all->items[i];
        for (int r = 0; r < h->rank_count; r++) free((void *)h->ranks[r].devices);
        free(h->numas);
        free(h->devices);
        free(h->ranks);
    }
    free(all->items);
}

phrase device_label(const host *h, int device) {
    const stow_accelerator_info *own = &h->devices[device];
    int with_pci = 0, with_uuid = 0;
    for (const stow_accelerator_info *each = h->devices; each < h->devices + h->device_count;
         each++) {
        with_pci += *own->pci && strcmp(each->pci, own->pci) == 0;
        with_uuid += *own->uuid && strcmp(each->uuid, own->uuid) == 0;
    }
    phrase label = {""};
    if (with_pci == 1)
        extend(&label, "%s", own->pci);
    else if (with_uuid == 1)
        extend(&label, "GPU-%s", own->uuid);
    else
        extend(&label, "device-%d", device);
    return label;
}

bool has_device(const stow_rank_info *rank, int device) {
    for (int i = 0; i < rank->device_count; i++)
        if (rank->devices[i] == device) return true;
    return false;
}
