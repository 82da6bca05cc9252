#include "support/wrapped.h"

#include "support/numbers.h"
#include "support/property.h"
#include "support/random.h"

#include <string.h>

bool should_wrap(const stow_view *type) { return one_in(4) && stow_view_count(type) > 0; }

static stow_box random_box_of_rank(const crew *c, const stow_view *type) {
    splay_tables tables;
    stow_splay splay = random_splay(type->ndim, type->shape, c->size, &tables);
    stow_layout *layout = NULL;
    stow_box box;
    assert_ok(
        stow_layout_create(&splay, type->ndim, type->shape, random_order(), c->size, &layout));
    assert_ok(stow_layout_box(layout, c->rank, &box));
    stow_layout_destroy(layout);
    return box;
}

static stow_wrap_options random_options(const stow_view *type, stow_order order) {
    stow_spec spec = {.dtype = type->dtype, .ndim = type->ndim};
    memcpy(spec.shape, type->shape, sizeof spec.shape);
    if (!one_in(8)) choose_ghosts(&spec);
    stow_wrap_options options = {.corners = spec.corners, .clones = true, .order = order};
    memcpy(options.axis, spec.axis, sizeof options.axis);
    return options;
}

/* Narrows some of the ghosts, and makes room for the rest. */
static buffer buffer_around(const stow_view *type, const stow_box *box, stow_axis *axis) {
    stow_view room = {.dtype = type->dtype, .itemsize = type->itemsize, .ndim = type->ndim};
    for (int a = 0; a < room.ndim; a++) {
        int *width = axis[a].width;
        for (int side = 0; side < 2; side++)
            if (one_in(3)) width[side] = random_below(width[side] + 1);
        room.shape[a] = box->hi[a] - box->lo[a] + width[0] + width[1];
    }
    buffer b = random_buffer(room);
    if (type->dtype != STOW_OPAQUE)
        b.view.data = (char *)b.view.data - (uintptr_t)b.view.data % LARGEST_NUMBER_BYTES;
    free_after_case(b.memory);
    return b;
}

wrapping random_wrapping(const crew *c, const stow_view *type, stow_order order) {
    wrapping w = {.box = random_box_of_rank(c, type)};
    w.options = random_options(type, order);
    uint64_t seed = random_bits();
    random_seed(seed + 1 + (uint64_t)c->rank);
    w.memory = buffer_around(type, &w.box, w.options.axis);
    random_seed(seed);
    return w;
}

stow_array *wrap_random_buffer(const crew *c, const stow_view *type, stow_order order,
                               buffer *mine) {
    const wrapping w = random_wrapping(c, type, order);
    stow_array *array = NULL;
    assert_ok(stow_array_wrap(c->team, &w.memory.view, &w.box, &w.options, &array));
    *mine = w.memory;
    for (int a = 0; a < type->ndim; a++)
        mine->view.start[a] = w.box.lo[a] - w.options.axis[a].width[0];
    return array;
}

stow_array *random_wrapped_array(const crew *c, const stow_view *type, stow_order order) {
    buffer mine;
    return wrap_random_buffer(c, type, order, &mine);
}

stow_array *random_array_in_any_memory(const crew *c, const stow_view *type) {
    return should_wrap(type) ? random_wrapped_array(c, type, random_order())
                             : random_array(c, type);
}
