#include "core/geometry/moves.h"

#include <stdlib.h>

typedef struct request {
    const stow_planner *planner;
    const stow_partition *partition;
    const stow_move *whole;
} request;

/* Emits the part of the request that lies in the box of `owner`. */
static stow_status emit_part(const request *r, int owner, int source, int target) {
    const stow_move *whole = r->whole;
    int ndim = r->partition->layout->ndim;
    stow_box owned = stow_partition_box(r->partition, owner);
    stow_move part = {.source = source, .target = target, .flipped = whole->flipped};
    if (!stow_box_intersect(ndim, &whole->from, &owned, &part.from)) return STOW_OK;
    for (int a = 0; a < ndim; a++)
        part.to[a] = whole->to[a] + (whole->flipped >> a & 1 ? whole->from.hi[a] - part.from.hi[a]
                                                             : part.from.lo[a] - whole->from.lo[a]);
    return r->planner->emit(r->planner->context, &part);
}

static stow_status emit_from_owner(void *context, int owner) {
    const request *r = context;
    return emit_part(r, owner, owner, r->whole->target);
}

static stow_status emit_to_owner(void *context, int owner) {
    const request *r = context;
    return emit_part(r, owner, r->whole->source, owner);
}

stow_status stow_moves_fetch(const stow_planner *planner, const stow_partition *source,
                             const stow_move *wanted) {
    request r = {planner, source, wanted};
    if (wanted->target == planner->rank)
        return stow_partition_visit_sources(source, planner->rank, &wanted->from, emit_from_owner,
                                            &r);
    if (!stow_partition_serves(source, planner->rank, wanted->target)) return STOW_OK;
    return emit_from_owner(&r, planner->rank);
}

static stow_move in_place(const stow_box *region, int rank) {
    stow_move move = {.source = rank, .target = rank, .from = *region};
    for (int a = 0; a < STOW_MAX_DIMS; a++) move.to[a] = region->lo[a];
    return move;
}

stow_status stow_moves_collect(const stow_planner *planner, const stow_partition *source,
                               const stow_box *region, int collector) {
    stow_move wanted = in_place(region, collector);
    return stow_moves_fetch(planner, source, &wanted);
}

stow_status stow_moves_spread(const stow_planner *planner, const stow_partition *target,
                              const stow_box *region, int sender) {
    stow_move offered = in_place(region, sender);
    request r = {planner, target, &offered};
    if (sender != planner->rank) return emit_to_owner(&r, planner->rank);
    return stow_partition_visit_owners(target, region, emit_to_owner, &r);
}

stow_status stow_moves_keep(const stow_planner *planner, const stow_partition *target,
                            const stow_box *region) {
    stow_move offered = in_place(region, planner->rank);
    return emit_to_owner(&(request){planner, target, &offered}, planner->rank);
}

stow_status stow_find_readers(const stow_partition *source, int rank, const stow_partition *target,
                              const stow_box *region, stow_ints *readers) {
    if (source->layout->kind != STOW_SPLAY_CLONE)
        return stow_partition_visit_owners(target, region, stow_append_member, readers);
    /* Everybody has a clone at hand, so only the ranks that share this one read it. */
    if (!source->by_node) return STOW_APPEND(readers, rank);
    int node = source->nodes->node_of[rank];
    for (int local = 0; local < stow_node_size(source->nodes, node); local++)
        STOW_TRY(STOW_APPEND(readers, stow_node_rank(source->nodes, node, local)));
    return STOW_OK;
}

static stow_status fetch_for_reader(const stow_planner *planner, const stow_partition *target,
                                    const stow_partition *source, const stow_box_map *mapping,
                                    int reader) {
    int ndim = target->layout->ndim;
    stow_box box = stow_partition_box(target, reader);
    if (!stow_box_intersect(ndim, &box, &mapping->to, &box)) return STOW_OK;
    stow_move wanted = {.target = reader};
    for (int a = 0; a < ndim; a++) {
        int s = mapping->axes[a];
        wanted.from.lo[s] = box.lo[a] - mapping->to.lo[a] + mapping->from.lo[s];
        wanted.from.hi[s] = box.hi[a] - mapping->to.lo[a] + mapping->from.lo[s];
        wanted.to[s] = box.lo[a];
    }
    return stow_moves_fetch(planner, source, &wanted);
}

static stow_status find_copy_readers(int rank, const stow_partition *target,
                                     const stow_partition *source, const stow_box_map *mapping,
                                     stow_ints *readers) {
    int ndim = source->layout->ndim;
    stow_box mine = stow_partition_box(source, rank), image = {{0}, {0}};
    STOW_TRY(STOW_APPEND(readers, rank));
    if (!stow_box_intersect(ndim, &mine, &mapping->from, &mine)) return STOW_OK;
    for (int a = 0; a < ndim; a++) {
        int s = mapping->axes[a];
        image.lo[a] = mine.lo[s] - mapping->from.lo[s] + mapping->to.lo[a];
        image.hi[a] = mine.hi[s] - mapping->from.lo[s] + mapping->to.lo[a];
    }
    return stow_find_readers(source, rank, target, &image, readers);
}

stow_status stow_moves_copy(const stow_planner *planner, const stow_partition *target,
                            const stow_partition *source, const stow_box_map *mapping) {
    stow_ints readers = {0};
    stow_status status = find_copy_readers(planner->rank, target, source, mapping, &readers);
    stow_ints_make_set(&readers);
    for (int64_t i = 0; i < readers.count && status == STOW_OK; i++)
        status = fetch_for_reader(planner, target, source, mapping, readers.items[i]);
    free(readers.items);
    return status;
}
