#include "shelf/catalog.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Entries and attributes both begin with their name, so one search serves both. */
#define BISECT(list, name) bisect((const void *)(list)->items, (list)->count, name)

static int64_t bisect(const char *pointers, int64_t count, const char *name) {
    int64_t first = 0, end = count;
    while (first < end) {
        int64_t middle = first + (end - first) / 2;
        const char *item = NULL;
        memcpy(&item, pointers + (size_t)middle * sizeof item, sizeof item);
        if (strcmp(item, name) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

stow_attribute *stow_attributes_find(const stow_attributes *list, const char *key) {
    int64_t at = BISECT(list, key);
    return at < list->count && strcmp(list->items[at]->key, key) == 0 ? list->items[at] : NULL;
}

void stow_attributes_adopt(stow_attributes *list, stow_attribute *attribute) {
    int64_t at = BISECT(list, attribute->key);
    stow_attribute *old = stow_attributes_find(list, attribute->key);
    if (old) STOW_DELETE(list, at);
    free(old);
    STOW_INSERT(list, at, attribute);
}

stow_status stow_attributes_put(stow_attributes *list, const stow_attr *attr, bool is_edited,
                                stow_attribute **out) {
    size_t bytes = (size_t)(attr->count * stow_dtype_size(attr->dtype));
    if (!STOW_RESERVE(list, list->count + 1)) return STOW_NO_MEMORY();
    stow_attribute *fresh = calloc(1, sizeof *fresh + bytes + 1);
    if (!fresh) return STOW_NO_MEMORY();
    snprintf(fresh->key, sizeof fresh->key, "%s", attr->key);
    fresh->dtype = attr->dtype;
    fresh->count = attr->count;
    fresh->is_edited = is_edited;
    if (attr->data) memcpy(fresh->data, attr->data, bytes);
    stow_attributes_adopt(list, fresh);
    if (out) *out = fresh;
    return STOW_OK;
}

void stow_attributes_remove_if(stow_attributes *list, bool (*unwanted)(const stow_attribute *)) {
    int64_t kept = 0;
    for (int64_t i = 0; i < list->count; i++) {
        if (unwanted(list->items[i]))
            free(list->items[i]);
        else
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
}

void stow_attributes_free(stow_attributes *list) {
    for (int64_t i = 0; i < list->count; i++) free(list->items[i]);
    free(list->items);
    *list = (stow_attributes){0};
}

int64_t stow_catalog_position(const stow_catalog *catalog, const char *name) {
    return BISECT(&catalog->entries, name);
}

stow_entry *stow_catalog_find(const stow_catalog *catalog, const char *name) {
    int64_t at = stow_catalog_position(catalog, name);
    if (at == catalog->entries.count) return NULL;
    return strcmp(catalog->entries.items[at]->name, name) == 0 ? catalog->entries.items[at] : NULL;
}

stow_status stow_catalog_enter(stow_catalog *catalog, const char *name, stow_entry **out) {
    *out = stow_catalog_find(catalog, name);
    if (*out) return STOW_OK;
    int64_t at = stow_catalog_position(catalog, name);
    if (!STOW_RESERVE(&catalog->entries, catalog->entries.count + 1)) return STOW_NO_MEMORY();
    *out = calloc(1, sizeof **out);
    if (!*out) return STOW_NO_MEMORY();
    snprintf((*out)->name, sizeof(*out)->name, "%s", name);
    STOW_INSERT(&catalog->entries, at, *out);
    return STOW_OK;
}

void stow_entry_drop_feed(stow_entry *entry) {
    if (entry->feed) stow_pack_close(entry->feed->pack);
    free(entry->feed);
    entry->feed = NULL;
}

void stow_catalog_delete(stow_catalog *catalog, int64_t position) {
    stow_entry *entry = catalog->entries.items[position];
    STOW_DELETE(&catalog->entries, position);
    stow_attributes_free(&entry->attributes);
    stow_entry_drop_feed(entry);
    free(entry);
}

void stow_catalog_drop_vacant(stow_catalog *catalog) {
    for (int64_t i = catalog->entries.count - 1; i >= 0; i--) {
        const stow_entry *entry = catalog->entries.items[i];
        if (!entry->is_stored && !entry->array && !entry->feed && !entry->is_in_flight)
            stow_catalog_delete(catalog, i);
    }
}

void stow_catalog_free(stow_catalog *catalog) {
    while (catalog->entries.count > 0) stow_catalog_delete(catalog, catalog->entries.count - 1);
    free(catalog->entries.items);
    *catalog = (stow_catalog){0};
}

static stow_status nested(const char *group, const char *member) {
    return STOW_FAIL(STOW_ERR_ARGUMENT,
                     "\"%s\" and \"%s\" cannot both be on a shelf: the first would be a group too",
                     group, member);
}

stow_status stow_catalog_check_nesting(const stow_catalog *catalog, const char *name) {
    char path[STOW_MAX_NAME + 2];
    size_t length = (size_t)snprintf(path, sizeof path, "%s/", name);
    int64_t at = stow_catalog_position(catalog, path);
    if (at < catalog->entries.count && strncmp(catalog->entries.items[at]->name, path, length) == 0)
        return nested(name, catalog->entries.items[at]->name);
    path[length - 1] = '\0';
    for (char *slash; (slash = strrchr(path, '/'));) {
        *slash = '\0';
        if (stow_catalog_find(catalog, path)) return nested(path, name);
    }
    return STOW_OK;
}

const stow_spec *stow_entry_spec(const stow_entry *entry) {
    return entry->array ? stow_array_spec(entry->array) : &entry->stored;
}
