#include "array/route.h"

#include "array/split.h"

#include <string.h>

/* A reader that takes less than this from each of another core's cache lines is better served by a
 * packed copy, and the owner keeps the lines that it is about to write. */
enum { SHORTEST_DIRECT_RUN = 128 };

/* Another rank's is never addressed, so this serves for any rank. */
static stow_end own_private_tile(const stow_array *array) {
    const stow_view *local = &array->local;
    int64_t first = local->data ? (char *)local->data - array->storage.pieces[0] : 0;
    stow_end located = {.origin = {&array->storage, 0, first}};
    for (int a = 0; a < local->ndim; a++) {
        located.strides[a] = local->strides[a];
        located.start[a] = local->start[a];
    }
    return located;
}

static stow_end fixed_value(const stow_array *array, int number) {
    return (stow_end){
        .origin = {&array->fixed_block, 0, number * (int64_t)sizeof *array->fixed_values}};
}

/* An array's end becomes a buffer: the tile of `rank`. */
static stow_end locate_end(const stow_end *end, int rank) {
    if (!end->array) return *end;
    const stow_array *array = end->array;
    if (stow_is_on_devices(array)) return (stow_end){0}; /* see locate_tile() */
    if (array->is_private) return own_private_tile(array);
    stow_box box = stow_partition_tile(&array->partition, rank);
    stow_tile tile = stow_tile_of(&array->spec, &box);
    stow_end located = {.origin = {&array->storage, stow_array_piece(array, rank), tile.first}};
    for (int a = 0; a < array->spec.ndim; a++) {
        located.strides[a] = tile.strides[a];
        located.start[a] = box.lo[a];
    }
    return located;
}

static int target_axis(const stow_route *route, int source_axis) {
    int a = route->axes ? 0 : source_axis;
    while (route->axes && route->axes[a] != source_axis) a++;
    return a;
}

static int64_t contiguous_run(const stow_transfer *t) {
    for (int a = 0; a < t->ndim; a++)
        if (t->from_strides[a] == t->itemsize) return t->itemsize * t->shape[a];
    return t->itemsize;
}

/* A move's two ends, as buffers. */
typedef struct ends {
    stow_end to, from;
} ends;

static ends locate_ends(const stow_route *route, const stow_move *move) {
    return (ends){locate_end(&route->to, move->target),
                  move->fixed ? fixed_value(route->to.array, move->fixed)
                              : locate_end(&route->from, move->source)};
}

/* Only this rank's tiles are addressed. */
static stow_port locate_tile(const stow_array *array, int rank, int position, stow_end *end) {
    if (!stow_is_on_devices(array)) return (stow_port){0};
    stow_port port = {.key = stow_tiling_of(array, rank).first_key + (uint64_t)position};
    if (rank != array->team->rank) return port;
    port.tile = (stow_tile_place){&array->tiles, position};
    const stow_view *cells = &stow_tile_at(port.tile)->cells->view.cells;
    memcpy(end->start, cells->start, sizeof end->start);
    memcpy(end->strides, cells->strides, sizeof end->strides);
    return port;
}

static stow_transfer transfer_of(const stow_route *route, const stow_move *move, const ends *e) {
    const stow_spec *spec = &(route->from.array ? route->from.array : route->to.array)->spec;
    const stow_end to = e->to, from = e->from;
    stow_transfer t = {.source = move->source, .target = move->target, .ndim = spec->ndim};
    t.itemsize = route->bytes ? route->bytes : spec->itemsize;
    t.to = to.origin;
    t.from = from.origin;
    t.to.offset += route->skipped;
    t.from.offset += route->skipped;
    for (int depth = 0; depth < t.ndim; depth++) {
        int s = stow_nested_axis(spec->order, t.ndim, depth), a = target_axis(route, s);
        bool flipped = move->flipped >> s & 1;
        t.shape[depth] = move->from.hi[s] - move->from.lo[s];
        t.to.offset += (move->to[s] - to.start[a]) * to.strides[a];
        t.to_strides[depth] = to.strides[a];
        t.from.offset +=
            ((flipped ? move->from.hi[s] - 1 : move->from.lo[s]) - from.start[s]) * from.strides[s];
        t.from_strides[depth] = flipped ? -from.strides[s] : from.strides[s];
    }
    return t;
}

static bool stays_on_node(const stow_team *team, const stow_move *move) {
    return team->nodes.node_of[move->source] == team->nodes.node_of[move->target];
}

static bool is_private(const stow_end *end) {
    return end->array ? end->array->is_private : end->is_private;
}

static bool can_push(const stow_route *route, const stow_move *move) {
    if (stow_is_on_devices(route->to.array)) return false;
    if (is_private(&route->to)) return move->source == move->target;
    return stays_on_node(route->to.array->team, move);
}

static stow_transfer reversed(stow_transfer t, stow_dtype added_as) {
    stow_transfer back = t;
    back.added_as = added_as;
    back.source = t.target;
    back.target = t.source;
    back.to = t.from;
    back.from = t.to;
    back.to_port = t.from_port;
    back.from_port = t.to_port;
    memcpy(back.to_strides, t.from_strides, sizeof t.from_strides);
    memcpy(back.from_strides, t.to_strides, sizeof t.to_strides);
    return back;
}

static stow_status add_transfer(const stow_route *route, const stow_move *move, int source_tile,
                                int target_tile) {
    ends e = locate_ends(route, move);
    const stow_port to = locate_tile(route->to.array, move->target, target_tile, &e.to);
    const stow_port from = move->fixed
                               ? (stow_port){.key = to.key}
                               : locate_tile(route->from.array, move->source, source_tile, &e.from);
    stow_transfer t = transfer_of(route, move, &e);
    t.to_port = to;
    t.from_port = from;
    if (route->adds_back) {
        t = reversed(t, route->to.array->spec.dtype);
        t.written = move->from;
    }
    t.direct = stays_on_node(route->exchange->team, move) && !is_private(&route->from) &&
               !(route->packs_thin_boxes && contiguous_run(&t) < SHORTEST_DIRECT_RUN);
    return STOW_APPEND(&route->exchange->transfers, t);
}

static stow_status add_move(void *context, const stow_move *move) {
    const stow_route *route = context;
    if ((route->is_pushed && can_push(route, move)) || (route->adds_back && move->fixed))
        return STOW_OK;
    if (!route->exchange->uses_devices) return add_transfer(route, move, 0, 0);
    return stow_split_move(route, move, add_transfer);
}

stow_status stow_route_inner_ghosts(const stow_route *route) {
    return stow_split_inner_ghosts(route, add_transfer);
}

static stow_status push(void *context, const stow_move *move) {
    const stow_pusher *pusher = context;
    if (!can_push(&pusher->route, move)) return STOW_OK;
    ends e = locate_ends(&pusher->route, move);
    stow_transfer t = transfer_of(&pusher->route, move, &e);
    stow_strided copy;
    stow_strided_compile(&copy, t.ndim, t.shape, t.itemsize, t.to_strides, t.from_strides,
                         pusher->streaming);
    copy.plane.hasher = pusher->hasher;
    stow_strided_run(&copy, stow_locate(t.to, NULL), stow_locate(t.from, NULL));
    return STOW_OK;
}

stow_planner stow_pusher_planner(stow_pusher *pusher) {
    return (stow_planner){pusher->route.to.array->team->rank, push, pusher};
}

stow_planner stow_route_planner(stow_route *route) {
    const bool to = stow_is_on_devices(route->to.array),
               from = stow_is_on_devices(route->from.array);
    route->exchange->uses_devices |= to || from;
    route->exchange->joins_devices |= to && from;
    return (stow_planner){route->exchange->team->rank, add_move, route};
}

stow_status stow_route_share_tile(stow_exchange *exchange, const stow_array *array) {
    const stow_team *team = array->team;
    if (!array->partition.by_node) return STOW_OK;
    exchange->needs_their_writes = true;
    for (int local = 0; local < team->node_size; local++)
        if (local != team->local)
            STOW_TRY(
                STOW_APPEND(&exchange->sharers, stow_node_rank(&team->nodes, team->node, local)));
    return STOW_OK;
}
