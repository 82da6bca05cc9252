/* Finding out whether cells that several ranks hold are the same. */
#ifndef STOW_ARRAY_CLONES_H
#define STOW_ARRAY_CLONES_H

#include "array/array.h"

/* A hash of the cells of a view, whatever its strides; with `array`, of that one's cells there. */
stow_status stow_hash_cells(const stow_view *cells, const stow_array *array, uint64_t *hash);

/* Sets this rank's term of a sum that is zero if the array's clones are equal, unless it has none.
 */
stow_status stow_weigh_clone(const stow_array *array, int64_t *weight);

#endif
