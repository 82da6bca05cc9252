/* Making datasets and attributes in an image. */
#ifndef STOW_HDF5_H5_WRITER_H
#define STOW_HDF5_H5_WRITER_H

#include "hdf5/attributes.h"
#include "hdf5/h5_driver.h"
#include "hdf5/shape.h"

typedef struct stow_h5_writer {
    stow_h5 h5;
    hid_t file, link_options, dataset_options, attribute_options;
} stow_h5_writer;

/* Creates a file in an empty image, or opens the one in it. End `w->h5` whatever happens. A
 * `cache_bytes` of 0 leaves the size of HDF5's cache to HDF5. */
void stow_h5_writer_begin(stow_h5_writer *w, stow_image *image, int64_t cache_bytes,
                          int64_t alignment);

/* With room for its data, at `offset`. */
hid_t stow_h5_add_dataset(stow_h5_writer *w, const char *name, const stow_spec *spec,
                          int64_t *offset);
void stow_h5_add_attributes(stow_h5_writer *w, hid_t object, const stow_attributes *list);

/* A small dataset of bookkeeping, with its checksum in an attribute. */
void stow_h5_add_table(stow_h5_writer *w, const char *name, const stow_spec *spec,
                       const void *data);

#endif
