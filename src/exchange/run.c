/* Running an exchange. A link's chunks are numbered on through all runs, so no counter is ever
 * reset, and each link moves at its own pace. */
#include "exchange/device/device.h"

static void run_steps(const stow_exchange *x, const stow_chunk *chunk, char *buffer) {
    for (int64_t i = chunk->first_step; i < chunk->end_step; i++) {
        const stow_step *step = &x->steps.items[i];
        stow_strided_run(&step->copy, stow_locate(step->to, buffer),
                         stow_locate(step->from, buffer));
    }
}

typedef struct turn {
    const stow_chunk *chunk;
    char *slot;
    MPI_Request *request;
} turn;

static turn turn_of(const stow_exchange *x, stow_link *link, int64_t number) {
    int64_t position = number - (x->runs - 1) * link->chunk_count, slot = position % STOW_SLOTS;
    return (turn){&x->chunks.items[link->first_chunk + position],
                  link->buffer + slot * link->slot_bytes, &link->requests[slot]};
}

/* Where MPI can use the array itself as the message, or else NULL. */
static char *unpacked_message(const stow_exchange *x, const stow_link *link, const turn *t) {
    const stow_step *step = &x->steps.items[t->chunk->first_step];
    if (t->chunk->end_step - t->chunk->first_step != 1 || !stow_strided_is_contiguous(&step->copy))
        return NULL;
    if (link->is_outgoing) return stow_locate(step->from, NULL);
    if (x->team->is_checked) return NULL; /* so that only the caller writes between the halves */
    return x->sharers.count == 0 && !x->adds ? stow_locate(step->to, NULL) : NULL;
}

static stow_status start_message(const stow_exchange *x, stow_link *link, const turn *t) {
    char *in_place = unpacked_message(x, link, t), *data = in_place ? in_place : t->slot;
    int bytes = (int)t->chunk->bytes;
    if (!link->is_outgoing)
        return STOW_MPI(MPI_Irecv, data, bytes, MPI_BYTE, link->peer, x->tag + link->tag,
                        x->team->comm, t->request);
    if (!in_place) run_steps(x, t->chunk, t->slot);
    return STOW_MPI(MPI_Isend, data, bytes, MPI_BYTE, link->peer, x->tag + link->tag, x->team->comm,
                    t->request);
}

/* Packs and posts as many chunks as there are free slots. */
static stow_status start_chunks(const stow_exchange *x, stow_link *link) {
    int64_t end = stow_min64(x->runs * link->chunk_count, link->finished + STOW_SLOTS);
    for (; link->started < end; link->started++) {
        turn t = turn_of(x, link, link->started);
        if (link->is_remote) {
            STOW_TRY(start_message(x, link, &t));
        } else if (link->is_outgoing) {
            run_steps(x, t.chunk, t.slot);
            stow_counter_publish(&link->mailbox->posted, link->started + 1);
        }
    }
    return STOW_OK;
}

/* Finishes the link's oldest chunk, if the peer has done its part. */
static stow_status finish_chunk(const stow_exchange *x, stow_link *link) {
    turn t = turn_of(x, link, link->finished);
    int ready = 0;
    if (link->is_remote) {
        STOW_TRY(STOW_MPI(MPI_Test, t.request, &ready, MPI_STATUS_IGNORE));
        if (ready && !link->is_outgoing && !unpacked_message(x, link, &t))
            run_steps(x, t.chunk, t.slot);
    } else if (link->is_outgoing) {
        ready = stow_counter_read(&link->mailbox->taken) > link->finished;
    } else if (stow_counter_read(&link->mailbox->posted) > link->finished) {
        run_steps(x, t.chunk, t.slot);
        stow_counter_publish(&link->mailbox->taken, link->finished + 1);
        ready = 1;
    }
    if (ready) link->finished++;
    return STOW_OK;
}

static stow_status advance_links(stow_exchange *x, stow_progress_made *p) {
    *p = (stow_progress_made){.is_complete = true};
    for (int64_t i = x->links.count - 1; i >= 0; i--) {
        stow_link *link = &x->links.items[i];
        int64_t before = link->finished, end = x->runs * link->chunk_count;
        if (before == end) continue;
        /* Incoming links come first here, so an incomplete one so far is an earlier incoming one.
         */
        if (x->adds && !link->is_outgoing && !p->is_complete) continue;
        STOW_TRY(finish_chunk(x, link));
        STOW_TRY(start_chunks(x, link));
        p->moved |= link->finished > before;
        p->is_complete &= link->finished == end;
    }
    return x->devices ? stow_devices_advance(x, p) : STOW_OK;
}

static stow_board *board_of(const stow_exchange *x, int rank) {
    return (stow_board *)x->shared.pieces[x->team->nodes.local_of[rank]];
}

/* Incoming links are last in the list, and their receives should be posted first. */
static stow_status start_links(stow_exchange *x) {
    for (int64_t i = x->links.count - 1; i >= 0; i--) STOW_TRY(start_chunks(x, &x->links.items[i]));
    return STOW_OK;
}

/* Beginning never waits, so links that must wait for the sharers start at the end. */
static bool starts_late(const stow_exchange *x) { return x->adds && x->sharers.count > 0; }

static stow_status begin_run(stow_exchange *exchange) {
    exchange->runs++;
    if (exchange->devices) STOW_TRY(stow_devices_begin(exchange));
    if (exchange->sharers.count > 0)
        stow_counter_publish(&board_of(exchange, exchange->team->rank)->entered, exchange->runs);
    return starts_late(exchange) ? STOW_OK : start_links(exchange);
}

static void list_late_peers(const void *exchange, stow_ints *ranks) {
    const stow_exchange *x = exchange;
    for (int64_t i = 0; i < x->links.count; i++) {
        const stow_link *link = &x->links.items[i];
        if (link->finished < x->runs * link->chunk_count && link->peer != x->team->rank)
            (void)STOW_APPEND(ranks, link->peer);
    }
}

static stow_status end_run(stow_exchange *exchange, bool waits) {
    const stow_team *team = exchange->team;
    const stow_ints *sharers = &exchange->sharers;
    for (int64_t i = 0; i < sharers->count; i++)
        stow_counter_await(team, sharers->items[i], &board_of(exchange, sharers->items[i])->entered,
                           exchange->runs);
    if (starts_late(exchange)) STOW_TRY(start_links(exchange));
    /* Other ranks wait on the links, so they get a turn first; the rank's own copies then cover
     * the time that the answers take. */
    stow_progress_made p = {0};
    if (!exchange->adds) STOW_TRY(advance_links(exchange, &p));
    run_steps(exchange, &exchange->own, NULL);
    for (int64_t polls = 0; !p.is_complete;) {
        STOW_TRY(advance_links(exchange, &p));
        if (p.moved || p.is_complete)
            polls = 0;
        else
            stow_pause_for(team, &polls, list_late_peers, exchange);
    }
    if (sharers->count > 0)
        stow_counter_publish(&board_of(exchange, team->rank)->filled, exchange->runs);
    for (int64_t i = 0; i < sharers->count && exchange->needs_their_writes; i++)
        stow_counter_await(team, sharers->items[i], &board_of(exchange, sharers->items[i])->filled,
                           exchange->runs);
    return exchange->devices ? stow_devices_end(exchange, waits) : STOW_OK;
}

/* GPU-aware MPI works in the current context, during any of its calls. */
static stow_device *enter_mpi_device(const stow_exchange *x) {
    stow_device *device = x->devices ? x->devices->mpi_device : NULL;
    return device && stow_device_enter(device) == STOW_OK ? device : NULL;
}

stow_status stow_exchange_begin(stow_exchange *exchange) {
    const stow_device *entered = enter_mpi_device(exchange);
    stow_status status = begin_run(exchange);
    if (entered) entered->ops->leave();
    return status;
}

stow_status stow_exchange_end(stow_exchange *exchange, bool waits) {
    const stow_device *entered = enter_mpi_device(exchange);
    stow_status status = end_run(exchange, waits);
    if (entered) entered->ops->leave();
    return status;
}

void stow_exchange_release(stow_exchange *exchange) {
    if (exchange->sharers.count == 0) return;
    stow_counter_publish(&board_of(exchange, exchange->team->rank)->released, ++exchange->releases);
    for (int64_t i = 0; i < exchange->sharers.count; i++)
        stow_counter_await(exchange->team, exchange->sharers.items[i],
                           &board_of(exchange, exchange->sharers.items[i])->released,
                           exchange->releases);
}
