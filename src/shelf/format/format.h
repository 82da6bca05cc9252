/* Catalogs to and from HDF5 files. docs/shelf-format.md is the specification. */
#ifndef STOW_SHELF_FORMAT_FORMAT_H
#define STOW_SHELF_FORMAT_FORMAT_H

#include "shelf/format/checksums.h"
#include "shelf/storage/directory.h"

#define STOW_FORMAT_VERSION 2
#define STOW_BOOKKEEPING "/.stowage"
#define STOW_CHECKSUMS STOW_BOOKKEEPING "/checksums"
#define STOW_LINKS STOW_BOOKKEEPING "/links"
#define STOW_NAMES STOW_BOOKKEEPING "/names"

/* Before each name in the table of names. */
enum { STOW_OWN_MARK = '=', STOW_LINKED_MARK = '>' };

/* Writes one of the catalog's files, all but the data and the checksums, and completes the
 * locations in it. `kept`, unless it is NULL, saves work from one call to the next. */
struct stow_template;
stow_status stow_format_write(const stow_file *file, stow_catalog *catalog, const stow_file_id *id,
                              int64_t stripe_bytes, struct stow_template **kept);
void stow_format_forget(struct stow_template *kept);

/* A generation's record and, unless `links` is NULL, the linked files that it names, which the
 * caller frees. */
stow_status stow_format_read_record(const stow_file *file, int64_t number, stow_generation *record,
                                    stow_file_ids *links);

/* Fills an empty catalog, which the caller frees whatever the status, with the record and the
 * names. Unless it is `lazy`, it also describes the datasets that lie in this file. */
stow_status stow_format_read(const stow_file *file, int64_t number, bool lazy,
                             stow_catalog *catalog);

/* Describes a dataset, or all if that is NULL, by whichever copy can be read. `own` is the
 * generation's file. */
stow_status stow_format_describe(const stow_directory *directory, const stow_file *own,
                                 const stow_catalog *catalog, stow_dataset *dataset);

/* Reads the metadata of one copy of each dataset. Those all lie in `file`. */
stow_status stow_format_locate(const stow_file *file, stow_dataset *const *datasets, int64_t count,
                               int copy);

/* True for a file that Stowage certainly did not write. */
bool stow_format_is_foreign(const stow_file *file);

/* Refuses something that has passed HDF5's checksums. That is no damage, and no reason to go back a
 * generation. */
stow_status stow_foreign(const char *what, const char *name);

/* The attributes of the bookkeeping group, and back. A record arrives zeroed but for its
 * `id`, where the number 0 asks for the one that its commit gave it. */
stow_status stow_record_to_attributes(const stow_generation *generation, bool is_linked,
                                      stow_attributes *list);
stow_status stow_record_from_attributes(const stow_attributes *list, stow_generation *generation);

/* A spec and a first row as attributes with reserved keys, and back. */
stow_status stow_spec_to_attributes(const stow_spec *spec, int64_t first_row,
                                    stow_attributes *list);
stow_status stow_spec_from_attributes(const stow_attributes *list, stow_spec *spec,
                                      int64_t *first_row);

/* A dataset's tables, in the order of the bits of its attribute STOW_TABLES_KEY. Only a ragged one
 * has the first, and no bit for it. */
#define STOW_TABLES_KEY STOW_RESERVED_PREFIX "tables"
enum { STOW_TABLE_COUNT = 3 };
extern const char *const stow_table_keys[STOW_TABLE_COUNT];
stow_path stow_table_path(int table, const char *name);

#endif
