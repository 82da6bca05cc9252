/* Opening a dataset, and refusing one whose bytes HDF5 would make up or could not decode. */
#ifndef STOW_IMPORT_STORAGE_H
#define STOW_IMPORT_STORAGE_H

#include "import/links.h"

typedef struct stow_h5_dataset {
    hid_t handle;
    hid_t options; /* with which it was created */
} stow_h5_dataset;

stow_h5_dataset stow_open_dataset(stow_h5 *h5, const stow_member *member);

#endif
