#include "support/cells.h"

#include "support/check.h"

#include <stdio.h>
#include <string.h>

cell first_cell(int ndim, stow_box box) {
    cell c = {.ndim = ndim, .box = box, .exists = cells_in(ndim, box) > 0};
    memcpy(c.index, box.lo, sizeof c.index);
    return c;
}

void next_cell(cell *c) {
    for (int a = c->ndim - 1; a >= 0; a--) {
        if (++c->index[a] < c->box.hi[a]) return;
        c->index[a] = c->box.lo[a];
    }
    c->exists = false;
}

const char *cell_text(const cell *c) {
    static char text[24 * STOW_MAX_DIMS];
    char *end = text + sprintf(text, "(");
    for (int a = 0; a < c->ndim; a++) end += sprintf(end, "%s%" PRId64, a ? ", " : "", c->index[a]);
    sprintf(end, ")");
    return text;
}

stow_box box_of_shape(int ndim, const int64_t *shape) {
    stow_box box = {{0}, {0}};
    for (int a = 0; a < ndim; a++) box.hi[a] = shape[a];
    return box;
}

stow_box box_of_view(const stow_view *view) {
    stow_box box = {{0}, {0}};
    for (int a = 0; a < view->ndim; a++) {
        box.lo[a] = view->start[a];
        box.hi[a] = view->start[a] + view->shape[a];
    }
    return box;
}

int64_t cells_in(int ndim, stow_box box) {
    int64_t count = 1;
    for (int a = 0; a < ndim; a++) count *= box.hi[a] - box.lo[a];
    return count;
}

bool same_box(int ndim, stow_box a, stow_box b) {
    for (int i = 0; i < ndim; i++)
        if (a.lo[i] != b.lo[i] || a.hi[i] != b.hi[i]) return false;
    return true;
}

int axes_outside(const cell *c, stow_box box) {
    int count = 0;
    for (int a = 0; a < c->ndim; a++) count += c->index[a] < box.lo[a] || c->index[a] >= box.hi[a];
    return count;
}

char *element_at(const stow_view *view, const int64_t *index) {
    int64_t offset = 0;
    for (int a = 0; a < view->ndim; a++) offset += (index[a] - view->start[a]) * view->strides[a];
    return (char *)view->data + offset;
}

void copy_cells(const stow_view *to, const stow_view *from) {
    FOR_EACH_CELL(c, to->ndim, box_of_view(to)) {
        memcpy(element_at(to, c.index), element_at(from, c.index), (size_t)to->itemsize);
    }
}

void assert_cells_equal(const stow_view *to, const stow_view *from) {
    FOR_EACH_CELL(c, to->ndim, box_of_view(to)) {
        assert_that(!memcmp(element_at(to, c.index), element_at(from, c.index), to->itemsize),
                    "cell %s differs from the model", cell_text(&c));
    }
}
