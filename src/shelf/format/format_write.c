/* Writing a volume's metadata: its template, and what is new in this generation. */
#include "shelf/format/format.h"
#include "shelf/format/h5_writer.h"
#include "shelf/format/template.h"
#include "shelf/storage/directory.h"

#include <stdio.h>
#include <stdlib.h>

static void add_links(stow_h5_writer *w, const stow_manifest *manifest) {
    stow_link_rows rows = {0};
    for (int64_t i = 0; i < manifest->items.count && w->h5.status == STOW_OK; i++) {
        const stow_item *item = &manifest->items.items[i];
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
    if (rows.count > 0) stow_h5_add_ledger(w, STOW_LINKS, &spec, rows.items);
    free(rows.items);
}

static stow_status add_bookkeeping(stow_image *image, const stow_manifest *manifest,
                                   bool is_linked) {
    stow_h5_writer w;
    stow_h5_writer_begin(&w, image, 0, STOW_ALIGNED_BYTES);
    stow_attributes list = {0};
    STOW_H5_TRY(&w.h5, stow_record_to_attributes(&manifest->generation, is_linked, &list));
    stow_h5_add_attributes(&w, stow_h5_own(&w.h5, H5Gopen2(w.file, STOW_BOOKKEEPING, H5P_DEFAULT)),
                           &list);
    stow_attributes_free(&list);
    if (!is_linked) add_links(&w, manifest);
    return stow_h5_end(&w.h5);
}

static stow_status write_from(stow_template *template, const stow_file *file,
                              stow_manifest *manifest, stow_volume *volume) {
    stow_image image = {0};
    stow_status status = stow_template_fit(template, manifest, volume);
    if (status == STOW_OK) status = stow_image_copy(&image, &template->image);
    if (status == STOW_OK) status = add_bookkeeping(&image, manifest, volume->is_linked);
    stow_explain(status, "cannot lay out %s", file->path.text);
    if (status == STOW_OK) status = stow_image_save(&image, file);
    volume->table_offset = template->table_offset;
    volume->bytes = image.size;
    stow_image_free(&image);
    STOW_TRY(status);
    for (int64_t i = 0, next = 0; i < manifest->items.count; i++) {
        stow_berth *berth = &manifest->items.items[i].berth;
        if (!stow_same_volume(&berth->volume, volume)) continue;
        *berth = template->berths.items[next++];
        berth->volume = *volume;
    }
    return stow_format_write_rows(file, &(stow_berth){.volume = *volume}, 0, 1, &volume->identity);
}

stow_status stow_format_write(const stow_file *file, stow_manifest *manifest, stow_volume *volume,
                              stow_template **kept) {
    if (kept && !*kept && !(*kept = calloc(1, sizeof **kept))) return STOW_NO_MEMORY();
    stow_template fresh = {0};
    stow_status status = write_from(kept ? *kept : &fresh, file, manifest, volume);
    stow_template_free(&fresh);
    return status;
}

void stow_format_forget(stow_template *kept) {
    if (kept) stow_template_free(kept);
    free(kept);
}

stow_status stow_format_write_rows(const stow_file *file, const stow_berth *berth,
                                   int64_t first_block, int64_t count, const uint64_t *hashes) {
    enum { BATCH = 2048 };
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
