#include "shelf/run/rows.h"

#include <stowage/ragged.h>

const stow_entry *stow_find_leader(const stow_shelf *shelf) {
    const stow_entry *leader = NULL;
    int64_t most = 0;
    STOW_FOR_EACH(entry, shelf->entries) {
        const stow_array *array = (*entry)->binding.array;
        if (!array || stow_entry_is_ragged(*entry) ||
            array->partition.layout->kind == STOW_SPLAY_CLONE)
            continue;
        const int64_t cells = stow_shape_count(array->spec.ndim, array->spec.shape);
        if (cells > most) leader = *entry, most = cells;
    }
    return leader;
}

stow_status stow_record_rows(const stow_array *array, const stow_entry *leader,
                             stow_attributes *list) {
    const int ranks = array->team->size, axis = stow_row_axis(&array->spec);
    stow_attribute *table = NULL;
    STOW_TRY(stow_attributes_put(list, &(stow_attr){STOW_ROWS_KEY, STOW_I64, ranks, NULL}, &table));
    for (int rank = 0; rank < ranks; rank++) {
        const stow_box box = stow_partition_box(&array->partition, rank);
        ((int64_t *)table->data)[rank] = box.hi[axis] - box.lo[axis];
    }
    if (!leader || ranks == 1) return STOW_OK;
    STOW_TRY(
        stow_attributes_put(list, &(stow_attr){STOW_BLOCKS_KEY, STOW_I64, ranks, NULL}, &table));
    for (int rank = 0; rank < ranks; rank++)
        ((int64_t *)table->data)[rank] = stow_hash_block(&leader->binding.array->partition, rank);
    return stow_put_text(list, STOW_FOLLOWS_KEY, leader->name);
}

/* A leader that is not declared yet is taken to be cut as it was. */
static stow_status find_move(const stow_shelf *shelf, const stow_entry *entry, stow_block_move *m) {
    const stow_team *team = shelf->io.team;
    const stow_attributes *list = &entry->stored->description->attributes;
    const char *name = stow_find_text(list, STOW_FOLLOWS_KEY);
    stow_entry *leader = name ? STOW_FIND(&shelf->entries, name) : NULL;
    int64_t ranks = 0;
    const int64_t *then = stow_find_numbers(list, STOW_BLOCKS_KEY, &ranks);
    *m = (stow_block_move){.from = team->rank, .to = team->rank};
    if (!leader || ranks != team->size) return STOW_OK;
    leader->was_followed |= !leader->binding.array;
    if (leader->binding.array)
        return stow_match_blocks(team, &leader->binding.array->partition, then, m);
    if (!stow_entry_description(leader)) return STOW_OK;
    const stow_spec spec = stow_refit(team, stow_old_spec_of(stow_entry_description(leader)), NULL);
    if (stow_spec_is_ragged(&spec)) return STOW_OK;
    stow_partition partition;
    stow_status status = stow_partition_of(team, &spec, &partition);
    if (status == STOW_OK) status = stow_match_blocks(team, &partition, then, m);
    stow_partition_free(&partition);
    return status;
}

stow_status stow_check_declarable(const stow_shelf *shelf, const stow_spec *stored,
                                  const stow_spec *spec, bool is_as_stored) {
    stow_spec resized = *spec;
    if (stow_spec_is_ragged(spec) && stored->ndim > 0)
        resized.shape[stow_row_axis(spec)] = stored->shape[stow_row_axis(stored)];
    STOW_TRY(stow_check_same_in_file(stored, &resized));
    int long_axes = 0;
    for (int a = 0; a < spec->ndim; a++) long_axes += spec->shape[a] > 1;
    if (spec->order == stored->order || long_axes < 2 || stow_spec_is_ragged(spec) ||
        is_as_stored || shelf->io.options.reversed_axes ||
        !stow_same_shape(spec->ndim, spec->shape, stored->ndim, stored->shape))
        return STOW_OK;
    return STOW_FAIL(
        STOW_ERR_MISMATCH,
        "it is stored %s-major, so with shape %s in the other order it would come back "
        "transposed; declare it in the stored order or, if its axes are meant to be "
        "reversed, open the shelf with the option reversed_axes",
        stored->order == STOW_ROW_MAJOR ? "row" : "column",
        stow_tuple_text(spec->ndim, spec->shape).text);
}

/* Rows that were restored first went by the cut that their leader had when it was stored. */
static stow_status check_followers(const stow_shelf *shelf) {
    STOW_FOR_EACH(each, shelf->entries) {
        const stow_entry *entry = *each;
        stow_block_move m;
        if (!entry->binding.is_restored || entry->is_this_runs || !stow_entry_is_ragged(entry))
            continue;
        STOW_TRY(find_move(shelf, entry, &m));
        if (!m.is_impossible && m.from != entry->binding.rows_of)
            return STOW_FAIL(STOW_ERR_STATE,
                             "its blocks have gone to other ranks, but \"%s\", whose rows belong "
                             "to them, was restored first; declare this array before that",
                             entry->name);
    }
    return STOW_OK;
}

stow_status stow_check_restorable(const stow_shelf *shelf, const stow_entry *entry) {
    const stow_binding *b = &entry->binding;
    const stow_description *stored = entry->stored->description;
    STOW_TRY(stow_check_declarable(shelf, &stored->spec, &b->array->spec, b->is_as_stored));
    if (entry->was_followed) STOW_TRY(check_followers(shelf));
    if (!b->value || !stow_entry_is_ragged(entry)) return STOW_OK;
    int64_t ranks = 0;
    stow_block_move m;
    const int64_t *bytes = stow_find_numbers(&stored->attributes, STOW_ROWS_KEY, &ranks);
    if (!bytes) return STOW_FAIL(STOW_ERR_MISMATCH, "what is stored is not a per-rank state");
    if (ranks != shelf->io.team->size && b->rank_policy == STOW_SAME_RANKS)
        return STOW_FAIL(STOW_ERR_MISMATCH,
                         "it is the state of %" PRId64 " ranks, but there are %d; run on as many, "
                         "or declare it with STOW_ANY_RANKS",
                         ranks, shelf->io.team->size);
    STOW_TRY(find_move(shelf, entry, &m));
    if (m.is_impossible && b->rank_policy == STOW_SAME_RANKS)
        return STOW_FAIL(
            STOW_ERR_MISMATCH,
            "it is the state of ranks that had other blocks of \"%s\", which is cut by "
            "node; run on nodes of the same sizes, or declare it with STOW_ANY_RANKS",
            stow_find_text(&stored->attributes, STOW_FOLLOWS_KEY));
    if (m.from >= ranks || bytes[m.from] == b->value_bytes) return STOW_OK;
    return STOW_FAIL(STOW_ERR_MISMATCH,
                     "this rank stored %" PRId64 " bytes of state, but has %" PRId64, bytes[m.from],
                     b->value_bytes);
}

/* Of a per-rank state, the last rank also reads what no rank is left to take. */
static int64_t rows_to_restore(const stow_entry *entry) {
    const stow_team *team = entry->binding.array->team;
    const stow_description *stored = entry->stored->description;
    int64_t ranks = 0, total = stored->spec.shape[stow_row_axis(&stored->spec)];
    const int64_t *rows = stow_find_numbers(&stored->attributes, STOW_ROWS_KEY, &ranks);
    if (!rows || (ranks != team->size && !entry->binding.value))
        return stow_even_cut(total, team->size, team->rank + 1) -
               stow_even_cut(total, team->size, team->rank);
    int64_t mine = 0, end = team->rank == team->size - 1 ? ranks : team->rank + 1;
    for (int64_t rank = team->rank; rank < stow_min64(end, ranks); rank++) mine += rows[rank];
    return mine;
}

stow_status stow_fit_rows(const stow_entry *entry) {
    if (!stow_entry_is_ragged(entry)) return STOW_OK;
    return stow_explain(stow_ragged_resize(entry->binding.array, rows_to_restore(entry)), "\"%s\"",
                        entry->name);
}

stow_status stow_follow_blocks(const stow_shelf *shelf, stow_entry *entry) {
    if (!stow_entry_is_ragged(entry)) return STOW_OK;
    stow_array *array = entry->binding.array;
    stow_block_move m;
    STOW_TRY(stow_agree(array->team, find_move(shelf, entry, &m)));
    entry->binding.rows_of = m.from;
    if (!m.is_needed) return STOW_OK;
    const int64_t rows = array->local.shape[stow_row_axis(&array->spec)];
    int *destinations = malloc((size_t)rows * sizeof *destinations + 1);
    for (int64_t i = 0; destinations && i < rows; i++) destinations[i] = m.to;
    stow_status status = stow_agree(array->team, destinations ? STOW_OK : STOW_NO_MEMORY());
    if (status == STOW_OK) status = stow_ragged_send(array, destinations);
    free(destinations);
    return stow_explain(status, "\"%s\"", entry->name);
}

stow_status stow_stage_value(const stow_entry *entry) {
    const stow_binding *b = &entry->binding;
    if (!b->value) return STOW_OK;
    if (stow_entry_is_ragged(entry)) STOW_TRY(stow_ragged_resize(b->array, b->value_bytes));
    if (b->value_bytes > 0) memcpy(b->array->local.data, b->value, (size_t)b->value_bytes);
    return STOW_OK;
}

void stow_unstage_value(const stow_entry *entry) {
    const stow_binding *b = &entry->binding;
    if (b->value && b->array->local.data)
        memcpy(b->value, b->array->local.data, (size_t)b->value_bytes);
}
