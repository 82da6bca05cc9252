/* The cells that a NumPy subscript picks from an array. */
#ifndef COMMAND_SELECTION_H
#define COMMAND_SELECTION_H

#include "base/text.h"

#include <stowage/array.h>

typedef struct subscript {
    stow_slice slices[STOW_MAX_DIMS];
    int count;
    int ellipsis; /* how many slices come before the "...", or all if there is none */
} subscript;

/* Such as "10,:,-5::2" or "...,0". False if the text is not one. */
bool read_subscript(const char *text, subscript *out);

/* It keeps all the array's axes. On axis a it takes `count[a]` cells, `step[a]` apart. */
typedef struct selection {
    int ndim;
    int64_t first[STOW_MAX_DIMS], step[STOW_MAX_DIMS], count[STOW_MAX_DIMS];
    bool is_index[STOW_MAX_DIMS]; /* NumPy would drop the axis */
} selection;

selection select_all(const stow_spec *spec);

/* After a failure, stow_error_message() says what does not fit. */
stow_status select_cells(const stow_spec *spec, const subscript *wanted, selection *out);

int64_t selected_count(const selection *cells);

/* The shape that NumPy would give it. Returns the number of axes. */
int selected_shape(const selection *cells, int64_t *shape);

/* A subscript that picks these cells. */
phrase selection_text(const stow_spec *spec, const selection *cells);

#endif
