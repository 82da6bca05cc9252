/* Running the devices' ends of an exchange. A chunk is started when its slot is free, passed when
 * it has been sent or has arrived, and finished when the other end need no longer be told of it.
 *
 * After a driver's failure everything goes on as if it had worked, so that no rank is left waiting.
 */
#include "device/elementwise.h"
#include "exchange/device/device.h"
#include "team/profile.h"

#include <stdio.h>

static void attempt(stow_device_exchange *d, stow_status status) {
    if (status == STOW_OK || d->status != STOW_OK) return;
    d->status = status;
    snprintf(d->failure, sizeof d->failure, "%s", stow_error_message());
}

static bool is_done(stow_device_exchange *d, const stow_event *event) {
    bool done = true;
    attempt(d, stow_event_poll(event, &done));
    return done;
}

/* A chunk, with all that it uses. */
typedef struct turn {
    stow_exchange *x;
    stow_device_link *link;
    stow_device_part *part;
    const stow_chunk *chunk;
    stow_device_slot *slot;
    int64_t offset; /* of the slot */
} turn;

static turn turn_of(stow_exchange *x, stow_device_link *l, int64_t number) {
    const int64_t position = number - (x->runs - 1) * l->link.chunk_count;
    const int64_t slot = position % l->slot_count;
    return (turn){x,
                  l,
                  &x->devices->parts.items[l->part],
                  &x->chunks.items[l->link.first_chunk + position],
                  &l->slots[slot],
                  slot * l->link.slot_bytes};
}

static stow_status enqueue_step(const stow_exchange *x, const stow_device_step *step) {
    const stow_device_part *part = &x->devices->parts.items[step->part];
    const stow_table_row row = stow_device_step_row(x, step);
    const stow_device_view to = stow_table_view(part->device, &row, &row.to);
    const stow_device_view from = stow_table_view(part->device, &row, &row.from);
    const stow_device_link *l = step->link >= 0 ? &x->devices->links.items[step->link] : NULL;
    if (!l || l->joins_devices) return stow_enqueue_move(part->queue, &to, &from);
    const stow_device_view *slot = l->link.is_outgoing ? &to : &from;
    stow_view host = slot->cells;
    host.data = l->link.buffer + slot->offset;
    return stow_device_transfer(part->queue, l->link.is_outgoing ? &from : &to, &host,
                                l->link.is_outgoing ? STOW_DOWNLOAD : STOW_UPLOAD);
}

static void enqueue_chunk(const turn *t) {
    stow_device_exchange *d = t->x->devices;
    for (int64_t i = t->chunk->first_step; i < t->chunk->end_step; i++)
        attempt(d, enqueue_step(t->x, &d->steps.items[i]));
}

static void record(stow_device_exchange *d, stow_device_part *part, int event) {
    attempt(d, stow_event_record(&part->outbox.events[event], part->queue));
}

/* Between a slot on the device and one in pinned memory, on a queue beside the kernels'. */
static stow_status stage(const turn *t, stow_direction direction) {
    const stow_device_link *l = t->link;
    const int after = direction == STOW_DOWNLOAD ? STOW_PACKED : STOW_UNPACKED;
    stow_queue *queue = NULL;
    STOW_TRY(stow_copy_queue(t->part->device, direction, &queue));
    STOW_TRY(stow_event_await(&t->part->outbox.events[after], queue));
    STOW_TRY(stow_copy_run(queue, l->box, l->box_offset + t->offset, l->link.buffer + t->offset,
                           t->chunk->bytes, direction));
    return stow_event_record(&t->slot->copied, queue);
}

static char *message_of(const turn *t) {
    const stow_device_link *l = t->link;
    return t->offset + (l->transport == STOW_BY_GPU_AWARE_MPI ? (char *)l->box + l->box_offset
                                                              : l->link.buffer);
}

/* What must be done before MPI, or a host end, may use the slot. */
static const stow_event *slot_event(const turn *t) {
    const bool has_own = t->link->transport == STOW_BY_PINNED_MEMORY || !t->x->is_whole;
    return has_own
               ? &t->slot->copied
               : &t->part->outbox.events[t->link->link.is_outgoing ? STOW_PACKED : STOW_UNPACKED];
}

/* Between the halves any MPI call may advance a message, with no context current. So messages in
 * device memory live only during the second half. */
static bool may_post(const stow_exchange *x, const stow_device_link *l) {
    return l->transport != STOW_BY_GPU_AWARE_MPI || x->devices->is_ending;
}

/* A whole exchange has packed already. */
static void start_outgoing(const turn *t) {
    stow_device_exchange *d = t->x->devices;
    const stow_device_link *l = t->link;
    const bool is_staged = l->joins_devices && l->transport == STOW_BY_PINNED_MEMORY;
    if (!t->x->is_whole) {
        if (stow_is_mapped(l)) attempt(d, stow_event_await(l->peers_event, t->part->queue));
        enqueue_chunk(t);
        if (is_staged || stow_is_mapped(l))
            record(d, t->part, STOW_PACKED);
        else
            attempt(d, stow_event_record(&t->slot->copied, t->part->queue));
    }
    if (is_staged) attempt(d, stage(t, STOW_DOWNLOAD));
}

static stow_status advance_outgoing(stow_exchange *x, stow_device_link *l, int64_t end) {
    stow_link *link = &l->link;
    for (int is_taken = 1; is_taken && link->finished < l->passed; link->finished += is_taken) {
        if (link->is_remote)
            STOW_TRY(STOW_MPI(MPI_Test, &turn_of(x, l, link->finished).slot->request, &is_taken,
                              MPI_STATUS_IGNORE));
        else
            is_taken = stow_counter_read(&link->mailbox->taken) > link->finished;
    }
    for (; link->started < stow_min64(end, link->finished + l->slot_count); link->started++) {
        const turn t = turn_of(x, l, link->started);
        start_outgoing(&t);
    }
    for (; l->passed < link->started && may_post(x, l); l->passed++) {
        const turn t = turn_of(x, l, l->passed);
        if (!stow_is_mapped(l) && !is_done(x->devices, slot_event(&t))) break;
        if (link->is_remote)
            STOW_TRY(STOW_MPI(MPI_Isend, message_of(&t), (int)t.chunk->bytes, MPI_BYTE, link->peer,
                              x->tag + link->tag, x->team->comm, &t.slot->request));
        else
            stow_counter_publish(&link->mailbox->posted, l->passed + 1);
    }
    return STOW_OK;
}

static void unpack_whole(stow_device_exchange *d, stow_device_part *part) {
    attempt(d, stow_table_enqueue(part->unpacking, part->queue));
    if (part->has_links) record(d, part, STOW_UNPACKED);
}

static void take_arrival(const turn *t) {
    stow_device_exchange *d = t->x->devices;
    const stow_device_link *l = t->link;
    const bool is_staged = l->joins_devices && l->transport == STOW_BY_PINNED_MEMORY;
    if (is_staged) attempt(d, stage(t, STOW_UPLOAD));
    if (is_staged || stow_is_mapped(l))
        attempt(d, stow_event_await(is_staged ? &t->slot->copied : l->peers_event, t->part->queue));
    if (t->x->is_whole) {
        if (--t->part->awaited_chunks == 0) unpack_whole(d, t->part);
        return;
    }
    enqueue_chunk(t);
    if (is_staged || stow_is_mapped(l))
        record(d, t->part, STOW_UNPACKED);
    else
        attempt(d, stow_event_record(&t->slot->copied, t->part->queue));
}

static stow_status post_receives(stow_exchange *x, stow_device_link *l, int64_t end) {
    stow_link *link = &l->link;
    if (!may_post(x, l)) return STOW_OK;
    for (; link->started < stow_min64(end, link->finished + l->slot_count); link->started++) {
        const turn t = turn_of(x, l, link->started);
        if (!link->is_remote) continue;
        if (!is_done(x->devices, slot_event(&t))) break;
        STOW_TRY(STOW_MPI(MPI_Irecv, message_of(&t), (int)t.chunk->bytes, MPI_BYTE, link->peer,
                          x->tag + link->tag, x->team->comm, &t.slot->request));
    }
    return STOW_OK;
}

static stow_status advance_incoming(stow_exchange *x, stow_device_link *l, int64_t end) {
    stow_link *link = &l->link;
    STOW_TRY(post_receives(x, l, end));
    for (int has_arrived = 0; l->passed < link->started; l->passed++) {
        const turn t = turn_of(x, l, l->passed);
        if (link->is_remote)
            STOW_TRY(STOW_MPI(MPI_Test, &t.slot->request, &has_arrived, MPI_STATUS_IGNORE));
        else
            has_arrived = stow_counter_read(&link->mailbox->posted) > l->passed;
        if (!has_arrived) break;
        take_arrival(&t);
    }
    for (; link->finished < l->passed; link->finished++) {
        if (link->is_remote) continue;
        const turn t = turn_of(x, l, link->finished);
        if (stow_is_mapped(l) ? t.part->awaited_chunks > 0 : !is_done(x->devices, &t.slot->copied))
            break;
        stow_counter_publish(&link->mailbox->taken, link->finished + 1);
    }
    return STOW_OK;
}

static int64_t milestones(const stow_device_link *l) {
    return l->link.started + l->passed + l->link.finished;
}

stow_status stow_devices_advance(stow_exchange *x, stow_progress_made *progress) {
    x->devices->is_ending = true;
    STOW_FOR_EACH(l, x->devices->links) {
        const int64_t before = milestones(l), end = x->runs * l->link.chunk_count;
        STOW_TRY(l->link.is_outgoing ? advance_outgoing(x, l, end) : advance_incoming(x, l, end));
        progress->moved |= milestones(l) > before;
        progress->is_complete &= l->link.finished == end;
    }
    return STOW_OK;
}

static stow_queue *queue_at(stow_tile_place place) { return stow_tile_queue(stow_tile_at(place)); }

/* After a swap its last run may be on another queue, and still be using the buffers. */
static void join_queues(stow_device_exchange *d, stow_device_part *part) {
    const stow_queue *last = part->queue;
    part->queue = queue_at(part->tiles.items[0]);
    STOW_FOR_EACH(tile, part->tiles) attempt(d, stow_queue_follow(part->queue, queue_at(*tile)));
    for (int i = STOW_PACKED; i <= STOW_UNPACKED && last != part->queue; i++)
        attempt(d, stow_event_await(&part->outbox.events[i], part->queue));
}

static void pack_whole(const stow_exchange *x, stow_device_part *part) {
    stow_device_exchange *d = x->devices;
    STOW_FOR_EACH(l, d->links) {
        if (&d->parts.items[l->part] == part && l->link.is_outgoing && stow_is_mapped(l))
            attempt(d, stow_event_await(l->peers_event, part->queue));
    }
    attempt(d, stow_table_enqueue(part->packing, part->queue));
    if (part->outbox_bytes > 0) record(d, part, STOW_PACKED);
    part->awaited_chunks = part->incoming_chunks;
    if (part->awaited_chunks == 0) unpack_whole(d, part);
}

/* Nothing is unpacked yet, so that the caller's kernels between the halves come before that. Copies
 * within a device come last, and so run while the first chunks travel. */
stow_status stow_devices_begin(stow_exchange *x) {
    stow_device_exchange *d = x->devices;
    d->status = STOW_OK;
    d->is_under_way = true;
    d->is_ending = false;
    for (int64_t i = 0; i < d->parts.count; i++) {
        join_queues(d, &d->parts.items[i]);
        if (x->is_whole) pack_whole(x, &d->parts.items[i]);
    }
    STOW_FOR_EACH(l, d->links) {
        const int64_t end = x->runs * l->link.chunk_count;
        STOW_TRY(l->link.is_outgoing ? advance_outgoing(x, l, end) : post_receives(x, l, end));
    }
    for (int64_t i = 0; !x->is_whole && i < d->steps.count && d->steps.items[i].link < 0; i++)
        attempt(d, enqueue_step(x, &d->steps.items[i]));
    for (int i = 0; i < STOW_TRANSPORTS && x->team->profile; i++)
        x->team->profile->device_bytes[i] += (double)d->traffic.bytes[i];
    return STOW_OK;
}

bool stow_exchange_uses_queue(const stow_exchange *x, const stow_queue *queue) {
    for (int64_t i = 0; x->devices && i < x->devices->parts.count; i++)
        if (x->devices->parts.items[i].queue == queue) return true;
    return false;
}

stow_status stow_devices_end(stow_exchange *x, bool waits) {
    stow_device_exchange *d = x->devices;
    STOW_FOR_EACH(part, d->parts) {
        STOW_FOR_EACH(tile, part->tiles) {
            if (!waits) attempt(d, stow_queue_follow(queue_at(*tile), part->queue));
        }
        if (waits) attempt(d, stow_queue_drain(part->queue, STOW_OK));
    }
    d->is_under_way = false;
    d->was_enqueued |= !waits;
    if (d->status == STOW_OK) return STOW_OK;
    STOW_FOR_EACH(part, d->parts) (void)stow_device_settle(part->device);
    return STOW_FAIL(d->status, "%s", d->failure);
}
