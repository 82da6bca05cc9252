/* Plans as JSON. Each list holds the members of every host, and each member names its host. */
#include "hosts/hosts.h"
#include "output/json.h"

static void json_unless_empty(const char *key, const char *text) {
    json_text(key, *text ? text : NULL);
}

static void json_unless_negative(const char *key, int number) {
    json_optional(key, number >= 0, number, true);
}

static void end_member(const host *h) {
    json_text("host", h->name);
    json_end();
}

static void json_devices(const host *h, bool are_usable) {
    for (int i = 0; i < h->device_count; i++) {
        const stow_accelerator_info *device = &h->devices[i];
        if (device->is_usable != are_usable) continue;
        json_begin_object(NULL);
        json_unless_empty("pci", device->pci);
        json_text("cpus", device->cpus);
        json_text("id", device_label(h, i).text);
        json_unless_empty("name", device->name);
        json_unless_empty("uuid", device->uuid);
        json_unless_negative("numa", device->numa);
        json_unless_negative("package", device->package);
        json_boolean("known", device->is_known);
        end_member(h);
    }
}

static void json_usable_devices(const host *h) { json_devices(h, true); }

static void json_excluded_devices(const host *h) { json_devices(h, false); }

static void json_ranks(const host *h) {
    for (const stow_rank_info *rank = h->ranks; rank < h->ranks + h->rank_count; rank++) {
        json_begin_object(NULL);
        json_integer("rank", rank->rank);
        json_text("cpus", rank->cpus);
        json_begin_list("devices");
        for (int i = 0; i < rank->device_count; i++)
            json_text(NULL, device_label(h, rank->devices[i]).text);
        json_end();
        json_unless_negative("numa", rank->numa);
        json_boolean("proposed", rank->is_proposed);
        json_text("current_cpus", rank->current_cpus);
        json_boolean("far", rank->is_far);
        json_boolean("crowded", rank->is_crowded);
        end_member(h);
    }
}

static void json_numas(const host *h) {
    for (const stow_numa_info *numa = h->numas; numa < h->numas + h->numa_count; numa++) {
        json_begin_object(NULL);
        json_integer("numa", numa->number);
        json_unless_negative("package", numa->package);
        json_text("cpus", numa->cpus);
        json_integer("bytes", numa->memory_bytes);
        end_member(h);
    }
}

static void json_list(const char *key, const hosts *all, void (*members_of)(const host *h)) {
    json_begin_list(key);
    for (int64_t i = 0; i < all->count; i++) members_of(&all->items[i]);
    json_end();
}

void json_hosts(const hosts *all) {
    json_list("devices", all, json_usable_devices);
    json_list("ranks", all, json_ranks);
    json_list("excluded_devices", all, json_excluded_devices);
    json_list("numa_nodes", all, json_numas);
}
