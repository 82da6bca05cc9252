#include "shelf/rows.h"

#include "array/array.h"
#include "shelf/format/format.h"

#include <stdlib.h>
#include <stowage/ragged.h>
#include <string.h>

const int64_t *stow_stored_rows(const stow_entry *entry, int64_t *ranks) {
    const stow_attribute *rows = stow_attributes_find(&entry->attributes, STOW_ROWS_KEY);
    *ranks = rows ? rows->count : 0;
    return rows ? (const int64_t *)rows->data : NULL;
}

static bool is_rows(const stow_attribute *attribute) {
    return strcmp(attribute->key, STOW_ROWS_KEY) == 0;
}

stow_status stow_count_rows(const stow_entry *entry, stow_attribute **rows) {
    const stow_array *array = entry->array;
    stow_attr attr = {STOW_ROWS_KEY, STOW_I64, 0, NULL};
    if (!array) attr.data = stow_stored_rows(entry, &attr.count);
    if (stow_entry_is_ragged(entry)) attr.count = array->team->size;
    *rows = NULL;
    if (attr.count == 0) return STOW_OK;
    stow_attributes list = {0};
    stow_status status = stow_attributes_put(&list, &attr, false, rows);
    free(list.items);
    for (int rank = 0; array && *rows && rank < attr.count; rank++) {
        stow_box box = stow_partition_box(&array->partition, rank);
        int axis = stow_row_axis(&array->spec);
        ((int64_t *)(*rows)->data)[rank] = box.hi[axis] - box.lo[axis];
    }
    return status;
}

void stow_adopt_rows(stow_entry *entry, stow_attribute *rows) {
    if (rows)
        stow_attributes_adopt(&entry->attributes, rows);
    else
        stow_attributes_remove_if(&entry->attributes, is_rows);
}

stow_status stow_check_declarable(const stow_entry *entry, const stow_spec *spec) {
    stow_spec resized = *spec;
    if (stow_spec_is_ragged(spec) && entry->stored.ndim > 0)
        resized.shape[stow_row_axis(spec)] = entry->stored.shape[stow_row_axis(&entry->stored)];
    return stow_check_same_in_file(&entry->stored, &resized);
}

stow_status stow_check_restorable(const stow_entry *entry) {
    STOW_TRY(stow_check_declarable(entry, &entry->array->spec));
    if (!entry->value || !stow_entry_is_ragged(entry)) return STOW_OK;
    const stow_team *team = entry->array->team;
    int64_t ranks = 0;
    const int64_t *bytes = stow_stored_rows(entry, &ranks);
    if (!bytes) return STOW_FAIL(STOW_ERR_MISMATCH, "what is stored is not a per-rank state");
    if (ranks != team->size && entry->rank_policy == STOW_SAME_RANKS)
        return STOW_FAIL(STOW_ERR_MISMATCH,
                         "it is the state of %" PRId64 " ranks, but there are %d; run on as many, "
                         "or declare it with STOW_ANY_RANKS",
                         ranks, team->size);
    if (team->rank >= ranks || bytes[team->rank] == entry->value_bytes) return STOW_OK;
    return STOW_FAIL(STOW_ERR_MISMATCH,
                     "this rank stored %" PRId64 " bytes of state, but has %" PRId64,
                     bytes[team->rank], entry->value_bytes);
}

/* Of a per-rank state, the last rank also reads what no rank is left to take. */
static int64_t rows_to_restore(const stow_entry *entry) {
    const stow_team *team = entry->array->team;
    int64_t ranks = 0, total = entry->stored.shape[stow_row_axis(&entry->stored)];
    const int64_t *rows = stow_stored_rows(entry, &ranks);
    if (!rows || (ranks != team->size && !entry->value))
        return stow_even_cut(total, team->size, team->rank + 1) -
               stow_even_cut(total, team->size, team->rank);
    int64_t mine = 0, end = team->rank == team->size - 1 ? ranks : team->rank + 1;
    for (int64_t rank = team->rank; rank < stow_min64(end, ranks); rank++) mine += rows[rank];
    return mine;
}

stow_status stow_fit_rows(const stow_entry *entry) {
    if (!stow_entry_is_ragged(entry)) return STOW_OK;
    return stow_explain(stow_ragged_resize(entry->array, rows_to_restore(entry)), "\"%s\"",
                        entry->name);
}

stow_status stow_stage_value(const stow_entry *entry) {
    if (!entry->value) return STOW_OK;
    if (stow_entry_is_ragged(entry)) STOW_TRY(stow_ragged_resize(entry->array, entry->value_bytes));
    if (entry->value_bytes > 0)
        memcpy(entry->array->local.data, entry->value, (size_t)entry->value_bytes);
    return STOW_OK;
}

void stow_unstage_value(const stow_entry *entry) {
    if (entry->value && entry->array->local.data)
        memcpy(entry->value, entry->array->local.data, (size_t)entry->value_bytes);
}
