/* A generation as an HDF5 file. docs/shelf-format.md is the specification. */
#ifndef STOW_SHELF_FORMAT_FORMAT_H
#define STOW_SHELF_FORMAT_FORMAT_H

#include "core/base/hash.h"
#include "shelf/format/manifest.h"
#include "shelf/storage/file.h"

#define STOW_FORMAT_VERSION 1
#define STOW_BOOKKEEPING "/.stowage"
#define STOW_TABLE STOW_BOOKKEEPING "/checksums"
#define STOW_ROWS_GROUP STOW_BOOKKEEPING "/rows/"
#define STOW_LINKS STOW_BOOKKEEPING "/links"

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

static inline int64_t stow_block_count(int64_t bytes) {
    return stow_divide_up(bytes, STOW_BLOCK_BYTES);
}

static inline int64_t stow_row_offset(const stow_berth *berth, int64_t block) {
    return berth->volume.table_offset + (berth->first_row + block) * (int64_t)sizeof(stow_checksum);
}

/* A row of the table of links: a linked entry's file, then its spare's. */
typedef struct stow_link_row {
    struct {
        int64_t generation;
        uint64_t identity;
    } copies[2];
} stow_link_row;

typedef STOW_LIST(stow_link_row) stow_link_rows;

static inline stow_volume stow_linked_volume(const stow_link_row *row, int copy) {
    return (stow_volume){row->copies[copy].generation, row->copies[copy].identity,
                         .is_linked = row->copies[copy].generation != 0};
}

/* Writes one of the manifest's volumes, all but the data and the checksums, and completes the
 * volume and the berths in it. `kept`, unless it is NULL, saves work from one call to the next. */
struct stow_template;
stow_status stow_format_write(const stow_file *file, stow_manifest *manifest, stow_volume *volume,
                              struct stow_template **kept);
void stow_format_forget(struct stow_template *kept);

/* Writes rows of the table, from block `first_block` of a dataset on. */
stow_status stow_format_write_rows(const stow_file *file, const stow_berth *berth,
                                   int64_t first_block, int64_t count, const uint64_t *hashes);

/* Fills a catalog that has only its volume's generation and kind. The caller frees it whatever the
 * status. Linked entries get only their names and their volumes' names. */
stow_status stow_format_read(const stow_file *file, stow_catalog *catalog);

/* Completes those. A linked file that is missing is damage; a spare that is, is not. */
stow_status stow_format_resolve_links(const stow_path *directory, stow_catalog *catalog,
                                      bool with_spares);

/* Only the record and, unless `links` is NULL, the table of links, which the caller frees. */
stow_status stow_format_read_record(const stow_path *directory, int64_t number,
                                    stow_generation *generation, stow_link_rows *links);

/* Finds a file of the generation that is missing or truncated, without reading its catalog. */
stow_status stow_format_glance(const stow_path *directory, int64_t number);

/* Refuses a file that is not the one whose catalog was read, or is no longer all there. */
stow_status stow_format_check_volume(const stow_file *file, const stow_volume *volume);

/* Refuses something that has passed HDF5's checksums. That is no damage, and no reason to go back a
 * generation. */
stow_status stow_foreign(const char *what, const char *name);

/* The attributes of the bookkeeping group, and back. */
stow_status stow_record_to_attributes(const stow_generation *generation, bool is_linked,
                                      stow_attributes *list);
stow_status stow_record_from_attributes(const stow_attributes *list, stow_generation *generation);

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

/* Equal for two datasets whose metadata would be the same. `rows` may be NULL. */
stow_status stow_fingerprint(const stow_spec *spec, const stow_attributes *attributes,
                             const stow_attribute *rows, uint64_t *fingerprint);

/* With a count of 0 these three do nothing. */
stow_status stow_get_list(const stow_attributes *list, const char *key, stow_dtype dtype, int count,
                          void *items);
stow_status stow_put_numbers(stow_attributes *list, const char *key, int count,
                             const int64_t *numbers);
stow_status stow_get_numbers(const stow_attributes *list, const char *key, int count,
                             int64_t *numbers);

#endif
