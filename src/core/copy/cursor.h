/* Reads a view's elements in packed batches, whatever its strides. */
#ifndef STOW_CORE_COPY_CURSOR_H
#define STOW_CORE_COPY_CURSOR_H

#include "core/geometry/box.h"

typedef struct stow_cursor {
    stow_view view; /* row-major, with adjacent axes merged */
    int64_t position, count;
} stow_cursor;

stow_cursor stow_cursor_over(const stow_view *view, stow_order order);

/* The next `count` elements: where they lie if they are adjacent, or else copied to `buffer`. */
const void *stow_cursor_read(stow_cursor *cursor, int64_t count, void *buffer);

#endif
