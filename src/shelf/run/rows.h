/* Ragged arrays and per-rank states on a shelf: how many rows each rank had, and which it gets. */
#ifndef STOW_SHELF_RUN_ROWS_H
#define STOW_SHELF_RUN_ROWS_H

#include "shelf/run/shelf.h"

/* Rows belong to a block of the grid rather than to a rank, and on other hosts the same ranks get
 * other blocks. This is the array whose blocks they follow: the largest that is cut. May be NULL.
 */
const stow_entry *stow_find_leader(const stow_shelf *shelf);

/* Adds what a commit records of a ragged array's rows. */
stow_status stow_record_rows(const stow_array *array, const stow_entry *leader,
                             stow_attributes *list);

/* Refuses a stored dataset that `spec` cannot take, or would take transposed without a sign. */
stow_status stow_check_declarable(const stow_shelf *shelf, const stow_spec *stored,
                                  const stow_spec *spec, bool is_as_stored);

/* The same for a declared entry, and also a per-rank state that does not fit these ranks. */
stow_status stow_check_restorable(const stow_shelf *shelf, const stow_entry *entry);

/* Collective. The first gives a declared ragged array the rows that it is about to be loaded with,
 * and the second then sends them after their blocks. */
stow_status stow_fit_rows(const stow_entry *entry);
stow_status stow_follow_blocks(const stow_shelf *shelf, stow_entry *entry);

/* Between a value or per-rank state and its hidden array. Staging is collective. */
stow_status stow_stage_value(const stow_entry *entry);
void stow_unstage_value(const stow_entry *entry);

#endif
