/* Ragged arrays and per-rank states on a shelf: how many rows each rank had, and gets. */
#ifndef STOW_SHELF_ROWS_H
#define STOW_SHELF_ROWS_H

#include "array/handle/spec.h"
#include "shelf/catalog.h"
#include "shelf/catalog/names.h"

#include <string.h>

/* In a catalog the counts are an attribute. In a file they are a dataset, which has no size limit.
 */
#define STOW_ROWS_KEY STOW_RESERVED_PREFIX "rows"

/* As an attribute of the dataset. */
static inline bool stow_attribute_is_written(const stow_attribute *attribute) {
    return attribute->dtype != STOW_NO_DTYPE && strcmp(attribute->key, STOW_ROWS_KEY) != 0;
}

static inline bool stow_entry_is_ragged(const stow_entry *entry) {
    return entry->array && stow_spec_is_ragged(stow_array_spec(entry->array));
}

/* The stored counts; NULL if there are none. */
const int64_t *stow_stored_rows(const stow_entry *entry, int64_t *ranks);

/* The counts that a commit would store now, or NULL if there would be none. The caller frees them.
 */
stow_status stow_count_rows(const stow_entry *entry, stow_attribute **rows);

/* Makes `rows`, which may be NULL, the stored counts. The entry's list needs room reserved. */
void stow_adopt_rows(stow_entry *entry, stow_attribute *rows);

/* Refuses a stored entry that `spec` cannot take. */
stow_status stow_check_declarable(const stow_entry *entry, const stow_spec *spec);

/* The same for a declared entry, and also a per-rank state that does not fit these ranks. */
stow_status stow_check_restorable(const stow_entry *entry);

/* Collective. Gives a declared ragged array the rows that it is about to be restored with. */
stow_status stow_fit_rows(const stow_entry *entry);

/* Between a value or per-rank state and its hidden array. Staging is collective. */
stow_status stow_stage_value(const stow_entry *entry);
void stow_unstage_value(const stow_entry *entry);

#endif
