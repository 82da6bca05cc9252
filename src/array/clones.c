#include "array/clones.h"

#include "core/base/hash.h"
#include "core/copy/view.h"

#define PIECE_BYTES (256 * STOW_KIB)

stow_status stow_hash_cells(const stow_view *cells, const stow_array *array, uint64_t *hash) {
    const int64_t count = stow_view_count(cells);
    const int64_t most = stow_min64(stow_divide_up(PIECE_BYTES, cells->itemsize), count);
    const stow_order order = array ? array->spec.order : STOW_ROW_MAJOR;
    stow_view part = {malloc((size_t)(most * cells->itemsize) + 1), cells->dtype, cells->ndim,
                      .itemsize = cells->itemsize};
    stow_status status = part.data ? STOW_OK : STOW_NO_MEMORY();
    *hash = stow_hash(cells->shape, (size_t)cells->ndim * sizeof *cells->shape, cells->dtype);
    for (int64_t first = 0; first < count && status == STOW_OK; first += stow_view_count(&part)) {
        const stow_box box = stow_leading_box(part.ndim, cells->shape, order, first, most);
        stow_box_shape(part.ndim, &box, part.shape);
        for (int a = 0; a < part.ndim; a++) part.start[a] = cells->start[a] + box.lo[a];
        stow_packed_strides(part.ndim, part.shape, part.itemsize, order, part.strides);
        const stow_box placed = stow_view_box(&part);
        const stow_view from = stow_view_of_box(cells, &placed);
        if (array)
            status = stow_array_read_cells(array, &part);
        else
            stow_copy_elements(&part, &from);
        *hash = stow_hash(part.data, (size_t)(stow_view_count(&part) * part.itemsize), *hash);
    }
    free(part.data);
    return status;
}

/* The first of n clones counts 1 - n times and the others once, so equal ones add up to zero. */
stow_status stow_weigh_clone(const stow_array *array, int64_t *weight) {
    const stow_team *team = array->team;
    const stow_partition *partition = &array->partition;
    const int part = partition->by_node ? team->node : team->rank;
    const int clones = stow_layout_clone_count(partition->layout, part);
    if (clones < 2 || (partition->by_node && team->local != 0)) return STOW_OK;
    const stow_box box = stow_partition_tile(partition, team->rank);
    const stow_view tile =
        partition->by_node ? stow_array_tile_of(array, team->rank) : array->local;
    const stow_view cells = stow_view_of_box(&tile, &box);
    uint64_t hash = 0;
    if (stow_view_count(&cells) > 0)
        STOW_TRY(stow_hash_cells(&cells, partition->by_node ? NULL : array, &hash));
    const int first = stow_layout_clone(partition->layout, part, 0); /* so sets cannot cancel */
    *weight = (int64_t)(STOW_HASH(first, hash) >> 24) * (first == part ? 1 - clones : 1);
    return STOW_OK;
}
