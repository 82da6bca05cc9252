/* A segment of a file as cells of an array, and as verified bytes. */
#include "core/hash.h"
#include "shelf/lanes.h"

char *stow_segment_in_place(const stow_segment *segment) {
    const stow_array *array = segment->cargo->entry->array;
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

/* A segment is a few boxes of whole elements, and perhaps part of an element at each end. */
static stow_status plan_segment(stow_planner planner, stow_route *route,
                                const stow_segment *segment, int rank) {
    const stow_array *array = segment->cargo->entry->array;
    const stow_spec *spec = &array->spec;
    for (int64_t at = segment->start, end = at + segment->bytes; at < end;) {
        route->skipped = at % spec->itemsize;
        route->bytes = stow_min64(spec->itemsize - route->skipped, end - at);
        int64_t limit = route->bytes < spec->itemsize ? 1 : (end - at) / spec->itemsize;
        stow_box box =
            stow_leading_box(spec->ndim, spec->shape, spec->order, at / spec->itemsize, limit);
        if (route->to.array)
            STOW_TRY(stow_moves_spread(&planner, &array->partition, &box, rank));
        else
            STOW_TRY(stow_moves_collect(&planner, &array->partition, &box, rank));
        at += route->bytes * stow_box_count(spec->ndim, &box);
    }
    return STOW_OK;
}

static stow_route route_of(const stow_segment *segment, const stow_block *window, bool to_array) {
    stow_end cells = {.array = segment->cargo->entry->array};
    stow_end bytes = {.origin = {window, 0, segment->at - segment->start}, .is_private = true};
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
        for (const stow_segment *s = load.segments; s < load.segments + load.count; s++) {
            if (!s->cargo->entry->array) continue;
            if (!to_arrays && i == lanes->mine && stow_segment_in_place(s)) continue;
            stow_route route = route_of(s, window, to_arrays);
            route.exchange = exchange;
            STOW_TRY(plan_segment(stow_route_planner(&route), &route, s, lanes->lanes[i].rank));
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

static stow_status read_block(const stow_reader *reader, const stow_segment *block,
                              uint64_t *hash) {
    char *data = reader->window->pieces[0] + block->at;
    STOW_TRY(stow_file_read(reader->file, data, block->bytes,
                            block->cargo->entry->berth.offset + block->start));
    stow_hasher hasher;
    stow_hasher_start(&hasher, data, block->bytes);
    if (reader->pushes) {
        stow_pusher pusher = {route_of(block, reader->window, true), reader->streaming, &hasher};
        stow_planner planner = stow_pusher_planner(&pusher);
        STOW_TRY(plan_segment(planner, &pusher.route, block, planner.rank));
    }
    *hash = stow_hasher_finish(&hasher);
    return STOW_OK;
}

stow_status stow_segment_read(const stow_reader *reader, const stow_segment *segment) {
    const stow_entry *entry = segment->cargo->entry;
    stow_checksum rows[STOW_WINDOW_BLOCKS];
    const int64_t row_bytes = sizeof *rows, first_block = segment->start / STOW_BLOCK_BYTES;
    int64_t count = stow_divide_up(segment->bytes, STOW_BLOCK_BYTES);
    int64_t first_row = entry->berth.first_row + first_block;
    STOW_TRY(stow_file_read(reader->file, rows, count * row_bytes,
                            reader->table_offset + first_row * row_bytes));
    for (int64_t i = 0, at = 0; i < count; i++, at += STOW_BLOCK_BYTES) {
        stow_segment block = {segment->cargo, segment->start + at,
                              stow_min64(STOW_BLOCK_BYTES, segment->bytes - at),
                              reader->keeps_blocks ? segment->at + at : 0};
        uint64_t hash = 0;
        STOW_TRY(read_block(reader, &block, &hash));
        bool row_is_whole = stow_row_is_whole(rows[i], first_row + i);
        if (!row_is_whole || hash != rows[i].of_block)
            return STOW_FAIL(STOW_ERR_DAMAGED, "%s is damaged: block %" PRId64 " of \"%s\" %s",
                             reader->file->path.text, first_block + i, entry->name,
                             row_is_whole ? "fails its checksum" : "has a damaged checksum");
    }
    return STOW_OK;
}
