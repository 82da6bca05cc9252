#include "shelf/import/pour.h"

#include "core/copy/view.h"
#include "core/numerics/dtype.h"
#include "import/input.h"

#include <stdlib.h>
#include <string.h>

typedef struct pourer {
    const stow_shelf *shelf;
    const stow_item *item;
    const stow_file *file;
    STOW_LIST(char) scratch;
} pourer;

static stow_status write_slab(void *context, const stow_view *slab) {
    pourer *p = context;
    int64_t bytes = stow_view_count(slab) * slab->itemsize;
    stow_view rows = *slab;
    stow_packed_strides(rows.ndim, rows.shape, rows.itemsize, STOW_ROW_MAJOR, rows.strides);
    if (memcmp(rows.strides, slab->strides, sizeof rows.strides) != 0) {
        if (!STOW_RESERVE(&p->scratch, bytes)) return STOW_NO_MEMORY();
        rows.data = p->scratch.items;
        stow_copy_elements(&rows, slab);
    }
    stow_shelf_advance(p->shelf, bytes);
    return stow_transfer_slab(p->file, p->item->berth.offset, &p->item->spec, &rows, true);
}

/* Slabs follow the source's chunks and cut across blocks, so those are read back to be hashed. */
static stow_status write_checksums(pourer *p) {
    const stow_berth *berth = &p->item->berth;
    if (!STOW_RESERVE(&p->scratch, STOW_BLOCK_BYTES)) return STOW_NO_MEMORY();
    for (int64_t at = 0, end = stow_spec_bytes(&p->item->spec); at < end; at += STOW_BLOCK_BYTES) {
        int64_t bytes = stow_min64(STOW_BLOCK_BYTES, end - at);
        STOW_TRY(stow_file_read(p->file, p->scratch.items, bytes, berth->offset + at));
        uint64_t hash = stow_hash(p->scratch.items, (size_t)bytes, 0);
        STOW_TRY(stow_format_write_rows(p->file, berth, at / STOW_BLOCK_BYTES, 1, &hash));
    }
    return STOW_OK;
}

static stow_status pour_dataset(pourer *p, const stow_feed *feed) {
    const stow_spec *spec = &p->item->spec;
    stow_input input;
    if (stow_input_open(&input, feed->path, feed->dataset) == STOW_OK &&
        !STOW_SAME_TYPE(&input.spec, spec))
        input.h5.status = STOW_FAIL(STOW_ERR_MISMATCH, "it has changed from %s to %s",
                                    STOW_TYPE_TEXT(spec), STOW_TYPE_TEXT(&input.spec));
    stow_box whole = stow_whole_box(spec->ndim, spec->shape);
    STOW_H5_TRY(&input.h5, stow_input_scan(&input, &whole, write_slab, p));
    return stow_explain(stow_input_close(&input), "cannot import %s%s%s", feed->path,
                        *feed->dataset ? ":" : "", feed->dataset);
}

static stow_status pour_view(pourer *p, stow_view view) {
    const stow_spec *spec = &p->item->spec;
    int64_t most = stow_divide_up(STOW_BLOCK_BYTES, view.itemsize);
    if (!STOW_RESERVE(&p->scratch, most * view.itemsize)) return STOW_NO_MEMORY();
    memset(view.start, 0, sizeof view.start);
    for (int64_t first = 0, count = 0; first < stow_view_count(&view); first += count) {
        stow_box box = stow_leading_box(view.ndim, view.shape, spec->order, first, most);
        stow_view part = stow_view_of_box(&view, &box), packed = part;
        const stow_feed *feed = p->item->entry->feed;
        packed.data = p->scratch.items;
        stow_packed_strides(part.ndim, part.shape, part.itemsize, spec->order, packed.strides);
        if (feed->read)
            STOW_TRY(feed->read(feed->context, &packed));
        else
            stow_copy_elements(&packed, &part);
        count = stow_view_count(&part);
        stow_shelf_advance(p->shelf, count * view.itemsize);
        STOW_TRY(stow_file_write(p->file, packed.data, count * view.itemsize,
                                 p->item->berth.offset + first * view.itemsize));
    }
    return STOW_OK;
}

stow_status stow_pour(const stow_shelf *shelf, const stow_item *item, const stow_file *file) {
    const stow_feed *feed = item->entry->feed;
    pourer p = {.shelf = shelf, .item = item, .file = file};
    stow_status status = feed->dataset ? pour_dataset(&p, feed) : pour_view(&p, feed->view);
    if (status == STOW_OK) status = write_checksums(&p);
    free(p.scratch.items);
    return status;
}
