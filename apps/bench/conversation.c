#include "conversation.h"

#include "pattern.h"

#include <stdlib.h>

/* Messages go round this many buffers on each side, which stay in the core's own cache. */
enum { BUFFERS = 4 };

static int find_partner(MPI_Comm *pair) {
    MPI_Comm host = MPI_COMM_NULL;
    int rank = 0, size = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &rank);
    MPI_Comm_split(host, rank / 2, rank, pair);
    MPI_Comm_free(&host);
    MPI_Comm_size(*pair, &size);
    return size == 2 ? rank % 2 : -1;
}

const char *conversation_obstacle(const work *w) {
    (void)w;
    MPI_Comm pair = MPI_COMM_NULL;
    int side = find_partner(&pair);
    MPI_Comm_free(&pair);
    MPI_Allreduce(MPI_IN_PLACE, &side, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    return side >= 0 ? NULL : "it needs two ranks on a host";
}

static double content(int64_t position) { return 1 / (3 + (double)position); }

void *conversation_begin(const work *w, size_t bytes) {
    conversation *c = allocate(bytes);
    c->side = find_partner(&c->pair);
    c->replies = w->replies;
    c->length = w->shape[0];
    c->outbox = allocate((size_t)(BUFFERS * c->length) * sizeof(double));
    c->inbox = allocate((size_t)(BUFFERS * c->length) * sizeof(double));
    for (int64_t i = 0; i < BUFFERS * c->length; i++) c->outbox[i] = content(i);
    return c;
}

void conversation_prepare(void *state) {
    conversation *c = state;
    for (int64_t i = 0; i < BUFFERS * c->length; i++) c->inbox[i] = SPOILT;
}

static void speak(conversation *c) {
    double *message = c->outbox + c->sent % BUFFERS * c->length;
    *message = (double)c->sent++;
    c->send(c, message);
}

static void hear(conversation *c) {
    double *message = c->inbox + c->received % BUFFERS * c->length;
    c->receive(c, message);
    c->is_out_of_order |= *message != (double)c->received++;
}

void conversation_run(void *state, int variant) {
    (void)variant;
    conversation *c = state;
    for (int i = 0; i < MESSAGES_PER_RUN && c->side >= 0; i++) {
        int speaker = c->replies ? i % 2 : 0;
        (c->side == speaker ? speak : hear)(c);
    }
}

bool conversation_check(void *state) {
    conversation *c = state;
    for (int64_t i = 0; c->received > 0 && i < BUFFERS * c->length; i++)
        if (i % c->length > 0 ? c->inbox[i] != content(i) : c->inbox[i] == SPOILT) return false;
    return !c->is_out_of_order;
}

void conversation_end(void *state) {
    conversation *c = state;
    MPI_Comm_free(&c->pair);
    free(c->outbox);
    free(c->inbox);
    free(c);
}
