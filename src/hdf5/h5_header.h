/* Reads and checks a whole HDF5 object header before HDF5 sees it. When HDF5 1.10 meets damage or a
 * failed read inside one it leaks memory, and prints "infinite loop closing library" at exit. */
#ifndef STOW_HDF5_H5_HEADER_H
#define STOW_HDF5_H5_HEADER_H

#include "core/base/list.h"
#include "core/os/file.h"

typedef struct stow_h5_chunk {
    int64_t offset, bytes; /* as a continuation message has them, with the checksum */
    char *data;
} stow_h5_chunk;

typedef STOW_LIST(stow_h5_chunk) stow_h5_header;

/* Replaces `header` with the one at `offset`. It is empty on failure, or if none begins there. */
stow_status stow_h5_read_header(const stow_file *file, int64_t file_bytes, int64_t offset,
                                stow_h5_header *header);

/* Copies what the chunk that holds `offset` has of these bytes. False if there is no such chunk. */
bool stow_h5_header_copy(const stow_h5_header *header, void *data, int64_t bytes, int64_t offset);

void stow_h5_header_free(stow_h5_header *header);

#endif
