#include "core/geometry/partition.h"

#include "core/base/hash.h"
#include "core/geometry/derive.h"

#include <stdlib.h>

/* Within a node the ranks respect what the splay keeps whole. */
static unsigned axes_to_slice(const stow_splay *splay, int ndim, stow_order order) {
    if (splay->kind == STOW_SPLAY_EQUAL) return 1U << stow_nested_axis(order, ndim, 0);
    unsigned axes = 0;
    for (int a = 0; a < ndim; a++)
        if (splay->grid[a] != 1 && !splay->derive[a].is_new) axes |= 1U << a;
    return axes ? axes : (1U << ndim) - 1;
}

/* A parent without slices leaves the array its own. They are listed all the same, so that the array
 * hashes as its like does, which derives from it. */
static stow_status follow_parents_slices(stow_partition *partition, const stow_splay *splay) {
    const stow_partition *parent = splay->parent->partition;
    const stow_nodes *nodes = partition->nodes;
    if (parent && parent->layout->ndim == 0) parent = NULL;
    if (parent &&
        (parent->by_node != partition->by_node || (parent->by_node && parent->nodes != nodes)))
        return STOW_FAIL(STOW_ERR_MISMATCH, "a derived splay needs the grain of its parent, and at "
                                            "node grain its team too");
    if (!partition->by_node) return STOW_OK;
    const stow_partition own = *partition, *model = parent ? parent : &own;
    partition->slice_axes = calloc((size_t)nodes->count, sizeof *partition->slice_axes);
    partition->slice_starts = calloc((size_t)nodes->rank_count, sizeof *partition->slice_starts);
    if (!partition->slice_axes || !partition->slice_starts) return STOW_NO_MEMORY();
    for (int rank = 0; rank < nodes->rank_count; rank++) {
        int node = nodes->node_of[rank], axis = stow_partition_slice_axis(model, node);
        int64_t start = stow_partition_box(model, rank).lo[axis];
        partition->slice_axes[node] = parent ? stow_derived_axis(splay, axis) : axis;
        partition->slice_starts[rank] =
            parent ? stow_derived_place(partition->layout, splay, axis, start) : start;
    }
    return STOW_OK;
}

static uint64_t hash_of(const stow_partition *partition) {
    const stow_nodes *nodes = partition->nodes;
    uint64_t hash = stow_layout_hash(partition->layout);
    if (!partition->by_node) return hash;
    if (!partition->slice_starts)
        return STOW_HASH(partition->sliced_axes, STOW_HASH(partition->order, hash));
    hash = stow_hash(partition->slice_axes, (size_t)nodes->count * sizeof(int), hash);
    return stow_hash(partition->slice_starts, (size_t)nodes->rank_count * sizeof(int64_t), hash);
}

stow_status stow_partition_init(stow_partition *partition, const stow_nodes *nodes,
                                const stow_splay *splay, int ndim, const int64_t *shape,
                                stow_order order, bool by_node) {
    /* A box of no dimensions cannot be empty, so every rank holds the one element. */
    *partition = (stow_partition){.nodes = nodes, .by_node = by_node && ndim > 0, .order = order};
    int parts = partition->by_node ? nodes->count : nodes->rank_count;
    stow_status status = stow_layout_make(splay, ndim, shape, order, parts,
                                          partition->by_node ? NULL : nodes, &partition->layout);
    if (status != STOW_OK && partition->by_node)
        stow_explain(status, "at node grain the parts are the %d nodes", parts);
    STOW_TRY(status);
    partition->layout->partition = partition;
    if (partition->by_node) partition->sliced_axes = axes_to_slice(splay, ndim, order);
    if (splay->parent && ndim > 0) STOW_TRY(follow_parents_slices(partition, splay));
    partition->hash = hash_of(partition);
    return STOW_OK;
}

void stow_partition_free(stow_partition *partition) {
    stow_layout_destroy(partition->layout);
    free(partition->slice_axes);
    free(partition->slice_starts);
}

static int part_of(const stow_partition *partition, int rank) {
    return partition->by_node ? partition->nodes->node_of[rank] : rank;
}

/* The outermost axis that gives every rank something, or else the longest. */
static int slice_axis(const stow_partition *partition, const stow_box *tile, int node) {
    if (partition->slice_axes) return partition->slice_axes[node];
    int ndim = partition->layout->ndim, longest = -1,
        ranks = stow_node_size(partition->nodes, node);
    for (int depth = 0; depth < ndim; depth++) {
        int a = stow_nested_axis(partition->order, ndim, depth);
        if (!(partition->sliced_axes >> a & 1)) continue;
        int64_t extent = tile->hi[a] - tile->lo[a];
        if (extent >= ranks) return a;
        if (longest < 0 || extent > tile->hi[longest] - tile->lo[longest]) longest = a;
    }
    return longest < 0 ? 0 : longest;
}

int stow_partition_slice_axis(const stow_partition *partition, int node) {
    stow_box tile = stow_layout_part(partition->layout, node);
    return slice_axis(partition, &tile, node);
}

stow_box stow_partition_tile(const stow_partition *partition, int rank) {
    return stow_layout_part(partition->layout, part_of(partition, rank));
}

/* Where the slice of the node's rank `local` begins; for one rank more, where the tile ends. */
static int64_t slice_start(const stow_partition *partition, const stow_box *tile, int axis,
                           int node, int local) {
    int ranks = stow_node_size(partition->nodes, node);
    if (partition->slice_starts && local < ranks)
        return partition->slice_starts[stow_node_rank(partition->nodes, node, local)];
    return tile->lo[axis] + stow_even_cut(tile->hi[axis] - tile->lo[axis], ranks, local);
}

stow_box stow_partition_box(const stow_partition *partition, int rank) {
    stow_box tile = stow_partition_tile(partition, rank), box = tile;
    if (!partition->by_node) return box;
    int node = part_of(partition, rank), local = partition->nodes->local_of[rank];
    int a = slice_axis(partition, &tile, node);
    box.lo[a] = slice_start(partition, &tile, a, node, local);
    box.hi[a] = slice_start(partition, &tile, a, node, local + 1);
    return box;
}

bool stow_partition_is_first_clone(const stow_partition *partition, int rank) {
    int part = part_of(partition, rank);
    return stow_layout_clone(partition->layout, part, 0) == part;
}

/* The reader's own part, or else one on its node; other readers spread over the clones. */
static int nearest_clone(const stow_partition *partition, int part, int reader) {
    const stow_layout *layout = partition->layout;
    int count = stow_layout_clone_count(layout, part), first = stow_layout_clone(layout, part, 0);
    if (count == 1 || reader < 0) return first;
    int own = part_of(partition, reader);
    if (stow_layout_clone(layout, own, 0) == first) return own;
    for (int i = 0; i < count && !partition->by_node; i++) {
        int clone = stow_layout_clone(layout, part, i);
        if (partition->nodes->node_of[clone] == partition->nodes->node_of[reader]) return clone;
    }
    return stow_layout_clone(layout, part, own % count);
}

bool stow_partition_serves(const stow_partition *partition, int rank, int reader) {
    int part = part_of(partition, rank);
    return nearest_clone(partition, part, reader) == part;
}

typedef struct walk {
    const stow_partition *partition;
    const stow_box *region;
    int reader;
    stow_visitor *visit;
    void *context;
} walk;

static stow_status visit_ranks_of_part(const walk *w, int part) {
    const stow_partition *partition = w->partition;
    if (!partition->by_node) return w->visit(w->context, part);
    stow_box tile = stow_layout_part(partition->layout, part);
    int ranks = stow_node_size(partition->nodes, part), a = slice_axis(partition, &tile, part);
    for (int local = 0; local < ranks; local++) {
        int64_t lo = stow_max64(slice_start(partition, &tile, a, part, local), w->region->lo[a]);
        int64_t hi =
            stow_min64(slice_start(partition, &tile, a, part, local + 1), w->region->hi[a]);
        if (lo < hi) STOW_TRY(w->visit(w->context, stow_node_rank(partition->nodes, part, local)));
    }
    return STOW_OK;
}

static stow_status visit_nearest_clone(void *context, int part) {
    const walk *w = context;
    return visit_ranks_of_part(w, nearest_clone(w->partition, part, w->reader));
}

static stow_status visit_all_clones(void *context, int part) {
    const walk *w = context;
    const stow_layout *layout = w->partition->layout;
    for (int i = 0; i < stow_layout_clone_count(layout, part); i++)
        STOW_TRY(visit_ranks_of_part(w, stow_layout_clone(layout, part, i)));
    return STOW_OK;
}

stow_status stow_partition_visit_sources(const stow_partition *partition, int reader,
                                         const stow_box *region, stow_visitor *visit,
                                         void *context) {
    walk w = {partition, region, reader, visit, context};
    return stow_layout_visit(partition->layout, region, visit_nearest_clone, &w);
}

stow_status stow_partition_visit_owners(const stow_partition *partition, const stow_box *region,
                                        stow_visitor *visit, void *context) {
    walk w = {partition, region, -1, visit, context};
    return stow_layout_visit(partition->layout, region, visit_all_clones, &w);
}
