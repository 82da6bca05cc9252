/* Checks an HDF5 object header before HDF5 sees it. When HDF5 1.10 finds the damage itself it
 * leaks memory, and then prints "infinite loop closing library" at exit. */
#ifndef STOW_SHELF_FORMAT_H5_HEADER_H
#define STOW_SHELF_FORMAT_H5_HEADER_H

#include "shelf/disk/file.h"

/* Sets `end` to where its first chunk ends, or to `offset` if no header begins there. */
stow_status stow_h5_check_header(const stow_file *file, int64_t file_bytes, int64_t offset,
                                 int64_t *end);

#endif
