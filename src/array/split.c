#include "array/split.h"

static int64_t extent(const stow_move *move, int axis) {
    return move->from.hi[axis] - move->from.lo[axis];
}

/* Drops so many cells, if positive, from the low and the high end of what is read along an axis.
 * False if none are left. */
static bool trim_source(stow_move *move, int axis, int64_t low, int64_t high) {
    low = stow_max64(low, 0);
    high = stow_max64(high, 0);
    move->from.lo[axis] += low;
    move->from.hi[axis] -= high;
    move->to[axis] += move->flipped >> axis & 1 ? high : low;
    return extent(move, axis) > 0;
}

/* Keeps what is written from `lo` to `hi` along an axis of the source. */
static bool keep_written(stow_move *move, int axis, int64_t lo, int64_t hi) {
    const int64_t low = lo - move->to[axis], high = move->to[axis] + extent(move, axis) - hi;
    return move->flipped >> axis & 1 ? trim_source(move, axis, high, low)
                                     : trim_source(move, axis, low, high);
}

static stow_tiling tiling_at(const stow_end *end, int rank) {
    return end->array ? stow_tiling_of(end->array, rank) : (stow_tiling){.count = 1};
}

static stow_status split_source(const stow_route *route, const stow_move *move, int target_tile,
                                stow_tile_mover *emit) {
    const stow_tiling source = tiling_at(&route->from, move->source);
    if (source.count == 1 || move->fixed) return emit(route, move, 0, target_tile);
    for (int i = 0, a = source.axis; i < source.count; i++) {
        const stow_box tile = stow_tiling_box(&source, i);
        stow_move part = *move;
        if (trim_source(&part, a, tile.lo[a] - move->from.lo[a], move->from.hi[a] - tile.hi[a]))
            STOW_TRY(emit(route, &part, i, target_tile));
    }
    return STOW_OK;
}

/* Whether it writes ghosts beyond the rank's cells along an axis of the source. */
static bool reaches_beyond(const stow_move *move, const stow_box *cells, int axis) {
    return move->to[axis] < cells->lo[axis] ||
           move->to[axis] + extent(move, axis) > cells->hi[axis];
}

/* Ghosts beside the rank's cells are, further along the cut, the corners of a tile. */
stow_status stow_split_move(const stow_route *route, const stow_move *move, stow_tile_mover *emit) {
    const stow_tiling target = tiling_at(&route->to, move->target);
    if (target.count == 1) return split_source(route, move, 0, emit);
    const stow_spec *spec = &route->to.array->spec;
    const int a = target.axis, source_axis = route->axes ? route->axes[a] : a;
    const bool fills_margins =
        route->halo && (route->halo->corners || reaches_beyond(move, &target.box, a));
    for (int i = 0; i < target.count; i++) {
        const stow_box tile = stow_tiling_box(&target, i);
        const int *width = fills_margins ? spec->axis[a].width : (int[]){0, 0};
        stow_move part = *move;
        if (keep_written(&part, source_axis, tile.lo[a] - width[0], tile.hi[a] + width[1]))
            STOW_TRY(split_source(route, &part, i, emit));
    }
    return STOW_OK;
}

stow_status stow_split_inner_ghosts(const stow_route *route, stow_tile_mover *emit) {
    const stow_array *array = route->to.array;
    const int rank = array->team->rank;
    const stow_tiling own = stow_tiling_of(array, rank);
    for (int i = 0, a = own.axis; i < own.count && own.count > 1; i++) {
        const stow_box tile = stow_tiling_box(&own, i);
        for (int side = 0; side < 2; side++) {
            stow_move move = {.source = rank, .target = rank, .from = own.box};
            for (int axis = 0; axis < array->spec.ndim; axis++) move.to[axis] = own.box.lo[axis];
            const int width = array->spec.axis[a].width[side];
            const int64_t lo = side ? tile.hi[a] : tile.lo[a] - width;
            if (keep_written(&move, a, lo, lo + width))
                STOW_TRY(split_source(route, &move, i, emit));
        }
    }
    return STOW_OK;
}
