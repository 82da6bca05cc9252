#include "shelf/io/snapshot.h"

#include "core/os/pages.h"
#include "core/os/rlimits.h"
#include "team/abort.h"

#include <sys/mman.h>

/* A job that is killed for memory loses more than a snapshot can gain. */
enum { PERCENT_OF_ROOM = 80 };

static void free_memory(void *context) {
    stow_snapshot *s = context;
    if (s->memory) stow_pages_unmap(s->memory, s->bytes);
    s->is_spoilt |= s->memory != NULL;
    s->memory = NULL;
    s->bytes = 0;
}

static void withdraw(stow_snapshot *s) {
    stow_loan_withdraw(&s->loan);
    stow_loan_withdraw(&s->device_loan);
}

static void offer(stow_snapshot *s, bool is_busy) {
    s->loan.repay = free_memory;
    s->loan.context = s;
    s->loan.is_busy = is_busy;
    if (s->memory) stow_loan_offer(&s->loan);
}

void stow_snapshot_lend(stow_snapshot *s) {
    offer(s, true);
    s->device_loan.lender = STOW_DEVICE_MEMORY;
    s->device_loan.is_busy = true;
    if (s->shadows.count > 0) stow_loan_offer(&s->device_loan);
}

/* The kernel takes freed pages when it needs them, but a limit on addresses still counts them. */
void stow_snapshot_yield(stow_snapshot *s) {
    withdraw(s);
    STOW_FOR_EACH(shadow, s->shadows) (void)stow_shadow_land(shadow, STOW_ERR_STATE);
    s->shadows.count = 0;
    if (stow_address_room(true) < STOW_MAX_BYTES) free_memory(s);
    if (s->memory) madvise(s->memory, (size_t)s->bytes, MADV_FREE);
    offer(s, false);
}

void stow_snapshot_free(stow_snapshot *s) {
    withdraw(s);
    free_memory(s);
    free(s->shadows.items);
    if (s->has_comm && stow_mpi_is_running()) MPI_Comm_free(&s->comm);
}

bool stow_snapshot_keep(stow_snapshot *s, const stow_team *team) {
    withdraw(s);
    int64_t is_spoilt = s->is_spoilt;
    return stow_team_reduce(team, &is_spoilt, 1, MPI_MAX) == STOW_OK && !is_spoilt;
}

/* With a margin, so that a ragged array's growth does not mean new pages at every commit. */
static int64_t with_margin(int64_t bytes) { return bytes + bytes / 16; }

/* The nodes that a host was split into draw on the same memory. */
static stow_status check_room(const stow_team *team, const int64_t *wanted,
                              int64_t most_on_a_node) {
    int64_t on_node = 0, on_host = 0;
    for (int i = 0; i < team->host_size; i++) {
        on_host += with_margin(wanted[team->host_ranks[i]]);
        if (stow_team_shares_node(team, team->host_ranks[i]))
            on_node += wanted[team->host_ranks[i]];
    }
    if (most_on_a_node && on_node > most_on_a_node) return STOW_ERR_MEMORY;
    return wanted[team->rank] == 0 || on_host <= stow_memory_room() / 100 * PERCENT_OF_ROOM
               ? STOW_OK
               : STOW_ERR_MEMORY;
}

/* A forked child has no use for it, and O_DIRECT from pages that a fork shares is undefined. */
static stow_status take_pages(stow_snapshot *s, int64_t bytes) {
    if (bytes == 0) return STOW_OK;
    if (!(s->memory = stow_pages_map(NULL, bytes, 0))) return STOW_NO_MEMORY();
    s->bytes = bytes;
    madvise(s->memory, (size_t)bytes, MADV_DONTFORK);
    return stow_pages_populate(s->memory, bytes, false) ? STOW_OK : STOW_NO_MEMORY();
}

/* All give their memory back before any looks at the room, and all look before any takes. */
static stow_status grow(stow_snapshot *s, const stow_team *team, int64_t bytes,
                        int64_t most_on_a_node) {
    int64_t *wanted = calloc((size_t)team->size, sizeof *wanted);
    free_memory(s);
    stow_status status = stow_agree(team, wanted ? STOW_OK : STOW_NO_MEMORY());
    if (status == STOW_OK) {
        wanted[team->rank] = bytes;
        status = stow_team_gather(team, wanted, sizeof *wanted);
    }
    if (status == STOW_OK) status = stow_agree(team, check_room(team, wanted, most_on_a_node));
    free(wanted);
    STOW_TRY(status);
    return stow_agree(team, take_pages(s, most_on_a_node ? bytes : with_margin(bytes)));
}

static bool may_call_mpi(const stow_team *team) {
    int level = MPI_THREAD_SINGLE;
    return team->size == 1 ||
           (MPI_Query_thread(&level) == MPI_SUCCESS && level == MPI_THREAD_MULTIPLE);
}

/* Collective. Within a node the aggregators' copy is the only one anyway. */
static stow_status list_shadows(stow_snapshot *s, const stow_schedule *schedule) {
    const stow_team *team = schedule->team;
    const stow_extents *extents = schedule->extents;
    bool pays = team->nodes.count > 1;
    STOW_FOR_EACH(extent, *extents)
        pays |= extent->array && (stow_is_on_devices(extent->array) ||
                                  (extent->array->is_private && team->size > 1));
    if (!pays) return STOW_OK;
    int64_t is_possible = may_call_mpi(team) && STOW_RESERVE(&s->shadows, extents->count);
    STOW_TRY(stow_team_reduce(team, &is_possible, 1, MPI_MIN));
    if (!is_possible) return STOW_OK;
    if (team->size > 1 && !s->has_comm) STOW_TRY(STOW_MPI(MPI_Comm_dup, team->comm, &s->comm));
    s->has_comm = team->size > 1;
    STOW_FOR_EACH(extent, *extents)
        s->shadows.items[s->shadows.count++] =
            extent->array ? stow_shadow_of(extent->array) : (stow_shadow){0};
    return STOW_OK;
}

/* Gives the bytes that it takes, and sets the pointers if there is `memory`. */
static int64_t lay_out(stow_snapshot *s, const stow_schedule *schedule, char *memory) {
    if (s->shadows.count == 0)
        return stow_aggregator_measure(schedule, schedule->mine).buffer_bytes;
    const int64_t buffer_bytes = stow_schedule_has_work(schedule) ? schedule->buffer_bytes : 0;
    int64_t bytes = 2 * buffer_bytes;
    if (memory) s->buffer = memory, s->inbox = memory + buffer_bytes;
    STOW_FOR_EACH(shadow, s->shadows) {
        bytes = stow_round_up(bytes, shadow->bytes >= STOW_ALIGNED_BYTES ? stow_page_bytes() : 16);
        if (memory) shadow->memory = memory + bytes;
        bytes += shadow->bytes;
    }
    return bytes;
}

/* The agreement also keeps a rank from changing cells of a node's tile that another is copying. */
static stow_status capture_shadows(stow_snapshot *s, const stow_schedule *schedule) {
    stow_status status = STOW_OK;
    (void)lay_out(s, schedule, s->memory);
    for (int64_t i = 0; i < s->shadows.count && status == STOW_OK; i++)
        status = stow_shadow_capture(&s->shadows.items[i], schedule->extents->items[i].array);
    return stow_agree(schedule->team, status);
}

/* Collective. */
static stow_status reserve(stow_snapshot *s, const stow_schedule *schedule,
                           int64_t most_on_a_node) {
    const int64_t bytes = lay_out(s, schedule, NULL);
    int64_t is_short = bytes > s->bytes;
    STOW_TRY(stow_team_reduce(schedule->team, &is_short, 1, MPI_MAX));
    const stow_status status = is_short ? grow(s, schedule->team, bytes, most_on_a_node) : STOW_OK;
    if (status != STOW_OK) free_memory(s);
    s->is_spoilt = false;
    return status;
}

/* Loads may fit where shadows do not: they need no buffers, and lie on other nodes. */
stow_status stow_snapshot_take(stow_snapshot *s, const stow_schedule *schedule,
                               int64_t most_on_a_node, bool *is_taken) {
    withdraw(s);
    STOW_TRY(list_shadows(s, schedule));
    *is_taken = s->shadows.count > 0 && reserve(s, schedule, most_on_a_node) == STOW_OK;
    if (*is_taken) return capture_shadows(s, schedule);
    s->shadows.count = 0;
    *is_taken = reserve(s, schedule, most_on_a_node) == STOW_OK;
    return *is_taken ? stow_schedule_snapshot(schedule, s->memory) : STOW_OK;
}

static stow_status drain_loads(const char *memory, const stow_schedule *schedule,
                               stow_segment_taker *take, void *context) {
    stow_aggregator rest = schedule->aggregators[schedule->mine];
    int64_t first = 0;
    for (stow_load load; stow_aggregator_next(schedule, &rest, &load); first += load.bytes)
        for (const stow_io_segment *s = load.segments; s < load.segments + load.count; s++)
            STOW_TRY(take(context, s,
                          stow_extent_is_carried(s->extent) ? NULL : memory + first + s->at));
    return STOW_OK;
}

stow_status stow_snapshot_drain(stow_snapshot *s, const stow_schedule *schedule,
                                stow_segment_taker *take, void *context) {
    stow_status status = STOW_OK;
    STOW_FOR_EACH(shadow, s->shadows) status = stow_shadow_land(shadow, status);
    s->is_spoilt |= status != STOW_OK;
    s->device_loan.is_busy = false;
    if (s->shadows.count > 0)
        status = stow_shuffle(s, schedule, take, context, status);
    else if (stow_schedule_has_work(schedule))
        status = drain_loads(s->memory, schedule, take, context);
    s->loan.is_busy = false;
    return status;
}
