/* A volume's datasets, laid out, without what is new in each generation. HDF5 takes longer to make
 * a small dataset than the disk to store it, so a shelf keeps the last one for its next commit. */
#ifndef STOW_SHELF_FORMAT_TEMPLATE_H
#define STOW_SHELF_FORMAT_TEMPLATE_H

#include "shelf/format/h5_driver.h"
#include "shelf/format/manifest.h"

typedef struct stow_template {
    uint64_t key; /* of the names, specs and attributes; 0: it is empty */
    stow_image image;
    int64_t table_offset;
    STOW_LIST(stow_berth) berths; /* in the order of the names; without their volume */
} stow_template;

/* Makes it fit the manifest's items in `volume`, unless it does already. */
stow_status stow_template_fit(stow_template *template, const stow_manifest *manifest,
                              const stow_volume *volume);
void stow_template_free(stow_template *template);

#endif
