/* An array or a value on a shelf, and how the subcommands describe it. */
#ifndef COMMAND_ITEM_H
#define COMMAND_ITEM_H

#include "text.h"

#include <stowage/stowage.h>

typedef struct item {
    const stow_shelf *shelf;
    const char *name;
    stow_shelf_info info;
    stow_geometry geometry; /* with no spacing left as 0 */
    int64_t count, bytes;
} item;

/* Fails if the shelf lacks the name. The item borrows both. */
bool find_item(const stow_shelf *shelf, const char *name, item *out);

/* The bytes of everything on the shelf. */
int64_t shelf_bytes(const stow_shelf *shelf);

/* The array's axis that is axis `position` of its dataset, where the last is contiguous; and the
 * other way round. */
int stored_axis(const stow_spec *spec, int position);

phrase dtype_text(const stow_spec *spec); /* float64, or opaque[12] */
phrase type_text(const stow_spec *spec);  /* float64 (3, 4), and the order if column-major */

/* The members dtype, itemsize, shape and order. */
void json_type(const stow_spec *spec);

#endif
