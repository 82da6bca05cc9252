/* The HDF5 file driver for generations.
 *
 * It reads through the library's own file, so an I/O error is never mistaken for damage and no lock
 * is taken. It keeps what HDF5 writes in memory, so HDF5 never meets a full disk, from which it
 * does not recover; the library writes those pages out afterwards. */
#ifndef STOW_HDF5_H5_DRIVER_H
#define STOW_HDF5_H5_DRIVER_H

#include "core/os/file.h"
#include "hdf5/h5.h"

enum { STOW_IMAGE_PAGE_BYTES = 4096 };

typedef struct stow_image_page {
    int64_t offset;
    char *data;
} stow_image_page;

typedef struct stow_image {
    stow_h5 *h5;           /* where failures go */
    const stow_file *file; /* to read; NULL for one in memory */
    int64_t size;
    STOW_LIST(stow_image_page) pages; /* those that HDF5 wrote to, by offset */
} stow_image;

/* A file access list that leads to `image`, which must outlive the HDF5 scope. */
hid_t stow_image_access(stow_image *image);

/* Into an empty image, which the caller frees whatever the status. */
stow_status stow_image_copy(stow_image *copy, const stow_image *image);

/* Once HDF5 has closed it, and before any data is written: pages go out whole. */
stow_status stow_image_save(const stow_image *image, const stow_file *file);
void stow_image_free(stow_image *image);

#endif
