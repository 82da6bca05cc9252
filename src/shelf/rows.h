/* Ragged arrays and per-rank states on a shelf: how many rows each rank had, and gets. */
#ifndef STOW_SHELF_ROWS_H
#define STOW_SHELF_ROWS_H

#include "array/spec.h"
#include "shelf/catalog.h"
#include "shelf/names.h"

/* In a catalog the counts are an attribute. In a file they are a dataset, which has no size limit.
 */
#define STOW_ROWS_KEY STOW_RESERVED_PREFIX "rows"

static inline bool stow_entry_is_ragged(const stow_entry *entry) {
    return entry->array && stow_spec_is_ragged(stow_array_spec(entry->array));
}

/* The stored counts; NULL if there are none. */
const int64_t *stow_stored_rows(const stow_entry *entry, int64_t *ranks);

/* Puts in `list` the counts that a commit would store now, or removes them if there would be none.
 */
stow_status stow_note_rows(const stow_entry *entry, stow_attributes *list);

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
