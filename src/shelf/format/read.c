/* Reading a file's metadata with HDF5. */
#include "array/handle/spec.h"
#include "hdf5/h5_attributes.h"
#include "hdf5/h5_driver.h"
#include "shelf/format/format.h"

typedef struct reader {
    stow_h5 h5;
    stow_image image;
    hid_t file;
    stow_location location; /* what the file's datasets have in common */
    int64_t table_rows;
    stow_catalog *catalog;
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

static bool has(reader *r, const char *path) {
    htri_t exists = r->h5.status == STOW_OK ? H5Lexists(r->file, path, H5P_DEFAULT) : 0;
    return stow_h5_ok(&r->h5, exists) && exists;
}

/* A dataset of bookkeeping has its checksum in an attribute. It becomes one of `into`. */
static stow_status read_table(reader *r, const char *path, stow_attributes *into, stow_attr attr) {
    stow_spec spec = {0};
    stow_attributes own = {0};
    stow_attribute *table = NULL;
    int64_t offset = 0;
    uint64_t checksum = 0;
    hid_t dataset = stow_h5_own(&r->h5, H5Dopen2(r->file, path, H5P_DEFAULT));
    STOW_H5_TRY(&r->h5, read_dataset(r, dataset, path, &spec, &offset));
    STOW_H5_TRY(&r->h5, read_attributes(r, dataset, &own));
    STOW_H5_TRY(&r->h5, stow_get_list(&own, "checksum", STOW_U64, 1, &checksum));
    stow_attributes_free(&own);
    STOW_TRY(r->h5.status);
    if (spec.itemsize != stow_dtype_size(attr.dtype)) return stow_foreign("dataset", path);
    attr.count = stow_shape_count(spec.ndim, spec.shape);
    STOW_TRY(stow_attributes_put(into, &attr, &table));
    STOW_TRY(stow_file_read(r->image.file, table->data, stow_spec_bytes(&spec), offset));
    if (stow_hash(table->data, (size_t)stow_spec_bytes(&spec), 0) == checksum) return STOW_OK;
    return STOW_FAIL(STOW_ERR_DAMAGED, "%s fails its checksum", path);
}

static bool rows_add_up(const stow_attributes *list, const stow_spec *spec) {
    int64_t count = 0, total = spec->shape[stow_row_axis(spec)];
    const int64_t *rows = stow_find_numbers(list, STOW_ROWS_KEY, &count);
    for (int64_t i = 0; i < count; total -= rows[i++])
        if (rows[i] < 0 || rows[i] > total) return false;
    return rows && total == 0;
}

static bool is_about_format(const stow_attribute *attribute) {
    return stow_is_reserved_key(attribute->key) && !stow_is_descriptive_key(attribute->key) &&
           strcmp(attribute->key, STOW_FOLLOWS_KEY) != 0;
}

static stow_status read_description(reader *r, hid_t object, const char *name, stow_spec *spec,
                                    stow_attributes *list, stow_location *at) {
    int64_t tables = 0;
    STOW_TRY(read_dataset(r, object, name, spec, &at->offset));
    STOW_TRY(read_attributes(r, object, list));
    if (stow_spec_from_attributes(list, spec, &at->first_row) != STOW_OK ||
        stow_get_if_there(list, STOW_TABLES_KEY, STOW_I64, 1, &tables) != STOW_OK)
        return stow_foreign("dataset", name);
    if (STOW_FIND(list, STOW_ROWS_KEY)) return stow_foreign("attribute", STOW_ROWS_KEY);
    stow_attributes_remove_if(list, is_about_format);
    for (int t = 0; t < STOW_TABLE_COUNT; t++)
        if (t == 0 ? stow_spec_is_ragged(spec) : tables >> t & 1)
            STOW_TRY(read_table(r, stow_table_path(t, name).text, list,
                                (stow_attr){stow_table_keys[t], STOW_I64, 0, NULL}));
    if (stow_spec_is_ragged(spec) && !rows_add_up(list, spec))
        return stow_foreign("dataset", stow_table_path(0, name).text);
    if (at->first_row >= STOW_FIRST_BLOCK_ROW &&
        at->first_row <= r->table_rows - stow_block_count(stow_spec_bytes(spec)))
        return STOW_OK;
    return STOW_FAIL(STOW_ERR_DAMAGED, "the checksums of \"%s\" lie outside the table", name);
}

/* A spare whose metadata is not that of the first copy stays unknown, and so unused. */
static stow_status locate(reader *r, hid_t object, stow_dataset *dataset, int copy) {
    stow_spec spec = {0};
    stow_attributes list = {0};
    stow_description *found = NULL;
    stow_location at = r->location;
    stow_status status = read_description(r, object, dataset->name, &spec, &list, &at);
    if (status == STOW_OK) status = stow_description_make(&spec, &list, &found);
    stow_attributes_free(&list);
    STOW_TRY(status);
    if (!dataset->description) dataset->description = stow_description_hold(found);
    if (dataset->description->fingerprint == found->fingerprint) dataset->copies[copy] = at;
    stow_description_drop(found);
    return STOW_OK;
}

static stow_status enter(reader *r, const char *name, bool is_linked, stow_dataset **dataset) {
    if (stow_check_name(name) != STOW_OK) return stow_foreign("dataset", name);
    STOW_TRY(stow_catalog_enter(r->catalog, name, dataset));
    (*dataset)->copies[0].file = r->location.file;
    (*dataset)->copies[0].file.is_linked = is_linked;
    return STOW_OK;
}

static stow_status read_member(reader *r, hid_t root, const char *name, H5L_type_t type) {
    stow_dataset *dataset = NULL;
    if (type == H5L_TYPE_EXTERNAL) return enter(r, name, true, &dataset);
    if (type != H5L_TYPE_HARD) return stow_foreign("link", name);
    hid_t object = stow_h5_own(&r->h5, H5Oopen(root, name, H5P_DEFAULT));
    if (H5Iget_type(object) != H5I_DATASET) return r->h5.status;
    STOW_TRY(enter(r, name, false, &dataset));
    return dataset ? locate(r, object, dataset, 0) : STOW_OK;
}

static herr_t visit_link(hid_t root, const char *name, const H5L_info_t *info, void *context) {
    reader *r = context;
    if (*name == '.') return 0;
    int64_t mark = r->h5.handles.count;
    STOW_H5_TRY(&r->h5, read_member(r, root, name, info->type));
    stow_h5_close_since(&r->h5, mark);
    return r->h5.status == STOW_OK ? 0 : 1;
}

/* Format 1 has no table of names. Where there is one, a walk must find none missing. */
static stow_status read_names(reader *r, bool lazy) {
    stow_attributes table = {0};
    stow_dataset *dataset = NULL;
    if (has(r, STOW_NAMES))
        STOW_H5_TRY(&r->h5, read_table(r, STOW_NAMES, &table, (stow_attr){"", STOW_U8, 0, NULL}));
    STOW_FOR_EACH(names, table)
        for (const char *at = (*names)->data; at + 1 < (*names)->data + (*names)->count;
             at += strlen(at) + 1)
            STOW_H5_TRY(&r->h5, enter(r, at + 1, *at == STOW_LINKED_MARK, &dataset));
    const bool walks = !lazy || table.count == 0;
    stow_attributes_free(&table);
    if (!walks || r->h5.status != STOW_OK) return r->h5.status;
    /* Asked to sort a damaged group, HDF5 1.10 frees pointers that it never set. */
    stow_h5_ok(&r->h5, H5Lvisit(r->file, H5_INDEX_NAME, H5_ITER_NATIVE, visit_link, r));
    STOW_FOR_EACH(listed, r->catalog->datasets)
        if (!(*listed)->description && !stow_dataset_is_linked(*listed))
            STOW_H5_TRY(&r->h5, stow_foreign("lack of a dataset", (*listed)->name));
    return r->h5.status;
}

/* For each linked name in order, its file and then its spare's. */
static stow_status read_links(reader *r, stow_file_ids *links) {
    stow_attributes table = {0};
    int64_t count = 0;
    if (has(r, STOW_LINKS))
        STOW_H5_TRY(&r->h5, read_table(r, STOW_LINKS, &table, (stow_attr){"", STOW_I64, 0, NULL}));
    const int64_t *words = stow_find_numbers(&table, "", &count);
    for (int64_t i = 0; i + 1 < count; i += 2) {
        stow_file_id id = {words[i], (uint64_t)words[i + 1], words[i] > 0};
        STOW_H5_TRY(&r->h5, STOW_APPEND(links, id));
    }
    stow_attributes_free(&table);
    return r->h5.status;
}

static stow_status match_links(const stow_catalog *catalog, const stow_file_ids *links) {
    int64_t next = 0;
    STOW_FOR_EACH(dataset, catalog->datasets) {
        if (!stow_dataset_is_linked(*dataset)) continue;
        if (next + 1 >= links->count || !links->items[next].is_linked)
            return stow_foreign("link", (*dataset)->name);
        for (int copy = 0; copy < 2; copy++) (*dataset)->copies[copy].file = links->items[next++];
    }
    return next == links->count ? STOW_OK : stow_foreign("dataset", STOW_LINKS);
}

static void open_image(reader *r, const stow_file *file) {
    r->image = (stow_image){.h5 = &r->h5, .file = file};
    stow_h5_begin(&r->h5, STOW_ERR_DAMAGED);
    STOW_H5_TRY(&r->h5, stow_file_size(file, &r->image.size));
    r->file =
        stow_h5_own(&r->h5, H5Fopen(file->path.text, H5F_ACC_RDONLY, stow_image_access(&r->image)));
}

/* Reads the record and the identity. End the reader whatever happens. */
static void begin(reader *r, const stow_file *file, stow_generation *record) {
    stow_attributes list = {0};
    stow_spec table = {0};
    open_image(r, file);
    hid_t group = stow_h5_own(&r->h5, H5Gopen2(r->file, STOW_BOOKKEEPING, H5P_DEFAULT));
    STOW_H5_TRY(&r->h5, read_attributes(r, group, &list));
    STOW_H5_TRY(&r->h5, stow_record_from_attributes(&list, record));
    stow_attributes_free(&list);
    hid_t dataset = stow_h5_own(&r->h5, H5Dopen2(r->file, STOW_CHECKSUMS, H5P_DEFAULT));
    STOW_H5_TRY(&r->h5,
                read_dataset(r, dataset, STOW_CHECKSUMS, &table, &r->location.table_offset));
    STOW_H5_TRY(&r->h5, stow_read_identity(file, r->location.table_offset, &record->id.identity));
    r->location.file = record->id;
    r->location.file_bytes = r->image.size;
    r->table_rows = stow_spec_bytes(&table) / (int64_t)sizeof(stow_checksum);
}

static stow_status end(reader *r) {
    stow_status status = stow_h5_end(&r->h5);
    if (status == STOW_ERR_IO) return status;
    return stow_explain(status, status == STOW_ERR_DAMAGED ? "%s is damaged" : "%s",
                        r->image.file->path.text);
}

stow_status stow_format_read_record(const stow_file *file, int64_t number, stow_generation *record,
                                    stow_file_ids *links) {
    reader r = {0};
    *record = (stow_generation){.id.generation = number};
    begin(&r, file, record);
    if (links) STOW_H5_TRY(&r.h5, read_links(&r, links));
    return end(&r);
}

stow_status stow_format_read(const stow_file *file, int64_t number, bool lazy,
                             stow_catalog *catalog) {
    reader r = {.catalog = catalog};
    stow_file_ids links = {0};
    catalog->generation.id.generation = number;
    begin(&r, file, &catalog->generation);
    STOW_H5_TRY(&r.h5, read_links(&r, &links));
    STOW_H5_TRY(&r.h5, read_names(&r, lazy));
    STOW_H5_TRY(&r.h5, match_links(catalog, &links));
    free(links.items);
    return end(&r);
}

stow_status stow_format_locate(const stow_file *file, stow_dataset *const *datasets, int64_t count,
                               int copy) {
    const stow_file_id wanted = datasets[0]->copies[copy].file;
    stow_generation record = {.id = wanted};
    reader r = {0};
    begin(&r, file, &record);
    if (record.id.identity != wanted.identity)
        STOW_H5_TRY(&r.h5, STOW_FAIL(STOW_ERR_DAMAGED, "it has been replaced by another file"));
    for (int64_t i = 0, mark = r.h5.handles.count; i < count && r.h5.status == STOW_OK; i++) {
        hid_t object = stow_h5_own(&r.h5, H5Dopen2(r.file, datasets[i]->name, H5P_DEFAULT));
        STOW_H5_TRY(&r.h5, locate(&r, object, datasets[i], copy));
        stow_h5_close_since(&r.h5, mark);
    }
    return end(&r);
}

/* One flipped bit does not make HDF5's signature another format's. */
bool stow_format_is_foreign(const stow_file *file) {
    uint64_t signature = 0, expected = 0;
    memcpy(&expected, "\211HDF\r\n\032\n", sizeof expected);
    stow_status status = stow_file_read(file, &signature, sizeof signature, 0);
    if (status != STOW_OK) return status == STOW_ERR_DAMAGED;
    if (__builtin_popcountll(signature ^ expected) > 1) return true;
    reader r = {0};
    open_image(&r, file);
    const bool has_bookkeeping = has(&r, STOW_BOOKKEEPING);
    return stow_h5_end(&r.h5) == STOW_OK && !has_bookkeeping;
}
