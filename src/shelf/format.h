/* A generation as an HDF5 file. docs/shelf-format.md is the specification. */
#ifndef STOW_SHELF_FORMAT_H
#define STOW_SHELF_FORMAT_H

#include "core/hash.h"
#include "shelf/catalog.h"
#include "shelf/file.h"

#define STOW_FORMAT_VERSION 1
#define STOW_BOOKKEEPING "/.stowage"
#define STOW_TABLE STOW_BOOKKEEPING "/checksums"
#define STOW_ROWS_GROUP STOW_BOOKKEEPING "/rows/"
#define STOW_ROWS_CHECKSUM_KEY "stowage_rows_checksum"

/* The unit of checksums. It fits a core's cache, so a block is hashed while it is still there. */
#define STOW_BLOCK_BYTES (256 * STOW_KIB)

/* Datasets of this size start at a multiple of it, which is a page boundary on every machine. One
 * rank writes all the smaller ones, so no two hosts ever write to the same page. */
#define STOW_ALIGNED_BYTES (64 * STOW_KIB)

/* A row of the table checks itself, so any part of the table can be verified alone. */
typedef struct stow_checksum {
    uint64_t of_block, of_row;
} stow_checksum;

static inline stow_checksum stow_checksum_row(uint64_t of_block, int64_t row) {
    return (stow_checksum){of_block, STOW_HASH(of_block, (uint64_t)row)};
}

static inline bool stow_row_is_whole(stow_checksum checksum, int64_t row) {
    return stow_checksum_row(checksum.of_block, row).of_row == checksum.of_row;
}

/* Row 0 holds the generation's identity, where ranks can read it without HDF5. */
enum { STOW_FIRST_BLOCK_ROW = 1 };

static inline int64_t stow_spec_bytes(const stow_spec *spec) {
    return spec->itemsize * stow_shape_count(spec->ndim, spec->shape);
}

/* An entry on its way into or out of a file. */
typedef struct stow_cargo {
    stow_entry *entry;
    int64_t bytes;
    stow_berth berth;
} stow_cargo;

/* The small cargoes come first. */
typedef STOW_LIST(stow_cargo) stow_cargoes;

/* Writes all but the data and the checksums, and sets the offsets of the cargoes and the table. The
 * cargoes' rows must follow each other. */
stow_status stow_format_write(const stow_file *file, stow_generation *generation,
                              stow_cargoes *cargoes);

/* Fills an empty catalog, which the caller frees whatever the status. */
stow_status stow_format_read(const char *path, stow_catalog *catalog);
stow_status stow_format_read_parent(const char *path, int64_t *parent);

/* Refuses a file that is not the one whose catalog was read. */
stow_status stow_format_check_identity(const stow_file *file, const stow_generation *generation);

/* What is remembered of a spec: no pointers, and nothing that holds for one run only. */
stow_spec stow_spec_for_storage(const stow_spec *spec);

/* The shape of the dataset: reversed, for a column-major array. */
void stow_file_shape(const stow_spec *spec, int64_t *shape);

/* Refuses a dtype or shape that contradicts what the file has, showing both. */
stow_status stow_check_same_in_file(const stow_spec *in_file, const stow_spec *wanted);

/* A spec and a first row as attributes with reserved keys, and back. */
stow_status stow_spec_to_attributes(const stow_spec *spec, int64_t first_row,
                                    stow_attributes *list);
stow_status stow_spec_from_attributes(const stow_attributes *list, stow_spec *spec,
                                      int64_t *first_row);

stow_status stow_put_numbers(stow_attributes *list, const char *key, int count,
                             const int64_t *numbers);
stow_status stow_get_numbers(const stow_attributes *list, const char *key, int count,
                             int64_t *numbers);

#endif
