/* A file that `stowage import` reads, whatever its format. */
#ifndef COMMAND_SOURCE_H
#define COMMAND_SOURCE_H

#include <stowage/stowage.h>

/* Hears what a file holds, and what of it a shelf cannot. */
typedef struct listener {
    stow_import_visitor *dataset;
    stow_group_attr_visitor *group_attribute;
    stow_import_visitor *skipped_attribute; /* of the dataset that is being staged */
    void *context;
} listener;

/* `file` is what `open` gave. NULL and false come after failing. */
typedef struct source_format {
    void *(*open)(const char *path);
    bool (*list)(void *file, const listener *to);
    /* Whether a dataset that was asked for by name can be imported. */
    bool (*check)(void *file, const char *dataset);
    /* Has the next commit copy the dataset. A failure has the library's message. */
    stow_status (*stage)(void *file, const char *dataset, stow_shelf *shelf, const char *name,
                         const listener *to);
    void (*close)(void *file);
} source_format;

/* The first has all that the library reads. */
extern const source_format library_format, classic_netcdf_format, npz_format;

/* By the file's first bytes. */
const source_format *format_of(const char *path);

/* As stow_shelf_set_reader(), but none of the attributes that the name had stay. */
stow_status stage_reader(stow_shelf *shelf, const char *name, const stow_form *form,
                         stow_cell_reader *read, void *context);

/* Fails with "cannot read PATH:DATASET: CAUSE". `dataset` may be NULL. */
bool cannot_read(const char *path, const char *dataset, const char *cause);

#endif
