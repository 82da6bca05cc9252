/* Stowage's channels: one for each direction, with the default number of slots. */
#include "contender.h"
#include "conversation.h"

#include <stdio.h>

typedef struct channels {
    conversation base;
    stow_channel *out, *in;
    stow_view message;
} channels;

static void send(conversation *c, double *message) {
    channels *s = (channels *)c;
    s->message.data = message;
    STOW_CHECK(stow_channel_send(s->out, &s->message, STOW_FOREVER));
}

static void receive(conversation *c, double *message) {
    channels *s = (channels *)c;
    s->message.data = message;
    STOW_CHECK(stow_channel_receive(s->in, &s->message, STOW_FOREVER, NULL));
}

static void *setup(const work *w) {
    channels *s = conversation_begin(w, sizeof *s);
    conversation *c = &s->base;
    c->send = send;
    c->receive = receive;
    if (c->side < 0) return s;
    STOW_CHECK(stow_view_wrap(c->outbox, STOW_F64, 0, 1, &c->length, STOW_ROW_MAJOR, &s->message));
    stow_channel_spec spec = {.largest = stow_form_of(&s->message)};
    STOW_CHECK(stow_channel_create(NULL, STOW_SENDER, &spec, NULL, &s->out));
    char name[STOW_MAX_SHM_NAME + 1];
    snprintf(name, sizeof name, "%s", stow_channel_name(s->out));
    MPI_Sendrecv_replace(name, sizeof name, MPI_CHAR, !c->side, 0, !c->side, 0, c->pair,
                         MPI_STATUS_IGNORE);
    STOW_CHECK(stow_channel_attach(name, STOW_RECEIVER, NULL, &s->in));
    return s;
}

static void teardown(void *state) {
    channels *s = state;
    stow_channel_close(s->out);
    stow_channel_close(s->in);
    conversation_end(s);
}

const contender stowage_channel = {
    .library = &stowage_library,
    .setup = setup,
    .prepare = conversation_prepare,
    .run = conversation_run,
    .check = conversation_check,
    .teardown = teardown,
};
