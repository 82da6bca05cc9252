/* The plans of one host or of several, as `stowage topo` shows them. */
#ifndef COMMAND_HOSTS_H
#define COMMAND_HOSTS_H

#include "base/text.h"

#include <stddef.h>
#include <stowage/affinity.h>

typedef struct host {
    const char *name; /* NULL for a machine that a file describes */
    int numa_count, device_count, rank_count;
    stow_numa_info *numas;
    stow_accelerator_info *devices;
    stow_rank_info *ranks;
} host;

typedef struct hosts {
    host *items;
    int64_t count, room;
} hosts;

/* A plan as bytes, which can go to another process and be joined end to end. The caller frees them.
 */
char *pack_host(const char *name, const stow_affinity *plan, size_t *size);

/* The result points into the bytes. */
hosts unpack_hosts(const char *bytes, size_t size);
void free_hosts(hosts *all);

/* Its PCI id, or something else that tells it from the host's others if that does not. */
phrase device_label(const host *h, int device);

bool has_device(const stow_rank_info *rank, int device);

void draw_hosts(const hosts *all, const char *file);
void json_hosts(const hosts *all);

#endif
