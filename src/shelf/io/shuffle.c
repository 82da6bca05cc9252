/* From the ranks' shadows to the aggregators, round by round, beside the program's own messages.
 *
 * A rank announces each range that it has of a segment, and sends it. So an aggregator need not
 * know how the array was cut, and a round takes no collective call. */
#include "shelf/io/snapshot.h"

#include <unistd.h>

/* An announcement's tag is its round's number, and the ranks meet before those repeat. */
enum { ROUND_TAGS = 16384, DATA_TAG = ROUND_TAGS };

/* MPI's own waits spin, and the core is the program's. */
enum { EAGER_POLLS = 16, SHORTEST_NAP = 20, LONGEST_NAP = 500 /* microseconds */ };

enum { MOST_SENDS = 256 }; /* under way at once */

typedef struct announcement {
    int64_t segment; /* of the aggregator's load */
    stow_box box;
} announcement;

typedef struct shuffler {
    const stow_snapshot *snapshot;
    stow_schedule rest;
    int tag;
    /* The next segment to send from, and the load that it is in. */
    int aggregator, segment;
    stow_load theirs;
    int sends;
    announcement announced[MOST_SENDS];
    MPI_Request requests[2 * MOST_SENDS];
    stow_load mine;
    const char *data[STOW_BUFFER_BLOCKS]; /* of each of its segments */
    int64_t lacking;                      /* bytes of those */
} shuffler;

static void nap(int64_t *polls) {
    if (++*polls > EAGER_POLLS)
        usleep((useconds_t)stow_min64(SHORTEST_NAP + *polls - EAGER_POLLS, LONGEST_NAP));
}

static stow_status await(MPI_Request *request) {
    for (int64_t polls = 0;; nap(&polls)) {
        int is_done = 0;
        STOW_TRY(STOW_MPI(MPI_Test, request, &is_done, MPI_STATUS_IGNORE));
        if (is_done) return STOW_OK;
    }
}

static const stow_shadow *shadow_of(const shuffler *u, const stow_io_segment *s) {
    return &u->snapshot->shadows.items[s->extent - u->rest.extents->items];
}

static int64_t bytes_within(const stow_form *form, const stow_box *box, const stow_io_segment *s) {
    return stow_bytes_before(form, box, s->start + s->bytes) -
           stow_bytes_before(form, box, s->start);
}

/* What this rank has of a segment. */
static const char *own_range(const shuffler *u, const stow_io_segment *s, int64_t *bytes) {
    const stow_shadow *shadow = shadow_of(u, s);
    *bytes = shadow->bytes > 0 ? bytes_within(&shadow->form, &shadow->box, s) : 0;
    return *bytes > 0 ? shadow->memory + stow_bytes_before(&shadow->form, &shadow->box, s->start)
                      : NULL;
}

/* A whole segment is written from where it lies, if O_DIRECT can take that. */
static void begin_round(shuffler *u) {
    stow_aggregator_peek(&u->rest, u->rest.mine, &u->mine);
    for (int i = 0; i < u->mine.count; i++) {
        const stow_io_segment *s = &u->mine.segments[i];
        u->data[i] = NULL;
        if (stow_extent_is_carried(s->extent)) continue;
        int64_t bytes = 0;
        const char *own = own_range(u, s, &bytes);
        char *place = u->snapshot->buffer + s->at;
        u->data[i] = bytes == s->bytes && (uintptr_t)own % 4096 == 0 ? own : place;
        if (bytes > 0 && u->data[i] == place)
            stow_shadow_scatter(&shadow_of(u, s)->form, &shadow_of(u, s)->box, s->start,
                                s->start + s->bytes, place, own);
        u->lacking += s->bytes - bytes;
    }
    u->aggregator = -1;
    u->segment = u->theirs.count = 0;
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): MPI_Test() completes the requests */

/* The announcement is synchronous, so that no rank runs ahead and fills an aggregator's memory. */
static stow_status send_more(shuffler *u) {
    while (u->sends < MOST_SENDS && u->aggregator < u->rest.count) {
        if (u->segment == u->theirs.count) {
            u->aggregator++;
            u->segment = u->theirs.count = 0;
            if (u->aggregator != u->rest.mine && u->aggregator < u->rest.count)
                stow_aggregator_peek(&u->rest, u->aggregator, &u->theirs);
            continue;
        }
        const stow_io_segment *s = &u->theirs.segments[u->segment++];
        const int target = u->rest.aggregators[u->aggregator].rank;
        int64_t bytes = 0;
        const char *data = own_range(u, s, &bytes);
        if (bytes == 0) continue;
        announcement *word = &u->announced[u->sends];
        MPI_Request *requests = &u->requests[2L * u->sends++];
        *word = (announcement){u->segment - 1, shadow_of(u, s)->box};
        STOW_TRY(STOW_MPI(MPI_Issend, word, sizeof *word, MPI_BYTE, target, u->tag,
                          u->snapshot->comm, &requests[0]));
        STOW_TRY(STOW_MPI(MPI_Isend, data, (int)bytes, MPI_BYTE, target, DATA_TAG,
                          u->snapshot->comm, &requests[1]));
    }
    return STOW_OK;
}

static stow_status receive(shuffler *u, bool *has_moved) {
    const stow_snapshot *snapshot = u->snapshot;
    MPI_Status from;
    MPI_Request request = MPI_REQUEST_NULL;
    announcement word;
    int has_come = 0;
    STOW_TRY(STOW_MPI(MPI_Iprobe, MPI_ANY_SOURCE, u->tag, snapshot->comm, &has_come, &from));
    if (!has_come) return STOW_OK;
    STOW_TRY(STOW_MPI(MPI_Recv, &word, sizeof word, MPI_BYTE, from.MPI_SOURCE, u->tag,
                      snapshot->comm, MPI_STATUS_IGNORE));
    const stow_io_segment *s = &u->mine.segments[word.segment];
    const stow_form *form = &shadow_of(u, s)->form;
    const int64_t bytes = bytes_within(form, &word.box, s);
    char *place = snapshot->buffer + s->at;
    STOW_TRY(STOW_MPI(MPI_Irecv, bytes == s->bytes ? place : snapshot->inbox, (int)bytes, MPI_BYTE,
                      from.MPI_SOURCE, DATA_TAG, snapshot->comm, &request));
    STOW_TRY(await(&request));
    if (bytes < s->bytes)
        stow_shadow_scatter(form, &word.box, s->start, s->start + s->bytes, place, snapshot->inbox);
    u->lacking -= bytes;
    *has_moved = true;
    return STOW_OK;
}

static stow_status exchange(shuffler *u) {
    for (int64_t polls = 0; u->lacking > 0 || u->sends > 0 || u->aggregator < u->rest.count;) {
        bool has_moved = false;
        int are_sent = 0;
        STOW_TRY(send_more(u));
        if (u->lacking > 0) STOW_TRY(receive(u, &has_moved));
        if (u->sends > 0)
            STOW_TRY(
                STOW_MPI(MPI_Testall, 2 * u->sends, u->requests, &are_sent, MPI_STATUSES_IGNORE));
        if (are_sent) u->sends = 0;
        if (are_sent || has_moved) polls = 0;
        nap(&polls);
    }
    return STOW_OK;
}

/* Also a barrier. */
static stow_status find_any(const stow_snapshot *snapshot, int *flag) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (!snapshot->has_comm) return STOW_OK;
    STOW_TRY(STOW_MPI(MPI_Iallreduce, MPI_IN_PLACE, flag, 1, MPI_INT, MPI_MAX, snapshot->comm,
                      &request));
    return await(&request);
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

/* An aggregator that cannot write goes on receiving, since the others wait for that. */
stow_status stow_shuffle(const stow_snapshot *snapshot, const stow_schedule *schedule,
                         stow_segment_taker *take, void *context, stow_status status) {
    shuffler u = {snapshot, .rest = *schedule};
    int has_failed = status != STOW_OK;
    STOW_TRY(find_any(snapshot, &has_failed));
    STOW_TRY(status);
    if (has_failed)
        return STOW_FAIL(STOW_ERR_DEVICE, "another rank could not download its snapshot");
    for (; !stow_schedule_is_done(&u.rest); stow_schedule_advance(&u.rest)) {
        begin_round(&u);
        STOW_TRY(exchange(&u));
        for (int i = 0; i < u.mine.count && status == STOW_OK; i++)
            status = take(context, &u.mine.segments[i], u.data[i]);
        u.tag = (u.tag + 1) % ROUND_TAGS;
        if (u.tag == 0) STOW_TRY(find_any(snapshot, &has_failed));
    }
    return status;
}
