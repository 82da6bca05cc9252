#include "shelf/format.h"
#include "shelf/h5_driver.h"

#include "shelf/rows.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { METADATA_BLOCK_BYTES = 8192 };

/* As many as HDF5 allows. Beyond this they go to a heap, where large ones have no checksum. */
enum { MOST_ATTRIBUTES_IN_HEADER = 65535 };

typedef struct writer {
    stow_h5 h5;
    hid_t file, link_options, dataset_options, attribute_options;
} writer;

static hid_t make_space(stow_h5 *h5, int ndim, const int64_t *shape) {
    hsize_t extents[STOW_MAX_DIMS] = {0};
    for (int a = 0; a < ndim; a++) extents[a] = (hsize_t)shape[a];
    return stow_h5_own(h5, ndim ? H5Screate_simple(ndim, extents, NULL) : H5Screate(H5S_SCALAR));
}

static void write_attributes(writer *w, hid_t object, const stow_attributes *list) {
    stow_h5 *h5 = &w->h5;
    for (int64_t i = 0, mark = h5->handles.count; i < list->count && h5->status == STOW_OK; i++) {
        const stow_attribute *attribute = list->items[i];
        if (attribute->dtype == STOW_NO_DTYPE || strcmp(attribute->key, STOW_ROWS_KEY) == 0)
            continue;
        bool is_scalar = attribute->dtype == STOW_TEXT || attribute->count == 1;
        hid_t type = stow_h5_type(h5, attribute->dtype, attribute->count + 1);
        hid_t space = make_space(h5, is_scalar ? 0 : 1, &attribute->count);
        hid_t handle = stow_h5_own(
            h5, H5Acreate2(object, attribute->key, type, space, w->attribute_options, H5P_DEFAULT));
        stow_h5_ok(h5, H5Awrite(handle, type, attribute->data));
        stow_h5_close_since(h5, mark);
    }
}

static hid_t create_dataset(writer *w, const char *name, const stow_spec *spec, int64_t *offset) {
    stow_h5 *h5 = &w->h5;
    int64_t shape[STOW_MAX_DIMS] = {0};
    stow_file_shape(spec, shape);
    hid_t type = stow_h5_type(h5, spec->dtype, spec->itemsize);
    hid_t space = make_space(h5, spec->ndim, shape);
    hid_t dataset = stow_h5_own(h5, H5Dcreate2(w->file, name, type, space, w->link_options,
                                               w->dataset_options, H5P_DEFAULT));
    *offset = stow_spec_bytes(spec) > 0 ? (int64_t)H5Dget_offset(dataset) : 0;
    stow_h5_ok(h5, *offset);
    return dataset;
}

/* Adds their checksum to the dataset's attributes. */
static stow_status write_rows(writer *w, const stow_entry *entry, stow_attributes *own) {
    STOW_TRY(stow_note_rows(entry, own));
    const stow_attribute *rows = stow_attributes_find(own, STOW_ROWS_KEY);
    if (!rows) return STOW_OK;
    char name[sizeof STOW_ROWS_GROUP + STOW_MAX_NAME];
    snprintf(name, sizeof name, STOW_ROWS_GROUP "%s", entry->name);
    stow_spec spec = {.dtype = STOW_I64, .itemsize = 8, .ndim = 1, .shape = {rows->count}};
    int64_t offset = 0;
    hid_t dataset = create_dataset(w, name, &spec, &offset);
    stow_h5_ok(&w->h5, H5Dwrite(dataset, H5T_STD_I64LE, H5S_ALL, H5S_ALL, H5P_DEFAULT, rows->data));
    STOW_TRY(w->h5.status);
    uint64_t checksum = stow_hash(rows->data, (size_t)stow_attribute_bytes(rows), 0);
    return stow_attributes_put(own, &(stow_attr){STOW_ROWS_CHECKSUM_KEY, STOW_U64, 1, &checksum},
                               false, NULL);
}

static void write_cargo(writer *w, stow_cargo *cargo) {
    int64_t mark = w->h5.handles.count;
    const stow_spec *spec = stow_entry_spec(cargo->entry);
    hid_t dataset = create_dataset(w, cargo->entry->name, spec, &cargo->berth.offset);
    stow_attributes own = {0};
    STOW_H5_TRY(&w->h5, stow_spec_to_attributes(spec, cargo->berth.first_row, &own));
    STOW_H5_TRY(&w->h5, write_rows(w, cargo->entry, &own));
    write_attributes(w, dataset, &own);
    write_attributes(w, dataset, &cargo->entry->attributes);
    stow_attributes_free(&own);
    stow_h5_close_since(&w->h5, mark);
    stow_explain(w->h5.status, "\"%s\"", cargo->entry->name);
}

static stow_status list_bookkeeping(const stow_generation *generation, stow_attributes *list) {
    STOW_TRY(stow_put_numbers(list, "format", 1, &(int64_t){STOW_FORMAT_VERSION}));
    STOW_TRY(stow_put_numbers(list, "parent", 1, &generation->parent));
    STOW_TRY(stow_put_numbers(list, "afresh", 1, &(int64_t){generation->starts_afresh}));
    return stow_put_numbers(list, "block_bytes", 1, &(int64_t){STOW_BLOCK_BYTES});
}

static void write_bookkeeping(writer *w, stow_generation *generation, const stow_cargoes *cargoes) {
    stow_spec table = {
        .dtype = STOW_U64, .itemsize = 8, .ndim = 2, .shape = {STOW_FIRST_BLOCK_ROW, 2}};
    for (int64_t i = 0; i < cargoes->count; i++)
        table.shape[0] += stow_divide_up(cargoes->items[i].bytes, STOW_BLOCK_BYTES);
    create_dataset(w, STOW_TABLE, &table, &generation->table_offset);
    stow_attributes list = {0};
    STOW_H5_TRY(&w->h5, list_bookkeeping(generation, &list));
    write_attributes(w, stow_h5_own(&w->h5, H5Gopen2(w->file, STOW_BOOKKEEPING, H5P_DEFAULT)),
                     &list);
    stow_attributes_free(&list);
}

/* The 1.8 format is the oldest whose metadata has checksums, and every reader knows it. */
static void create_file(writer *w, stow_image *image, const char *path) {
    stow_h5 *h5 = &w->h5;
    hid_t access = stow_image_access(image);
    stow_h5_ok(h5, H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
    stow_h5_ok(h5, H5Pset_alignment(access, STOW_ALIGNED_BYTES, STOW_ALIGNED_BYTES));
    stow_h5_ok(h5, H5Pset_meta_block_size(access, METADATA_BLOCK_BYTES));
    w->file = stow_h5_own(h5, H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access));
}

static void choose_options(writer *w) {
    stow_h5 *h5 = &w->h5;
    w->link_options = stow_h5_own(h5, H5Pcreate(H5P_LINK_CREATE));
    stow_h5_ok(h5, H5Pset_create_intermediate_group(w->link_options, 1));
    stow_h5_ok(h5, H5Pset_char_encoding(w->link_options, H5T_CSET_UTF8));
    w->attribute_options = stow_h5_own(h5, H5Pcreate(H5P_ATTRIBUTE_CREATE));
    stow_h5_ok(h5, H5Pset_char_encoding(w->attribute_options, H5T_CSET_UTF8));
    w->dataset_options = stow_h5_own(h5, H5Pcreate(H5P_DATASET_CREATE));
    stow_h5_ok(h5, H5Pset_alloc_time(w->dataset_options, H5D_ALLOC_TIME_EARLY));
    stow_h5_ok(h5, H5Pset_fill_time(w->dataset_options, H5D_FILL_TIME_NEVER));
    stow_h5_ok(h5, H5Pset_obj_track_times(w->dataset_options, false));
    stow_h5_ok(h5, H5Pset_attr_phase_change(w->dataset_options, MOST_ATTRIBUTES_IN_HEADER, 0));
}

stow_status stow_format_write(const stow_file *file, stow_generation *generation,
                              stow_cargoes *cargoes) {
    writer w;
    stow_h5_begin(&w.h5, STOW_ERR_IO);
    stow_image image = {.h5 = &w.h5};
    create_file(&w, &image, file->path.text);
    choose_options(&w);
    write_bookkeeping(&w, generation, cargoes);
    for (int64_t i = 0; i < cargoes->count && w.h5.status == STOW_OK; i++)
        write_cargo(&w, &cargoes->items[i]);
    stow_status status = stow_explain(stow_h5_end(&w.h5), "cannot lay out %s", file->path.text);
    if (status == STOW_OK) status = stow_image_save(&image, file);
    stow_image_free(&image);
    STOW_TRY(status);
    stow_checksum identity = stow_checksum_row(generation->identity, 0);
    return stow_file_write(file, &identity, sizeof identity, generation->table_offset);
}
