/* From a list of transfers to links, chunks and compiled copies. The two ends of a link run the
 * same steps on the same list, and so cut it into the same chunks. */
#include "core/copy/combine.h"
#include "exchange/device/device.h"

#include <stdlib.h>

#define BUFFER_BUDGET (8 * STOW_MIB) /* for one slot of every link in one direction */
#define SMALLEST_CHUNK (64 * STOW_KIB)
#define LARGEST_CHUNK STOW_MIB

/* A device takes longer to start on a chunk, and moves it faster. */
#define DEVICE_BUFFER_BUDGET (16 * STOW_MIB)
#define LARGEST_DEVICE_CHUNK (4 * STOW_MIB)

enum { COMFORTABLE_EXTENT = 64, LARGEST_NUMBER_BYTES = 16 };

typedef struct builder {
    stow_exchange *exchange;
    stow_link *link;
    bool is_on_device; /* this rank's end of the link */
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

static stow_status add_step(const builder *b, stow_chunk *chunk, const stow_transfer *t,
                            bool streaming) {
    if (!b->is_on_device) return compile_step(b, chunk, t, streaming);
    chunk->end_step++;
    return stow_devices_add_step(b->exchange, t);
}

static stow_status open_chunk(const builder *b) {
    const stow_exchange *x = b->exchange;
    const int64_t next = b->is_on_device ? x->devices->steps.count : x->steps.count;
    stow_chunk chunk = {next, next, 0};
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
    /* A kernel reads and writes only aligned words. */
    const int64_t at =
        stow_round_up(last_chunk(b)->bytes, b->link->meets_device ? LARGEST_NUMBER_BYTES : 1);
    if (at + bytes > b->chunk_limit)
        STOW_TRY(open_chunk(b));
    else
        last_chunk(b)->bytes = at;
    bool packing = b->link->is_outgoing;
    *(packing ? &t.to : &t.from) = (stow_address){.offset = last_chunk(b)->bytes};
    *(packing ? &t.to_port : &t.from_port) = (stow_port){0};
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

static int64_t chunk_limit(const stow_exchange *x, bool meets_device) {
    const int64_t budget = meets_device ? DEVICE_BUFFER_BUDGET : BUFFER_BUDGET;
    int64_t limit = stow_min64(stow_max64(budget / x->team->size, SMALLEST_CHUNK),
                               meets_device ? LARGEST_DEVICE_CHUNK : LARGEST_CHUNK);
    /* Faces that leave a device go in pieces, so that the bus and the network work at once. */
    if (x->is_whole) limit = meets_device ? LARGEST_CHUNK : INT64_MAX;
    limit = stow_min64(limit, x->team->max_message_bytes);
    return x->adds ? stow_max64(limit, LARGEST_NUMBER_BYTES)
                   : limit; /* half a number cannot be added */
}

/* A transfer, as the end that sends it or as the one that receives it. */
typedef struct entry {
    int64_t key;
    bool is_outgoing;
    const stow_transfer *transfer;
} entry;

static bool is_same_link(const entry *a, const entry *b) {
    return a->key == b->key && a->transfer->from_port.key == b->transfer->from_port.key &&
           a->transfer->to_port.key == b->transfer->to_port.key;
}

/* The links between two ranks are numbered alike at both ends. Each that meets a device has two
 * tags of its own, one for each direction. */
static stow_status open_link(builder *b, const entry *e, const entry *previous) {
    stow_exchange *x = b->exchange;
    const stow_transfer *t = e->transfer;
    stow_link link = {.peer = e->is_outgoing ? t->target : t->source,
                      .is_outgoing = e->is_outgoing,
                      .meets_device = t->from_port.key || t->to_port.key,
                      .first_chunk = x->chunks.count};
    link.is_remote = link.peer != x->team->rank && (x->only_messages || link.meets_device ||
                                                    !stow_team_shares_node(x->team, link.peer));
    if (link.meets_device) link.tag = (previous && previous->key == e->key ? b->link->tag : 0) + 2;
    b->is_on_device = (e->is_outgoing ? t->from_port : t->to_port).key != 0;
    b->chunk_limit = chunk_limit(x, link.meets_device);
    if (b->is_on_device) {
        STOW_TRY(stow_devices_add_link(x, link, t, &b->link));
    } else {
        STOW_TRY(STOW_APPEND(&x->links, link));
        b->link = &x->links.items[x->links.count - 1];
    }
    return open_chunk(b);
}

static bool stays_in_place(const stow_transfer *t) {
    if (t->source != t->target) return false;
    if (!t->to_port.key || !t->from_port.tile.tiles) return t->to_port.key == t->from_port.key;
    return stow_port_device(&t->to_port) == stow_port_device(&t->from_port);
}

/* Own transfers, then outgoing, then incoming; each rank starts with the rank after it, so that
 * they do not all turn to the same one. It comes to itself last. */
static int64_t list_entries(const stow_exchange *x, entry *entries) {
    const stow_team *team = x->team;
    int64_t count = 0;
    for (const stow_transfer *t = x->transfers.items; t < x->transfers.items + x->transfers.count;
         t++) {
        const int64_t distance = ((int64_t)t->target - t->source + team->size - 1) % team->size + 1;
        const bool is_own = stays_in_place(t);
        if (t->source == team->rank) entries[count++] = (entry){is_own ? 0 : distance, true, t};
        if (t->target == team->rank && !is_own)
            entries[count++] = (entry){team->size + distance, false, t};
    }
    return count;
}

static int by_link_then_position(const void *left, const void *right) {
    const entry *a = left, *b = right;
    const stow_transfer *s = a->transfer, *t = b->transfer;
    if (a->key != b->key) return a->key < b->key ? -1 : 1;
    if (s->from_port.key != t->from_port.key) return s->from_port.key < t->from_port.key ? -1 : 1;
    if (s->to_port.key != t->to_port.key) return s->to_port.key < t->to_port.key ? -1 : 1;
    return (s > t) - (s < t);
}

static stow_status add_all(builder *b, const entry *entries, int64_t count) {
    stow_exchange *x = b->exchange;
    for (const entry *e = entries, *previous = NULL; e < entries + count; e++) {
        const stow_transfer *t = e->transfer;
        if (e->key == 0) {
            STOW_TRY(t->to_port.key ? stow_devices_add_own(x, t)
                                    : compile_step(b, &x->own, t, b->streaming));
            continue;
        }
        if (!previous || !is_same_link(previous, e)) STOW_TRY(open_link(b, e, previous));
        const bool is_direct = t->direct && !b->link->is_remote && !b->link->meets_device;
        STOW_TRY(is_direct ? add_direct(b, t) : add_buffered(b, *t));
        previous = e;
    }
    return STOW_OK;
}

stow_status stow_exchange_make_links(stow_exchange *exchange) {
    entry *entries = calloc(2 * (size_t)exchange->transfers.count + 1, sizeof *entries);
    if (!entries) return STOW_NO_MEMORY();
    for (int64_t i = 0; i < exchange->transfers.count; i++) {
        stow_transfer *t = &exchange->transfers.items[i];
        t->position = i;
        if (t->target == exchange->team->rank) exchange->written_bytes += bytes_of(t);
    }
    const int64_t count = list_entries(exchange, entries);
    qsort(entries, (size_t)count, sizeof *entries, by_link_then_position);
    builder b = {.exchange = exchange};
    b.streaming =
        exchange->caching == STOW_BYPASS_CACHE || (exchange->caching == STOW_CACHE_IF_SMALL &&
                                                   exchange->written_bytes >= STOW_STREAMING_BYTES);
    stow_status status = add_all(&b, entries, count);
    free(entries);
    return status;
}
