#include "field.h"

#include "pattern.h"

#include <string.h>

field field_create(const work *w, bool has_ghosts) {
    stow_spec spec = slab_spec(w, 0);
    spec.memory = STOW_MEMORY_DEVICE;
    for (int a = 0; a < w->ndim && has_ghosts; a++) spec.axis[a] = (stow_axis)STOW_PERIODIC(1);
    field f = {.work = w, .staged = slab_view(w, 0)};
    f.staged.data = w->rig->staging;
    if (has_ghosts) f.staged = slab_within_ghosts(f.staged, w->rig->staging);
    STOW_CHECK(stow_array_create(w->team, &spec, &f.array));
    REQUIRE(stow_array_device_tile_count(f.array) == 1);
    REQUIRE(stow_queue_native(stow_array_queue(f.array, 0)) == w->rig->queue);

    const stow_device_view tile = stow_device_array_view(stow_array_device_tile(f.array, 0));
    const int64_t size = sizeof(double), edge = w->shape[0];
    REQUIRE(edge >= CUBE_TILE && (edge & (edge - 1)) == 0);
    f.buffer = tile.buffer;
    f.cube = (cube){.first = tile.offset / size,
                    .plane = tile.cells.strides[0] / size,
                    .row = tile.cells.strides[1] / size,
                    .edge = (unsigned)edge,
                    .edge_log2 = (unsigned)__builtin_ctzll((unsigned long long)edge)};
    REQUIRE(has_ghosts || f.cube.plane == edge * edge);
    return f;
}

static stow_device_array *whole_tile(const field *f) {
    return stow_array_device_tile_with_ghosts(f->array, 0);
}

static stow_view whole_staging(const field *f) {
    stow_view whole = stow_device_array_view(whole_tile(f)).cells;
    whole.data = f->work->rig->staging;
    memcpy(whole.strides, f->staged.strides, sizeof whole.strides);
    return whole;
}

void field_load(const field *f, void (*fill)(const work *w, stow_view cells)) {
    const stow_view whole = whole_staging(f);
    pattern_spoil(whole);
    if (fill) fill(f->work, f->staged);
    STOW_CHECK(stow_device_array_set(whole_tile(f), &whole, NULL));
}

stow_view field_fetch(const field *f) {
    const stow_view whole = whole_staging(f);
    STOW_CHECK(stow_device_array_get(whole_tile(f), &whole, NULL));
    return f->staged;
}
