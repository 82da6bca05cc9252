/* Ragged arrays, for particles: each rank has any number of rows, and they follow each other in
 * rank order. Rows run along the outermost axis: the first if row-major, the last if column-major.
 *
 * Create one from a spec whose splay is {.kind = STOW_SPLAY_RAGGED, .rows = this rank's}. The
 * spec's extent on that axis is ignored, and the array's own spec has the total. It cannot have
 * ghosts, strides or node grain. Otherwise it is an array like any other.
 *
 * Both calls below are collective, and may move the array to new storage: take views again, and
 * make new plans. They need room for the old rows and the new, and for a copy of those that leave.
 * If they fail, the array is as it was. */
#ifndef STOWAGE_RAGGED_H
#define STOWAGE_RAGGED_H

#include <stowage/array.h>

#define STOW_DROP_ROW (-1)

/* Gives this rank `rows` rows. Its leading rows stay, and new ones are zero unless the spec says
 * `uninitialised`. */
STOW_CHECKED stow_status stow_ragged_resize(stow_array *array, int64_t rows);

/* Moves each of this rank's rows to the rank that `destinations` has for it, or drops it. A rank's
 * new rows are ordered by the rank that they came from, and then as they were there. So arrays
 * that are sent with the same destinations stay in step. NULL is allowed on a rank with no rows. */
STOW_CHECKED stow_status stow_ragged_send(stow_array *array, const int *destinations);

#endif
