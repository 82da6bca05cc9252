/* A portion of a file as cells of an array, and as verified bytes. */
#include "core/base/cpu.h"
#include "core/base/hash.h"
#include "shelf/lanes.h"
#include "shelf/stretch.h"

char *stow_portion_in_place(const stow_portion *portion) {
    const stow_array *array = portion->cargo->entry->array;
    if (!array || !array->local.data || array->spec.ndim == 0) return NULL;
    const stow_spec *spec = &array->spec;
    const stow_view *local = &array->local;
    int64_t strides[STOW_MAX_DIMS];
    stow_packed_strides(spec->ndim, spec->shape, spec->itemsize, spec->order, strides);
    int outer = stow_nested_axis(spec->order, spec->ndim, 0);
    for (int a = 0; a < spec->ndim; a++)
        if (local->strides[a] != strides[a] || (a != outer && local->shape[a] != spec->shape[a]))
            return NULL;
    int64_t offset = portion->start - local->start[outer] * strides[outer];
    if (offset < 0 || offset + portion->bytes > local->shape[outer] * strides[outer]) return NULL;
    return (char *)local->data + offset;
}

/* As the rank whose window has a portion: each one's does. */
enum { EVERY_RANK = -1 };

static stow_status plan_portion(stow_planner planner, stow_route *route,
                                const stow_portion *portion, int rank) {
    const stow_array *array = portion->cargo->entry->array;
    int64_t at = portion->start;
    for (stow_stretch s;
         stow_next_stretch(&array->spec, &at, portion->start + portion->bytes, &s);) {
        route->skipped = s.skipped;
        route->bytes = s.bytes;
        if (rank == EVERY_RANK)
            STOW_TRY(stow_moves_keep(&planner, &array->partition, &s.box));
        else if (route->to.array)
            STOW_TRY(stow_moves_spread(&planner, &array->partition, &s.box, rank));
        else
            STOW_TRY(stow_moves_collect(&planner, &array->partition, &s.box, rank));
    }
    return STOW_OK;
}

static stow_route route_of(const stow_portion *portion, const stow_block *window, bool to_array) {
    stow_end cells = {.array = portion->cargo->entry->array};
    stow_end bytes = {.origin = {window, 0, portion->at - portion->start}, .is_private = true};
    const stow_spec *spec = &cells.array->spec;
    stow_packed_strides(spec->ndim, spec->shape, spec->itemsize, spec->order, bytes.strides);
    return (stow_route){
        .to = to_array ? cells : bytes, .from = to_array ? bytes : cells, .is_pushed = to_array};
}

static stow_status route_round(const stow_lanes *lanes, const stow_block *window, bool to_arrays,
                               stow_exchange *exchange) {
    for (int i = 0; i < lanes->count; i++) {
        stow_window_load load;
        stow_lane_peek(lanes, i, &load);
        for (const stow_portion *s = load.portions; s < load.portions + load.count; s++) {
            if (s->cargo->is_carried || !s->cargo->entry->array) continue;
            if (to_arrays ? stow_cargo_is_cloned(s->cargo)
                          : i == lanes->mine && stow_portion_in_place(s))
                continue;
            stow_route route = route_of(s, window, to_arrays);
            route.exchange = exchange;
            STOW_TRY(plan_portion(stow_route_planner(&route), &route, s, lanes->lanes[i].rank));
        }
    }
    return STOW_OK;
}

/* A job that has filled its node must still be able to save its work. */
stow_status stow_lanes_exchange(stow_lanes *lanes, const stow_block *window, bool to_arrays,
                                stow_caching caching, stow_status status) {
    for (;; lanes->only_messages = true) {
        stow_exchange x = {
            .team = lanes->team, .caching = caching, .only_messages = lanes->only_messages};
        stow_status result = stow_exchange_once(
            &x, status == STOW_OK ? route_round(lanes, window, to_arrays, &x) : status);
        if (result != STOW_ERR_MEMORY || lanes->only_messages) return result;
    }
}

/* From the first to the last portion of clones. */
static stow_portion span_of_clones(const stow_window_load *load) {
    stow_portion span = {0};
    for (const stow_portion *s = load->portions; s < load->portions + load->count; s++) {
        if (!stow_cargo_is_cloned(s->cargo)) continue;
        if (span.bytes == 0) span.at = s->at;
        span.bytes = s->at + s->bytes - span.at;
    }
    return span;
}

static stow_status keep_clones(stow_team *team, const stow_window_load *load, char *memory) {
    const stow_block window = {.pieces = &memory};
    stow_exchange x = {.team = team, .only_messages = true};
    stow_status status = STOW_OK;
    for (const stow_portion *s = load->portions; s < load->portions + load->count; s++) {
        if (status != STOW_OK || !stow_cargo_is_cloned(s->cargo)) continue;
        stow_route route = route_of(s, &window, true);
        route.exchange = &x;
        route.is_pushed = false;
        status = plan_portion(stow_route_planner(&route), &route, s, EVERY_RANK);
    }
    return stow_exchange_once(&x, status);
}

stow_status stow_lanes_broadcast(const stow_lanes *lanes, char *window, char *inbox) {
    for (int i = 0; i < lanes->count; i++) {
        stow_window_load load;
        stow_lane_peek(lanes, i, &load);
        const stow_portion span = span_of_clones(&load);
        if (span.bytes == 0) continue;
        char *memory = i == lanes->mine ? window : inbox;
        STOW_TRY(
            stow_team_broadcast(lanes->team, memory + span.at, span.bytes, lanes->lanes[i].rank));
        STOW_TRY(keep_clones(lanes->team, &load, memory));
    }
    return STOW_OK;
}

/* Where a block that is this rank's alone can be read to, or NULL. The way through the window is
 * faster only with streaming stores. */
static char *sole_place(const stow_unloader *u, const stow_portion *block) {
    if (!u->pushes || (u->streaming && stow_use_streaming_stores())) return NULL;
    const stow_layout *layout = block->cargo->entry->array->partition.layout;
    const bool may_have_clones =
        layout->kind == STOW_SPLAY_CLONE || layout->kind == STOW_SPLAY_CUSTOM;
    return may_have_clones ? NULL : stow_portion_in_place(block);
}

static stow_status read_block(stow_unloader *u, const stow_portion *block, uint64_t *hash) {
    char *place = sole_place(u, block), *data = place ? place : u->window->pieces[0] + block->at;
    STOW_TRY(stow_reader_fetch(&u->reader, &block->cargo->berth, block->start, block->bytes, data));
    stow_hasher hasher;
    stow_hasher_start(&hasher, data, block->bytes);
    if (u->pushes && !place && !(u->keeps_blocks && stow_cargo_is_cloned(block->cargo))) {
        stow_pusher pusher = {route_of(block, u->window, true), u->streaming, &hasher};
        stow_planner planner = stow_pusher_planner(&pusher);
        STOW_TRY(plan_portion(planner, &pusher.route, block, planner.rank));
    }
    *hash = stow_hasher_finish(&hasher);
    return STOW_OK;
}

stow_status stow_portion_read(stow_unloader *u, const stow_portion *portion) {
    const stow_cargo *cargo = portion->cargo;
    stow_checksum rows[STOW_WINDOW_BLOCKS];
    int64_t first = portion->start / STOW_BLOCK_BYTES, count = stow_block_count(portion->bytes);
    STOW_TRY(stow_reader_rows(&u->reader, &cargo->berth, first, count, rows));
    for (int64_t i = 0, at = 0; i < count; i++, at += STOW_BLOCK_BYTES) {
        stow_portion block = {cargo, portion->start + at,
                              stow_min64(STOW_BLOCK_BYTES, portion->bytes - at),
                              u->keeps_blocks ? portion->at + at : 0};
        uint64_t hash = 0;
        STOW_TRY(read_block(u, &block, &hash));
        STOW_TRY(
            stow_reader_judge(&u->reader, cargo->entry, &cargo->berth, first + i, rows[i], hash));
    }
    return STOW_OK;
}
