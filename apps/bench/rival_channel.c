/* The rivals of a channel: MPI_Send, and one shared slot with a flag that both sides spin on. */
#include "contender.h"
#include "conversation.h"

#include <sched.h>
#include <stdatomic.h>
#include <string.h>

enum { LINE_PAIR = 128, SPINS_BEFORE_YIELDING = 100000 };

static void mpi_send(conversation *c, double *message) {
    MPI_Send(message, (int)c->length, MPI_DOUBLE, !c->side, 0, c->pair);
}

static void mpi_receive(conversation *c, double *message) {
    MPI_Recv(message, (int)c->length, MPI_DOUBLE, !c->side, 0, c->pair, MPI_STATUS_IGNORE);
}

static void *setup_mpi(const work *w) {
    conversation *c = conversation_begin(w, sizeof *c);
    c->send = mpi_send;
    c->receive = mpi_receive;
    return c;
}

const contender mpi_channel = {
    .library = &mpi_library,
    .setup = setup_mpi,
    .prepare = conversation_prepare,
    .run = conversation_run,
    .check = conversation_check,
    .teardown = conversation_end,
};

typedef struct slot {
    conversation base;
    MPI_Win window;
    _Atomic int *is_full;
    char *data;
} slot;

/* Yielding only matters with more ranks than cores. */
static void await_flag(const slot *s, int wanted) {
    for (int spins = 0; atomic_load_explicit(s->is_full, memory_order_acquire) != wanted; spins++)
        if (spins > SPINS_BEFORE_YIELDING) sched_yield();
}

static void slot_send(conversation *c, double *message) {
    slot *s = (slot *)c;
    await_flag(s, 0);
    memcpy(s->data, message, (size_t)c->length * sizeof *message);
    atomic_store_explicit(s->is_full, 1, memory_order_release);
}

static void slot_receive(conversation *c, double *message) {
    slot *s = (slot *)c;
    await_flag(s, 1);
    memcpy(message, s->data, (size_t)c->length * sizeof *message);
    atomic_store_explicit(s->is_full, 0, memory_order_release);
}

static void *setup_slot(const work *w) {
    slot *s = conversation_begin(w, sizeof *s);
    s->base.send = slot_send;
    s->base.receive = slot_receive;
    MPI_Aint bytes = s->base.length * (MPI_Aint)sizeof(double) + 2 * LINE_PAIR;
    char *start = NULL;
    int unit = 0;
    MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, s->base.pair, &start, &s->window);
    MPI_Win_shared_query(s->window, 0, &bytes, &unit, &start);
    start += -(uintptr_t)start % LINE_PAIR;
    s->is_full = (_Atomic int *)start;
    s->data = start + LINE_PAIR;
    *s->is_full = 0;
    MPI_Barrier(s->base.pair);
    return s;
}

static void teardown_slot(void *state) {
    MPI_Win_free(&((slot *)state)->window);
    conversation_end(state);
}

const contender plain_channel = {
    .library = &compiler_library,
    .setup = setup_slot,
    .prepare = conversation_prepare,
    .run = conversation_run,
    .check = conversation_check,
    .teardown = teardown_slot,
};
