/* Looking at what a shelf holds. */
#include "shelf/api/api.h"

int64_t stow_shelf_generation(const stow_shelf *shelf) {
    STOW_CHECK_ALIVE(shelf);
    return shelf ? stow_catalog_number(&shelf->catalog) : 0;
}

int64_t stow_shelf_count(const stow_shelf *shelf) {
    STOW_CHECK_ALIVE(shelf);
    return shelf ? shelf->entries.count : 0;
}

const char *stow_shelf_name(const stow_shelf *shelf, int64_t position) {
    if (position < 0 || position >= stow_shelf_count(shelf)) return NULL;
    return shelf->entries.items[position]->name;
}

bool stow_shelf_has(const stow_shelf *shelf, const char *name) {
    return name && stow_shelf_count(shelf) > 0 && STOW_FIND(&shelf->entries, stow_bare_name(name));
}

stow_status stow_shelf_describe(const stow_shelf *shelf, const char *name, stow_shelf_info *info) {
    STOW_NEED(shelf);
    STOW_NEED(info);
    STOW_CHECK_ALIVE(shelf);
    stow_entry *entry = NULL;
    stow_status status = stow_shelf_lookup(shelf, name, &entry);
    if (status != STOW_OK) return stow_shelf_explain(status, shelf, "describe", name);
    const stow_attributes *list = stow_entry_attributes(entry);
    const stow_description *description = stow_entry_description(entry);
    const stow_location *location =
        entry->stored && !entry->stored->is_local ? entry->stored->copies : NULL;
    const char *kind = stow_find_text(list, STOW_KIND_KEY);
    const bool is_declared = entry->binding.array && !stow_entry_is_lost(entry);
    *info = (stow_shelf_info){
        .spec = is_declared || !description
                    ? *stow_entry_spec(entry)
                    : stow_refit(shelf->io.team, stow_old_spec_of(description), NULL),
        .kind = kind ? kind : "",
        .attr_count = stow_count_callers(list),
        .is_stored = entry->stored != NULL,
        .is_declared = is_declared,
        .is_restored = is_declared && entry->binding.is_restored,
        .is_linked = location && location->file.is_linked,
        .has_geometry = STOW_FIND(list, STOW_ORIGIN_KEY) != NULL,
        .is_local = entry->stored && !location,
        .copy = location ? stow_hash(entry->name, strlen(entry->name), location->file.identity) : 0,
    };
    info->stored_rows = stow_find_numbers(list, STOW_ROWS_KEY, &info->stored_ranks);
    return STOW_OK;
}

stow_status stow_shelf_find_attr(const stow_shelf *shelf, const char *name, const char *key,
                                 int64_t position, stow_attribute **found) {
    stow_entry *entry = NULL;
    if (position == STOW_BY_KEY) STOW_TRY(stow_check_key(key));
    STOW_TRY(stow_shelf_lookup(shelf, name, &entry));
    const stow_attributes *list = stow_entry_attributes(entry);
    if ((*found = key ? STOW_FIND(list, key) : stow_callers_at(list, position))) return STOW_OK;
    if (key) return STOW_FAIL(STOW_ERR_NOT_FOUND, "it has no attribute \"%s\"", key);
    return STOW_FAIL(STOW_ERR_NOT_FOUND, "it has no attribute at position %" PRId64, position);
}

static stow_status show_attr(const stow_shelf *shelf, const char *name, const char *key,
                             int64_t position, stow_attr *attr) {
    stow_attribute *found = NULL;
    const stow_status status = stow_shelf_find_attr(shelf, name, key, position, &found);
    if (status != STOW_OK) return stow_shelf_explain(status, shelf, "get an attribute of", name);
    found->is_shown = true;
    *attr = stow_attribute_as_attr(found);
    return STOW_OK;
}

stow_status stow_shelf_attr(const stow_shelf *shelf, const char *name, const char *key,
                            stow_attr *attr) {
    STOW_NEED(shelf);
    STOW_NEED(attr);
    return show_attr(shelf, name, key, STOW_BY_KEY, attr);
}

stow_status stow_shelf_attr_at(const stow_shelf *shelf, const char *name, int64_t position,
                               stow_attr *attr) {
    STOW_NEED(shelf);
    STOW_NEED(attr);
    return show_attr(shelf, name, NULL, position, attr);
}
