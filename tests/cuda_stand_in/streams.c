/* Streams. A wait runs just the work that it must, so that whatever nobody waited for stays undone.
 */
#include "ipc.h"

#include <stdlib.h>
#include <string.h>

typedef struct work {
    struct work *next;
    int64_t serial;
    mark awaited;
    task what; /* which has nothing to run if this is only a mark */
    max_align_t payload[];
} work;

typedef struct stream {
    struct stream *next;
    gpu *owner;
    int64_t number;
    bool is_blocking, is_destroyed;
    work *first, *last;
} stream;

static stream *streams;
static int64_t serial;

static stream *add_stream(bool is_blocking) {
    stream *s = allocate_or_die(sizeof *s);
    *s = (stream){
        .next = streams, .owner = current_gpu(), .number = ++serial, .is_blocking = is_blocking};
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
    if (!s || s->is_destroyed) die("%p is not a stream", handle);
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

/* NULL if the mark, which is this process's, has been reached. */
static stream *stream_before(mark m) {
    stream *s = streams;
    while (s && s->number != m.stream) s = s->next;
    return s && s->first && s->first->serial <= m.serial ? s : NULL;
}

static bool advance(stream *s, int64_t last, mark *foreign);

/* Runs what the work at the head of the stream must wait for. All of that was queued earlier. */
static bool clear_the_way(const stream *s, mark *foreign) {
    int64_t own = s->first->serial;
    mark awaited = s->first->awaited;
    for (stream *other = streams; other; other = other->next)
        if (waits_for(s, other) && !advance(other, own, foreign)) return false;
    if (awaited.process == this_process)
        return advance(stream_before(awaited), awaited.serial, foreign);
    if (!awaited.process || is_same_mark(awaited, *foreign)) return true;
    *foreign = awaited;
    return false;
}

/* Runs the stream's work up to the serial number. At a wait for another process's mark it stops,
 * puts that in `foreign` and returns false, unless `foreign` holds that mark already. */
static bool advance(stream *s, int64_t last, mark *foreign) {
    while (s && s->first && s->first->serial <= last) {
        if (!clear_the_way(s, foreign)) return false;
        work *w = s->first;
        s->first = w->next;
        if (w->what.run) {
            w->what.run(w->payload);
            count_work(s->owner, &w->what, -1);
        }
        free(w);
    }
    return true;
}

/* Other threads may do anything while another process is asked, so each round starts afresh. */
void reach(mark m) {
    if (m.process == this_process)
        for (mark foreign = {0}; !advance(stream_before(m), m.serial, &foreign);) reach(foreign);
    else if (m.process)
        ask(m.process, (question){REACH, .place = m});
}

bool is_reached(mark m) {
    if (m.process == this_process) return !stream_before(m);
    return !m.process || ask(m.process, (question){IS_REACHED, .place = m}).result != NOT_READY;
}

static work *append(stream *s, size_t payload_bytes) {
    work *w = allocate_or_die(sizeof *w + payload_bytes);
    w->serial = ++serial;
    *(s->first ? &s->last->next : &s->first) = w;
    return s->last = w;
}

int enqueue(void *handle, task what) {
    stream *s = current_stream(handle);
    work *w = append(s, what.payload_bytes);
    w->what = what;
    if (what.payload_bytes > 0) memcpy(w->payload, what.payload, what.payload_bytes);
    count_work(s->owner, &what, 1);
    return SUCCESS;
}

mark enqueue_mark(void *handle, mark awaited) {
    stream *s = stream_of(handle);
    append(s, 0)->awaited = awaited;
    return (mark){this_process, s->number, serial};
}

gpu *owner_of_stream(const void *handle) { return stream_of(handle)->owner; }

int cuStreamCreate(void **handle, unsigned flags) {
    BEGIN_CALL(NEEDS_CONTEXT);
    if (flags > STOW_CU_STREAM_NON_BLOCKING) return refuse(INVALID_VALUE, "the flags are wrong");
    *handle = add_stream(flags != STOW_CU_STREAM_NON_BLOCKING);
    counts.streams++;
    return SUCCESS;
}

int cuStreamGetCtx(void *handle, void **context) {
    BEGIN_CALL(NEEDS_CONTEXT);
    *context = owner_of_stream(handle);
    return SUCCESS;
}

static void forget_spent_streams(void) {
    for (stream **link = &streams; *link;) {
        stream *s = *link;
        if (s->is_destroyed && !s->first) {
            *link = s->next;
            free(s);
        } else {
            link = &s->next;
        }
    }
}

/* Work would go on, with no way left to wait for it. Marks stay, since others may wait for them. */
int cuStreamDestroy_v2(void *handle) {
    BEGIN_CALL(NEEDS_CONTEXT);
    stream *s = current_stream(handle);
    if (s != handle) die("a default stream cannot be destroyed");
    for (const work *w = s->first; w; w = w->next)
        if (w->what.run) die("the stream still has work");
    s->is_destroyed = true;
    forget_spent_streams();
    counts.streams--;
    return SUCCESS;
}

int cuStreamSynchronize(void *handle) {
    HOLD_CALL(NEEDS_CONTEXT);
    if (gpu_count == 0) return begun;
    int64_t number = current_stream(handle)->number;
    reach((mark){this_process, number, serial});
    counts.waits++;
    return begun;
}

int cuCtxSynchronize(void) {
    HOLD_CALL(NEEDS_CONTEXT);
    int64_t last = serial;
    for (const stream *s = streams; s;) {
        bool is_busy = s->owner == current_gpu() && s->first && s->first->serial <= last;
        if (is_busy) reach((mark){this_process, s->number, last});
        s = is_busy ? streams : s->next;
    }
    counts.waits++;
    return begun;
}
