/* Plans for people: a tree of packages, NUMA nodes and devices, and then a table of ranks. */
#include "hosts/hosts.h"
#include "output/say.h"

#include <string.h>

enum { NONE = -1, INDENT = 2, WIDEST_CPUS = 32 };

/* As "ranks 0-3,8". */
static void say_users(const host *h, int device) {
    int users = 0;
    for (int r = 0; r < h->rank_count; r++) users += has_device(&h->ranks[r], device);
    if (users == 0)
        say_part("%s", h->devices[device].is_usable ? "idle" : "excluded");
    else
        say_part("rank%s", plural(users));
    const char *separator = " ";
    for (const stow_rank_info *r = h->ranks, *end = r + h->rank_count; r < end; r++) {
        if (!has_device(r, device)) continue;
        int first = r->rank;
        while (r + 1 < end && r[1].rank == r->rank + 1 && has_device(r + 1, device)) r++;
        say_part("%s%d", separator, first);
        if (r->rank > first) say_part("-%d", r->rank);
        separator = ",";
    }
}

static void draw_device(const host *h, int position, int depth, const char *usual_cpus) {
    const stow_accelerator_info *device = &h->devices[position];
    say_part("%*s%s  ", depth * INDENT, "", device_label(h, position).text);
    if (*device->name) say_part("%s  ", device->name);
    if (!device->is_known)
        say_part("unknown to hwloc  ");
    else if (strcmp(device->cpus, usual_cpus) != 0)
        say_part("CPUs %s  ", device->cpus);
    say_part("-> ");
    say_users(h, position);
    say("%s", "");
}

static void draw_numa(const host *h, const stow_numa_info *numa, int depth) {
    say("%*sNUMA node %d  %s  %s%s", depth * INDENT, "", numa->number,
        size_text(numa->memory_bytes).text, *numa->cpus ? "CPUs " : "no CPUs", numa->cpus);
    for (int i = 0; i < h->device_count; i++)
        if (h->devices[i].numa == numa->number) draw_device(h, i, depth + 1, numa->cpus);
}

/* The lowest with a NUMA node of its own, or NONE. */
static int package_after(const host *h, int previous) {
    int next = NONE;
    for (const stow_numa_info *numa = h->numas; numa < h->numas + h->numa_count; numa++)
        if (numa->package > previous && (next == NONE || numa->package < next))
            next = numa->package;
    return next;
}

/* The package under which a device without a NUMA node is drawn. */
static int drawn_package(const host *h, const stow_accelerator_info *device) {
    bool is_drawn =
        device->package != NONE && package_after(h, device->package - 1) == device->package;
    return is_drawn ? device->package : NONE;
}

/* For NONE, what belongs to no one package. */
static void draw_package(const host *h, int package) {
    int depth = package == NONE ? 1 : 2;
    if (package != NONE) say("%*spackage %d", INDENT, "", package);
    for (int i = 0; i < h->numa_count; i++)
        if (h->numas[i].package == package) draw_numa(h, &h->numas[i], depth);
    for (int i = 0; i < h->device_count; i++)
        if (h->devices[i].numa == NONE && drawn_package(h, &h->devices[i]) == package)
            draw_device(h, i, depth, "");
}

static void draw_rank(const host *h, const stow_rank_info *rank, int cpus_width) {
    phrase numa = {""};
    extend(&numa, rank->numa == NONE ? "-" : "%d", rank->numa);
    say_part("%6d  %-8s  %-*s  %4s ", rank->rank, rank->is_proposed ? "proposed" : "bound",
             cpus_width, rank->cpus, numa.text);
    for (int i = 0; i < rank->device_count; i++)
        say_part(" %s", device_label(h, rank->devices[i]).text);
    say("%s%s%s", rank->device_count ? "" : " none", rank->is_far ? "  FAR" : "",
        rank->is_crowded ? "  crowded" : "");
}

static void draw_ranks(const host *h) {
    int width = (int)strlen("CPUs"), far = 0, crowded = 0;
    const char *unbound_on = NULL;
    for (const stow_rank_info *rank = h->ranks; rank < h->ranks + h->rank_count; rank++) {
        int own = text_width(rank->cpus);
        if (own > width && own <= WIDEST_CPUS) width = own;
        if (rank->is_proposed) unbound_on = rank->current_cpus;
        far += rank->is_far;
        crowded += rank->is_crowded;
    }
    say("%6s  %-8s  %-*s  NUMA  devices", "rank", "binding", width, "CPUs");
    for (int r = 0; r < h->rank_count; r++) draw_rank(h, &h->ranks[r], width);
    if (unbound_on || far) say("%s", "");
    if (unbound_on) say("proposed: until it is bound, such a rank may run on CPUs %s", unbound_on);
    if (crowded)
        say("crowded: %d rank%s would share CPUs, since too few are near", crowded,
            plural(crowded));
    if (far) say("FAR: %d rank%s with no CPU on the NUMA node of a device", far, plural(far));
}

static void draw_host(const host *h, const char *title) {
    int usable = 0;
    for (int i = 0; i < h->device_count; i++) usable += h->devices[i].is_usable;
    say_part("%s: %d rank%s, %d device%s", title, h->rank_count, plural(h->rank_count), usable,
             plural(usable));
    if (usable < h->device_count) say_part(" and %d excluded", h->device_count - usable);
    say("%s", "");
    for (int package = NONE; (package = package_after(h, package)) != NONE;)
        draw_package(h, package);
    draw_package(h, NONE);
    say("%s", "");
    draw_ranks(h);
}

void draw_hosts(const hosts *all, const char *file) {
    for (int64_t i = 0; i < all->count; i++) {
        if (i > 0) say("%s", "");
        draw_host(&all->items[i], file ? file : all->items[i].name);
    }
}
