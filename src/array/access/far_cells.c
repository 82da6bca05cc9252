/* The cells of a list that go through MPI, grouped by owner and in the order of its memory. */
#include "array/access/lists.h"
#include "array/access/request.h"

#include <stdlib.h>

typedef struct cargo {
    stow_far_cells cells;
    stow_view values;
    char *buffer; /* an element for each different cell */
} cargo;

static int by_place(const void *a, const void *b) {
    const stow_far_cell *x = a, *y = b;
    if (x->owner != y->owner) return x->owner < y->owner ? -1 : 1;
    if (x->offset != y->offset) return x->offset < y->offset ? -1 : 1;
    return x->position < y->position ? -1 : 1;
}

static bool repeats(const cargo *c, int64_t i) {
    const stow_far_cell *cell = &c->cells.items[i];
    return i > 0 && cell[-1].owner == cell->owner && cell[-1].offset == cell->offset;
}

static void unload(void *context, bool delivers) {
    cargo *c = context;
    for (int64_t i = 0, slot = -1; i < c->cells.count && delivers; i++) {
        slot += !repeats(c, i);
        stow_copy_item(stow_value_at(&c->values, c->cells.items[i].position),
                       c->buffer + slot * c->values.itemsize, c->values.itemsize);
    }
    free(c->cells.items);
    free(c->buffer);
}

static void load(const stow_operation *operation, const cargo *c) {
    stow_strided update = {0}, scaling = {0};
    if (operation->action == STOW_UPDATING) stow_combine_singly(&update, &operation->update);
    if (operation->is_scaled) stow_combine_singly(&scaling, &operation->scaling);
    for (int64_t i = 0, slot = -1; i < c->cells.count; i++) {
        slot += !repeats(c, i);
        char *to = c->buffer + slot * c->values.itemsize;
        const char *from = stow_value_at(&c->values, c->cells.items[i].position);
        const stow_strided *how = repeats(c, i) ? &update : &scaling;
        if (how->function)
            stow_strided_run(how, to, from);
        else
            stow_copy_item(to, from, c->values.itemsize);
    }
}

stow_status stow_far_cells_send(const stow_operation *operation, stow_far_cells cells,
                                const stow_view *values, stow_request **request) {
    if (!(*request = stow_request_create(operation, sizeof(cargo), unload))) {
        free(cells.items);
        return STOW_ERR_MEMORY;
    }
    cargo *c = (*request)->cargo;
    *c = (cargo){cells, *values, malloc((size_t)(cells.count * values->itemsize))};
    if (!c->buffer) return STOW_NO_MEMORY();
    qsort(cells.items, (size_t)cells.count, sizeof *cells.items, by_place);
    if (operation->action != STOW_GETTING) load(operation, c);
    stow_runs runs = {operation, *request, .buffer = c->buffer};
    for (int64_t i = 0; i < cells.count; i++) {
        if (cells.items[i].owner != runs.owner) STOW_TRY(stow_runs_issue(&runs));
        runs.owner = cells.items[i].owner;
        if (!repeats(c, i)) STOW_TRY(stow_runs_add(&runs, cells.items[i].offset, values->itemsize));
    }
    return stow_runs_issue(&runs);
}
