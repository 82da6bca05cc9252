/* An array or a value on a shelf, or a live view's array, and how the subcommands describe it. */
#ifndef COMMAND_ITEM_H
#define COMMAND_ITEM_H

#include "base/text.h"

#include <stowage/stowage.h>

typedef struct item {
    const stow_shelf *shelf;
    const stow_viewer *viewer; /* instead of a shelf */
    const char *name;
    stow_shelf_info info;
    stow_geometry geometry; /* with no spacing left as 0 */
    int64_t count, bytes;
} item;

/* Fails if the shelf lacks the name. The item borrows both. */
bool find_item(const stow_shelf *shelf, const char *name, item *out);

/* The item borrows both. */
item live_item(const stow_viewer *viewer, const char *name);

/* Copies a box of its cells: verified from a shelf, or from a viewer's snapshot. There, cells of
 * other nodes are NaN if the dtype has one, and otherwise 0. */
bool read_item(const item *it, const stow_box *box, const stow_view *packed);

stow_spec spec_of_form(const stow_form *form);

/* The bytes of everything on the shelf. */
int64_t shelf_bytes(const stow_shelf *shelf);

/* The array's axis that is axis `position` of its dataset, where the last is contiguous; and the
 * other way round. */
int stored_axis(const stow_spec *spec, int position);

phrase dtype_text(const stow_spec *spec); /* float64, or opaque[12] */
phrase type_text(const stow_spec *spec);  /* float64 (3, 4), and the order if column-major */

/* The members dtype, itemsize, shape and order. */
void json_spec(const stow_spec *spec);

#endif
