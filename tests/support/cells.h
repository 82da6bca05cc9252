/* Naive cell-by-cell access to boxes and views. It uses the library's structs, but none of its
 * code, so that it can serve as the model. */
#ifndef TESTS_SUPPORT_CELLS_H
#define TESTS_SUPPORT_CELLS_H

#include <stowage/view.h>

typedef struct cell {
    int64_t index[STOW_MAX_DIMS];
    int ndim;
    stow_box box;
    bool exists;
} cell;

/* In row-major order. */
#define FOR_EACH_CELL(c, ndim, box)                                                                \
    for (cell c = first_cell(ndim, box); (c).exists; next_cell(&(c)))

cell first_cell(int ndim, stow_box box);
void next_cell(cell *c);

/* "(3, 4)", until the next call. */
const char *cell_text(const cell *c);

stow_box box_of_shape(int ndim, const int64_t *shape);
stow_box box_of_view(const stow_view *view);
int64_t cells_in(int ndim, stow_box box);
bool same_box(int ndim, stow_box a, stow_box b);

/* On how many axes the cell lies outside the box. */
int axes_outside(const cell *c, stow_box box);

/* `index` is global: the view's `start` is taken off. */
char *element_at(const stow_view *view, const int64_t *index);

/* Every cell of `to` becomes, or must equal, the cell of `from` with the same global index. */
void copy_cells(const stow_view *to, const stow_view *from);
void assert_cells_equal(const stow_view *to, const stow_view *from);

#endif
