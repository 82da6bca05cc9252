/* Looking at what a shelf holds. */
#include "shelf/catalog/names.h"
#include "shelf/rows.h"
#include "shelf/shelf.h"

int64_t stow_shelf_generation(const stow_shelf *shelf) {
    STOW_CHECK_ALIVE(shelf);
    return shelf ? stow_catalog_number(&shelf->catalog) : 0;
}

int64_t stow_shelf_count(const stow_shelf *shelf) {
    STOW_CHECK_ALIVE(shelf);
    if (!shelf) return 0;
    stow_shelf_sweep(shelf);
    return shelf->catalog.entries.count;
}

const char *stow_shelf_name(const stow_shelf *shelf, int64_t position) {
    if (position < 0 || position >= stow_shelf_count(shelf)) return NULL;
    return shelf->catalog.entries.items[position]->name;
}

bool stow_shelf_has(const stow_shelf *shelf, const char *name) {
    return name && stow_shelf_count(shelf) > 0 &&
           stow_catalog_find(&shelf->catalog, stow_bare_name(name));
}

static bool is_visible(const stow_attribute *attribute) {
    return stow_attribute_is_callers(attribute->key, attribute->dtype);
}

stow_status stow_shelf_describe(const stow_shelf *shelf, const char *name, stow_shelf_info *info) {
    STOW_NEED(shelf);
    STOW_NEED(info);
    STOW_CHECK_ALIVE(shelf);
    stow_entry *entry = NULL;
    stow_status status = stow_shelf_lookup(shelf, name, &entry);
    if (status != STOW_OK) return stow_shelf_explain(status, shelf, "describe", name);
    const stow_attribute *kind = stow_attributes_find(&entry->attributes, STOW_KIND_KEY);
    *info = (stow_shelf_info){
        .spec = entry->array ? entry->array->spec : stow_shelf_refit(shelf, &entry->stored, NULL),
        .kind = kind && kind->dtype == STOW_TEXT ? kind->data : "",
        .is_stored = entry->is_stored,
        .is_declared = entry->array != NULL,
        .is_restored = entry->is_restored,
        .is_linked = entry->is_stored && entry->berth.volume.is_linked,
        .has_geometry = stow_attributes_find(&entry->attributes, STOW_ORIGIN_KEY) != NULL,
    };
    info->stored_rows = stow_stored_rows(entry, &info->stored_ranks);
    for (int64_t i = 0; i < entry->attributes.count; i++)
        info->attr_count += is_visible(entry->attributes.items[i]);
    return STOW_OK;
}

/* By key or, if that is NULL, by position. */
static stow_status find_attr(const stow_shelf *shelf, const char *name, const char *key,
                             int64_t position, stow_attr *attr) {
    stow_entry *entry = NULL;
    STOW_TRY(stow_shelf_lookup(shelf, name, &entry));
    const stow_attribute *found = key ? stow_attributes_find(&entry->attributes, key) : NULL;
    for (int64_t i = 0, seen = 0; !key && !found && i < entry->attributes.count; i++)
        if (is_visible(entry->attributes.items[i]) && seen++ == position)
            found = entry->attributes.items[i];
    if (found && is_visible(found)) {
        *attr = stow_attribute_as_attr(found);
        return STOW_OK;
    }
    if (key) return STOW_FAIL(STOW_ERR_NOT_FOUND, "it has no attribute \"%s\"", key);
    return STOW_FAIL(STOW_ERR_NOT_FOUND, "it has no attribute at position %" PRId64, position);
}

stow_status stow_shelf_attr(const stow_shelf *shelf, const char *name, const char *key,
                            stow_attr *attr) {
    STOW_NEED(shelf);
    STOW_NEED(attr);
    stow_status status = stow_check_key(key);
    if (status == STOW_OK) status = find_attr(shelf, name, key, 0, attr);
    return stow_shelf_explain(status, shelf, "get an attribute of", name);
}

stow_status stow_shelf_attr_at(const stow_shelf *shelf, const char *name, int64_t position,
                               stow_attr *attr) {
    STOW_NEED(shelf);
    STOW_NEED(attr);
    return stow_shelf_explain(find_attr(shelf, name, NULL, position, attr), shelf,
                              "get an attribute of", name);
}
