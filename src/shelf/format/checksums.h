/* The table of checksums in each file, which is read and written without HDF5. */
#ifndef STOW_SHELF_FORMAT_CHECKSUMS_H
#define STOW_SHELF_FORMAT_CHECKSUMS_H

#include "core/base/hash.h"
#include "core/os/file.h"
#include "shelf/catalog/catalog.h"

/* The unit of checksums. It fits a core's cache, so a block is hashed while it is still there. */
#define STOW_BLOCK_BYTES (256 * STOW_KIB)

/* Datasets of this size start at a multiple of it, which is a page boundary on every machine. One
 * rank writes all the smaller ones, so no two hosts ever write to the same page. */
#define STOW_ALIGNED_BYTES (64 * STOW_KIB)

/* A row of the table checks itself, so any part of the table can be verified alone. */
typedef struct stow_checksum {
    uint64_t of_block, of_row;
} stow_checksum;

/* Row 0 holds the file's identity. */
enum { STOW_FIRST_BLOCK_ROW = 1 };

static inline int64_t stow_block_count(int64_t bytes) {
    return stow_divide_up(bytes, STOW_BLOCK_BYTES);
}

/* `block` counts from the beginning of the dataset. */
bool stow_checksum_is_intact(stow_checksum checksum, const stow_location *location, int64_t block);
stow_status stow_read_checksums(const stow_file *file, const stow_location *location, int64_t block,
                                int64_t count, stow_checksum *checksums);
stow_status stow_write_checksums(const stow_file *file, const stow_location *location,
                                 int64_t block, int64_t count, const uint64_t *hashes);

stow_status stow_read_identity(const stow_file *file, int64_t table_offset, uint64_t *identity);

/* Refuses a file that is not the one whose metadata was read, or is no longer all there. */
stow_status stow_check_file(const stow_file *file, const stow_location *location);

#endif
