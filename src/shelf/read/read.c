/* Reading a box of what is stored, a block at a time. */
#include "array/runs.h"
#include "core/copy/view.h"
#include "core/numerics/dtype.h"
#include "shelf/run/shelf.h"

#include <stdlib.h>
#include <stowage/stored.h>

typedef struct box_reader {
    stow_reader reader;
    const stow_spec *spec;
    stow_stored stored;
    stow_box box;
    stow_view to; /* with the box's indices */
    char *block;
} box_reader;

/* `data` is where the run begins. */
static void copy_overlap(const box_reader *r, const stow_run *run, const stow_box *overlap,
                         const char *data) {
    const stow_spec *spec = r->spec;
    int64_t strides[STOW_MAX_DIMS];
    stow_packed_strides(spec->ndim, spec->shape, spec->itemsize, spec->order, strides);
    for (int a = 0; a < spec->ndim; a++) data += (overlap->lo[a] - run->box.lo[a]) * strides[a];
    stow_view to = stow_view_of_box(&r->to, overlap);
    stow_strided copy;
    stow_strided_compile(&copy, to.ndim, to.shape, run->bytes, to.strides, strides, false);
    stow_strided_run(&copy, (char *)to.data + run->skipped, data);
}

static stow_status read_if_touched(box_reader *r, int64_t block) {
    const stow_spec *spec = r->spec;
    const int64_t first = block * STOW_BLOCK_BYTES,
                  end = first + stow_block_bytes(r->stored.bytes, block);
    bool is_read = false;
    stow_run run;
    stow_box overlap;
    for (int64_t at = first, next = at; stow_next_run(spec, &next, end, &run); at = next) {
        if (!stow_box_intersect(spec->ndim, &run.box, &r->box, &overlap)) continue;
        if (!is_read) STOW_TRY(stow_reader_block(&r->reader, &r->stored, block, r->block, NULL));
        is_read = true;
        copy_overlap(r, &run, &overlap, r->block + (at - first));
    }
    return STOW_OK;
}

static stow_status read_blocks(box_reader *r) {
    const stow_spec *spec = r->spec;
    int64_t last[STOW_MAX_DIMS] = {0};
    for (int a = 0; a < spec->ndim; a++) last[a] = r->box.hi[a] - 1;
    int64_t first = stow_ravel(spec->ndim, spec->shape, spec->order, r->box.lo) * spec->itemsize;
    int64_t end = (stow_ravel(spec->ndim, spec->shape, spec->order, last) + 1) * spec->itemsize;
    for (int64_t block = first / STOW_BLOCK_BYTES; block < stow_block_count(end); block++)
        STOW_TRY(read_if_touched(r, block));
    return STOW_OK;
}

static stow_status check_target(const stow_spec *spec, const stow_box *box, const stow_view *to) {
    STOW_TRY(stow_check_view(to));
    STOW_TRY(stow_check_box(spec->ndim, spec->shape, box));
    stow_spec wanted = *spec;
    stow_box_shape(spec->ndim, box, wanted.shape);
    if (STOW_SAME_TYPE(&wanted, to)) return STOW_OK;
    return STOW_FAIL(STOW_ERR_MISMATCH, "the box is %s, but the view is %s",
                     STOW_TYPE_TEXT(&wanted), STOW_TYPE_TEXT(to));
}

static stow_status read_box(const stow_shelf *shelf, const char *name, const stow_box *box,
                            const stow_view *to) {
    stow_dataset *dataset = NULL;
    STOW_TRY(stow_shelf_lookup_stored(shelf, name, &dataset));
    const stow_spec *spec = &dataset->description->spec;
    box_reader r = {{.io = &shelf->io},
                    spec,
                    stow_stored_of(dataset),
                    box ? *box : stow_whole_box(spec->ndim, spec->shape),
                    *to,
                    NULL};
    STOW_TRY(check_target(spec, &r.box, to));
    if (stow_view_count(to) == 0) return STOW_OK;
    for (int a = 0; a < spec->ndim; a++) r.to.start[a] = r.box.lo[a];
    r.block = malloc(STOW_BLOCK_BYTES);
    stow_status status = r.block ? read_blocks(&r) : STOW_NO_MEMORY();
    stow_reader_close(&r.reader);
    free(r.block);
    if (status == STOW_OK) dataset->is_shown = true;
    return status;
}

stow_status stow_shelf_read(const stow_shelf *shelf, const char *name, const stow_box *box,
                            const stow_view *to) {
    STOW_NEED(shelf);
    STOW_NEED(to);
    return stow_shelf_explain(read_box(shelf, name, box, to), shelf, "read", name);
}
