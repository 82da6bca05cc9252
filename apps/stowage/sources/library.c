/* HDF5 and .npy files, which the library reads. */
#include "output/say.h"
#include "sources/source.h"

#include <stdlib.h>

typedef struct held {
    const char *path;
    stow_held_file *file;
} held;

static void *open_file(const char *path) {
    stow_held_file *file = NULL;
    if (!succeeded(stow_import_hold(path, &file))) return NULL;
    held *h = zeroed(1, sizeof *h);
    *h = (held){path, file};
    return h;
}

static bool list(void *file, const listener *to) {
    const held *h = file;
    return succeeded(stow_import_list_group_attrs(h->path, to->group_attribute, to->context)) &&
           succeeded(stow_import_list(h->path, to->dataset, to->context));
}

static bool check(void *file, const char *dataset) {
    const held *h = file;
    stow_import_options options = {.as_stored = true};
    return succeeded(stow_import_spec_with(NULL, h->path, dataset, &options, &(stow_spec){0}));
}

static stow_status stage(void *file, const char *dataset, stow_shelf *shelf, const char *name,
                         const listener *to) {
    const held *h = file;
    return stow_shelf_import(shelf, name, h->path, dataset, to->skipped_attribute, to->context);
}

static void close_file(void *file) {
    held *h = file;
    stow_import_release(h->file);
    free(h);
}

const source_format library_format = {open_file, list, check, stage, close_file};
