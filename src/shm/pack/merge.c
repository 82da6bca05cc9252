/* Joining the rows of several packs into one. */
#include "core/copy/strided.h"
#include "shm/pack/pack.h"

#include <stdlib.h>

/* Below this, a system call for each piece costs more than clearing its pages. */
#define LEAST_MEAN_PIECE (64 * STOW_KIB)

static stow_status check_has_keys_of(stow_pack *const *sources, int64_t has, int64_t lacks) {
    for (int64_t k = 0; k < sources[has]->counts.keys; k++)
        if (!stow_pack_find(sources[lacks], sources[has]->keys[k].text))
            return STOW_FAIL(STOW_ERR_MISMATCH,
                             "source %" PRId64 " has the key \"%s\", and source %" PRId64
                             " does not",
                             has, sources[has]->keys[k].text, lacks);
    return STOW_OK;
}

static stow_status add_rows(stow_form *total, const stow_view *first, const stow_view *more) {
    if (more->ndim == 0)
        return STOW_FAIL(STOW_ERR_MISMATCH, "it has no dimensions, and so no rows to join");
    if (!STOW_SAME_DTYPE(first, more) ||
        !stow_same_shape(first->ndim - 1, first->shape + 1, more->ndim - 1, more->shape + 1))
        return STOW_FAIL(STOW_ERR_MISMATCH, "it is %s, but %s in source 0", STOW_TYPE_TEXT(more),
                         STOW_TYPE_TEXT(first));
    total->shape[0] = stow_min64(total->shape[0] + more->shape[0], STOW_MAX_BYTES + 1);
    return STOW_OK;
}

static stow_status add_source(stow_pack *const *sources, int64_t s, stow_form *totals) {
    const stow_pack *model = sources[0], *source = sources[s];
    STOW_TRY(check_has_keys_of(sources, 0, s));
    STOW_TRY(check_has_keys_of(sources, s, 0));
    for (const stow_key_row *key = model->keys; key < model->keys + model->counts.keys; key++) {
        const stow_key_row *theirs = stow_pack_find(source, key->text);
        if (theirs->count != key->count)
            return STOW_FAIL(STOW_ERR_MISMATCH,
                             "\"%s\" has %" PRId64 " arrays in source %" PRId64 ", but %" PRId64
                             " in source 0",
                             key->text, theirs->count, s, key->count);
        for (int64_t i = 0; i < key->count; i++)
            STOW_TRY(stow_explain(add_rows(&totals[key->first + i], &model->views[key->first + i],
                                           &source->views[theirs->first + i]),
                                  "\"%s\"[%" PRId64 "] of source %" PRId64, key->text, i, s));
    }
    return STOW_OK;
}

static stow_status plan(int64_t count, stow_pack *const *sources, stow_pack **out) {
    if (count < 0 || (count > 0 && !sources))
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the sources are NULL, or their count is negative");
    for (int64_t s = 0; s < count; s++)
        if (!sources[s]) return STOW_FAIL(STOW_ERR_ARGUMENT, "source %" PRId64 " is NULL", s);
    if (count == 0) return stow_pack_plan(0, NULL, out);
    const stow_pack *model = sources[0];
    stow_form *totals = calloc((size_t)model->counts.arrays + 1, sizeof *totals);
    if (!totals) return STOW_NO_MEMORY();
    for (int64_t i = 0; i < model->counts.arrays; i++) {
        totals[i] = model->arrays[i].form;
        totals[i].shape[0] = 0;
    }
    stow_status status = STOW_OK;
    for (int64_t s = 0; s < count && status == STOW_OK; s++)
        status = add_source(sources, s, totals);
    if (status == STOW_OK) status = stow_pack_plan_like(model, totals, out);
    free(totals);
    return status;
}

static const stow_view *part_of(const stow_pack *source, const stow_key_row *key,
                                int64_t position) {
    return &source->views[stow_pack_find(source, key->text)->first + position];
}

static void join_rows(const stow_pack *merged, const stow_key_row *key, int64_t position,
                      int64_t count, stow_pack *const *sources) {
    const stow_view *to = &merged->views[key->first + position];
    for (int64_t s = 0, row = 0; s < count; s++) {
        const stow_view *from = part_of(sources[s], key, position);
        stow_strided copy;
        stow_strided_compile(&copy, from->ndim, from->shape, from->itemsize, to->strides,
                             from->strides, merged->data_bytes >= STOW_STREAMING_BYTES);
        stow_strided_run(&copy, (char *)to->data + row * to->strides[0], from->data);
        row += from->shape[0];
    }
}

/* Lists an array's piece from each source. False unless each is a single run of bytes. */
static bool list_pieces(const stow_pack *merged, const stow_key_row *key, int64_t position,
                        int64_t count, stow_pack *const *sources, stow_piece *pieces) {
    const stow_array_row *array = &merged->arrays[key->first + position];
    stow_view to = stow_form_view(&array->form, NULL);
    for (int64_t s = 0, row = 0; s < count; s++) {
        const stow_view *from = part_of(sources[s], key, position);
        stow_strided copy;
        stow_strided_compile(&copy, from->ndim, from->shape, from->itemsize, to.strides,
                             from->strides, false);
        if (copy.function && !stow_strided_is_contiguous(&copy)) return false;
        pieces[s] = (stow_piece){from->data, stow_view_count(from) * from->itemsize,
                                 array->offset + row * to.strides[0]};
        row += from->shape[0];
    }
    return true;
}

/* The whole merge as large runs of bytes, or NULL. */
static stow_piece *as_pieces(const stow_pack *merged, int64_t count, stow_pack *const *sources) {
    int64_t total = count * merged->counts.arrays;
    if (total == 0 || merged->data_bytes / total < LEAST_MEAN_PIECE) return NULL;
    stow_piece *pieces = malloc((size_t)total * sizeof *pieces);
    bool is_fit = pieces != NULL;
    for (const stow_key_row *key = merged->keys; key < merged->keys + merged->counts.keys; key++)
        for (int64_t i = 0; i < key->count && is_fit; i++)
            is_fit = list_pieces(merged, key, i, count, sources, pieces + (key->first + i) * count);
    if (is_fit) return pieces;
    free(pieces);
    return NULL;
}

static void release_all(int64_t count, stow_pack **sources) {
    for (int64_t s = 0; s < count; s++) {
        stow_pack *source = sources[s];
        if (!source) continue;
        for (int64_t twin = s; twin < count; twin++)
            if (sources[twin] == source) sources[twin] = NULL;
        if (!source->is_loaded) (void)stow_segment_set_lifetime(source->segment, STOW_WHILE_USED);
        stow_pack_close(source);
    }
}

static stow_status merge(const stow_place *place, int64_t count, stow_pack *const *sources,
                         const stow_shm_options *options, stow_pack **out) {
    STOW_TRY(plan(count, sources, out));
    stow_pack *merged = *out;
    stow_piece *pieces = as_pieces(merged, count, sources);
    int64_t piece_count = pieces ? count * merged->counts.arrays : 0;
    stow_status status = stow_pack_house(merged, place, pieces, piece_count, options);
    free(pieces);
    STOW_TRY(status);
    for (int64_t k = 0; k < merged->counts.keys && piece_count == 0; k++)
        for (int64_t i = 0; i < merged->keys[k].count; i++)
            join_rows(merged, &merged->keys[k], i, count, sources);
    return stow_pack_ready(merged);
}

stow_status stow_pack_merge(const char *name, int64_t count, stow_pack **sources, bool release,
                            const stow_shm_options *options, stow_pack **out) {
    STOW_NEED(out);
    stow_place place;
    stow_pack *merged = NULL; /* `out` may point to a source */
    stow_status status = stow_place_for_new(name, options, &place);
    if (status == STOW_OK) status = merge(&place, count, sources, options, &merged);
    if (stow_pack_keep_if(status, &merged) == STOW_OK && release) release_all(count, sources);
    bool is_a_source =
        count > 0 && (uintptr_t)out - (uintptr_t)sources < (uintptr_t)count * sizeof(stow_pack *);
    if (status == STOW_OK || !is_a_source) *out = merged;
    return stow_segment_explain(status, "merge into", STOW_SHM_PACK, &place);
}
