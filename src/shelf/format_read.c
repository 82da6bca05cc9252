#include "shelf/format.h"
#include "shelf/h5_driver.h"
#include "shelf/names.h"

#include "shelf/rows.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

typedef struct reader {
    stow_h5 h5;
    stow_image image;
    hid_t file;
    stow_catalog *catalog;
    int64_t table_rows;
    stow_attributes *attributes; /* being filled */
} reader;

/* It has passed HDF5's checksums, so this is no damage, and no reason to go back a generation. */
static stow_status foreign(const char *what, const char *name) {
    return STOW_FAIL(STOW_ERR_UNSUPPORTED,
                     "%s \"%s\" is not one that Stowage writes; undo what another program changed",
                     what, stow_is_printable(name) ? name : "?");
}

static stow_status take_attribute(reader *r, hid_t handle, const char *key) {
    stow_h5 *h5 = &r->h5;
    hid_t type = stow_h5_own(h5, H5Aget_type(handle));
    stow_attr attr = {key, STOW_TEXT,
                      H5Sget_simple_extent_npoints(stow_h5_own(h5, H5Aget_space(handle))), NULL};
    if (!stow_h5_ok(h5, attr.count)) return h5->status;
    if (H5Tget_class(type) == H5T_STRING && H5Tis_variable_str(type) == 0 && attr.count == 1) {
        attr.count = (int64_t)H5Tget_size(type) - 1;
    } else {
        stow_h5_element element = stow_h5_classify(h5, type);
        attr.dtype = element.dtype;
        type = element.memory_type;
    }
    if (stow_dtype_size(attr.dtype) == 0 || strlen(key) > STOW_MAX_NAME ||
        attr.count > STOW_MAX_ATTR_BYTES / stow_dtype_size(attr.dtype))
        return STOW_OK; /* somebody's note, added with another tool */
    stow_attribute *attribute = NULL;
    STOW_TRY(stow_attributes_put(r->attributes, &attr, false, &attribute));
    stow_h5_ok(h5, H5Aread(handle, type, attribute->data));
    attribute->data[stow_attribute_bytes(attribute)] = '\0';
    return h5->status;
}

static herr_t visit_attribute(hid_t object, const char *key, const H5A_info_t *info,
                              void *context) {
    (void)info;
    reader *r = context;
    int64_t mark = r->h5.handles.count;
    hid_t handle = stow_h5_own(&r->h5, H5Aopen(object, key, H5P_DEFAULT));
    STOW_H5_TRY(&r->h5, take_attribute(r, handle, key));
    stow_h5_close_since(&r->h5, mark);
    return r->h5.status == STOW_OK ? 0 : 1;
}

static stow_status read_attributes(reader *r, hid_t object, stow_attributes *list) {
    r->attributes = list;
    stow_h5_ok(&r->h5,
               H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, visit_attribute, r));
    r->attributes = NULL;
    return r->h5.status;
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
        return foreign("dataset", name);
    *offset = stow_spec_bytes(spec) > 0 ? (int64_t)H5Dget_offset(dataset) : 0;
    if (*offset < 0 || *offset > r->image.size - stow_spec_bytes(spec))
        return foreign("dataset", name);
    return h5->status;
}

static bool add_up_to(const int64_t *rows, int64_t count, int64_t total) {
    for (int64_t i = 0; i < count; total -= rows[i++])
        if (rows[i] < 0 || rows[i] > total) return false;
    return total == 0;
}

static stow_status read_rows(reader *r, stow_entry *entry) {
    char name[sizeof STOW_ROWS_GROUP + STOW_MAX_NAME];
    snprintf(name, sizeof name, STOW_ROWS_GROUP "%s", entry->name);
    hid_t dataset = stow_h5_own(&r->h5, H5Dopen2(r->file, name, H5P_DEFAULT));
    STOW_TRY(r->h5.status);
    stow_spec spec = {0};
    int64_t offset = 0;
    STOW_TRY(read_dataset(r, dataset, name, &spec, &offset));
    const stow_attribute *checksum =
        stow_attributes_find(&entry->attributes, STOW_ROWS_CHECKSUM_KEY);
    if (spec.dtype != STOW_I64 || spec.ndim != 1 || spec.shape[0] == 0 || !checksum ||
        stow_attribute_bytes(checksum) != sizeof(uint64_t))
        return foreign("dataset", name);
    stow_attribute *rows = NULL;
    stow_attr attr = {STOW_ROWS_KEY, STOW_I64, spec.shape[0], NULL};
    STOW_TRY(stow_attributes_put(&entry->attributes, &attr, false, &rows));
    STOW_TRY(stow_file_read(r->image.file, rows->data, stow_spec_bytes(&spec), offset));
    if (stow_hash(rows->data, (size_t)stow_spec_bytes(&spec), 0) ==
            *(const uint64_t *)checksum->data &&
        add_up_to((const int64_t *)rows->data, rows->count,
                  entry->stored.shape[stow_row_axis(&entry->stored)]))
        return STOW_OK;
    return STOW_FAIL(STOW_ERR_DAMAGED, "the row counts of \"%s\" fail their checksum", entry->name);
}

static bool is_format_attribute(const stow_attribute *attribute) {
    return stow_is_reserved_key(attribute->key) && strcmp(attribute->key, STOW_KIND_KEY) != 0 &&
           strcmp(attribute->key, STOW_ROWS_KEY) != 0;
}

static stow_status read_entry(reader *r, hid_t dataset, const char *name) {
    if (stow_check_name(name) != STOW_OK) return foreign("dataset", name);
    stow_entry *entry = NULL;
    STOW_TRY(stow_catalog_enter(r->catalog, name, &entry));
    entry->is_stored = true;
    STOW_TRY(read_dataset(r, dataset, name, &entry->stored, &entry->berth.offset));
    STOW_TRY(read_attributes(r, dataset, &entry->attributes));
    int64_t *first_row = &entry->berth.first_row;
    if (stow_spec_from_attributes(&entry->attributes, &entry->stored, first_row) != STOW_OK)
        return foreign("dataset", name);
    if (stow_attributes_find(&entry->attributes, STOW_ROWS_KEY))
        return foreign("attribute", STOW_ROWS_KEY);
    if (stow_spec_is_ragged(&entry->stored)) STOW_TRY(read_rows(r, entry));
    stow_attributes_remove_if(&entry->attributes, is_format_attribute);
    int64_t rows = stow_divide_up(stow_spec_bytes(&entry->stored), STOW_BLOCK_BYTES);
    if (*first_row >= STOW_FIRST_BLOCK_ROW && *first_row <= r->table_rows - rows) return STOW_OK;
    return STOW_FAIL(STOW_ERR_DAMAGED, "the checksums of \"%s\" lie outside the table", name);
}

static herr_t visit_link(hid_t root, const char *name, const H5L_info_t *info, void *context) {
    reader *r = context;
    if (*name == '.') return 0;
    int64_t mark = r->h5.handles.count;
    if (info->type != H5L_TYPE_HARD) {
        STOW_H5_TRY(&r->h5, foreign("link", name));
        return 1;
    }
    hid_t object = stow_h5_own(&r->h5, H5Oopen(root, name, H5P_DEFAULT));
    if (H5Iget_type(object) == H5I_DATASET) STOW_H5_TRY(&r->h5, read_entry(r, object, name));
    stow_h5_close_since(&r->h5, mark);
    return r->h5.status == STOW_OK ? 0 : 1;
}

static stow_status interpret_bookkeeping(const stow_attributes *list, stow_generation *generation) {
    int64_t format = 0, block_bytes = 0, afresh = 0;
    STOW_TRY(stow_get_numbers(list, "format", 1, &format));
    if (format > STOW_FORMAT_VERSION)
        return STOW_FAIL(STOW_ERR_UNSUPPORTED,
                         "it has format version %" PRId64
                         ", and Stowage %s reads up to %d; use a newer Stowage",
                         format, stow_version(), STOW_FORMAT_VERSION);
    STOW_TRY(stow_get_numbers(list, "parent", 1, &generation->parent));
    STOW_TRY(stow_get_numbers(list, "afresh", 1, &afresh));
    generation->starts_afresh = afresh != 0;
    STOW_TRY(stow_get_numbers(list, "block_bytes", 1, &block_bytes));
    return format < 1 || block_bytes != STOW_BLOCK_BYTES ? foreign("group", STOW_BOOKKEEPING)
                                                         : STOW_OK;
}

static stow_status read_bookkeeping(reader *r) {
    hid_t group = stow_h5_own(&r->h5, H5Gopen2(r->file, STOW_BOOKKEEPING, H5P_DEFAULT));
    stow_attributes list = {0};
    STOW_H5_TRY(&r->h5, read_attributes(r, group, &list));
    STOW_H5_TRY(&r->h5, interpret_bookkeeping(&list, &r->catalog->generation));
    stow_attributes_free(&list);
    return r->h5.status;
}

static stow_status read_identity(const stow_file *file, stow_generation *generation) {
    stow_checksum row;
    STOW_TRY(stow_file_read(file, &row, sizeof row, generation->table_offset));
    generation->identity = row.of_block;
    return stow_row_is_whole(row, 0)
               ? STOW_OK
               : STOW_FAIL(STOW_ERR_DAMAGED, "its identity has a damaged checksum");
}

/* The catalog's reader found the identity whole, so any difference means another file. */
stow_status stow_format_check_identity(const stow_file *file, const stow_generation *generation) {
    stow_generation found = *generation;
    stow_status status = read_identity(file, &found);
    if (status == STOW_ERR_IO || (status == STOW_OK && found.identity == generation->identity))
        return status;
    return STOW_FAIL(STOW_ERR_IO,
                     "on host %s, %s is not the file that the shelf opened: it was replaced, or "
                     "the shelf is not on a file system that all nodes share",
                     stow_host_text().text, file->path.text);
}

static stow_status read_contents(reader *r) {
    stow_spec table = {0};
    hid_t dataset = stow_h5_own(&r->h5, H5Dopen2(r->file, STOW_TABLE, H5P_DEFAULT));
    STOW_TRY(r->h5.status);
    STOW_TRY(read_dataset(r, dataset, STOW_TABLE, &table, &r->catalog->generation.table_offset));
    STOW_TRY(read_identity(r->image.file, &r->catalog->generation));
    r->table_rows = stow_spec_bytes(&table) / (int64_t)sizeof(stow_checksum);
    /* Asked to sort a damaged group, HDF5 1.10 frees pointers that it never set. */
    stow_h5_ok(&r->h5, H5Lvisit(r->file, H5_INDEX_NAME, H5_ITER_NATIVE, visit_link, r));
    return r->h5.status;
}

static stow_status read_generation(const char *path, stow_catalog *catalog, bool with_contents) {
    stow_file file;
    STOW_TRY(stow_file_open(&file, path, O_RDONLY));
    reader r = {.image = {.h5 = &r.h5, .file = &file}, .catalog = catalog};
    stow_h5_begin(&r.h5, STOW_ERR_DAMAGED);
    STOW_H5_TRY(&r.h5, stow_file_size(&file, &r.image.size));
    r.file = stow_h5_own(&r.h5, H5Fopen(path, H5F_ACC_RDONLY, stow_image_access(&r.image)));
    STOW_H5_TRY(&r.h5, read_bookkeeping(&r));
    if (with_contents) STOW_H5_TRY(&r.h5, read_contents(&r));
    stow_status status = stow_h5_end(&r.h5);
    stow_image_free(&r.image);
    if (status != STOW_ERR_IO)
        stow_explain(status, status == STOW_ERR_DAMAGED ? "%s is damaged" : "%s", path);
    return stow_file_close(&file, status);
}

stow_status stow_format_read(const char *path, stow_catalog *catalog) {
    return read_generation(path, catalog, true);
}

stow_status stow_format_read_parent(const char *path, int64_t *parent) {
    stow_catalog catalog = {0};
    STOW_TRY(read_generation(path, &catalog, false));
    *parent = catalog.generation.parent;
    return STOW_OK;
}
