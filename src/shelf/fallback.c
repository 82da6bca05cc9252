/* Choosing the current generation: the newest that is not damaged. */
#include "shelf/shelf.h"
#include "team/agree.h"

#include <stdio.h>

static bool is_inherited(const stow_attribute *attribute) { return !attribute->is_edited; }

static stow_status inherit(stow_catalog *catalog, const stow_entry *stored) {
    stow_entry *entry = NULL;
    STOW_TRY(stow_catalog_enter(catalog, stored->name, &entry));
    entry->is_stored = true;
    entry->stored = stored->stored;
    entry->berth = stored->berth;
    for (int64_t i = 0; i < stored->attributes.count; i++) {
        const stow_attribute *attribute = stored->attributes.items[i];
        if (stow_attributes_find(&entry->attributes, attribute->key)) continue;
        stow_attr attr = stow_attribute_as_attr(attribute);
        STOW_TRY(stow_attributes_put(&entry->attributes, &attr, false, NULL));
    }
    return STOW_OK;
}

/* Replaces what came from the old generation, and keeps what this run declared and edited. */
static stow_status rebase(stow_shelf *shelf, const stow_catalog *generation) {
    stow_catalog *catalog = &shelf->catalog;
    catalog->generation = generation->generation;
    for (int64_t i = 0; i < catalog->entries.count; i++) {
        catalog->entries.items[i]->is_stored = false;
        stow_attributes_remove_if(&catalog->entries.items[i]->attributes, is_inherited);
    }
    stow_status status = STOW_OK;
    for (int64_t i = 0; i < generation->entries.count && status == STOW_OK; i++)
        if (!stow_shelf_was_removed(shelf, generation->entries.items[i]->name))
            status = inherit(catalog, generation->entries.items[i]);
    for (int64_t i = catalog->entries.count - 1; i >= 0; i--)
        if (!catalog->entries.items[i]->is_stored && !catalog->entries.items[i]->array)
            stow_catalog_delete(catalog, i);
    return status;
}

/* A generation with nothing in it is no refuge: it would restart the simulation from zero. */
static stow_status read_newest_whole(const stow_path *directory, int64_t limit, stow_status cause,
                                     stow_catalog *catalog) {
    char damage[STOW_MESSAGE_BYTES] = "its generations have disappeared";
    for (stow_status status = cause;;) {
        if (status == STOW_ERR_DAMAGED) snprintf(damage, sizeof damage, "%s", stow_error_message());
        STOW_TRY(stow_directory_newest(directory, limit, &limit));
        if (limit == 0)
            return STOW_FAIL(STOW_ERR_DAMAGED,
                             "no generation is whole: %s; bring back a copy, or start afresh",
                             damage);
        if (status == STOW_ERR_DAMAGED) {
            fprintf(stderr, "stowage: warning: %s; trying generation %" PRId64 "\n", damage, limit);
            cause = status;
        }
        status = stow_format_read(stow_generation_path(directory, limit).text, catalog);
        catalog->generation.number = limit;
        if (status == STOW_OK && (cause == STOW_OK || catalog->entries.count > 0)) return STOW_OK;
        stow_catalog_free(catalog);
        if (status != STOW_OK && status != STOW_ERR_DAMAGED) return status;
    }
}

stow_status stow_shelf_step_back(stow_shelf *shelf, int64_t limit, stow_status cause) {
    const stow_team *team = shelf->team;
    stow_catalog found = {0};
    stow_status status = STOW_OK;
    if (team->rank == 0) status = read_newest_whole(&shelf->directory, limit, cause, &found);
    status = stow_agree(team, status);
    if (status == STOW_OK) status = stow_catalog_share(team, &found);
    if (status == STOW_OK) {
        status = stow_agree(team, rebase(shelf, &found));
        shelf->is_broken = status != STOW_OK;
    }
    stow_catalog_free(&found);
    return status;
}
