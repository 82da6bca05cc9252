/* Putting another file's dataset on a shelf, for the next commit to copy. */
#include "core/base/hash.h"
#include "import/attributes.h"
#include "shelf/catalog/names.h"
#include "shelf/import/feed.h"

#include <stdlib.h>
#include <string.h>

static stow_feed *make_feed(const char *path, const char *dataset) {
    stow_path absolute = stow_absolute_path(path);
    stow_feed *feed = calloc(1, sizeof *feed + strlen(absolute.text) + strlen(dataset) + 2);
    if (feed)
        feed->dataset = memcpy(stpcpy(feed->path, absolute.text) + 1, dataset, strlen(dataset) + 1);
    return feed;
}

/* Into a catalog of one entry, which can be shared. */
static stow_status survey(const char *name, const char *path, const char *dataset,
                          stow_import_visitor *skipped, void *context, stow_catalog *found) {
    stow_entry *entry = NULL;
    STOW_TRY(stow_catalog_enter(found, name, &entry));
    if (!(entry->feed = make_feed(path, dataset))) return STOW_NO_MEMORY();
    stow_input input;
    stow_input_open(&input, path, dataset);
    stow_input_check(&input);
    STOW_H5_TRY(&input.h5, stow_input_attributes(&input, &entry->attributes, skipped, context));
    entry->stored = input.spec;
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
