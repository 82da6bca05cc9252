/* What this process has exported and who has it open, and the opening of others' handles. */
#include "ipc.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

_Static_assert(sizeof(ticket) == sizeof(stow_cu_handle), "a ticket fills a handle");

typedef struct holder {
    struct holder *next;
    uint64_t process;
} holder;

typedef struct exported {
    struct exported *next;
    int64_t number;
    int file;
    mark *record;
    holder *holders; /* one for each opening */
} exported;

static exported *exports;

static exported **link_to(int64_t number) {
    exported **link = &exports;
    while (*link && (*link)->number != number) link = &(*link)->next;
    return link;
}

share offer(int file, mark *record) {
    static int64_t last_number;
    start_answering();
    exported *e = allocate_or_die(sizeof *e);
    *e = (exported){.next = exports, .number = ++last_number, .file = file, .record = record};
    exports = e;
    return (share){this_process, e->number};
}

static void add_holder(exported *e, uint64_t process) {
    holder *h = allocate_or_die(sizeof *h);
    *h = (holder){e->holders, process};
    e->holders = h;
}

static void remove_holder(exported *e, uint64_t process) {
    holder **link = &e->holders;
    while (*link && (*link)->process != process) link = &(*link)->next;
    holder *h = *link;
    if (h) *link = h->next;
    free(h);
}

void withdraw(share shared) {
    exported **link = link_to(shared.number), *e = *link;
    if (!e) return;
    while (e->holders) {
        if (is_alive(e->holders->process)) die("another process still has it open");
        remove_holder(e, e->holders->process);
    }
    if (e->file >= 0) close(e->file);
    *link = e->next;
    free(e);
}

answer answer_to(const question *q) {
    answer a = {SUCCESS, .file = -1};
    exported *e = *link_to(q->number);
    if (!e && q->kind != IS_REACHED && q->kind != REACH)
        return (answer){INVALID_HANDLE, .file = -1};
    switch (q->kind) {
    case OPEN:
        add_holder(e, q->asker);
        a.file = e->file;
        break;
    case CLOSE: remove_holder(e, q->asker); break;
    case GET_RECORD: a.place = *e->record; break;
    case SET_RECORD: *e->record = q->place; break;
    case IS_REACHED: a.result = is_reached(q->place) ? SUCCESS : NOT_READY; break;
    case REACH: reach(q->place); break;
    }
    return a;
}

stow_cu_handle handle_of(share shared, const gpu *owner, size_t bytes) {
    ticket t = {.shared = shared, .bytes = bytes};
    memcpy(t.uuid, owner->uuid, sizeof t.uuid);
    stow_cu_handle handle;
    memcpy(&handle, &t, sizeof handle);
    return handle;
}

ticket ticket_in(const stow_cu_handle *handle) {
    ticket t;
    memcpy(&t, handle, sizeof t);
    return t;
}

int open_share(const ticket *t, int *file) {
    if (t->shared.process == this_process)
        return refuse(INVALID_CONTEXT, "a process cannot open its own handle");
    if (t->shared.number <= 0 || (t->bytes > 0) != (file != NULL))
        return refuse(INVALID_HANDLE, "this is not a handle of %s", file ? "memory" : "an event");
    if (!has_peer_access && strncmp(t->uuid, current_gpu()->uuid, sizeof t->uuid) != 0)
        return PEER_ACCESS_UNSUPPORTED;
    start_answering();
    answer a = ask(t->shared.process, (question){OPEN, .number = t->shared.number});
    if (a.result != SUCCESS) return refuse(a.result, "what the handle stood for is gone");
    if (file) *file = a.file;
    return SUCCESS;
}

void close_share(share shared) { ask(shared.process, (question){CLOSE, .number = shared.number}); }
