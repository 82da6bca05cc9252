/* Putting another file's dataset on a shelf, for the next commit to copy. */
#include "core/base/hash.h"
#include "import/input.h"
#include "shelf/catalog/names.h"
#include "shelf/format/h5_attributes.h"
#include "shelf/import/feed.h"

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

/* With an absolute path, so that a later chdir changes nothing. */
static stow_feed *make_feed(const char *path, const char *dataset) {
    char *absolute = realpath(stow_parent_path(path).text, NULL);
    const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;
    size_t room = (absolute ? strlen(absolute) : 0) + strlen(path) + strlen(dataset) + 3;
    stow_feed *feed = calloc(1, sizeof *feed + room);
    if (feed) {
        char *end = absolute ? stpcpy(stpcpy(stpcpy(feed->path, absolute), "/"), file)
                             : stpcpy(feed->path, path);
        feed->dataset = memcpy(end + 1, dataset, strlen(dataset) + 1);
    }
    free(absolute);
    return feed;
}

/* Into a catalog of one entry, which can be shared. */
static stow_status survey(const char *name, const char *path, const char *dataset,
                          stow_import_visitor *skipped, void *context, stow_catalog *found) {
    stow_entry *entry = NULL;
    STOW_TRY(stow_catalog_enter(found, name, &entry));
    if (!(entry->feed = make_feed(path, dataset))) return STOW_NO_MEMORY();
    stow_input input;
    if (stow_input_open(&input, path, dataset) == STOW_OK && !input.npy_file.is_open)
        stow_h5_read_attributes(&input.h5, input.dataset, &entry->attributes, skipped, context);
    entry->stored = input.spec;
    fit_attributes(&entry->attributes, skipped, context);
    return stow_input_explain(stow_input_close(&input), path, dataset);
}

stow_status stow_shelf_import(stow_shelf *shelf, const char *name, const char *path,
                              const char *dataset, stow_import_visitor *skipped, void *context) {
    STOW_SHELF_ENTER(shelf);
    if (!path) path = "";
    if (!dataset) dataset = "";
    stow_catalog found = {0};
    stow_status status = stow_check_name(stow_bare_name(name));
    if (status == STOW_OK && shelf->team->rank == 0)
        status = survey(stow_bare_name(name), path, dataset, skipped, context, &found);
    status = stow_shelf_agree(shelf, status, name,
                              stow_hash(dataset, strlen(dataset), stow_hash_text(path)));
    if (status == STOW_OK) status = stow_shelf_feed(shelf, &found, NULL, NULL);
    stow_catalog_free(&found);
    return stow_shelf_explain(status, shelf, "import", name);
}
