/* The work of the channel cases, over any transport. The ranks of a host form pairs. Each message
 * is copied from the sender's own memory to the receiver's, and carries its number. */
#ifndef BENCH_CONVERSATION_H
#define BENCH_CONVERSATION_H

#include "work.h"

enum { MESSAGES_PER_RUN = 256 };

typedef struct conversation conversation;

struct conversation {
    MPI_Comm pair;  /* of one rank, for a host's odd one out */
    int side;       /* 0 speaks first; -1 has no partner */
    bool replies;   /* ping-pong; otherwise a stream from side 0 */
    int64_t length; /* of a message, in doubles */
    void (*send)(conversation *c, double *message);
    void (*receive)(conversation *c, double *message);

    double *outbox, *inbox;
    int64_t sent, received;
    bool is_out_of_order;
};

/* Collective. The transport's state starts with the conversation, and has `bytes`. */
void *conversation_begin(const work *w, size_t bytes);

/* These have a contender's signatures. */
void conversation_prepare(void *state);
void conversation_run(void *state, int variant);
bool conversation_check(void *state);
void conversation_end(void *state);

/* Collective. Why no conversation can be had, or NULL. */
const char *conversation_obstacle(const work *w);

#endif
