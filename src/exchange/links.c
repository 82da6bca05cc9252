/* From a list of transfers to links, chunks and compiled copies. The two ends of a link run the
 * same steps on the same list, and so cut it into the same chunks. */
#include "core/combine.h"
#include "exchange/exchange.h"

#include <stdlib.h>

#define BUFFER_BUDGET (8 * STOW_MIB) /* for one slot of every link in one direction */
#define SMALLEST_CHUNK (64 * STOW_KIB)
#define LARGEST_CHUNK STOW_MIB

enum { COMFORTABLE_EXTENT = 64, LARGEST_NUMBER_BYTES = 16 };

typedef struct builder {
    stow_exchange *exchange;
    stow_link *link;
    int64_t chunk_limit;
    bool streaming;
} builder;

static int64_t bytes_of(const stow_transfer *t) {
    return t->itemsize * stow_shape_count(t->ndim, t->shape);
}

static bool same_memory(stow_address a, stow_address b) {
    return a.block == b.block && a.piece == b.piece;
}

static bool pair_steps(stow_step *step, const stow_step *twin) {
    return same_memory(step->to, twin->to) && same_memory(step->from, twin->from) &&
           stow_strided_pair(&step->copy, &twin->copy, twin->to.offset - step->to.offset,
                             twin->from.offset - step->from.offset);
}

/* `chunk` is the one that is being filled. */
static stow_status compile_step(const builder *b, stow_chunk *chunk, const stow_transfer *t,
                                bool streaming) {
    stow_step step = {.to = t->to, .from = t->from};
    stow_strided_compile(&step.copy, t->ndim, t->shape, t->itemsize, t->to_strides, t->from_strides,
                         streaming);
    if (t->added_as && t->target == b->exchange->team->rank)
        stow_strided_make_combining(&step.copy,
                                    &(stow_formula){.rule = STOW_RULE_SUM, .dtype = t->added_as});
    if (chunk->end_step > chunk->first_step &&
        pair_steps(&b->exchange->steps.items[chunk->end_step - 1], &step))
        return STOW_OK;
    chunk->end_step++;
    return STOW_APPEND(&b->exchange->steps, step);
}

/* Leaves the first `kept` of an axis in `t`, and gives the rest. Axis -1 is an element's bytes. */
static stow_transfer cut_transfer(stow_transfer *t, int axis, int64_t kept) {
    stow_transfer rest = *t;
    *(axis >= 0 ? &t->shape[axis] : &t->itemsize) = kept;
    *(axis >= 0 ? &rest.shape[axis] : &rest.itemsize) -= kept;
    rest.to.offset += kept * (axis >= 0 ? t->to_strides[axis] : 1);
    rest.from.offset += kept * (axis >= 0 ? t->from_strides[axis] : 1);
    return rest;
}

/* Turns an address in the stage into one in a device's piece. If the transfer reaches over more
 * than one slab, it gives instead the axis to cut it on, with how much to keep. Otherwise -1. */
static int find_slab(const stow_stage *stage, const stow_transfer *t, const int64_t *strides,
                     stow_address *address, int64_t *kept) {
    if (address->block != &stage->block) return -1;
    int64_t lowest = address->offset, span = 0;
    int outermost = -1;
    for (int a = 0; a < t->ndim; a++) {
        if (t->shape[a] == 1) continue;
        lowest += stow_min64(strides[a], 0) * (t->shape[a] - 1);
        span += llabs(strides[a]) * (t->shape[a] - 1);
        if (outermost < 0 || llabs(strides[a]) > llabs(strides[outermost])) outermost = a;
    }
    const stow_slab *slab = stow_stage_slab(stage, lowest);
    int64_t room = slab->at + slab->bytes - lowest;
    if (outermost < 0 || span < room) {
        *address =
            (stow_address){&stage->block, slab->device, slab->place + address->offset - slab->at};
        return -1;
    }
    int64_t rows = stow_divide_up(room, llabs(strides[outermost]));
    *kept = strides[outermost] > 0 ? rows : t->shape[outermost] - rows;
    return outermost;
}

static stow_status add_step(const builder *b, stow_chunk *chunk, const stow_transfer *t,
                            bool streaming) {
    const stow_stage *stage = &b->exchange->stage;
    if (stage->bytes == 0) return compile_step(b, chunk, t, streaming);
    stow_transfer part = *t;
    int64_t kept = 0;
    int axis = find_slab(stage, t, t->to_strides, &part.to, &kept);
    if (axis < 0) axis = find_slab(stage, t, t->from_strides, &part.from, &kept);
    if (axis < 0) return compile_step(b, chunk, &part, streaming);
    part = *t;
    stow_transfer rest = cut_transfer(&part, axis, kept);
    STOW_TRY(add_step(b, chunk, &part, streaming));
    return add_step(b, chunk, &rest, streaming);
}

static stow_status open_chunk(const builder *b) {
    stow_chunk chunk = {b->exchange->steps.count, b->exchange->steps.count, 0};
    b->link->chunk_count++;
    return STOW_APPEND(&b->exchange->chunks, chunk);
}

static stow_chunk *last_chunk(const builder *b) {
    return &b->exchange->chunks.items[b->exchange->chunks.count - 1];
}

/* Outer axes first, but not down to slivers, which would make a transposition slow. */
static int axis_to_halve(const stow_transfer *t) {
    for (int a = 0; a < t->ndim; a++)
        if (t->shape[a] > COMFORTABLE_EXTENT) return a;
    for (int a = 0; a < t->ndim; a++)
        if (t->shape[a] > 1) return a;
    return -1;
}

static stow_status add_buffered(const builder *b, stow_transfer t);

static stow_status add_halves(const builder *b, stow_transfer t) {
    int a = axis_to_halve(&t);
    stow_transfer rest = cut_transfer(&t, a, (a >= 0 ? t.shape[a] : t.itemsize) / 2);
    STOW_TRY(add_buffered(b, t));
    return add_buffered(b, rest);
}

static stow_status add_buffered(const builder *b, stow_transfer t) {
    int64_t bytes = bytes_of(&t);
    if (bytes > b->chunk_limit) return add_halves(b, t);
    if (last_chunk(b)->bytes + bytes > b->chunk_limit) STOW_TRY(open_chunk(b));
    bool packing = b->link->is_outgoing;
    *(packing ? &t.to : &t.from) = (stow_address){.offset = last_chunk(b)->bytes};
    stow_packed_strides(t.ndim, t.shape, t.itemsize, STOW_ROW_MAJOR,
                        packing ? t.to_strides : t.from_strides);
    STOW_TRY(add_step(b, last_chunk(b), &t, b->streaming && !packing));
    last_chunk(b)->bytes += bytes;
    b->link->slot_bytes = stow_max64(b->link->slot_bytes, stow_round_up(last_chunk(b)->bytes, 128));
    return STOW_OK;
}

/* A direct transfer costs its source nothing but the chunk's counter. */
static stow_status add_direct(const builder *b, const stow_transfer *t) {
    return b->link->is_outgoing ? STOW_OK : add_step(b, last_chunk(b), t, b->streaming);
}

static stow_status open_link(builder *b, const stow_transfer *t) {
    stow_exchange *x = b->exchange;
    stow_link link = {.is_outgoing = t->source == x->team->rank, .first_chunk = x->chunks.count};
    link.peer = link.is_outgoing ? t->target : t->source;
    link.is_remote = x->only_messages || !stow_team_shares_node(x->team, link.peer);
    STOW_TRY(STOW_APPEND(&x->links, link));
    b->link = &x->links.items[x->links.count - 1];
    return open_chunk(b);
}

/* Own transfers, then outgoing, then incoming; each rank starts with the rank after it, so that
 * they do not all turn to the same one. */
static int64_t link_key(const stow_team *team, const stow_transfer *t) {
    int64_t distance = ((int64_t)t->target - t->source + team->size) % team->size;
    return t->source == team->rank ? distance : team->size + distance;
}

typedef struct sorted_transfer {
    int64_t key;
    const stow_transfer *transfer;
} sorted_transfer;

static int by_link_then_position(const void *left, const void *right) {
    const sorted_transfer *a = left, *b = right;
    if (a->key != b->key) return a->key < b->key ? -1 : 1;
    return (a->transfer > b->transfer) - (a->transfer < b->transfer);
}

static stow_status add_all(builder *b, const sorted_transfer *sorted, int64_t count) {
    int64_t i = 0;
    for (; i < count && sorted[i].key == 0; i++)
        STOW_TRY(add_step(b, &b->exchange->own, sorted[i].transfer, b->streaming));
    for (int64_t key = 0; i < count; key = sorted[i++].key) {
        const stow_transfer *t = sorted[i].transfer;
        if (!b->link || sorted[i].key != key) STOW_TRY(open_link(b, t));
        STOW_TRY(t->direct && !b->link->is_remote ? add_direct(b, t) : add_buffered(b, *t));
    }
    return STOW_OK;
}

static int64_t chunk_limit(const stow_exchange *x) {
    int64_t bounded =
        stow_min64(stow_max64(BUFFER_BUDGET / x->team->size, SMALLEST_CHUNK), LARGEST_CHUNK);
    int64_t limit =
        stow_min64(x->chunk_bytes ? x->chunk_bytes : bounded, x->team->max_message_bytes);
    return x->adds ? stow_max64(limit, LARGEST_NUMBER_BYTES)
                   : limit; /* half a number cannot be added */
}

stow_status stow_exchange_make_links(stow_exchange *exchange) {
    int64_t count = exchange->transfers.count;
    sorted_transfer *sorted = calloc((size_t)count + 1, sizeof *sorted);
    if (!sorted) return STOW_NO_MEMORY();
    for (int64_t i = 0; i < count; i++) {
        const stow_transfer *t = &exchange->transfers.items[i];
        sorted[i] = (sorted_transfer){link_key(exchange->team, t), t};
        if (t->target == exchange->team->rank) exchange->written_bytes += bytes_of(t);
    }
    qsort(sorted, (size_t)count, sizeof *sorted, by_link_then_position);
    builder b = {.exchange = exchange, .chunk_limit = chunk_limit(exchange)};
    b.streaming =
        exchange->caching == STOW_BYPASS_CACHE || (exchange->caching == STOW_CACHE_IF_SMALL &&
                                                   exchange->written_bytes >= STOW_STREAMING_BYTES);
    stow_status status = add_all(&b, sorted, count);
    free(sorted);
    return status;
}
