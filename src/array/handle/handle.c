#include "array/handle/handle.h"

#include "core/copy/view.h"

int stow_array_piece(const stow_array *array, int rank) {
    return array->partition.by_node || array->is_private ? 0 : array->team->nodes.local_of[rank];
}

stow_view stow_array_tile_of(const stow_array *array, int rank) {
    if (array->is_wrapped) return array->local;
    const stow_spec *spec = &array->spec;
    stow_box box = stow_partition_tile(&array->partition, rank);
    stow_tile tile = stow_tile_of(spec, &box);
    stow_view view = {.dtype = spec->dtype, .ndim = spec->ndim, .itemsize = spec->itemsize};
    if (tile.bytes > 0 && !stow_is_on_devices(array))
        view.data = array->storage.pieces[stow_array_piece(array, rank)] + tile.first;
    for (int a = 0; a < spec->ndim; a++) {
        view.shape[a] = box.hi[a] - box.lo[a];
        view.strides[a] = tile.strides[a];
        view.start[a] = box.lo[a];
    }
    return view;
}

stow_view stow_array_cells_of(const stow_array *array, int rank) {
    stow_view tile = stow_array_tile_of(array, rank);
    stow_box box = stow_partition_box(&array->partition, rank);
    return stow_view_of_box(&tile, &box);
}
