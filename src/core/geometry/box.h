/* Arithmetic on shapes and boxes. */
#ifndef STOW_CORE_GEOMETRY_BOX_H
#define STOW_CORE_GEOMETRY_BOX_H

#include "core/base/error.h"
#include "core/base/sizes.h"

#include <stowage/view.h>

/* Where part `part` begins when `n` things are dealt to `parts` parts, the first ones getting the
 * remainder; and the part that gets thing `index`. */
static inline int64_t stow_even_cut(int64_t n, int64_t parts, int64_t part) {
    return part * (n / parts) + stow_min64(part, n % parts);
}
int stow_even_part(int64_t n, int parts, int64_t index);

/* The axis that is `depth` levels below the outermost in memory. */
static inline int stow_nested_axis(stow_order order, int ndim, int depth) {
    return order == STOW_ROW_MAJOR ? depth : ndim - 1 - depth;
}

stow_status stow_check_order(stow_order order);

/* Refuses a bad number of dimensions, negative extents and sizes beyond STOW_MAX_BYTES. */
stow_status stow_check_shape(int ndim, const int64_t *shape, int64_t itemsize);
stow_status stow_check_index(int ndim, const int64_t *shape, const int64_t *index);
stow_status stow_check_box(int ndim, const int64_t *shape, const stow_box *box);
stow_status stow_check_permutation(int ndim, const int *axes);

int64_t stow_shape_count(int ndim, const int64_t *shape);
bool stow_same_shape(int ndim, const int64_t *a, int other_ndim, const int64_t *b);
void stow_packed_strides(int ndim, const int64_t *shape, int64_t itemsize, stow_order order,
                         int64_t *strides);

/* The index of the element at `position` in `order`, and the reverse. */
void stow_unravel(int ndim, const int64_t *shape, stow_order order, int64_t position,
                  int64_t *index);
int64_t stow_ravel(int ndim, const int64_t *shape, stow_order order, const int64_t *index);

stow_box stow_whole_box(int ndim, const int64_t *shape);
stow_box stow_cell_box(int ndim, const int64_t *index);
void stow_box_shape(int ndim, const stow_box *box, int64_t *shape);
int64_t stow_box_count(int ndim, const stow_box *box);
bool stow_box_equal(int ndim, const stow_box *a, const stow_box *b);

/* True if the boxes share a cell. Sets `overlap`, if not NULL, to what they share. */
bool stow_box_intersect(int ndim, const stow_box *a, const stow_box *b, stow_box *overlap);

/* The largest box that starts at element `first` of the shape, in `order`, and holds only the
 * next elements, at most `limit` of them. Any range is at most 2 * ndim - 1 such boxes. */
stow_box stow_leading_box(int ndim, const int64_t *shape, stow_order order, int64_t first,
                          int64_t limit);

/* "[0:4, 2:3]" */
stow_text stow_box_text(int ndim, const stow_box *box);

#endif
