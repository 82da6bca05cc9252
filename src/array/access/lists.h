/* What the operations on lists of cells share. */
#ifndef STOW_ARRAY_ACCESS_LISTS_H
#define STOW_ARRAY_ACCESS_LISTS_H

#include "array/access/access.h"

#include <string.h>

/* A cell that is reached through MPI, and the position of its value in the caller's view. */
typedef struct stow_far_cell {
    int owner;
    int64_t offset, position;
} stow_far_cell;

typedef STOW_LIST(stow_far_cell) stow_far_cells;

/* Takes over the list. A cell that is listed several times goes once. */
stow_status stow_far_cells_send(const stow_operation *operation, stow_far_cells cells,
                                const stow_view *values, stow_request **request);

STOW_INLINE char *stow_value_at(const stow_view *values, int64_t position) {
    return (char *)values->data + position * values->strides[0];
}

/* The usual sizes become single moves. */
STOW_INLINE void stow_copy_item(void *to, const void *from, int64_t itemsize) {
    if (itemsize == 8)
        memcpy(to, from, 8);
    else if (itemsize == 4)
        memcpy(to, from, 4);
    else
        memcpy(to, from, (size_t)itemsize);
}

#endif
