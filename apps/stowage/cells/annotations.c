#include "cells/annotations.h"

#include "base/allocate.h"

#include <string.h>

static void add_key(differing_keys *found, const char *key) {
    found->keys = with_room(found->keys, found->count, &found->room, sizeof *found->keys);
    found->keys[found->count++] = key;
}

/* With a NULL key past the last. */
static stow_attr attribute_at(const item *it, int64_t position) {
    stow_attr attr;
    bool is_there = position < it->info.attr_count &&
                    stow_shelf_attr_at(it->shelf, it->name, position, &attr) == STOW_OK;
    return is_there ? attr : (stow_attr){0};
}

static bool are_alike(const stow_attr *a, const stow_attr *b, const tolerance *allowed) {
    if (a->dtype != b->dtype || a->count != b->count) return false;
    if (a->dtype == STOW_TEXT) return strcmp(a->data, b->data) == 0;
    return are_close(a->dtype, a->count, a->data, b->data, allowed);
}

static void compare_geometry(const item *a, const item *b, const tolerance *allowed,
                             differing_keys *found) {
    const stow_geometry *left = &a->geometry, *right = &b->geometry;
    bool origins = true, spacings = true, components = true;
    for (int position = 0; position < a->info.spec.ndim; position++) {
        int i = stored_axis(&a->info.spec, position), j = stored_axis(&b->info.spec, position);
        bool counts_components = left->has_components && left->component_axis == i;
        components &= counts_components == (right->has_components && right->component_axis == j);
        if (counts_components) continue;
        origins &= are_close(STOW_F64, 1, &left->origin[i], &right->origin[j], allowed);
        spacings &= are_close(STOW_F64, 1, &left->spacing[i], &right->spacing[j], allowed);
    }
    if (!components) add_key(found, "stowage_component_axis");
    if (!origins) add_key(found, "stowage_origin");
    if (!spacings) add_key(found, "stowage_spacing");
}

differing_keys compare_annotations(const item *a, const item *b, const tolerance *allowed) {
    differing_keys found = {0};
    for (int64_t i = 0, j = 0;;) {
        stow_attr left = attribute_at(a, i), right = attribute_at(b, j);
        if (!left.key && !right.key) break;
        int order = !left.key ? 1 : !right.key ? -1 : strcmp(left.key, right.key);
        if (order != 0 || !are_alike(&left, &right, allowed))
            add_key(&found, order <= 0 ? left.key : right.key);
        i += order <= 0;
        j += order >= 0;
    }
    if (strcmp(a->info.kind, b->info.kind) != 0) add_key(&found, "stowage_kind");
    compare_geometry(a, b, allowed, &found);
    return found;
}
