#include "shelf/format/template.h"

#include "shelf/format/format.h"
#include "shelf/format/h5_writer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef STOW_LIST(const stow_item *) items;

static void add_rows(stow_h5_writer *w, const stow_item *item) {
    char name[sizeof STOW_ROWS_GROUP + STOW_MAX_NAME];
    snprintf(name, sizeof name, STOW_ROWS_GROUP "%s", item->entry->name);
    stow_spec spec = {.dtype = STOW_I64, .itemsize = 8, .ndim = 1, .shape = {item->rows->count}};
    stow_h5_add_ledger(w, name, &spec, item->rows->data);
}

static void add_item(stow_h5_writer *w, const stow_item *item, stow_berth *berth) {
    int64_t mark = w->h5.handles.count;
    hid_t dataset = stow_h5_add_dataset(w, item->entry->name, &item->spec, &berth->offset);
    stow_attributes own = {0};
    STOW_H5_TRY(&w->h5, stow_spec_to_attributes(&item->spec, berth->first_row, &own));
    stow_h5_add_attributes(w, dataset, &own);
    stow_h5_add_attributes(w, dataset, &item->entry->attributes);
    stow_attributes_free(&own);
    if (item->rows) add_rows(w, item);
    stow_h5_close_since(&w->h5, mark);
    stow_explain(w->h5.status, "\"%s\"", item->entry->name);
}

/* HDF5 is far faster when it lets go of each dataset's header while that is still in the CPU's
 * cache. It needs room for the groups' indices, though, and for the largest header. */
static int64_t cache_bytes(const items *list) {
    const int64_t least = 48 * STOW_KIB, per_link = 32, per_attribute = 2L * STOW_MAX_NAME;
    int64_t largest = 0;
    for (int64_t i = 0; i < list->count; i++) {
        const stow_attributes *attributes = &list->items[i]->entry->attributes;
        int64_t bytes = 0;
        for (int64_t j = 0; j < attributes->count; j++)
            bytes += per_attribute + stow_attribute_bytes(attributes->items[j]);
        largest = stow_max64(largest, bytes);
    }
    return least + per_link * list->count + 2 * largest;
}

static void add_items_of_size(stow_h5_writer *w, stow_template *t, const items *list, int64_t least,
                              int64_t limit) {
    for (int64_t i = 0; i < list->count && w->h5.status == STOW_OK; i++) {
        int64_t bytes = stow_spec_bytes(&list->items[i]->spec);
        if (bytes >= least && bytes < limit) add_item(w, list->items[i], &t->berths.items[i]);
    }
}

/* The small ones go first, so that none lies in the last page of a large one. HDF5 has one
 * alignment for as long as a file is open, so those that fill a stripe get a visit of their own. */
static stow_status lay_out(stow_template *t, const items *list, int64_t stripe_bytes) {
    stow_spec table = {
        .dtype = STOW_U64, .itemsize = 8, .ndim = 2, .shape = {STOW_FIRST_BLOCK_ROW, 2}};
    for (int64_t i = 0; i < list->count; i++) {
        STOW_TRY(STOW_APPEND(&t->berths, (stow_berth){.first_row = table.shape[0]}));
        table.shape[0] += stow_block_count(stow_spec_bytes(&list->items[i]->spec));
    }
    stow_h5_writer w;
    stow_h5_writer_begin(&w, &t->image, cache_bytes(list), STOW_ALIGNED_BYTES);
    stow_h5_add_dataset(&w, STOW_TABLE, &table, &t->table_offset);
    add_items_of_size(&w, t, list, 0, STOW_ALIGNED_BYTES);
    add_items_of_size(&w, t, list, STOW_ALIGNED_BYTES, stripe_bytes ? stripe_bytes : INT64_MAX);
    stow_status status = stow_h5_end(&w.h5);
    if (status == STOW_OK && stripe_bytes) {
        stow_h5_writer_begin(&w, &t->image, cache_bytes(list), stripe_bytes);
        add_items_of_size(&w, t, list, stripe_bytes, INT64_MAX);
        status = stow_h5_end(&w.h5);
    }
    t->image.h5 = NULL;
    return status;
}

static stow_status select_items(const stow_manifest *manifest, const stow_volume *volume,
                                items *list, uint64_t *key) {
    for (int64_t i = 0; i < manifest->items.count; i++) {
        const stow_item *item = &manifest->items.items[i];
        if (!stow_same_volume(&item->berth.volume, volume)) continue;
        STOW_TRY(STOW_APPEND(list, item));
        uint64_t fingerprint = 0;
        STOW_TRY(stow_fingerprint(&item->spec, &item->entry->attributes, item->rows, &fingerprint));
        *key =
            stow_hash(item->entry->name, strlen(item->entry->name), STOW_HASH(fingerprint, *key));
    }
    *key |= 1;
    return STOW_OK;
}

stow_status stow_template_fit(stow_template *template, const stow_manifest *manifest,
                              const stow_volume *volume) {
    items list = {0};
    uint64_t key = 0;
    stow_status status = select_items(manifest, volume, &list, &key);
    if (status == STOW_OK && key != template->key) {
        stow_template_free(template);
        status = lay_out(template, &list, manifest->stripe_bytes);
        if (status == STOW_OK) template->key = key;
    }
    free(list.items);
    return status;
}

void stow_template_free(stow_template *template) {
    stow_image_free(&template->image);
    free(template->berths.items);
    memset(template, 0, sizeof *template);
}
