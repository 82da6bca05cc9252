/* Writing a file's metadata: its template, and what is new in this generation. */
#include "hdf5/h5_writer.h"
#include "shelf/format/format.h"
#include "shelf/format/template.h"

static void add_links(stow_h5_writer *w, const stow_catalog *catalog) {
    STOW_LIST(uint64_t) words = {0};
    STOW_FOR_EACH(item, catalog->datasets) {
        const stow_dataset *dataset = *item;
        if (!stow_dataset_is_linked(dataset) || w->h5.status != STOW_OK) continue;
        char target[STOW_MAX_NAME + 2] = "/";
        memcpy(target + 1, dataset->name, strlen(dataset->name));
        stow_h5_ok(&w->h5, H5Lcreate_external(stow_file_name(&dataset->copies[0].file).text, target,
                                              w->file, target, w->link_options, H5P_DEFAULT));
        for (int copy = 0; copy < 2; copy++) {
            STOW_H5_TRY(&w->h5,
                        STOW_APPEND(&words, (uint64_t)dataset->copies[copy].file.generation));
            STOW_H5_TRY(&w->h5, STOW_APPEND(&words, dataset->copies[copy].file.identity));
        }
    }
    stow_spec spec = {.dtype = STOW_U64, .itemsize = 8, .ndim = 2, .shape = {words.count / 4, 4}};
    if (words.count > 0) stow_h5_add_table(w, STOW_LINKS, &spec, words.items);
    free(words.items);
}

static void add_names(stow_h5_writer *w, const stow_catalog *catalog) {
    stow_spec spec = {.dtype = STOW_U8, .itemsize = 1, .ndim = 1};
    STOW_FOR_EACH(dataset, catalog->datasets)
        spec.shape[0] += (int64_t)strlen((*dataset)->name) + 2;
    char *text = malloc((size_t)spec.shape[0] + 1), *at = text;
    if (!text) {
        STOW_H5_TRY(&w->h5, STOW_NO_MEMORY());
        return;
    }
    STOW_FOR_EACH(dataset, catalog->datasets) {
        *at = stow_dataset_is_linked(*dataset) ? STOW_LINKED_MARK : STOW_OWN_MARK;
        at = stpcpy(at + 1, (*dataset)->name) + 1;
    }
    if (at > text) stow_h5_add_table(w, STOW_NAMES, &spec, text);
    free(text);
}

static stow_status add_bookkeeping(stow_image *image, const stow_catalog *catalog, bool is_linked) {
    stow_h5_writer w;
    stow_h5_writer_begin(&w, image, 0, STOW_ALIGNED_BYTES);
    stow_attributes list = {0};
    STOW_H5_TRY(&w.h5, stow_record_to_attributes(&catalog->generation, is_linked, &list));
    stow_h5_add_attributes(&w, stow_h5_own(&w.h5, H5Gopen2(w.file, STOW_BOOKKEEPING, H5P_DEFAULT)),
                           &list);
    stow_attributes_free(&list);
    if (!is_linked) add_links(&w, catalog);
    if (!is_linked) add_names(&w, catalog);
    return stow_h5_end(&w.h5);
}

/* What the image's pages hold between the data. With these a thread that may not call HDF5 can
 * verify the metadata. */
static stow_status hash_metadata(const stow_image *image, const stow_byte_ranges *data,
                                 stow_byte_ranges *metadata) {
    int64_t next = 0;
    STOW_FOR_EACH(page, image->pages) {
        const int64_t end = stow_min64(page->offset + STOW_IMAGE_PAGE_BYTES, image->size);
        for (int64_t at = page->offset; at < end;) {
            while (next < data->count && data->items[next].offset + data->items[next].bytes <= at)
                next++;
            const stow_byte_range *gap =
                next < data->count ? &data->items[next] : &(stow_byte_range){.offset = end};
            stow_byte_range range = {at, stow_min64(gap->offset, end) - at, 0};
            at = gap->offset + gap->bytes;
            if (range.bytes <= 0) continue;
            range.hash =
                stow_hash(page->data + (range.offset - page->offset), (size_t)range.bytes, 0);
            STOW_TRY(STOW_APPEND(metadata, range));
        }
    }
    return STOW_OK;
}

static stow_status write_from(stow_template *template, const stow_file *file, stow_catalog *catalog,
                              const stow_file_id *id, int64_t stripe_bytes) {
    stow_image image = {0};
    stow_status status = stow_template_fit(template, catalog, id, stripe_bytes);
    if (status == STOW_OK) status = stow_image_copy(&image, &template->image);
    if (status == STOW_OK) status = add_bookkeeping(&image, catalog, id->is_linked);
    stow_explain(status, "cannot lay out %s", file->path.text);
    if (!id->is_linked) catalog->metadata.count = 0;
    if (status == STOW_OK && !id->is_linked)
        status = hash_metadata(&image, &template->data, &catalog->metadata);
    if (status == STOW_OK) status = stow_image_save(&image, file);
    const stow_location table = {*id, image.size, template->table_offset, 0, 0};
    stow_image_free(&image);
    STOW_TRY(status);
    const stow_location *next = template->locations.items;
    STOW_FOR_EACH(dataset, catalog->datasets) {
        stow_location *at = &(*dataset)->copies[0];
        if (!stow_same_file_id(&at->file, id)) continue;
        *at = (stow_location){*id, table.file_bytes, table.table_offset, next->offset,
                              next->first_row};
        next++;
    }
    return stow_write_checksums(file, &table, 0, 1, &id->identity);
}

stow_status stow_format_write(const stow_file *file, stow_catalog *catalog, const stow_file_id *id,
                              int64_t stripe_bytes, stow_template **kept) {
    if (kept && !*kept && !(*kept = calloc(1, sizeof **kept))) return STOW_NO_MEMORY();
    stow_template fresh = {0};
    stow_status status = write_from(kept ? *kept : &fresh, file, catalog, id, stripe_bytes);
    stow_template_free(&fresh);
    return status;
}

void stow_format_forget(stow_template *kept) {
    if (kept) stow_template_free(kept);
    free(kept);
}
