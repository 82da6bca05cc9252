/* Who moves which bytes of a file, and when. Every rank works out the same schedule.
 *
 * A bounded number of ranks are aggregators. Each has one range of the extents, cut at block
 * boundaries, and in each round moves one buffer's load of segments. */
#ifndef STOW_SHELF_IO_SCHEDULE_H
#define STOW_SHELF_IO_SCHEDULE_H

#include "array/route.h"
#include "shelf/io/reader.h"

enum { STOW_BUFFER_BLOCKS = 64 };

/* A dataset on its way into or out of a file. */
typedef struct stow_io_extent {
    stow_stored stored;   /* its name and size, and where it is read from */
    stow_location target; /* where it is written to */
    stow_array *array;    /* NULL if it is only verified, or carried from file to file */
    int64_t index;        /* the caller's, since extents get sorted */
} stow_io_extent;

/* Such an extent takes no room in a buffer. */
static inline bool stow_extent_is_carried(const stow_io_extent *extent) {
    return !extent->array && extent->target.file_bytes;
}

static inline bool stow_extent_is_cloned(const stow_io_extent *extent) {
    return extent->array->partition.layout->kind == STOW_SPLAY_CLONE;
}

typedef STOW_LIST(stow_io_extent) stow_extents;

/* Whole blocks of one extent. */
typedef struct stow_io_segment {
    const stow_io_extent *extent;
    int64_t start, bytes; /* within the extent */
    int64_t at;           /* within the buffer */
} stow_io_segment;

typedef struct stow_load {
    int count;
    int64_t bytes; /* of the buffer that it takes, in whole pages */
    stow_io_segment segments[STOW_BUFFER_BLOCKS];
} stow_load;

typedef struct stow_aggregator {
    int rank;
    int64_t extent, start; /* the next byte to move */
    int64_t remaining;     /* bytes */
} stow_aggregator;

typedef struct stow_schedule {
    stow_team *team;
    bool only_messages; /* /dev/shm turned out to be full */
    const stow_extents *extents;
    int64_t total_bytes, buffer_bytes;
    int count, mine; /* -1 if this rank has none; rank 0 has the first */
    stow_aggregator aggregators[STOW_MAX_WRITERS];
} stow_schedule;

/* Sorts the extents: the small ones first, then by their places. It borrows them. */
void stow_schedule_init(stow_schedule *schedule, const stow_io *io, stow_extents *extents,
                        int64_t largest_buffer);
bool stow_schedule_is_done(const stow_schedule *schedule);

/* For this rank. */
static inline bool stow_schedule_has_work(const stow_schedule *schedule) {
    return schedule->mine >= 0 && schedule->aggregators[schedule->mine].remaining > 0;
}

/* Private, so that a full /dev/shm stops nothing. Free it; NULL if there is no memory. */
char *stow_schedule_allocate(const stow_schedule *schedule);

/* What an aggregator moves in this round, and that it has. */
void stow_aggregator_peek(const stow_schedule *schedule, int aggregator, stow_load *load);
void stow_schedule_advance(stow_schedule *schedule);

/* Moves a copy of an aggregator past its next load. False if it has none left. */
bool stow_aggregator_next(const stow_schedule *schedule, stow_aggregator *aggregator,
                          stow_load *load);

/* Of all the loads that an aggregator has left. */
typedef struct stow_workload {
    int64_t blocks, buffer_bytes;
} stow_workload;

stow_workload stow_aggregator_measure(const stow_schedule *schedule, int aggregator);

/* Where the segment lies in this rank's own cells, if it is in one piece there; otherwise NULL. */
char *stow_segment_in_place(const stow_io_segment *segment);

/* Collective; first agrees on `status`. Moves this round's bytes between the arrays and the
 * aggregators' buffers, except segments that lie in place, what stow_segment_read() pushes, and
 * what goes to clones. */
stow_status stow_schedule_exchange(stow_schedule *schedule, const stow_block *buffer,
                                   bool to_arrays, stow_caching caching, stow_status status);

/* Collective. Brings this round's bytes to the clones, by way of a second buffer on every rank.
 * Otherwise an aggregator would send to each rank of the job. */
stow_status stow_schedule_broadcast(const stow_schedule *schedule, char *buffer, char *inbox);

/* Gets each segment of this rank's aggregator, and its bytes, which are NULL if it is carried. */
typedef stow_status stow_segment_taker(void *context, const stow_io_segment *segment,
                                       const char *data);

enum { STOW_WRITES_BEHIND = 4 };

/* Collective. Runs all the rounds from the arrays through buffers. It leaves `schedule` as it is.
 * With a `settle`, a segment's bytes stay until STOW_WRITES_BEHIND more have been taken, or that
 * has been called. */
stow_status stow_schedule_gather(const stow_schedule *schedule, stow_segment_taker *take,
                                 stow_status (*settle)(void *context), void *context);

/* Collective. The same into `snapshot`, where this rank's loads come to lie one after another. */
stow_status stow_schedule_snapshot(const stow_schedule *schedule, char *snapshot);

typedef struct stow_loader {
    stow_reader reader;
    const stow_block *buffer;
    bool pushes; /* each block also goes to the tiles of this node, before it is verified */
    bool streaming;
    /* For an exchange and a broadcast. Otherwise each takes the start of the buffer, which stays in
     * the cache. */
    bool keeps_blocks;
} stow_loader;

/* Reads a segment from its location into the buffer, and verifies it. */
stow_status stow_segment_read(stow_loader *u, const stow_io_segment *segment);

/* Collective; first agrees on `status`. Reads and verifies the extents, into their arrays unless it
 * is `only_verifying`. Sets `used_spare`, the same on every rank, if a spare made up for damage. */
stow_status stow_load_extents(const stow_io *io, stow_extents *extents, bool only_verifying,
                              bool *used_spare, stow_status status);

#endif
