/* Lists of pointers to structs whose first member points to their name, sorted by that. */
#ifndef STOW_CORE_BASE_SORTED_H
#define STOW_CORE_BASE_SORTED_H

#include "core/base/list.h"

#include <string.h>

static inline const char *stow_name_at(const void *items, int64_t position) {
    const char *const *item = NULL;
    memcpy((void *)&item, (const char *)items + (size_t)position * sizeof item, sizeof item);
    return *item;
}

static inline int64_t stow_bisect(const void *items, int64_t count, const char *name) {
    int64_t first = 0, end = count;
    if (count > 0 && strcmp(stow_name_at(items, count - 1), name) < 0) return count;
    while (first < end) {
        int64_t middle = first + (end - first) / 2;
        if (strcmp(stow_name_at(items, middle), name) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

static inline void *stow_find_named(const void *items, int64_t count, const char *name) {
    int64_t at = stow_bisect(items, count, name);
    void *item = NULL;
    if (at < count && strcmp(stow_name_at(items, at), name) == 0)
        memcpy((void *)&item, (const char *)items + (size_t)at * sizeof item, sizeof item);
    return item;
}

/* A zeroed item of `bytes`, with a copy of the name behind it; NULL if there is no memory. */
static inline void *stow_new_named(size_t bytes, const char *name) {
    char **item = (char **)calloc(1, bytes + strlen(name) + 1);
    if (item) *item = memcpy((char *)item + bytes, name, strlen(name) + 1);
    return (void *)item;
}

/* Where `name` is, or would be inserted. */
#define STOW_POSITION(list, name) stow_bisect((const void *)(list)->items, (list)->count, name)
#define STOW_FIND(list, name)                                                                      \
    ((__typeof__(*(list)->items))stow_find_named((const void *)(list)->items, (list)->count, name))

#endif
