#include "array/handle/tile.h"

#include "array/handle/spec.h"
#include "core/copy/view.h"

static void padded_shape(const stow_spec *spec, const stow_box *box, int64_t *shape) {
    for (int a = 0; a < spec->ndim; a++)
        shape[a] = box->hi[a] - box->lo[a] + spec->axis[a].width[0] + spec->axis[a].width[1];
}

stow_status stow_tile_check(const stow_spec *spec, const stow_box *box) {
    int64_t shape[STOW_MAX_DIMS] = {0};
    padded_shape(spec, box, shape);
    STOW_TRY(stow_explain(stow_check_shape(spec->ndim, shape, spec->itemsize), "with its ghosts"));
    if (!stow_spec_has_strides(spec)) return STOW_OK;
    STOW_TRY(stow_check_reach(spec->ndim, shape, spec->strides));
    if (stow_box_count(spec->ndim, box) == 0 ||
        stow_strides_nest(spec->ndim, shape, spec->strides, spec->itemsize))
        return STOW_OK;
    return STOW_FAIL(STOW_ERR_ARGUMENT,
                     "strides %s, in bytes, leave too little room for a tile of %s with its ghosts",
                     stow_tuple_text(spec->ndim, spec->strides).text,
                     stow_tuple_text(spec->ndim, shape).text);
}

stow_tile stow_tile_of(const stow_spec *spec, const stow_box *box) {
    stow_tile tile = {.box = *box};
    int64_t shape[STOW_MAX_DIMS] = {0}, lowest, highest, ghosts_before = 0;
    padded_shape(spec, box, shape);
    if (stow_spec_has_strides(spec))
        for (int a = 0; a < spec->ndim; a++) tile.strides[a] = spec->strides[a];
    else
        stow_packed_strides(spec->ndim, shape, spec->itemsize, spec->order, tile.strides);
    if (stow_box_count(spec->ndim, box) == 0) return tile;
    stow_strides_reach(spec->ndim, shape, tile.strides, &lowest, &highest);
    for (int a = 0; a < spec->ndim; a++) ghosts_before += spec->axis[a].width[0] * tile.strides[a];
    tile.first = stow_round_up(ghosts_before - lowest, spec->alignment);
    tile.bytes = tile.first - ghosts_before + highest + spec->itemsize;
    return tile;
}

/* Where the share of the node's rank `local` begins: at its slice if the slices follow each other
 * in memory, and otherwise so that the shares are equal. */
static int64_t share_start(const stow_spec *spec, const stow_partition *partition,
                           const stow_tile *tile, int node, int local) {
    int ranks = stow_node_size(partition->nodes, node);
    int axis = stow_partition_slice_axis(partition, node);
    bool slices_in_order = local > 0 && local < ranks;
    for (int a = 0; a < spec->ndim; a++)
        slices_in_order &= stow_abs64(tile->strides[a]) <= tile->strides[axis];
    if (!slices_in_order) return stow_even_cut(tile->bytes, ranks, local);
    stow_box slice = stow_partition_box(partition, stow_node_rank(partition->nodes, node, local));
    int64_t rows = slice.lo[axis] - tile->box.lo[axis];
    return stow_min64(tile->first + rows * tile->strides[axis], tile->bytes);
}

int64_t stow_tile_share(const stow_spec *spec, const stow_partition *partition, int rank) {
    stow_box box = stow_partition_tile(partition, rank);
    stow_tile tile = stow_tile_of(spec, &box);
    if (!partition->by_node) return tile.bytes;
    int node = partition->nodes->node_of[rank], local = partition->nodes->local_of[rank];
    return share_start(spec, partition, &tile, node, local + 1) -
           share_start(spec, partition, &tile, node, local);
}
