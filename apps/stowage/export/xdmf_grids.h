/* One generation's arrays, as the XDMF grids that they lie on. */
#ifndef COMMAND_XDMF_GRIDS_H
#define COMMAND_XDMF_GRIDS_H

#include "cells/item.h"

/* Why XDMF cannot show it, or NULL if it can. */
const char *xdmf_obstacle(const item *it);

/* Whether it is written as a scalar for each component, which not every reader takes. */
bool xdmf_splits_components(const item *it);

/* Whether text can be part of a reference to data, in which ':' and '|' are separators. */
bool xdmf_can_refer_to(const char *text);

typedef struct field field;

typedef struct fields {
    field *items;
    int64_t count;
    int64_t grids; /* arrays of one shape, origin and spacing share a grid */
} fields;

/* The arrays that have no obstacle. The caller frees `items`. */
fields xdmf_fields(const stow_shelf *shelf);

/* Whether the first fields of both lie on the same grid. */
bool xdmf_start_alike(const fields *a, const fields *b);

/* `file` holds the data. Each grid gets the `time`, unless that is NULL. */
void xdmf_write_grids(FILE *to, const fields *all, const char *file, const char *time);

#endif
