/* Making a stored spec fit the present ranks. */
#include "array/handle/spec.h"
#include "shelf/shelf.h"

#include <string.h>

/* The first part of a grid is its largest. */
static bool fits(const stow_shelf *shelf, const stow_spec *spec) {
    stow_partition partition;
    bool has_room =
        stow_partition_init(&partition, &shelf->team->nodes, &spec->splay, spec->ndim, spec->shape,
                            spec->order, spec->grain == STOW_GRAIN_NODE) == STOW_OK;
    bool is_even = has_room && partition.layout->kind <= STOW_SPLAY_EQUAL && !spec->splay.parts;
    for (int part = 0; has_room && part < (is_even ? 1 : partition.layout->parts); part++) {
        stow_box box = stow_layout_part(partition.layout, part);
        has_room = stow_tile_check(spec, &box) == STOW_OK;
    }
    stow_partition_free(&partition);
    return has_room;
}

/* A grid for another number of ranks still says which axes were kept whole. */
static void refit_splay(const stow_shelf *shelf, stow_spec *spec) {
    stow_splay_kind kind = spec->splay.kind;
    if (kind == STOW_SPLAY_RAGGED) return;
    if (kind == STOW_SPLAY_CUTS || kind == STOW_SPLAY_CUSTOM || kind == STOW_SPLAY_DERIVED)
        spec->splay = (stow_splay){0};
    if (fits(shelf, spec)) return;
    for (int a = 0; a < spec->ndim; a++) spec->splay.grid[a] = spec->splay.grid[a] == 1;
    if (!fits(shelf, spec)) spec->splay = (stow_splay){0};
}

static bool is_set(const stow_splay *splay) {
    bool has_tables = splay->function || splay->parts || splay->parent || splay->rows;
    for (int a = 0; a < STOW_MAX_DIMS; a++) has_tables |= splay->grid[a] || splay->cuts[a];
    return splay->kind || splay->placement || has_tables;
}

/* The same dataset, as a column-major program sees it. */
static stow_spec reverse_axes(const stow_spec *row_major) {
    stow_spec spec = *row_major;
    spec.order = STOW_COLUMN_MAJOR;
    for (int a = 0, b = spec.ndim - 1; b >= 0; a++, b--) {
        spec.shape[a] = row_major->shape[b];
        spec.strides[a] = row_major->strides[b];
        spec.axis[a] = row_major->axis[b];
        spec.splay.grid[a] = row_major->splay.grid[b];
    }
    stow_placement placement = row_major->splay.placement;
    if (placement == STOW_PLACE_ROW_MAJOR) spec.splay.placement = STOW_PLACE_COLUMN_MAJOR;
    if (placement == STOW_PLACE_COLUMN_MAJOR) spec.splay.placement = STOW_PLACE_ROW_MAJOR;
    return spec;
}

stow_spec stow_shelf_refit(const stow_shelf *shelf, const stow_spec *stored,
                           const stow_spec *changes) {
    static const stow_spec none;
    if (!changes) changes = &none;
    bool reverses = changes->order == STOW_COLUMN_MAJOR && stored->order == STOW_ROW_MAJOR;
    const stow_spec model = reverses ? reverse_axes(stored) : *stored;
    stow_spec spec = model;
    memset(spec.strides, 0, sizeof spec.strides);
    spec.corners |= changes->corners;
    spec.uninitialised = changes->uninitialised;
    spec.global_access = changes->global_access;
    spec.memory = changes->memory;
    if (changes->alignment) spec.alignment = changes->alignment;
    for (int a = 0; a < spec.ndim; a++)
        if (changes->axis[a].width[0] || changes->axis[a].width[1]) spec.axis[a] = changes->axis[a];
    if (changes->grain || changes->memory || is_set(&changes->splay)) spec.grain = changes->grain;
    if (is_set(&changes->splay))
        spec.splay = changes->splay;
    else
        refit_splay(shelf, &spec);
    stow_spec strided = spec;
    memcpy(strided.strides, model.strides, sizeof strided.strides);
    return stow_spec_has_strides(stored) && fits(shelf, &strided) ? strided : spec;
}
