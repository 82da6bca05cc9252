/* Giving the devices' links their transports and buffers, and taking those back. */
#include "device/failure.h"
#include "exchange/device/device.h"

#include <stdlib.h>
#include <string.h>

stow_status stow_devices_prepare(stow_exchange *x) {
    stow_device_exchange *d = x->devices;
    STOW_FOR_EACH(l, d->links) {
        stow_device_part *part = &d->parts.items[l->part];
        l->slot_count = stow_min64(l->link.chunk_count, x->is_whole ? INT64_MAX : STOW_SLOTS);
        if (!(l->slots = calloc((size_t)l->slot_count, sizeof *l->slots))) return STOW_NO_MEMORY();
        if (!l->link.is_outgoing) part->incoming_chunks += l->link.chunk_count;
        if (!l->link.is_outgoing || !l->joins_devices) continue;
        l->box_offset = part->outbox_bytes;
        part->outbox_bytes += stow_slots_bytes(l);
    }
    STOW_FOR_EACH(part, d->parts) {
        if (part->outbox_bytes > 0)
            STOW_TRY(
                stow_scratch_take_idle(part->device, part->outbox_bytes, &part->outbox.buffer));
    }
    STOW_FOR_EACH(l, d->links) {
        if (l->link.is_outgoing && l->joins_devices)
            l->box = d->parts.items[l->part].outbox.buffer->native;
    }
    return STOW_OK;
}

static bool is_own(const stow_exchange *x, const stow_link *link) {
    return link->peer == x->team->rank;
}

/* The other end of a link from this rank to itself. It is on a device unless `on_device` is NULL.
 */
static stow_link *find_twin(stow_exchange *x, const stow_link *link, stow_device_link **on_device) {
    *on_device = NULL;
    STOW_FOR_EACH(other, x->links) {
        if (is_own(x, other) && other->tag == link->tag && other->is_outgoing != link->is_outgoing)
            return other;
    }
    STOW_FOR_EACH(other, x->devices->links) {
        if (is_own(x, &other->link) && other->link.tag == link->tag && &other->link != link)
            *on_device = other;
    }
    return *on_device ? &(*on_device)->link : NULL;
}

static void try_peer_access(const stow_exchange *x, stow_device_link *in, stow_device_link *out) {
    stow_device_part *target = &x->devices->parts.items[in->part];
    stow_device_part *source = &x->devices->parts.items[out->part];
    if (!x->team->transports.allows[STOW_BY_PEER_ACCESS] ||
        !stow_device_reaches(target->device, source->device))
        return;
    in->transport = out->transport = STOW_BY_PEER_ACCESS;
    in->box = out->box;
    in->box_offset = out->box_offset;
    in->peers_event = &source->outbox.events[STOW_PACKED];
    out->peers_event = &target->outbox.events[STOW_UNPACKED];
}

/* MPI takes either kind of memory at either end, so each end decides for itself. */
static void choose_transport(stow_exchange *x, stow_device_link *l) {
    const stow_device *device = x->devices->parts.items[l->part].device;
    stow_device_link *twin = NULL;
    if (l->link.is_remote && l->joins_devices && device == x->team->transports.mpi_device) {
        l->transport = STOW_BY_GPU_AWARE_MPI;
        x->devices->mpi_device = x->team->transports.mpi_device;
    }
    if (is_own(x, &l->link) && !l->link.is_outgoing && find_twin(x, &l->link, &twin) && twin)
        try_peer_access(x, l, twin);
}

static bool needs_inbox(const stow_device_link *l) {
    return l->joins_devices && !l->link.is_outgoing && !stow_is_mapped(l);
}

/* Two devices of one rank share the source's. */
static bool needs_pinned(const stow_exchange *x, const stow_device_link *l) {
    return l->transport == STOW_BY_PINNED_MEMORY &&
           !(is_own(x, &l->link) && l->joins_devices && !l->link.is_outgoing);
}

static stow_status allocate_part(stow_exchange *x, int number) {
    stow_device_part *part = &x->devices->parts.items[number];
    int64_t inbox_bytes = 0, pinned_bytes = 0;
    STOW_FOR_EACH(l, x->devices->links) {
        if (l->part == number && needs_inbox(l)) inbox_bytes += stow_slots_bytes(l);
        if (l->part == number && needs_pinned(x, l)) pinned_bytes += stow_slots_bytes(l);
    }
    if (inbox_bytes > 0) STOW_TRY(stow_scratch_take_idle(part->device, inbox_bytes, &part->inbox));
    if (pinned_bytes > 0) STOW_TRY(stow_pinned_take(part->device, pinned_bytes, &part->pinned));
    STOW_FOR_EACH(l, x->devices->links) {
        if (l->part == number && needs_inbox(l)) {
            l->box = part->inbox->native;
            l->box_offset = inbox_bytes -= stow_slots_bytes(l);
        }
        if (l->part == number && needs_pinned(x, l))
            l->link.buffer = (char *)part->pinned->data + (pinned_bytes -= stow_slots_bytes(l));
    }
    return STOW_OK;
}

static stow_status join_own_links(stow_exchange *x) {
    stow_device_exchange *d = x->devices;
    const size_t bytes = ((size_t)d->links.count + 1) * sizeof(stow_mailbox);
    stow_mailbox *next = d->own_mailboxes = aligned_alloc(_Alignof(stow_mailbox), bytes);
    if (!next) return STOW_NO_MEMORY();
    memset(next, 0, bytes);
    STOW_FOR_EACH(l, d->links) {
        if (!is_own(x, &l->link) || l->link.mailbox) continue;
        stow_link *twin = find_twin(x, &l->link, &(stow_device_link *){NULL});
        twin->mailbox = l->link.mailbox = next++;
        twin->buffer = l->link.buffer;
    }
    return STOW_OK;
}

typedef struct ordered_row {
    int64_t turn, position;
    stow_table_row row;
} ordered_row;

static int by_turn_then_position(const void *left, const void *right) {
    const ordered_row *a = left, *b = right;
    if (a->turn != b->turn) return a->turn < b->turn ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

/* Additions go in the host's order, which gives its bits: the rank's own, and then those of the
 * ranks after it, in a ring. */
static stow_status make_table(const stow_exchange *x, int part, bool packs, stow_table **out) {
    const stow_device_exchange *d = x->devices;
    const int ranks = x->team->size;
    ordered_row *ordered = calloc((size_t)d->steps.count, sizeof *ordered);
    stow_table_row *rows = calloc((size_t)d->steps.count, sizeof *rows);
    int64_t count = 0;
    for (int64_t i = 0; i < d->steps.count && ordered && rows; i++) {
        const stow_device_step *step = &d->steps.items[i];
        const stow_link *link = step->link >= 0 ? &d->links.items[step->link].link : NULL;
        if (step->part != part || packs != (link ? link->is_outgoing : !x->adds)) continue;
        ordered[count++] = (ordered_row){link ? (link->peer - x->team->rank + ranks) % ranks : 0,
                                         step->position, stow_device_step_row(x, step)};
    }
    if (count > 1) qsort(ordered, (size_t)count, sizeof *ordered, by_turn_then_position);
    for (int64_t i = 0; i < count; i++) rows[i] = ordered[i].row;
    stow_status status = ordered && rows
                             ? stow_table_create(d->parts.items[part].device, rows, count, out)
                             : STOW_NO_MEMORY();
    free(ordered);
    free(rows);
    return status;
}

static void count_traffic(stow_device_exchange *d) {
    STOW_FOR_EACH(step, d->steps) {
        const stow_device_link *l = step->link >= 0 ? &d->links.items[step->link] : NULL;
        if (l && l->link.is_outgoing && l->joins_devices) continue;
        d->traffic.bytes[l ? l->transport : STOW_WITHIN_DEVICE] +=
            step->row.itemsize * stow_shape_count(step->row.ndim, step->row.shape);
    }
}

stow_status stow_devices_complete(stow_exchange *x) {
    stow_device_exchange *d = x->devices;
    STOW_FOR_EACH(l, d->links) choose_transport(x, l);
    for (int i = 0; i < d->parts.count; i++) STOW_TRY(allocate_part(x, i));
    STOW_TRY(join_own_links(x));
    count_traffic(d);
    for (int i = 0; i < d->parts.count && x->is_whole; i++) {
        STOW_TRY(make_table(x, i, true, &d->parts.items[i].packing));
        STOW_TRY(make_table(x, i, false, &d->parts.items[i].unpacking));
    }
    return STOW_OK;
}

/* One part may be reading another's outbox, so all are waited for before any is freed. */
void stow_devices_free(stow_exchange *x) {
    stow_device_exchange *d = x->devices;
    if (!d) return;
    STOW_FOR_EACH(part, d->parts) {
        if ((d->was_enqueued || d->is_under_way) && (part->has_links || x->is_whole))
            stow_keep_failure(stow_device_settle(part->device));
    }
    stow_close_imports(x);
    STOW_FOR_EACH(l, d->links) {
        for (int64_t i = 0; l->slots && i < l->slot_count; i++)
            stow_event_destroy(&l->slots[i].copied);
        free(l->slots);
    }
    STOW_FOR_EACH(part, d->parts) {
        if (part->is_exported)
            stow_exports_retire(x->team, part->outbox);
        else
            stow_exports_free(&part->outbox);
        stow_scratch_give_back(part->inbox, NULL);
        stow_pinned_give_back(part->pinned);
        stow_table_destroy(part->packing);
        stow_table_destroy(part->unpacking);
        free(part->tiles.items);
    }
    free(d->parts.items);
    free(d->links.items);
    free(d->steps.items);
    free(d->own_mailboxes);
    free(d);
}
