#include "array/route.h"

#include "array/on_devices.h"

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
    if (stow_is_on_devices(array)) return (stow_end){0}; /* another rank's: see stage_end() */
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

/* This rank's cells on devices become room in the exchange's stage. */
static stow_status stage_end(const stow_route *route, const stow_array *array, const stow_box *box,
                             stow_direction direction, stow_end *end) {
    stow_stage *stage = &route->exchange->stage;
    stow_staging staging = {stage, array, route->skipped,
                            route->bytes ? route->bytes : array->spec.itemsize};
    stow_view room;
    int64_t at = 0;
    STOW_TRY(stow_stage_box(&staging, box, direction, &room, &at));
    *end = (stow_end){.origin = {&stage->block, 0, at - route->skipped}};
    memcpy(end->start, room.start, sizeof end->start);
    memcpy(end->strides, room.strides, sizeof end->strides);
    return STOW_OK;
}

static stow_status stage_ends(const stow_route *route, const stow_move *move, ends *e) {
    const int rank = route->exchange->team->rank;
    const stow_array *to = route->to.array, *from = route->from.array;
    if (stow_is_on_devices(from) && move->source == rank && !move->fixed)
        STOW_TRY(stage_end(route, from, &move->from, STOW_DOWNLOAD, &e->from));
    if (!stow_is_on_devices(to) || move->target != rank) return STOW_OK;
    stow_box written = {{0}, {0}};
    for (int s = 0; s < to->spec.ndim; s++) {
        written.lo[target_axis(route, s)] = move->to[s];
        written.hi[target_axis(route, s)] = move->to[s] + move->from.hi[s] - move->from.lo[s];
    }
    return stage_end(route, to, &written, STOW_UPLOAD, &e->to);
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
    memcpy(back.to_strides, t.from_strides, sizeof t.from_strides);
    memcpy(back.from_strides, t.to_strides, sizeof t.to_strides);
    return back;
}

static stow_status add_transfer(void *context, const stow_move *move) {
    const stow_route *route = context;
    if ((route->is_pushed && can_push(route, move)) || (route->adds_back && move->fixed))
        return STOW_OK;
    ends e = locate_ends(route, move);
    STOW_TRY(stage_ends(route, move, &e));
    stow_transfer t = transfer_of(route, move, &e);
    if (route->adds_back) t = reversed(t, route->to.array->spec.dtype);
    t.direct = stays_on_node(route->exchange->team, move) && !is_private(&route->from) &&
               !(route->packs_thin_boxes && contiguous_run(&t) < SHORTEST_DIRECT_RUN);
    return STOW_APPEND(&route->exchange->transfers, t);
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
    route->exchange->uses_devices |=
        stow_is_on_devices(route->to.array) || stow_is_on_devices(route->from.array);
    return (stow_planner){route->exchange->team->rank, add_transfer, route};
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
