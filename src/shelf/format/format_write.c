/* Laying out a volume with HDF5. */
#include "shelf/disk/directory.h"
#include "shelf/format/format.h"
#include "shelf/format/h5_driver.h"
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
    stow_manifest *manifest;
    stow_volume *volume;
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
        if (!stow_attribute_is_written(attribute)) continue;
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

/* A small dataset of bookkeeping, with its checksum in an attribute. */
static void write_ledger(writer *w, const char *name, const stow_spec *spec, const void *data) {
    stow_h5 *h5 = &w->h5;
    int64_t offset = 0;
    hid_t dataset = create_dataset(w, name, spec, &offset);
    stow_h5_ok(h5, H5Dwrite(dataset, stow_h5_type(h5, spec->dtype, 0), H5S_ALL, H5S_ALL,
                            H5P_DEFAULT, data));
    uint64_t checksum = stow_hash(data, (size_t)stow_spec_bytes(spec), 0);
    stow_attributes own = {0};
    stow_attr attr = {"checksum", STOW_U64, 1, &checksum};
    STOW_H5_TRY(h5, stow_attributes_put(&own, &attr, false, NULL));
    write_attributes(w, dataset, &own);
    stow_attributes_free(&own);
}

static void write_rows(writer *w, const stow_item *item) {
    char name[sizeof STOW_ROWS_GROUP + STOW_MAX_NAME];
    snprintf(name, sizeof name, STOW_ROWS_GROUP "%s", item->entry->name);
    stow_spec spec = {.dtype = STOW_I64, .itemsize = 8, .ndim = 1, .shape = {item->rows->count}};
    write_ledger(w, name, &spec, item->rows->data);
}

static void write_item(writer *w, stow_item *item) {
    int64_t mark = w->h5.handles.count;
    hid_t dataset = create_dataset(w, item->entry->name, &item->spec, &item->berth.offset);
    stow_attributes own = {0};
    STOW_H5_TRY(&w->h5, stow_spec_to_attributes(&item->spec, item->berth.first_row, &own));
    write_attributes(w, dataset, &own);
    write_attributes(w, dataset, &item->entry->attributes);
    stow_attributes_free(&own);
    if (item->rows) write_rows(w, item);
    stow_h5_close_since(&w->h5, mark);
    stow_explain(w->h5.status, "\"%s\"", item->entry->name);
}

static bool is_here(const writer *w, const stow_item *item) {
    return stow_same_volume(&item->berth.volume, w->volume);
}

/* The small ones go first, so that none lies in the last page of a large one. */
static void write_items(writer *w) {
    for (int large = 0; large < 2; large++) {
        for (int64_t i = 0; i < w->manifest->items.count && w->h5.status == STOW_OK; i++) {
            stow_item *item = &w->manifest->items.items[i];
            if (is_here(w, item) && (stow_spec_bytes(&item->spec) >= STOW_ALIGNED_BYTES) == large)
                write_item(w, item);
        }
    }
}

static void write_links(writer *w) {
    stow_link_rows rows = {0};
    for (int64_t i = 0; i < w->manifest->items.count && w->h5.status == STOW_OK; i++) {
        const stow_item *item = &w->manifest->items.items[i];
        const stow_volume *file = &item->berth.volume, *spare = &item->spare.volume;
        if (!file->is_linked) continue;
        char target[STOW_MAX_NAME + 2];
        snprintf(target, sizeof target, "/%s", item->entry->name);
        stow_h5_ok(&w->h5, H5Lcreate_external(stow_volume_name(file).text, target, w->file, target,
                                              w->link_options, H5P_DEFAULT));
        stow_link_row row = {
            {{file->generation, file->identity}, {spare->generation, spare->identity}}};
        STOW_H5_TRY(&w->h5, STOW_APPEND(&rows, row));
    }
    stow_spec spec = {.dtype = STOW_U64, .itemsize = 8, .ndim = 2, .shape = {rows.count, 4}};
    if (rows.count > 0) write_ledger(w, STOW_LINKS, &spec, rows.items);
    free(rows.items);
}

static void write_bookkeeping(writer *w) {
    stow_spec table = {
        .dtype = STOW_U64, .itemsize = 8, .ndim = 2, .shape = {STOW_FIRST_BLOCK_ROW, 2}};
    for (int64_t i = 0; i < w->manifest->items.count; i++) {
        stow_item *item = &w->manifest->items.items[i];
        if (!is_here(w, item)) continue;
        item->berth.first_row = table.shape[0];
        table.shape[0] += stow_block_count(stow_spec_bytes(&item->spec));
    }
    create_dataset(w, STOW_TABLE, &table, &w->volume->table_offset);
    stow_attributes list = {0};
    STOW_H5_TRY(&w->h5,
                stow_record_to_attributes(&w->manifest->generation, w->volume->is_linked, &list));
    write_attributes(w, stow_h5_own(&w->h5, H5Gopen2(w->file, STOW_BOOKKEEPING, H5P_DEFAULT)),
                     &list);
    stow_attributes_free(&list);
    if (!w->volume->is_linked) write_links(w);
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

stow_status stow_format_write(const stow_file *file, stow_manifest *manifest, stow_volume *volume) {
    writer w = {.manifest = manifest, .volume = volume};
    stow_h5_begin(&w.h5, STOW_ERR_IO);
    stow_image image = {.h5 = &w.h5};
    create_file(&w, &image, file->path.text);
    choose_options(&w);
    write_bookkeeping(&w);
    write_items(&w);
    stow_status status = stow_explain(stow_h5_end(&w.h5), "cannot lay out %s", file->path.text);
    if (status == STOW_OK) status = stow_image_save(&image, file);
    volume->bytes = image.size;
    stow_image_free(&image);
    STOW_TRY(status);
    for (int64_t i = 0; i < manifest->items.count; i++)
        if (is_here(&w, &manifest->items.items[i])) manifest->items.items[i].berth.volume = *volume;
    return stow_format_write_rows(file, &(stow_berth){.volume = *volume}, 0, 1, &volume->identity);
}

stow_status stow_format_write_rows(const stow_file *file, const stow_berth *berth,
                                   int64_t first_block, int64_t count, const uint64_t *hashes) {
    enum { BATCH = 256 };
    stow_checksum rows[BATCH];
    for (int64_t done = 0; done < count; done += BATCH) {
        int64_t batch = stow_min64(count - done, BATCH), block = first_block + done;
        for (int64_t i = 0; i < batch; i++)
            rows[i] = stow_checksum_row(hashes[done + i], berth->first_row + block + i);
        STOW_TRY(stow_file_write(file, rows, batch * (int64_t)sizeof *rows,
                                 stow_row_offset(berth, block)));
    }
    return STOW_OK;
}
