/* Selections of a virtual dataset that go on along one axis for as long as there is data. */
#ifndef STOW_IMPORT_ENDLESS_H
#define STOW_IMPORT_ENDLESS_H

#include "hdf5/h5.h"

typedef struct stow_endless {
    bool is_endless; /* or else the rest means nothing */
    int axis;
    hid_t space;
    hsize_t start[H5S_MAX_RANK], stride[H5S_MAX_RANK], count[H5S_MAX_RANK], block[H5S_MAX_RANK];
} stow_endless;

stow_endless stow_endless_of(hid_t space);

/* How many of the indices that it selects on its axis lie within the extent. */
hsize_t stow_endless_slices(const stow_endless *e);

/* A new dataspace that selects only so many of those indices, from the start of a block on. */
hid_t stow_endless_select(stow_h5 *h5, const stow_endless *e, hsize_t first_block, hsize_t slices);

#endif
