/* The new generation's catalog, from the entries. */
#include "shelf/commit/commit.h"
#include "shelf/run/rows.h"

static bool is_about_ranks(const stow_attribute *attribute) {
    return stow_is_table_key(attribute->key) || strcmp(attribute->key, STOW_FOLLOWS_KEY) == 0;
}

static stow_status record_array(const stow_entry *entry, const stow_entry *leader, stow_spec *spec,
                                stow_attributes *list) {
    const stow_array *array = entry->binding.array;
    stow_attributes_remove_if(list, is_about_ranks);
    if (entry->binding.is_derived) spec->splay = (stow_splay){.kind = STOW_SPLAY_DERIVED};
    if (stow_entry_is_ragged(entry)) return stow_record_rows(array, leader, list);
    const stow_attr layout = {STOW_LAYOUT_KEY, STOW_I64, stow_layout_table_size(array), NULL};
    stow_attribute *table = NULL;
    if (layout.count == 0) return STOW_OK;
    STOW_TRY(stow_attributes_put(list, &layout, &table));
    stow_fill_layout_table(array, (int64_t *)table->data);
    return STOW_OK;
}

static stow_status describe(const stow_entry *entry, const stow_entry *leader,
                            stow_description **out) {
    if (!entry->binding.array && entry->edits.count == 0) {
        *out = stow_description_hold(stow_entry_description(entry));
        return STOW_OK;
    }
    stow_spec spec = *stow_entry_spec(entry);
    stow_attributes list = {0};
    stow_status status = stow_attributes_apply_all(&list, stow_entry_attributes(entry));
    if (status == STOW_OK && entry->binding.array)
        status = record_array(entry, leader, &spec, &list);
    if (status == STOW_OK) status = stow_description_make(&spec, &list, out);
    stow_attributes_free(&list);
    return status;
}

static stow_status list(stow_commit *c) {
    const stow_shelf *shelf = c->shelf;
    const stow_entry *leader = stow_find_leader(shelf);
    if (!(c->origins = calloc((size_t)shelf->entries.count + 1, sizeof *c->origins)))
        return STOW_NO_MEMORY();
    for (int64_t i = 0; i < shelf->entries.count; i++) {
        const stow_entry *entry = shelf->entries.items[i];
        stow_dataset *dataset = NULL;
        STOW_TRY(stow_catalog_enter(&c->catalog, entry->name, &dataset));
        STOW_TRY(describe(entry, leader, &dataset->description));
        dataset->copies[0].file = c->catalog.generation.id;
        c->origins[i] = entry->state == STOW_PUT       ? STOW_FROM_SOURCE
                        : entry->state == STOW_CARRIED ? STOW_FROM_SHELF
                                                       : STOW_FROM_MEMORY;
        c->has_sources |= entry->state == STOW_PUT;
    }
    return STOW_OK;
}

stow_status stow_list_declared(const stow_shelf *shelf, stow_catalog *catalog) {
    const stow_entry *leader = stow_find_leader(shelf);
    STOW_FOR_EACH(entry, shelf->entries) {
        stow_dataset *dataset = NULL;
        if (!(*entry)->binding.array) continue;
        STOW_TRY(stow_catalog_enter(catalog, (*entry)->name, &dataset));
        STOW_TRY(describe(*entry, leader, &dataset->description));
    }
    return STOW_OK;
}

stow_status stow_commit_list(stow_commit *c) {
    STOW_TRY(stow_agree(c->shelf->io.team, list(c)));
    STOW_TRY(stow_commit_link(c));
    for (int64_t i = 0; i < c->catalog.datasets.count; i++)
        if (c->origins[i] != STOW_RELINKED)
            c->bytes += stow_dataset_bytes(c->catalog.datasets.items[i]);
    return STOW_OK;
}
