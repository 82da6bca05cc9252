/* Putting another file's dataset on a shelf, for the next commit to copy. */
#include "shelf/format/h5_attributes.h"
#include "shelf/import/source.h"
#include "shelf/names.h"
#include "shelf/shelf.h"
#include "team/agree.h"

#include <stdlib.h>
#include <string.h>

/* The others say how that file stored it. */
static bool is_about_storage(const stow_attribute *attribute) {
    return stow_is_reserved_key(attribute->key) && !stow_is_descriptive_key(attribute->key);
}

static void fit_attributes(stow_attributes *list, stow_import_visitor *skipped, void *context) {
    stow_attributes_remove_if(list, is_about_storage);
    int64_t callers = 0;
    for (int64_t i = 0; i < list->count; i++) {
        stow_attribute *attribute = list->items[i];
        if (stow_is_reserved_key(attribute->key) || ++callers <= STOW_MAX_ATTRS) continue;
        if (skipped) skipped(context, attribute->key, "there are too many attributes");
        attribute->dtype = STOW_NO_DTYPE;
    }
}

/* Into a catalog of one entry, which can be shared. */
static stow_status survey(const char *path, const char *dataset, stow_import_visitor *skipped,
                          void *context, stow_catalog *found) {
    stow_entry *entry = NULL;
    STOW_TRY(stow_catalog_enter(found, "found", &entry));
    stow_source source;
    if (stow_source_open(&source, path, dataset) == STOW_OK && !source.npy_file.is_open)
        stow_h5_read_attributes(&source.h5, source.dataset, &entry->attributes, skipped, context);
    entry->stored = source.spec;
    fit_attributes(&entry->attributes, skipped, context);
    return stow_source_explain(stow_source_close(&source), path, dataset);
}

/* With an absolute path, so that a later chdir changes nothing. */
static stow_feed *make_feed(const char *path, const char *dataset) {
    char *absolute = realpath(stow_parent_path(path).text, NULL);
    const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;
    size_t room = (absolute ? strlen(absolute) : 0) + strlen(path) + strlen(dataset) + 3;
    stow_feed *feed = malloc(sizeof *feed + room);
    if (feed) {
        char *end = absolute ? stpcpy(stpcpy(stpcpy(feed->path, absolute), "/"), file)
                             : stpcpy(feed->path, path);
        feed->dataset = memcpy(end + 1, dataset, strlen(dataset) + 1);
    }
    free(absolute);
    return feed;
}

static stow_status check_target(stow_shelf *shelf, const char *name) {
    STOW_TRY(stow_check_name(name));
    STOW_TRY(stow_catalog_check_nesting(&shelf->catalog, name));
    const stow_entry *entry = stow_catalog_find(&shelf->catalog, name);
    if (entry && entry->array) return STOW_FAIL(STOW_ERR_STATE, "the name is declared already");
    return stow_shelf_prepare_to_hide(shelf);
}

/* Collective. The attributes count as edits, so that they outlive a change of generation. */
static stow_status enter(stow_shelf *shelf, const char *name, stow_feed *feed, stow_entry *found) {
    stow_entry *entry = NULL;
    stow_status status = stow_agree(
        shelf->team, feed ? stow_catalog_enter(&shelf->catalog, name, &entry) : STOW_NO_MEMORY());
    if (status != STOW_OK) {
        free(feed);
        stow_catalog_drop_vacant(&shelf->catalog);
        return status;
    }
    stow_shelf_hide(shelf, entry);
    entry->feed = feed;
    entry->stored = found->stored;
    entry->attributes = found->attributes;
    found->attributes = (stow_attributes){0};
    for (int64_t i = 0; i < entry->attributes.count; i++)
        entry->attributes.items[i]->is_edited = true;
    return STOW_OK;
}

stow_status stow_shelf_import(stow_shelf *shelf, const char *name, const char *path,
                              const char *dataset, stow_import_visitor *skipped, void *context) {
    STOW_SHELF_ENTER(shelf);
    if (!path) path = "";
    if (!dataset) dataset = "";
    stow_catalog found = {0};
    stow_status status = check_target(shelf, stow_bare_name(name));
    if (status == STOW_OK && shelf->team->rank == 0)
        status = survey(path, dataset, skipped, context, &found);
    status = stow_shelf_agree(shelf, status, name,
                              stow_hash(dataset, strlen(dataset), stow_hash_text(path)));
    if (status == STOW_OK) status = stow_catalog_share(shelf->team, &found);
    if (status == STOW_OK)
        status =
            enter(shelf, stow_bare_name(name), make_feed(path, dataset), found.entries.items[0]);
    stow_catalog_free(&found);
    return stow_shelf_explain(status, shelf, "import", name);
}
