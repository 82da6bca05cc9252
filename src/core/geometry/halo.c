#include "core/geometry/halo.h"

#include <stdlib.h>

stow_status stow_check_axis(const stow_axis *axis, int number) {
    for (int side = 0; side < 2; side++) {
        if (axis->width[side] < 0 || axis->width[side] > STOW_MAX_GHOST_WIDTH)
            return STOW_FAIL(STOW_ERR_ARGUMENT, "axis %d has ghost width %d; it may be 0 to %d",
                             number, axis->width[side], STOW_MAX_GHOST_WIDTH);
        if ((unsigned)axis->boundary[side] > STOW_BOUNDARY_FIXED)
            return STOW_FAIL(STOW_ERR_ARGUMENT, "axis %d: %d is not a kind of boundary", number,
                             (int)axis->boundary[side]);
    }
    if ((axis->boundary[0] == STOW_BOUNDARY_PERIODIC) !=
        (axis->boundary[1] == STOW_BOUNDARY_PERIODIC))
        return STOW_FAIL(STOW_ERR_ARGUMENT, "axis %d is periodic on one side only", number);
    if ((unsigned)axis->centring > STOW_NODE_CENTRED)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "axis %d: %d is not a kind of centring", number,
                         (int)axis->centring);
    return STOW_CHECK_RESERVED(axis, "an axis");
}

static int64_t widest(const stow_axis *axis) { return stow_max64(axis->width[0], axis->width[1]); }

static int64_t modulo(int64_t index, int64_t period) { return (index % period + period) % period; }

/* A stretch of indices that repeats a range of cells, or has one fixed value, or is left alone. */
typedef struct stretch {
    int64_t cell, length; /* what the first index repeats, and for how long it goes on so */
    bool flipped;
    stow_boundary end; /* OPEN or FIXED if it repeats no cell */
    int side;          /* of that boundary */
} stretch;

/* Follows an index through the boundaries. */
static stretch fold(const stow_axis *axis, int64_t extent, int64_t index) {
    int64_t shared = axis->centring == STOW_NODE_CENTRED, period = stow_max64(extent - shared, 1);
    stretch s = {index, 1, false, STOW_BOUNDARY_PERIODIC, 0};
    if (axis->boundary[0] == STOW_BOUNDARY_PERIODIC && (index < 0 || index >= extent)) {
        s.cell = modulo(index, period);
        s.length = period - s.cell;
        return s;
    }
    if (axis->boundary[0] == STOW_BOUNDARY_MIRROR && axis->boundary[1] == STOW_BOUNDARY_MIRROR)
        s.cell = extent == 1 ? 0 : modulo(index, 2 * period);
    for (; s.cell < 0 || s.cell >= extent; s.flipped = !s.flipped) {
        s.side = s.cell >= extent;
        if (axis->boundary[s.side] != STOW_BOUNDARY_MIRROR) {
            s.end = axis->boundary[s.side];
            bool heads_inwards = s.flipped == s.side;
            s.length = !heads_inwards ? INT64_MAX : s.side ? s.cell - extent + 1 : -s.cell;
            return s;
        }
        s.cell = (s.side ? 2 * extent - 1 - shared : shared - 1) - s.cell;
    }
    s.length = s.flipped ? s.cell + 1 : extent - s.cell;
    return s;
}

/* The margin of one reader, walked axis by axis. */
typedef struct margin_walk {
    const stow_planner *planner;
    const stow_halo *halo;
    stow_box box, tile, source_box;
    stow_move wanted;
} margin_walk;

static stow_status walk_axis(margin_walk *w, int a, int margins);

static stow_status walk_interval(margin_walk *w, int a, int margins, int64_t lo, int64_t hi) {
    int64_t extent = w->halo->partition->layout->shape[a];
    int fixed_before = w->wanted.fixed;
    for (int64_t at = lo, length = 0; at < hi; at += length) {
        stretch s = fold(&w->halo->axis[a], extent, at);
        length = stow_min64(hi - at, s.length);
        int64_t first = s.flipped ? s.cell + 1 - length : s.cell;
        bool is_fixed = s.end == STOW_BOUNDARY_FIXED;
        if (s.end == STOW_BOUNDARY_OPEN || (is_fixed && w->wanted.target != w->planner->rank))
            continue;
        if (!is_fixed && (first >= w->source_box.hi[a] || first + length <= w->source_box.lo[a]))
            continue;
        w->wanted.from.lo[a] = first;
        w->wanted.from.hi[a] = first + length;
        w->wanted.to[a] = at;
        w->wanted.flipped = (w->wanted.flipped & ~(1U << a)) | (unsigned)s.flipped << a;
        w->wanted.fixed = is_fixed ? stow_fixed_number(a, s.side) : fixed_before;
        STOW_TRY(walk_axis(w, a + 1, margins));
    }
    w->wanted.fixed = fixed_before;
    return STOW_OK;
}

static stow_status emit_stretches(const margin_walk *w) {
    if (w->wanted.fixed) return w->planner->emit(w->planner->context, &w->wanted);
    return stow_moves_fetch(w->planner, w->halo->partition, &w->wanted);
}

/* `margins` counts the earlier axes on which the walk is outside the tile. */
static stow_status walk_axis(margin_walk *w, int a, int margins) {
    if (a == w->halo->partition->layout->ndim) return margins > 0 ? emit_stretches(w) : STOW_OK;
    const int *width =
        w->halo->widths ? w->halo->widths[w->wanted.target].of[a] : w->halo->axis[a].width;
    int64_t lo = w->box.lo[a], hi = w->box.hi[a];
    if (margins == 0 || w->halo->corners) {
        if (lo == w->tile.lo[a]) STOW_TRY(walk_interval(w, a, margins + 1, lo - width[0], lo));
        if (hi == w->tile.hi[a]) STOW_TRY(walk_interval(w, a, margins + 1, hi, hi + width[1]));
    }
    return walk_interval(w, a, margins, lo, hi);
}

static stow_status walk_margin(const stow_planner *planner, const stow_halo *halo, int reader) {
    const stow_partition *partition = halo->partition;
    const stow_layout *layout = partition->layout;
    margin_walk w = {
        .planner = planner,
        .halo = halo,
        .box = stow_partition_box(partition, reader),
        .tile = stow_partition_tile(partition, reader),
        .source_box = reader == planner->rank ? stow_whole_box(layout->ndim, layout->shape)
                                              : stow_partition_box(partition, planner->rank),
        .wanted = {.source = reader, .target = reader},
    };
    return stow_box_count(layout->ndim, &w.box) > 0 ? walk_axis(&w, 0, 0) : STOW_OK;
}

static stow_box grown(const stow_halo *halo, stow_box box) {
    for (int a = 0; a < halo->partition->layout->ndim; a++) {
        box.lo[a] -= widest(&halo->axis[a]);
        box.hi[a] += widest(&halo->axis[a]);
    }
    return box;
}

/* Whoever reads a cell owns one within a ghost's width of it, measured around periodic axes.
 * Mirrors only shorten that distance. */
static stow_status find_readers(const stow_halo *halo, int rank, stow_box region, int a,
                                stow_ints *readers) {
    const stow_partition *partition = halo->partition;
    if (a == partition->layout->ndim)
        return stow_find_readers(partition, rank, partition, &region, readers);
    int64_t extent = partition->layout->shape[a], lo = region.lo[a], hi = region.hi[a];
    if (halo->axis[a].boundary[0] == STOW_BOUNDARY_PERIODIC) {
        if (halo->axis[a].centring == STOW_NODE_CENTRED) lo--, hi++; /* the wrap skips a point */
        region.lo[a] = hi - lo >= extent ? 0 : modulo(lo, extent);
        region.hi[a] = region.lo[a] + stow_min64(hi - lo, extent);
        if (region.hi[a] > extent) {
            STOW_TRY(find_readers(halo, rank, region, a + 1, readers));
            region.lo[a] = 0;
            region.hi[a] -= extent;
        }
    }
    return find_readers(halo, rank, region, a + 1, readers);
}

stow_status stow_moves_ghosts(const stow_planner *planner, const stow_halo *halo) {
    stow_box box = stow_partition_box(halo->partition, planner->rank);
    if (stow_box_count(halo->partition->layout->ndim, &box) == 0) return STOW_OK;
    stow_ints readers = {0};
    stow_status status = find_readers(halo, planner->rank, grown(halo, box), 0, &readers);
    stow_ints_make_set(&readers);
    for (int64_t i = 0; i < readers.count && status == STOW_OK; i++)
        status = walk_margin(planner, halo, readers.items[i]);
    free(readers.items);
    return status;
}

stow_status stow_halo_tile_neighbours(const stow_halo *halo, int rank, stow_ints *neighbours) {
    const stow_partition *partition = halo->partition;
    int ndim = partition->layout->ndim, node = partition->nodes->node_of[rank];
    stow_box box = stow_partition_box(partition, rank), reach = grown(halo, box);
    if (!partition->by_node || stow_box_count(ndim, &box) == 0) return STOW_OK;
    for (int local = 0; local < stow_node_size(partition->nodes, node); local++) {
        int other = stow_node_rank(partition->nodes, node, local);
        box = stow_partition_box(partition, other);
        if (other != rank && stow_box_intersect(ndim, &box, &reach, NULL))
            STOW_TRY(STOW_APPEND(neighbours, other));
    }
    return STOW_OK;
}

bool stow_halo_needs_neighbours_margin(const stow_halo *halo, int rank) {
    stow_box box = stow_partition_box(halo->partition, rank);
    stow_box tile = stow_partition_tile(halo->partition, rank);
    for (int a = 0; a < halo->partition->layout->ndim; a++) {
        int64_t below = box.lo[a] - tile.lo[a], above = tile.hi[a] - box.hi[a];
        if (below > 0 && below < halo->axis[a].width[0]) return true;
        if (above > 0 && above < halo->axis[a].width[1]) return true;
    }
    return halo->corners;
}
