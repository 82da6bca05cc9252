/* Loading a range of a pack's rows, as views or as copies. */
#include "core/os/pages.h"
#include "shm/pack/pack.h"

#include <stdlib.h>
#include <sys/mman.h>

static stow_status select_rows(const stow_pack *pack, const stow_slice *rows, stow_view *parts,
                               stow_form *forms) {
    if (rows && rows->is_index)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the rows must be a range, not an index");
    for (int64_t i = 0; i < pack->counts.arrays; i++) {
        STOW_TRY(
            stow_view_slice(&pack->views[i], rows && pack->views[i].ndim > 0, rows, &parts[i]));
        forms[i] = stow_form_of(&parts[i]);
        forms[i].order = pack->arrays[i].form.order;
    }
    return STOW_OK;
}

/* Reading ahead matters where the directory is on a disk, or the memory has been swapped out. */
static void announce_reading(const stow_pack *pack, const stow_view *parts) {
    const stow_segment *segment = pack->segment;
    if (!segment) return;
    char *start = segment->data - stow_data_offset(&segment->label);
    madvise(start, (size_t)stow_segment_file_bytes(&segment->label), MADV_SEQUENTIAL);
    for (const stow_view *part = parts; part < parts + pack->counts.arrays; part++) {
        if (stow_view_count(part) == 0) continue;
        int64_t lowest, highest, at = (char *)part->data - start;
        stow_strides_reach(part->ndim, part->shape, part->strides, &lowest, &highest);
        int64_t first = (at + lowest) / stow_page_bytes() * stow_page_bytes();
        madvise(start + first, (size_t)(at + highest + part->itemsize - first), MADV_WILLNEED);
    }
}

static stow_status copy_parts(stow_pack *loaded, const stow_view *parts) {
    int64_t bytes = stow_round_up(loaded->data_bytes + 1, STOW_PACK_ALIGNMENT);
    loaded->private_memory = aligned_alloc(STOW_PACK_ALIGNMENT, (size_t)bytes);
    if (!loaded->private_memory) return STOW_NO_MEMORY();
    stow_pack_bind(loaded, loaded->private_memory);
    for (int64_t i = 0; i < loaded->counts.arrays; i++)
        stow_copy_elements(&loaded->views[i], &parts[i]);
    return STOW_OK;
}

static stow_status load(const stow_pack *pack, const stow_load_options *options, stow_view *parts,
                        stow_form *forms, stow_pack **out) {
    STOW_TRY(STOW_CHECK_RESERVED(options, "the options"));
    STOW_TRY(select_rows(pack, options->rows, parts, forms));
    STOW_TRY(stow_pack_plan_like(pack, forms, out));
    stow_pack *loaded = *out;
    loaded->is_loaded = true;
    if (options->sequential) announce_reading(pack, parts);
    if (options->copy) return copy_parts(loaded, parts);
    for (int64_t i = 0; i < pack->counts.arrays; i++) loaded->views[i] = parts[i];
    loaded->segment = stow_segment_hold(pack->segment);
    if (!pack->segment) loaded->lender = stow_pack_hold(pack);
    return STOW_OK;
}

stow_status stow_pack_load(const stow_pack *pack, const stow_load_options *options,
                           stow_pack **out) {
    static const stow_load_options defaults;
    STOW_CLEAR_OUT(out);
    STOW_NEED(pack);
    stow_view *parts = calloc((size_t)pack->counts.arrays + 1, sizeof *parts);
    stow_form *forms = calloc((size_t)pack->counts.arrays + 1, sizeof *forms);
    stow_status status = parts && forms
                             ? load(pack, options ? options : &defaults, parts, forms, out)
                             : STOW_NO_MEMORY();
    free(parts);
    free(forms);
    return stow_explain(stow_pack_keep_if(status, out), "cannot load the pack");
}
