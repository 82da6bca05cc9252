#include "shelf/format/template.h"

#include "hdf5/h5_writer.h"
#include "shelf/format/format.h"

typedef STOW_LIST(const stow_dataset *) datasets;

static void add_tables(stow_h5_writer *w, const stow_dataset *dataset, stow_attributes *own) {
    int64_t bits = 0;
    for (int t = 0; t < STOW_TABLE_COUNT; t++) {
        stow_spec spec = {.dtype = STOW_I64, .itemsize = 8, .ndim = 1};
        const int64_t *table =
            stow_find_numbers(&dataset->description->attributes, stow_table_keys[t], spec.shape);
        if (table) stow_h5_add_table(w, stow_table_path(t, dataset->name).text, &spec, table);
        if (table && t > 0) bits |= 1 << t;
    }
    STOW_H5_TRY(&w->h5, stow_put_numbers(own, STOW_TABLES_KEY, bits != 0, &bits));
}

static void add_dataset(stow_h5_writer *w, const stow_dataset *dataset, stow_location *location) {
    const stow_description *description = dataset->description;
    int64_t mark = w->h5.handles.count;
    hid_t handle = stow_h5_add_dataset(w, dataset->name, &description->spec, &location->offset);
    stow_attributes own = {0};
    STOW_H5_TRY(&w->h5, stow_spec_to_attributes(&description->spec, location->first_row, &own));
    add_tables(w, dataset, &own);
    STOW_FOR_EACH(attribute, description->attributes)
        if (!stow_is_table_key((*attribute)->key))
            STOW_H5_TRY(&w->h5, stow_attributes_apply(&own, *attribute));
    stow_h5_add_attributes(w, handle, &own);
    stow_attributes_free(&own);
    stow_h5_close_since(&w->h5, mark);
    stow_explain(w->h5.status, "\"%s\"", dataset->name);
}

/* HDF5 is far faster when it lets go of each dataset's header while that is still in the CPU's
 * cache. It needs room for the groups' indices, though, and for the largest header. */
static int64_t cache_bytes(const datasets *list) {
    const int64_t least = 48 * STOW_KIB, per_link = 32, per_attribute = 2L * STOW_MAX_NAME;
    int64_t largest = 0;
    for (int64_t i = 0; i < list->count; i++) {
        const stow_attributes *attributes = &list->items[i]->description->attributes;
        int64_t bytes = 0;
        for (int64_t j = 0; j < attributes->count; j++)
            bytes += per_attribute + stow_attribute_bytes(attributes->items[j]);
        largest = stow_max64(largest, bytes);
    }
    return least + per_link * list->count + 2 * largest;
}

static void add_those_of_size(stow_h5_writer *w, stow_template *t, const datasets *list,
                              int64_t least, int64_t limit) {
    for (int64_t i = 0; i < list->count && w->h5.status == STOW_OK; i++) {
        int64_t bytes = stow_dataset_bytes(list->items[i]);
        if (bytes >= least && bytes < limit) add_dataset(w, list->items[i], &t->locations.items[i]);
    }
}

/* The small ones go first, so that none lies in the last page of a large one. HDF5 has one
 * alignment for as long as a file is open, so those that fill a stripe get a visit of their own. */
static stow_status lay_out(stow_template *t, const datasets *list, int64_t stripe_bytes) {
    stow_spec table = {
        .dtype = STOW_U64, .itemsize = 8, .ndim = 2, .shape = {STOW_FIRST_BLOCK_ROW, 2}};
    for (int64_t i = 0; i < list->count; i++) {
        STOW_TRY(STOW_APPEND(&t->locations, (stow_location){.first_row = table.shape[0]}));
        table.shape[0] += stow_block_count(stow_dataset_bytes(list->items[i]));
    }
    stow_h5_writer w;
    stow_h5_writer_begin(&w, &t->image, cache_bytes(list), STOW_ALIGNED_BYTES);
    stow_h5_add_dataset(&w, STOW_CHECKSUMS, &table, &t->table_offset);
    add_those_of_size(&w, t, list, 0, STOW_ALIGNED_BYTES);
    add_those_of_size(&w, t, list, STOW_ALIGNED_BYTES, stripe_bytes ? stripe_bytes : INT64_MAX);
    stow_status status = stow_h5_end(&w.h5);
    if (status == STOW_OK && stripe_bytes) {
        stow_h5_writer_begin(&w, &t->image, cache_bytes(list), stripe_bytes);
        add_those_of_size(&w, t, list, stripe_bytes, INT64_MAX);
        status = stow_h5_end(&w.h5);
    }
    t->image.h5 = NULL;
    return status;
}

static stow_status list_data(stow_template *t, const datasets *list) {
    stow_byte_range table = {t->table_offset, STOW_FIRST_BLOCK_ROW * sizeof(stow_checksum), 0};
    for (int64_t i = 0; i < list->count; i++) {
        stow_byte_range data = {t->locations.items[i].offset, stow_dataset_bytes(list->items[i]),
                                0};
        table.bytes += stow_block_count(data.bytes) * (int64_t)sizeof(stow_checksum);
        STOW_TRY(STOW_APPEND(&t->data, data));
    }
    STOW_TRY(STOW_APPEND(&t->data, table));
    STOW_SORT(&t->data, stow_compare_numbers);
    return STOW_OK;
}

stow_status stow_template_fit(stow_template *template, const stow_catalog *catalog,
                              const stow_file_id *id, int64_t stripe_bytes) {
    datasets list = {0};
    uint64_t key = 0;
    stow_status status = STOW_OK;
    STOW_FOR_EACH(item, catalog->datasets) {
        const stow_dataset *dataset = *item;
        if (status != STOW_OK || !stow_same_file_id(&dataset->copies[0].file, id)) continue;
        status = STOW_APPEND(&list, dataset);
        key = stow_hash(dataset->name, strlen(dataset->name),
                        STOW_HASH(dataset->description->fingerprint, key));
    }
    if (status == STOW_OK && (key | 1) != template->key) {
        stow_template_free(template);
        status = lay_out(template, &list, stripe_bytes);
        if (status == STOW_OK) status = list_data(template, &list);
        if (status == STOW_OK) template->key = key | 1;
    }
    free((void *)list.items);
    return status;
}

void stow_template_free(stow_template *template) {
    stow_image_free(&template->image);
    free(template->locations.items);
    free(template->data.items);
    *template = (stow_template){0};
}
