/* Contents that depend only on a seed and on each byte's place in the dataset. They are the same
 * on any splay, and in either order once the shape is reversed. test_format.py has them too. */
#ifndef TESTS_SHELF_STAMP_H
#define TESTS_SHELF_STAMP_H

#include <stowage/array.h>

/* Both are local, and concern this rank's own cells. */
void stamp(const stow_array *array, int seed);
bool has_stamp(const stow_array *array, int seed);

/* The same for a view of any part of an array with that spec. */
bool view_has_stamp(const stow_view *view, const stow_spec *spec, int seed);

#endif
