/* Streams. A wait runs just the work that it must, so that whatever nobody waited for stays undone.
 */
#include "driver.h"

#include <stdlib.h>
#include <string.h>

typedef struct work {
    struct work *next;
    int64_t serial;
    task what;
    max_align_t payload[];
} work;

typedef struct stream {
    struct stream *next;
    gpu *owner;
    bool is_blocking;
    work *first, *last;
} stream;

static stream *streams;
static int64_t serial;

static stream *add_stream(bool is_blocking) {
    stream *s = allocate_or_die(sizeof *s);
    *s = (stream){.next = streams, .owner = current_gpu(), .is_blocking = is_blocking};
    return streams = s;
}

/* 1 is CU_STREAM_LEGACY. Any handle that is not a stream's is undefined behaviour. */
static stream *stream_of(const void *handle) {
    gpu *g = current_gpu();
    if ((uintptr_t)handle <= 1)
        return g->legacy_stream ? g->legacy_stream : (g->legacy_stream = add_stream(true));
    if ((uintptr_t)handle == STOW_CU_STREAM_PER_THREAD) die("per-thread streams are not imitated");
    stream *s = streams;
    while (s && s != handle) s = s->next;
    if (!s) die("%p is not a stream", handle);
    return s;
}

static stream *current_stream(const void *handle) {
    stream *s = stream_of(handle);
    if (s->owner != current_gpu()) die("the stream is another context's");
    return s;
}

/* The legacy default stream and the blocking streams of its context wait for each other. */
static bool waits_for(const stream *s, const stream *other) {
    const stream *legacy = s->owner->legacy_stream;
    return s != other && s->owner == other->owner && s->is_blocking && other->is_blocking &&
           (s == legacy || other == legacy);
}

static void count_work(gpu *g, const task *what, int change) {
    for (int i = 0; i < MOST_USES; i++)
        if (what->uses[i]) what->uses[i]->users += change;
    g->pending += change;
    counts.pending += change;
    int busy = 0;
    for (int i = 0; i < gpu_count; i++) busy += gpus[i].pending > 0;
    if (busy > counts.most_busy_devices) counts.most_busy_devices = busy;
}

static void run_before(stream *s, int64_t limit) {
    while (s->first && s->first->serial < limit) {
        work *w = s->first;
        s->first = w->next;
        for (stream *other = streams; other; other = other->next)
            if (waits_for(s, other)) run_before(other, w->serial);
        w->what.run(w->payload);
        count_work(s->owner, &w->what, -1);
        free(w);
    }
}

int enqueue(void *handle, task what) {
    stream *s = current_stream(handle);
    work *w = allocate_or_die(sizeof *w + what.payload_bytes);
    w->serial = serial++;
    w->what = what;
    if (what.payload_bytes > 0) memcpy(w->payload, what.payload, what.payload_bytes);
    *(s->first ? &s->last->next : &s->first) = w;
    s->last = w;
    count_work(s->owner, &what, 1);
    return SUCCESS;
}

int cuStreamCreate(void **handle, unsigned flags) {
    BEGIN_CALL(NEEDS_CONTEXT);
    if (flags > STOW_CU_STREAM_NON_BLOCKING) return refuse(INVALID_VALUE, "the flags are wrong");
    *handle = add_stream(flags != STOW_CU_STREAM_NON_BLOCKING);
    counts.streams++;
    return SUCCESS;
}

int cuStreamGetCtx(void *handle, void **context) {
    BEGIN_CALL(NEEDS_CONTEXT);
    *context = stream_of(handle)->owner;
    return SUCCESS;
}

/* Its work would go on, with no way left to wait for it. */
int cuStreamDestroy_v2(void *handle) {
    BEGIN_CALL(NEEDS_CONTEXT);
    stream *s = current_stream(handle), **link = &streams;
    if (s != handle) die("a default stream cannot be destroyed");
    if (s->first) die("the stream still has work");
    while (*link != s) link = &(*link)->next;
    *link = s->next;
    free(s);
    counts.streams--;
    return SUCCESS;
}

int cuStreamSynchronize(void *handle) {
    HOLD_CALL(NEEDS_CONTEXT);
    if (gpu_count > 0) run_before(current_stream(handle), serial);
    counts.waits++;
    return begun;
}

int cuCtxSynchronize(void) {
    HOLD_CALL(NEEDS_CONTEXT);
    for (stream *s = streams; s; s = s->next)
        if (s->owner == current_gpu()) run_before(s, serial);
    counts.waits++;
    return begun;
}
