#include "core/base/list.h"

#include <stdlib.h>
#include <string.h>

void *stow_list_grow(void *items, int64_t *capacity, int64_t wanted, size_t item_bytes) {
    if (wanted <= *capacity) return items;
    int64_t larger = 2 * *capacity + 4;
    if (larger < wanted) larger = wanted;
    void *moved = reallocarray(items, (size_t)larger, item_bytes);
    if (!moved) return items;
    *capacity = larger;
    return moved;
}

void stow_list_shift(void *items, int64_t from, int64_t to, int64_t count, size_t item_bytes) {
    char *bytes = items;
    memmove(bytes + (size_t)to * item_bytes, bytes + (size_t)from * item_bytes,
            (size_t)(count - from) * item_bytes);
}

static int compare_ints(const void *left, const void *right) {
    int a = *(const int *)left, b = *(const int *)right;
    return (a > b) - (a < b);
}

void stow_ints_make_set(stow_ints *list) {
    if (list->count == 0) return;
    qsort(list->items, (size_t)list->count, sizeof *list->items, compare_ints);
    int64_t kept = 1;
    for (int64_t i = 1; i < list->count; i++)
        if (list->items[i] != list->items[kept - 1]) list->items[kept++] = list->items[i];
    list->count = kept;
}

stow_status stow_append_member(void *list, int member) {
    stow_ints *members = list;
    return STOW_APPEND(members, member);
}

stow_status stow_remember_member(void *slot, int member) {
    *(int *)slot = member;
    return STOW_OK;
}
