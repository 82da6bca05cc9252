/* The HDF5 file driver for generations.
 *
 * It reads through the library's own file, so an I/O error is never mistaken for damage and no lock
 * is taken. It keeps what HDF5 writes in memory, so HDF5 never meets a full disk, from which it
 * does not recover; the library writes those patches out afterwards. */
#ifndef STOW_SHELF_FORMAT_H5_DRIVER_H
#define STOW_SHELF_FORMAT_H5_DRIVER_H

#include "shelf/disk/file.h"
#include "shelf/format/h5.h"

typedef struct stow_patch {
    int64_t offset, bytes;
    char *data;
} stow_patch;

typedef struct stow_image {
    stow_h5 *h5;           /* where failures go */
    const stow_file *file; /* to read; NULL for a new one */
    int64_t size;
    STOW_LIST(stow_patch) patches; /* in the order of writing */
} stow_image;

/* A file access list that leads to `image`, which must outlive the HDF5 scope. */
hid_t stow_image_access(stow_image *image);

/* Once HDF5 has closed it. */
stow_status stow_image_save(const stow_image *image, const stow_file *file);
void stow_image_free(stow_image *image);

#endif
