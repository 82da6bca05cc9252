/* Events. One is only a name for the mark of its latest record, which whoever waits copies. */
#include "ipc.h"

#include <stdlib.h>

enum { ALL_FLAGS = 7 };

typedef struct event {
    struct event *next;
    gpu *owner;
    unsigned flags;
    share shared;
    mark record; /* unused if it is imported, since the exporter keeps it */
    mark polled;
} event;

static event *events;

static event *add_event(unsigned flags, share shared) {
    event *e = allocate_or_die(sizeof *e);
    *e = (event){.next = events, .owner = current_gpu(), .flags = flags, .shared = shared};
    counts.events++;
    return events = e;
}

static event **link_to(const void *handle) {
    event **link = &events;
    while (*link && *link != handle) link = &(*link)->next;
    if (!*link) die("%p is not an event", handle);
    return link;
}

static bool is_imported(const event *e) {
    return e->shared.process && e->shared.process != this_process;
}

static mark latest_record(const void *handle) {
    const event *e = *link_to(handle);
    if (!is_imported(e)) return e->record;
    return ask(e->shared.process, (question){GET_RECORD, .number = e->shared.number}).place;
}

int cuEventCreate(void **handle, unsigned flags) {
    BEGIN_CALL(NEEDS_CONTEXT);
    if (flags > ALL_FLAGS) return refuse(INVALID_VALUE, "the flags are wrong");
    if (flags & STOW_CU_EVENT_INTERPROCESS && !(flags & STOW_CU_EVENT_DISABLE_TIMING))
        return refuse(INVALID_VALUE, "an event for other processes must have timing disabled");
    *handle = add_event(flags, (share){0});
    return SUCCESS;
}

int cuEventDestroy_v2(void *handle) {
    BEGIN_CALL(NEEDS_INIT);
    event **link = link_to(handle), *e = *link;
    *link = e->next;
    counts.events--;
    (is_imported(e) ? close_share : withdraw)(e->shared);
    free(e);
    return SUCCESS;
}

int cuEventRecord(void *handle, void *stream) {
    BEGIN_CALL(NEEDS_CONTEXT);
    event *e = *link_to(handle);
    if (e->owner != owner_of_stream(stream))
        return refuse(INVALID_HANDLE, "the event and the stream are of different contexts");
    e->record = enqueue_mark(stream, (mark){0});
    if (is_imported(e))
        ask(e->shared.process, (question){SET_RECORD, e->shared.number, .place = e->record});
    return SUCCESS;
}

int cuStreamWaitEvent(void *stream, void *handle, unsigned flags) {
    BEGIN_CALL(NEEDS_CONTEXT);
    if (flags != 0) return refuse(INVALID_VALUE, "the flags must be 0");
    enqueue_mark(stream, latest_record(handle));
    return SUCCESS;
}

int cuEventSynchronize(void *handle) {
    HOLD_CALL(NEEDS_INIT);
    if (gpu_count == 0) return begun;
    reach(latest_record(handle));
    counts.waits++;
    return begun;
}

/* Nothing is ready when it is first asked about, but whoever polls must get on. */
int cuEventQuery(void *handle) {
    HOLD_CALL(NEEDS_INIT);
    if (gpu_count == 0) return begun;
    counts.polls++;
    mark record = latest_record(handle);
    event *e = *link_to(handle);
    bool is_first = !is_same_mark(e->polled, record);
    e->polled = record;
    if (is_first && begun == SUCCESS) return is_reached(record) ? SUCCESS : NOT_READY;
    reach(record);
    return begun;
}

int cuIpcGetEventHandle(stow_cu_handle *exported, void *handle) {
    BEGIN_IPC_CALL();
    event *e = *link_to(handle);
    if (!(e->flags & STOW_CU_EVENT_INTERPROCESS))
        return refuse(INVALID_HANDLE, "the event was not created for other processes");
    if (!e->shared.process) e->shared = offer(-1, &e->record);
    *exported = handle_of(e->shared, e->owner, 0);
    return SUCCESS;
}

int cuIpcOpenEventHandle(void **handle, stow_cu_handle exported) {
    BEGIN_IPC_CALL();
    ticket t = ticket_in(&exported);
    int result = open_share(&t, NULL);
    if (result == SUCCESS) *handle = add_event(STOW_CU_EVENT_DISABLE_TIMING, t.shared);
    return result;
}
