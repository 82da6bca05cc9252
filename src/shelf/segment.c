/* A segment of a file as cells of an array, and as verified bytes. */
#include "core/hash.h"
#include "shelf/lanes.h"

char *stow_segment_in_place(const stow_segment *segment, bool written) {
    const stow_array *array = segment->cargo->entry->array;
    if (!array || !array->local.data || array->spec.ndim == 0) return NULL;
    const stow_spec *spec = &array->spec;
    const stow_view *local = &array->local;
    if (written && stow_partition_clone_count(&array->partition, array->team->rank) > 1)
        return NULL;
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
static stow_status route_segment(stow_route *route, const stow_segment *segment, int rank) {
    const stow_array *array = segment->cargo->entry->array;
    const stow_spec *spec = &array->spec;
    stow_planner planner = stow_route_planner(route);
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

stow_status stow_lanes_route(const stow_lanes *lanes, const stow_block *windows, bool to_arrays,
                             stow_exchange *exchange) {
    for (int i = 0; i < lanes->count; i++) {
        int rank = lanes->lanes[i].rank,
            piece = to_arrays ? exchange->team->nodes.local_of[rank] : 0;
        stow_window_load load;
        stow_lane_peek(lanes, i, &load);
        for (const stow_segment *s = load.segments; s < load.segments + load.count; s++) {
            stow_end cells = {.array = s->cargo->entry->array};
            if (!cells.array || (i == lanes->mine && stow_segment_in_place(s, to_arrays))) continue;
            const stow_spec *spec = &cells.array->spec;
            stow_end window = {.origin = {windows, piece, s->at - s->start}};
            stow_packed_strides(spec->ndim, spec->shape, spec->itemsize, spec->order,
                                window.strides);
            stow_route route = {.exchange = exchange,
                                .to = to_arrays ? cells : window,
                                .from = to_arrays ? window : cells};
            STOW_TRY(route_segment(&route, s, rank));
        }
    }
    return STOW_OK;
}

stow_checksum stow_checksum_row(uint64_t of_block, int64_t row) {
    return (stow_checksum){of_block, STOW_HASH(of_block, (uint64_t)row)};
}

stow_status stow_segment_read(const stow_segment *segment, const stow_file *file,
                              int64_t table_offset, const stow_berth *berth, char *data) {
    stow_checksum rows[STOW_WINDOW_BLOCKS];
    const int64_t row_bytes = sizeof *rows, first_block = segment->start / STOW_BLOCK_BYTES;
    int64_t count = stow_divide_up(segment->bytes, STOW_BLOCK_BYTES);
    int64_t first_row = berth->first_row + first_block;
    STOW_TRY(stow_file_read(file, rows, count * row_bytes, table_offset + first_row * row_bytes));
    for (int64_t i = 0; i < count; i++) {
        int64_t at = i * STOW_BLOCK_BYTES,
                bytes = stow_min64(STOW_BLOCK_BYTES, segment->bytes - at);
        STOW_TRY(stow_file_read(file, data + at, bytes, berth->offset + segment->start + at));
        bool row_is_whole =
            stow_checksum_row(rows[i].of_block, first_row + i).of_row == rows[i].of_row;
        if (!row_is_whole || stow_hash(data + at, (size_t)bytes, 0) != rows[i].of_block)
            return STOW_FAIL(STOW_ERR_DAMAGED, "%s is damaged: block %" PRId64 " of \"%s\" %s",
                             file->path.text, first_block + i, segment->cargo->entry->name,
                             row_is_whole ? "fails its checksum" : "has a damaged checksum");
    }
    return STOW_OK;
}
