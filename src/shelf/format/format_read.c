/* Reading a volume's metadata with HDF5. */
#include "shelf/format/format.h"
#include "shelf/format/h5_attributes.h"
#include "shelf/format/h5_driver.h"
#include "shelf/rows.h"
#include "shelf/storage/directory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct reader {
    stow_h5 h5;
    stow_image image;
    hid_t file;
    stow_generation *generation;
    stow_catalog *catalog; /* NULL: only the record is wanted */
    stow_link_rows *links; /* NULL: they are not wanted */
    int64_t table_rows;
} reader;

stow_status stow_foreign(const char *what, const char *name) {
    return STOW_FAIL(STOW_ERR_UNSUPPORTED,
                     "%s \"%s\" is not one that Stowage writes; undo what another program changed",
                     what, stow_printable(name).text);
}

static stow_status read_attributes(reader *r, hid_t object, stow_attributes *list) {
    return stow_h5_read_attributes(&r->h5, object, list, NULL, NULL);
}

/* Its bytes are read without HDF5, so they must lie in one piece and need no conversion. */
static stow_status read_dataset(reader *r, hid_t dataset, const char *name, stow_spec *spec,
                                int64_t *offset) {
    stow_h5 *h5 = &r->h5;
    hid_t type = stow_h5_own(h5, H5Dget_type(dataset));
    stow_h5_shape(h5, stow_h5_own(h5, H5Dget_space(dataset)), &spec->ndim, spec->shape);
    STOW_TRY(h5->status);
    stow_h5_element element = stow_h5_classify(h5, type);
    spec->dtype = element.dtype;
    spec->itemsize = element.itemsize;
    if (element.dtype == STOW_NO_DTYPE || H5Tequal(type, element.memory_type) <= 0 ||
        stow_check_shape(spec->ndim, spec->shape, spec->itemsize) != STOW_OK)
        return stow_foreign("dataset", name);
    *offset = stow_spec_bytes(spec) > 0 ? (int64_t)H5Dget_offset(dataset) : 0;
    if (*offset < 0 || *offset > r->image.size - stow_spec_bytes(spec))
        return stow_foreign("dataset", name);
    return h5->status;
}

static bool add_up_to(const int64_t *rows, int64_t count, int64_t total) {
    for (int64_t i = 0; i < count; total -= rows[i++])
        if (rows[i] < 0 || rows[i] > total) return false;
    return total == 0;
}

/* A small dataset of bookkeeping, with its checksum in an attribute. */
typedef struct ledger {
    stow_spec spec;
    int64_t offset;
    uint64_t checksum;
} ledger;

static stow_status find_ledger(reader *r, const char *name, ledger *found) {
    hid_t dataset = stow_h5_own(&r->h5, H5Dopen2(r->file, name, H5P_DEFAULT));
    STOW_TRY(r->h5.status);
    STOW_TRY(read_dataset(r, dataset, name, &found->spec, &found->offset));
    stow_attributes list = {0};
    stow_status status = read_attributes(r, dataset, &list);
    if (status == STOW_OK) status = stow_get_list(&list, "checksum", STOW_U64, 1, &found->checksum);
    stow_attributes_free(&list);
    bool is_usable = found->spec.itemsize == 8 && stow_spec_bytes(&found->spec) > 0;
    return status != STOW_OK || is_usable ? status : stow_foreign("dataset", name);
}

static stow_status read_ledger(reader *r, const char *name, const ledger *found, void *data) {
    int64_t bytes = stow_spec_bytes(&found->spec);
    STOW_TRY(stow_file_read(r->image.file, data, bytes, found->offset));
    if (stow_hash(data, (size_t)bytes, 0) == found->checksum) return STOW_OK;
    return STOW_FAIL(STOW_ERR_DAMAGED, "%s fails its checksum", name);
}

static stow_status read_rows(reader *r, stow_entry *entry) {
    char name[sizeof STOW_ROWS_GROUP + STOW_MAX_NAME];
    snprintf(name, sizeof name, STOW_ROWS_GROUP "%s", entry->name);
    ledger found = {0};
    STOW_TRY(find_ledger(r, name, &found));
    stow_attribute *rows = NULL;
    stow_attr attr = {STOW_ROWS_KEY, STOW_I64, stow_spec_bytes(&found.spec) / 8, NULL};
    STOW_TRY(stow_attributes_put(&entry->attributes, &attr, false, &rows));
    STOW_TRY(stow_explain(read_ledger(r, name, &found, rows->data), "the row counts of \"%s\"",
                          entry->name));
    int64_t total = entry->stored.shape[stow_row_axis(&entry->stored)];
    return add_up_to((const int64_t *)rows->data, rows->count, total)
               ? STOW_OK
               : stow_foreign("dataset", name);
}

static stow_status read_links(reader *r) {
    htri_t exists = H5Lexists(r->file, STOW_LINKS, H5P_DEFAULT);
    if (!stow_h5_ok(&r->h5, exists) || !exists) return r->h5.status;
    ledger found = {0};
    STOW_TRY(find_ledger(r, STOW_LINKS, &found));
    if (found.spec.ndim != 2 || found.spec.shape[1] != 4)
        return stow_foreign("dataset", STOW_LINKS);
    if (!STOW_RESERVE(r->links, found.spec.shape[0])) return STOW_NO_MEMORY();
    STOW_TRY(read_ledger(r, STOW_LINKS, &found, r->links->items));
    r->links->count = found.spec.shape[0];
    return STOW_OK;
}

static bool is_format_attribute(const stow_attribute *attribute) {
    return stow_is_reserved_key(attribute->key) && !stow_is_descriptive_key(attribute->key) &&
           strcmp(attribute->key, STOW_ROWS_KEY) != 0;
}

static stow_status enter(reader *r, const char *name, stow_entry **entry) {
    if (stow_check_name(name) != STOW_OK) return stow_foreign("dataset", name);
    STOW_TRY(stow_catalog_enter(r->catalog, name, entry));
    (*entry)->is_stored = true;
    return STOW_OK;
}

static stow_status read_entry(reader *r, hid_t dataset, const char *name) {
    stow_entry *entry = NULL;
    STOW_TRY(enter(r, name, &entry));
    if (!entry) return STOW_OK;
    entry->berth.volume = r->generation->file;
    STOW_TRY(read_dataset(r, dataset, name, &entry->stored, &entry->berth.offset));
    STOW_TRY(read_attributes(r, dataset, &entry->attributes));
    int64_t *first_row = &entry->berth.first_row;
    if (stow_spec_from_attributes(&entry->attributes, &entry->stored, first_row) != STOW_OK)
        return stow_foreign("dataset", name);
    if (stow_attributes_find(&entry->attributes, STOW_ROWS_KEY))
        return stow_foreign("attribute", STOW_ROWS_KEY);
    if (stow_spec_is_ragged(&entry->stored)) STOW_TRY(read_rows(r, entry));
    stow_attributes_remove_if(&entry->attributes, is_format_attribute);
    int64_t rows = stow_block_count(stow_spec_bytes(&entry->stored));
    if (*first_row >= STOW_FIRST_BLOCK_ROW && *first_row <= r->table_rows - rows) return STOW_OK;
    return STOW_FAIL(STOW_ERR_DAMAGED, "the checksums of \"%s\" lie outside the table", name);
}

static stow_status read_member(reader *r, hid_t root, const char *name, H5L_type_t type) {
    stow_entry *entry = NULL;
    if (type == H5L_TYPE_EXTERNAL) return enter(r, name, &entry);
    if (type != H5L_TYPE_HARD) return stow_foreign("link", name);
    hid_t object = stow_h5_own(&r->h5, H5Oopen(root, name, H5P_DEFAULT));
    return H5Iget_type(object) == H5I_DATASET ? read_entry(r, object, name) : r->h5.status;
}

static herr_t visit_link(hid_t root, const char *name, const H5L_info_t *info, void *context) {
    reader *r = context;
    if (*name == '.') return 0;
    int64_t mark = r->h5.handles.count;
    STOW_H5_TRY(&r->h5, read_member(r, root, name, info->type));
    stow_h5_close_since(&r->h5, mark);
    return r->h5.status == STOW_OK ? 0 : 1;
}

/* The rows go by the links' names. */
static stow_status match_links(const reader *r) {
    int64_t row = 0;
    for (int64_t i = 0; i < r->catalog->entries.count; i++) {
        stow_entry *entry = r->catalog->entries.items[i];
        if (entry->berth.volume.bytes > 0) continue;
        if (row == r->links->count || r->generation->file.is_linked ||
            r->links->items[row].copies[0].generation <= 0)
            return stow_foreign("link", entry->name);
        entry->berth.volume = stow_linked_volume(&r->links->items[row], 0);
        entry->spare.volume = stow_linked_volume(&r->links->items[row++], 1);
    }
    return row == r->links->count ? STOW_OK : stow_foreign("dataset", STOW_LINKS);
}

static stow_status read_record(reader *r) {
    hid_t group = stow_h5_own(&r->h5, H5Gopen2(r->file, STOW_BOOKKEEPING, H5P_DEFAULT));
    stow_attributes list = {0};
    STOW_H5_TRY(&r->h5, read_attributes(r, group, &list));
    STOW_H5_TRY(&r->h5, stow_record_from_attributes(&list, r->generation));
    stow_attributes_free(&list);
    return r->h5.status;
}

static stow_status read_identity(const stow_file *file, stow_volume *volume) {
    stow_checksum row;
    STOW_TRY(stow_file_read(file, &row, sizeof row, volume->table_offset));
    volume->identity = row.of_block;
    return stow_row_is_whole(row, 0)
               ? STOW_OK
               : STOW_FAIL(STOW_ERR_DAMAGED, "its identity has a damaged checksum");
}

/* The catalog's reader found the identity whole, so any difference means another file. */
stow_status stow_format_check_volume(const stow_file *file, const stow_volume *volume) {
    stow_volume found = *volume;
    stow_status status = read_identity(file, &found);
    if (status == STOW_ERR_IO) return status;
    if (status != STOW_OK || found.identity != volume->identity)
        return STOW_FAIL(STOW_ERR_IO,
                         "on host %s, %s is not the file that the shelf opened: it was replaced, "
                         "or the shelf is not on a file system that all nodes share",
                         stow_host_text().text, file->path.text);
    return stow_file_read(file, &(char){0}, 1, volume->bytes - 1);
}

static stow_status read_contents(reader *r) {
    stow_spec table = {0};
    stow_volume *volume = &r->generation->file;
    hid_t dataset = stow_h5_own(&r->h5, H5Dopen2(r->file, STOW_TABLE, H5P_DEFAULT));
    STOW_TRY(r->h5.status);
    STOW_TRY(read_dataset(r, dataset, STOW_TABLE, &table, &volume->table_offset));
    STOW_TRY(read_identity(r->image.file, volume));
    volume->bytes = r->image.size;
    r->table_rows = stow_spec_bytes(&table) / (int64_t)sizeof(stow_checksum);
    /* Asked to sort a damaged group, HDF5 1.10 frees pointers that it never set. */
    stow_h5_ok(&r->h5, H5Lvisit(r->file, H5_INDEX_NAME, H5_ITER_NATIVE, visit_link, r));
    STOW_TRY(r->h5.status);
    return match_links(r);
}

static stow_status read_volume(reader *r, const stow_file *file) {
    const char *path = file->path.text;
    r->image = (stow_image){.h5 = &r->h5, .file = file};
    stow_h5_begin(&r->h5, STOW_ERR_DAMAGED);
    STOW_H5_TRY(&r->h5, stow_file_size(file, &r->image.size));
    r->file = stow_h5_own(&r->h5, H5Fopen(path, H5F_ACC_RDONLY, stow_image_access(&r->image)));
    STOW_H5_TRY(&r->h5, read_record(r));
    if (r->links) STOW_H5_TRY(&r->h5, read_links(r));
    if (r->catalog) STOW_H5_TRY(&r->h5, read_contents(r));
    stow_status status = stow_h5_end(&r->h5);
    stow_image_free(&r->image);
    if (status == STOW_ERR_IO) return status;
    return stow_explain(status, status == STOW_ERR_DAMAGED ? "%s is damaged" : "%s", path);
}

stow_status stow_format_read(const stow_file *file, stow_catalog *catalog) {
    stow_link_rows links = {0};
    reader r = {.generation = &catalog->generation, .catalog = catalog, .links = &links};
    stow_status status = read_volume(&r, file);
    free(links.items);
    return status;
}

stow_status stow_format_read_record(const stow_path *directory, int64_t number,
                                    stow_generation *generation, stow_link_rows *links) {
    *generation = (stow_generation){.file.generation = number};
    stow_file file;
    STOW_TRY(stow_open_generation(directory, number, &file));
    stow_status status = read_volume(&(reader){.generation = generation, .links = links}, &file);
    stow_file_drop(&file);
    return status;
}

static stow_status glance_at_linked(const stow_path *directory, const stow_volume *volume) {
    stow_file file;
    STOW_TRY(stow_open_linked(directory, volume, &file));
    stow_generation record = {.file = *volume};
    stow_status status = read_volume(&(reader){.generation = &record}, &file);
    stow_file_drop(&file);
    return status;
}

stow_status stow_format_glance(const stow_path *directory, int64_t number) {
    stow_generation record;
    stow_link_rows links = {0};
    stow_volume last = {0};
    stow_status status = stow_format_read_record(directory, number, &record, &links);
    for (int64_t i = 0; i < links.count && status == STOW_OK; i++) {
        stow_volume volume = stow_linked_volume(&links.items[i], 0);
        if (!stow_same_volume(&volume, &last)) status = glance_at_linked(directory, &volume);
        last = volume;
    }
    free(links.items);
    return status;
}
