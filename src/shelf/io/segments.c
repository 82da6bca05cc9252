/* A segment of a file as cells of an array, and as verified bytes. */
#include "array/runs.h"
#include "core/base/cpu.h"
#include "core/base/hash.h"
#include "shelf/io/schedule.h"

char *stow_segment_in_place(const stow_io_segment *segment) {
    const stow_array *array = segment->extent->array;
    if (!array || !array->local.data || array->spec.ndim == 0) return NULL;
    const stow_spec *spec = &array->spec;
    const stow_view *local = &array->local;
    int64_t strides[STOW_MAX_DIMS];
    stow_packed_strides(spec->ndim, spec->shape, spec->itemsize, spec->order, strides);
    int outer = stow_nested_axis(spec->order, spec->ndim, 0);
    for (int a = 0; a < spec->ndim; a++)
        if (local->strides[a] != strides[a] || (a != outer && local->shape[a] != spec->shape[a]))
            return NULL;
    int64_t offset = segment->start - local->start[outer] * strides[outer];
    if (offset < 0 || offset + segment->bytes > local->shape[outer] * strides[outer]) return NULL;
    return (char *)local->data + offset;
}

/* As the rank whose buffer has a segment: each one's does. */
enum { EVERY_RANK = -1 };

static stow_status plan_segment(stow_planner planner, stow_route *route,
                                const stow_io_segment *segment, int rank) {
    const stow_array *array = segment->extent->array;
    int64_t at = segment->start;
    for (stow_run s; stow_next_run(&array->spec, &at, segment->start + segment->bytes, &s);) {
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

static stow_route route_of(const stow_io_segment *segment, const stow_block *buffer,
                           bool to_array) {
    stow_end cells = {.array = segment->extent->array};
    stow_end bytes = {.origin = {buffer, 0, segment->at - segment->start}, .is_private = true};
    const stow_spec *spec = &cells.array->spec;
    stow_packed_strides(spec->ndim, spec->shape, spec->itemsize, spec->order, bytes.strides);
    return (stow_route){
        .to = to_array ? cells : bytes, .from = to_array ? bytes : cells, .is_pushed = to_array};
}

static stow_status route_round(const stow_schedule *schedule, const stow_block *buffer,
                               bool to_arrays, stow_exchange *exchange) {
    for (int i = 0; i < schedule->count; i++) {
        stow_load load;
        stow_aggregator_peek(schedule, i, &load);
        for (const stow_io_segment *s = load.segments; s < load.segments + load.count; s++) {
            if (!s->extent->array) continue;
            if (to_arrays ? stow_extent_is_cloned(s->extent)
                          : i == schedule->mine && stow_segment_in_place(s))
                continue;
            stow_route route = route_of(s, buffer, to_arrays);
            route.exchange = exchange;
            STOW_TRY(
                plan_segment(stow_route_planner(&route), &route, s, schedule->aggregators[i].rank));
        }
    }
    return STOW_OK;
}

/* A job that has filled its node must still be able to save its work. */
stow_status stow_schedule_exchange(stow_schedule *schedule, const stow_block *buffer,
                                   bool to_arrays, stow_caching caching, stow_status status) {
    for (;; schedule->only_messages = true) {
        stow_exchange x = {
            .team = schedule->team, .caching = caching, .only_messages = schedule->only_messages};
        stow_status result = stow_exchange_once(
            &x, status == STOW_OK ? route_round(schedule, buffer, to_arrays, &x) : status);
        if (result != STOW_ERR_MEMORY || schedule->only_messages) return result;
    }
}

/* From the first to the last segment of clones. */
static stow_io_segment span_of_clones(const stow_load *load) {
    stow_io_segment span = {0};
    for (const stow_io_segment *s = load->segments; s < load->segments + load->count; s++) {
        if (!stow_extent_is_cloned(s->extent)) continue;
        if (span.bytes == 0) span.at = s->at;
        span.bytes = s->at + s->bytes - span.at;
    }
    return span;
}

static stow_status keep_clones(stow_team *team, const stow_load *load, char *memory) {
    const stow_block buffer = {.pieces = &memory};
    stow_exchange x = {.team = team, .only_messages = true};
    stow_status status = STOW_OK;
    for (const stow_io_segment *s = load->segments; s < load->segments + load->count; s++) {
        if (status != STOW_OK || !stow_extent_is_cloned(s->extent)) continue;
        stow_route route = route_of(s, &buffer, true);
        route.exchange = &x;
        route.is_pushed = false;
        status = plan_segment(stow_route_planner(&route), &route, s, EVERY_RANK);
    }
    return stow_exchange_once(&x, status);
}

stow_status stow_schedule_broadcast(const stow_schedule *schedule, char *buffer, char *inbox) {
    for (int i = 0; i < schedule->count; i++) {
        stow_load load;
        stow_aggregator_peek(schedule, i, &load);
        const stow_io_segment span = span_of_clones(&load);
        if (span.bytes == 0) continue;
        char *memory = i == schedule->mine ? buffer : inbox;
        STOW_TRY(stow_team_broadcast(schedule->team, memory + span.at, span.bytes,
                                     schedule->aggregators[i].rank));
        STOW_TRY(keep_clones(schedule->team, &load, memory));
    }
    return STOW_OK;
}

/* Where a block that is this rank's alone can be read to, or NULL. The way through the buffer is
 * faster only with streaming stores. */
static char *sole_place(const stow_loader *u, const stow_io_segment *block) {
    if (!u->pushes || (u->streaming && stow_use_streaming_stores())) return NULL;
    const stow_layout *layout = block->extent->array->partition.layout;
    const bool may_have_clones =
        layout->kind == STOW_SPLAY_CLONE || layout->kind == STOW_SPLAY_CUSTOM;
    return may_have_clones ? NULL : stow_segment_in_place(block);
}

static stow_status read_block(stow_loader *u, const stow_io_segment *block,
                              const stow_location *location, uint64_t *hash) {
    char *place = sole_place(u, block), *data = place ? place : u->buffer->pieces[0] + block->at;
    STOW_TRY(stow_reader_fetch(&u->reader, location, block->start, block->bytes, data));
    stow_hasher hasher;
    stow_hasher_start(&hasher, data, block->bytes);
    if (u->pushes && !place && !(u->keeps_blocks && stow_extent_is_cloned(block->extent))) {
        stow_pusher pusher = {route_of(block, u->buffer, true), u->streaming, &hasher};
        stow_planner planner = stow_pusher_planner(&pusher);
        STOW_TRY(plan_segment(planner, &pusher.route, block, planner.rank));
    }
    *hash = stow_hasher_finish(&hasher);
    return STOW_OK;
}

static stow_status read_copy(stow_loader *u, const stow_io_segment *segment, int copy) {
    const stow_io_extent *extent = segment->extent;
    const stow_location *location = &extent->stored.copies[copy];
    stow_checksum checksums[STOW_BUFFER_BLOCKS];
    int64_t first = segment->start / STOW_BLOCK_BYTES, count = stow_block_count(segment->bytes);
    STOW_TRY(stow_reader_checksums(&u->reader, location, first, count, checksums));
    for (int64_t i = 0, at = 0; i < count; i++, at += STOW_BLOCK_BYTES) {
        stow_io_segment block = {extent, segment->start + at, stow_block_bytes(segment->bytes, i),
                                 u->keeps_blocks ? segment->at + at : 0};
        uint64_t hash = 0;
        STOW_TRY(read_block(u, &block, location, &hash));
        STOW_TRY(stow_reader_judge(&u->reader, extent->stored.name, location, first + i,
                                   checksums[i], hash));
    }
    return STOW_OK;
}

stow_status stow_segment_read(stow_loader *u, const stow_io_segment *segment) {
    stow_status status = read_copy(u, segment, 0);
    if (!stow_reader_turns_to_spare(&u->reader, &segment->extent->stored, status)) return status;
    return read_copy(u, segment, 1);
}
