/* A file's datasets, laid out, without what is new in each generation. HDF5 takes longer to make
 * a small dataset than the disk to store it, so a shelf keeps the last one for its next commit. */
#ifndef STOW_SHELF_FORMAT_TEMPLATE_H
#define STOW_SHELF_FORMAT_TEMPLATE_H

#include "hdf5/h5_driver.h"
#include "shelf/catalog/catalog.h"

typedef struct stow_template {
    uint64_t key; /* of the names, specs and attributes; 0: it is empty */
    stow_image image;
    int64_t table_offset;
    STOW_LIST(stow_location) locations; /* in the order of the names; without their file */
    stow_byte_ranges data;              /* where that and the checksums will lie, ascending */
} stow_template;

/* Makes it fit the catalog's datasets in one file, unless it does already. */
stow_status stow_template_fit(stow_template *template, const stow_catalog *catalog,
                              const stow_file_id *id, int64_t stripe_bytes);
void stow_template_free(stow_template *template);

#endif
