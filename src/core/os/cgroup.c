#include "core/os/cgroup.h"

#include "core/base/sizes.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Versions 2 and 1. */
static const struct hierarchy {
    const char *mark; /* before the path, in /proc/self/cgroup */
    const char *root, *limit, *usage, *caches[2];
} hierarchies[] = {
    {"0::", "/sys/fs/cgroup", "memory.max", "memory.current", {"active_file ", "inactive_file "}},
    {":memory:",
     "/sys/fs/cgroup/memory",
     "memory.limit_in_bytes",
     "memory.usage_in_bytes",
     {"total_active_file ", "total_inactive_file "}}};

/* The number after `key` at the start of a line; `otherwise` if there is none, as for "max". */
static int64_t read_number(const char *group, const char *name, const char *key,
                           int64_t otherwise) {
    char path[PATH_MAX + 64], line[128];
    snprintf(path, sizeof path, "%s/%s", group, name);
    FILE *file = fopen(path, "re");
    if (!file) return otherwise;
    while (fgets(line, sizeof line, file)) {
        const char *digits = line + strlen(key);
        if (strncmp(line, key, strlen(key)) == 0 && *digits >= '0' && *digits <= '9')
            otherwise = stow_min64(strtoll(digits, NULL, 10), STOW_MAX_BYTES);
    }
    fclose(file);
    return otherwise;
}

/* Cached files count as used, but the kernel gives them up first. */
static int64_t room_in(const struct hierarchy *h, const char *group) {
    int64_t limit = read_number(group, h->limit, "", STOW_MAX_BYTES);
    if (limit == STOW_MAX_BYTES) return limit;
    return limit - read_number(group, h->usage, "", 0) +
           read_number(group, "memory.stat", h->caches[0], 0) +
           read_number(group, "memory.stat", h->caches[1], 0);
}

/* Every group above has a limit of its own. */
static int64_t room_along(const char *root, const struct hierarchy *h, const char *member) {
    char group[PATH_MAX];
    snprintf(group, sizeof group, "%s%s%.*s", root, h->root, (int)strcspn(member, "\n"), member);
    int64_t room = room_in(h, group);
    for (char *slash; (slash = strrchr(group + strlen(root) + strlen(h->root), '/'));) {
        *slash = '\0';
        room = stow_min64(room, room_in(h, group));
    }
    return room;
}

int64_t stow_cgroup_room(const char *root) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/proc/self/cgroup", root);
    int64_t room = STOW_MAX_BYTES;
    FILE *file = fopen(path, "re");
    if (!file) return room;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        for (size_t i = 0; i < sizeof hierarchies / sizeof *hierarchies; i++) {
            const char *mark = strstr(line, hierarchies[i].mark);
            if (mark)
                room = stow_min64(
                    room, room_along(root, &hierarchies[i], mark + strlen(hierarchies[i].mark)));
        }
    }
    fclose(file);
    return stow_max64(room, 0);
}
