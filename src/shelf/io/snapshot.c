#include "shelf/io/snapshot.h"

#include "core/os/pages.h"
#include "core/os/rlimits.h"

#include <sys/mman.h>

/* A job that is killed for memory loses more than a snapshot can gain. */
enum { PERCENT_OF_ROOM = 80 };

void stow_snapshot_free(stow_snapshot *snapshot) {
    if (snapshot->memory) stow_pages_unmap(snapshot->memory, snapshot->bytes);
    *snapshot = (stow_snapshot){0};
}

/* The kernel takes freed pages when it needs them, but a limit on addresses still counts them. */
void stow_snapshot_yield(stow_snapshot *snapshot) {
    if (stow_address_room(true) < STOW_MAX_BYTES)
        stow_snapshot_free(snapshot);
    else if (snapshot->memory)
        madvise(snapshot->memory, (size_t)snapshot->bytes, MADV_FREE);
}

static bool shares_host(const stow_team *team, int rank) {
    for (int i = 0; i < team->host_size; i++)
        if (team->host_ranks[i] == rank) return true;
    return false;
}

static int64_t bytes_near(const stow_schedule *schedule,
                          bool (*is_near)(const stow_team *, int rank)) {
    int64_t bytes = 0;
    for (int i = 0; i < schedule->count; i++)
        if (is_near(schedule->team, schedule->aggregators[i].rank))
            bytes += stow_aggregator_measure(schedule, i).buffer_bytes;
    return bytes;
}

/* With a margin, so that a ragged array's growth does not mean new pages at every commit. */
static int64_t with_margin(int64_t bytes) { return bytes + bytes / 16; }

static stow_status check_room(int64_t needed) {
    int64_t room = stow_memory_room() / 100 * PERCENT_OF_ROOM;
    return needed <= room ? STOW_OK : stow_no_memory_room(needed, room);
}

/* A forked child has no use for it, and O_DIRECT from pages that a fork shares is undefined. */
static stow_status take_pages(stow_snapshot *snapshot, int64_t bytes) {
    if (bytes == 0) return STOW_OK;
    *snapshot = (stow_snapshot){stow_pages_map(NULL, bytes, 0), bytes};
    if (!snapshot->memory) return STOW_NO_MEMORY();
    madvise(snapshot->memory, (size_t)bytes, MADV_DONTFORK);
    return stow_pages_populate(snapshot->memory, bytes, false) ? STOW_OK : STOW_NO_MEMORY();
}

/* All give their memory back before any looks at the room, and all look before any takes. */
static stow_status grow(stow_snapshot *snapshot, const stow_schedule *schedule, int64_t bytes,
                        int64_t most_on_a_node) {
    const stow_team *team = schedule->team;
    stow_snapshot_free(snapshot);
    int64_t needed = bytes_near(schedule, stow_team_shares_node);
    bool is_allowed = most_on_a_node == 0 || needed <= most_on_a_node;
    STOW_TRY(stow_agree(team, is_allowed ? STOW_OK : stow_no_memory_room(needed, most_on_a_node)));
    /* The nodes that a host was split into draw on the same memory. */
    STOW_TRY(stow_agree(team, bytes > 0 ? check_room(with_margin(bytes_near(schedule, shares_host)))
                                        : STOW_OK));
    return stow_agree(team, take_pages(snapshot, most_on_a_node ? bytes : with_margin(bytes)));
}

stow_status stow_snapshot_reserve(stow_snapshot *snapshot, const stow_schedule *schedule,
                                  int64_t most_on_a_node) {
    int64_t bytes = stow_aggregator_measure(schedule, schedule->mine).buffer_bytes;
    int64_t is_short = bytes > snapshot->bytes;
    STOW_TRY(stow_team_reduce(schedule->team, &is_short, 1, MPI_MAX));
    stow_status status = is_short ? grow(snapshot, schedule, bytes, most_on_a_node) : STOW_OK;
    if (status != STOW_OK) stow_snapshot_free(snapshot);
    return status;
}
