#include "team/team.h"

#include "core/base/settings.h"
#include "core/copy/stamp.h"
#include "device/failure.h"
#include "team/abort.h"
#include "team/agree.h"
#include "team/checks.h"
#include "team/profile.h"
#include "team/wait.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_MESSAGE STOW_GIB /* counts above 2^31 break in many places */

static int solo_zero[1], solo_first[2] = {0, 1};
static stow_arena_request solo_request;
static stow_team solo = {
    .size = 1,
    .node_size = 1,
    .nodes = {1, 1, true, solo_zero, solo_zero, solo_zero, solo_first},
    .host_size = 1,
    .host_ranks = solo_zero,
    .max_message_bytes = LONGEST_MESSAGE,
    .references = 1,
    .arena = {.requests = &solo_request},
};

static stow_status solo_status;

static void read_solo_settings(void) {
    solo_status = stow_read_switch("STOW_CHECKS", &solo.is_checked);
    solo.is_watched = solo.is_checked;
}

stow_team *stow_team_or_solo(stow_team *team) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (team) return team;
    pthread_once(&once, read_solo_settings);
    return &solo;
}

stow_status stow_team_check_settings(const stow_team *team) {
    if (team != &solo || solo_status == STOW_OK) return STOW_OK;
    return stow_read_switch("STOW_CHECKS", &(bool){false});
}

static pthread_mutex_t solo_mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

bool stow_solo_lock(const stow_team *team) {
    return team == &solo && pthread_mutex_lock(&solo_mutex) == 0;
}

void stow_solo_unlock(const bool *is_locked) {
    if (*is_locked) pthread_mutex_unlock(&solo_mutex);
}

stow_team *stow_team_hold(stow_team *team) {
    team->references++;
    return team;
}

bool stow_team_can_talk(const stow_team *team) { return team != &solo && stow_mpi_is_running(); }

stow_status stow_mpi_status(int code, const char *call) {
    if (code == MPI_SUCCESS) return STOW_OK;
    char text[MPI_MAX_ERROR_STRING] = "unknown error";
    int length = 0;
    MPI_Error_string(code, text, &length);
    return STOW_FAIL(STOW_ERR_MPI, "%s failed: %s", call, text);
}

static stow_status check_options(const stow_team_options *options) {
    if (options->max_message_bytes < 0 || options->max_message_bytes > LONGEST_MESSAGE)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "max_message_bytes is %" PRId64 "; it may be 0 to 2^30",
                         options->max_message_bytes);
    if (options->ranks_per_node < 0)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "ranks_per_node is negative");
    return STOW_CHECK_RESERVED(options, "the team's options");
}

static stow_status check_communicator(MPI_Comm comm) {
    if (!stow_mpi_is_running())
        return STOW_FAIL(STOW_ERR_STATE, "a team needs MPI: create it between MPI_Init and "
                                         "MPI_Finalize, or use a NULL team for one process");
    if (comm == MPI_COMM_NULL) return STOW_FAIL(STOW_ERR_ARGUMENT, "the communicator is null");
    int is_inter = 0;
    STOW_TRY(STOW_MPI(MPI_Comm_test_inter, comm, &is_inter));
    return is_inter ? STOW_FAIL(STOW_ERR_ARGUMENT, "a team cannot use an intercommunicator")
                    : STOW_OK;
}

static stow_status join(stow_team *team, MPI_Comm comm) {
    STOW_WATCH(team);
    STOW_TRY(STOW_MPI(MPI_Comm_dup, comm, &team->comm));
    MPI_Comm_set_errhandler(team->comm, MPI_ERRORS_RETURN);
    int *limit = NULL, has_limit = 0;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &limit, &has_limit);
    team->tag_limit = has_limit ? *limit : INT16_MAX;
    return STOW_OK;
}

static stow_status split_by_node(stow_team *team, int64_t ranks_per_node) {
    STOW_TRY(STOW_MPI(MPI_Comm_split_type, team->comm, MPI_COMM_TYPE_SHARED, team->rank,
                      MPI_INFO_NULL, &team->node_comm));
    MPI_Comm_size(team->node_comm, &team->host_size);
    STOW_TRY(STOW_MPI(MPI_Allgather, &team->rank, 1, MPI_INT, team->host_ranks, 1, MPI_INT,
                      team->node_comm));
    if (ranks_per_node > 0) {
        MPI_Comm host = team->node_comm;
        MPI_Comm_rank(host, &team->local);
        STOW_TRY(STOW_MPI(MPI_Comm_split, host, (int)(team->local / ranks_per_node), team->rank,
                          &team->node_comm));
        MPI_Comm_free(&host);
    }
    MPI_Comm_rank(team->node_comm, &team->local);
    MPI_Comm_size(team->node_comm, &team->node_size);
    return STOW_OK;
}

/* One allocation holds the four tables. */
static stow_status allocate_nodes(stow_nodes *nodes, int size) {
    int *tables = calloc(4 * (size_t)size + 1, sizeof *tables);
    if (!tables) return STOW_NO_MEMORY();
    *nodes =
        (stow_nodes){size, 0, true, tables, tables + size, tables + 2L * size, tables + 3L * size};
    return STOW_OK;
}

/* `node_of` arrives holding the lowest rank of each rank's node. */
static void number_nodes(stow_nodes *nodes) {
    for (int rank = 0; rank < nodes->rank_count; rank++) {
        int lowest = nodes->node_of[rank];
        nodes->node_of[rank] = lowest == rank ? nodes->count++ : nodes->node_of[lowest];
        nodes->local_of[rank] = nodes->first[nodes->node_of[rank] + 1]++;
    }
    for (int node = 0; node < nodes->count; node++) {
        nodes->is_uniform &= nodes->first[node + 1] == nodes->first[1];
        nodes->first[node + 1] += nodes->first[node];
    }
    for (int rank = 0; rank < nodes->rank_count; rank++)
        nodes->ranks[nodes->first[nodes->node_of[rank]] + nodes->local_of[rank]] = rank;
}

static stow_status find_nodes(stow_team *team, int64_t ranks_per_node) {
    STOW_TRY(split_by_node(team, ranks_per_node));
    int lowest = team->rank;
    STOW_TRY(STOW_MPI(MPI_Bcast, &lowest, 1, MPI_INT, 0, team->node_comm));
    STOW_TRY(
        STOW_MPI(MPI_Allgather, &lowest, 1, MPI_INT, team->nodes.node_of, 1, MPI_INT, team->comm));
    number_nodes(&team->nodes);
    team->node = team->nodes.node_of[team->rank];
    return STOW_OK;
}

static void part(stow_team *team) {
    STOW_WATCH(team);
    stow_drop_pending_checks(team);
    stow_transports_close(team);
    stow_arena_close(team);
    if (stow_mpi_is_running()) {
        if (team->node_comm != MPI_COMM_NULL) MPI_Comm_free(&team->node_comm);
        if (team->comm != MPI_COMM_NULL) MPI_Comm_free(&team->comm);
    }
}

static void disband(stow_team *team) {
    stow_checks_stop(team);
    part(team);
    stow_watchdog_stop(team);
    free(team->nodes.node_of);
    free(team->host_ranks);
    free(team->rank_devices);
    free(team->profile);
}

static stow_status assemble(stow_team *team, const stow_team_options *options, stow_status status) {
    if (status == STOW_OK) status = check_options(options);
    bool wants_checks = false;
    if (status == STOW_OK) status = stow_read_switch("STOW_CHECKS", &wants_checks);
    if (status == STOW_OK) status = allocate_nodes(&team->nodes, team->size);
    if (status == STOW_OK && !(team->host_ranks = calloc((size_t)team->size, sizeof(int))))
        status = STOW_NO_MEMORY();
    if (status == STOW_OK) status = stow_arena_open(team);
    stow_digest digests[] = {{"max_message_bytes", (uint64_t)options->max_message_bytes},
                             {"ranks_per_node", (uint64_t)options->ranks_per_node}};
    STOW_TRY(STOW_AGREE_ON(team, status, digests));
    team->max_message_bytes =
        options->max_message_bytes ? options->max_message_bytes : LONGEST_MESSAGE;
    STOW_TRY(find_nodes(team, options->ranks_per_node));
    STOW_TRY(stow_profile_start(team));
    return stow_checks_start(team, wants_checks);
}

stow_status stow_team_create(MPI_Comm comm, const stow_team_options *options, stow_team **out) {
    static const stow_team_options defaults;
    if (out) *out = NULL;
    STOW_TRY(check_communicator(comm));
    stow_set_abort_hook(stow_abort_job);
    stow_team team = {.comm = MPI_COMM_NULL, .node_comm = MPI_COMM_NULL, .references = 1};
    team.failures_cleared = stow_failure_count();
    MPI_Comm_rank(MPI_COMM_WORLD, &team.rank);
    stow_set_world_rank(team.rank);
    MPI_Comm_rank(comm, &team.rank);
    MPI_Comm_size(comm, &team.size);
    stow_team *handle = malloc(sizeof *handle);
    stow_status ready = stow_watchdog_start(&team);
    if (ready == STOW_OK) ready = handle ? STOW_CHECK_OUT(out) : STOW_NO_MEMORY();
    STOW_COLLECTIVE(&team, __func__);
    stow_status status = join(&team, comm);
    if (status == STOW_OK) status = assemble(&team, options ? options : &defaults, ready);
    if (status != STOW_OK || ready != STOW_OK) { /* the second is for static analysis */
        disband(&team);
        free(handle);
        return stow_explain(status, "cannot create the team");
    }
    *handle = team;
    handle->label.rank = team.rank;
    if (team.is_checked) strcpy(handle->label.text, "a team");
    stow_checks_enlist(handle);
    *out = handle;
    return STOW_OK;
}

void stow_team_release(stow_team *team) {
    if (!team || --team->references > 0) return;
    stow_team_leave_devices(team);
    disband(team);
    stow_retire(team, &team->label);
}

void stow_team_destroy(stow_team *team) {
    if (!team) return;
    if (team->is_checked && team->is_given_up) stow_refuse_destroyed(__func__, &team->label);
    STOW_COLLECTIVE(team, __func__);
    team->is_given_up = true;
    stow_profile_finish(team);
    stow_team_release(team);
}

int stow_team_rank(const stow_team *team) {
    STOW_CHECK_ALIVE(team);
    return team ? team->rank : 0;
}

int stow_team_size(const stow_team *team) {
    STOW_CHECK_ALIVE(team);
    return team ? team->size : 1;
}

int stow_team_node_count(const stow_team *team) {
    STOW_CHECK_ALIVE(team);
    return team ? team->nodes.count : 1;
}

int stow_team_node_of(const stow_team *team, int rank) {
    if (rank < 0 || rank >= stow_team_size(team)) return -1;
    return team ? team->nodes.node_of[rank] : 0;
}

stow_status stow_team_check_rank(const stow_team *team, int rank) {
    if (rank >= 0 && rank < team->size) return STOW_OK;
    return STOW_FAIL(STOW_ERR_ARGUMENT, "there is no rank %d in a team of %d", rank, team->size);
}

int stow_team_next_tags(stow_team *team, int count) {
    if (team->size == 1) return 0;
    if (team->last_tag > team->tag_limit - count) team->last_tag = 0;
    team->last_tag += count;
    return team->last_tag - count + 1;
}

stow_status stow_team_reduce(const stow_team *team, int64_t *numbers, int count, MPI_Op op) {
    if (team->size == 1) return STOW_OK;
    stow_team_meet(team);
    STOW_TIME_AS_WAITING(team);
    return STOW_MPI(MPI_Allreduce, MPI_IN_PLACE, numbers, count, MPI_INT64_T, op, team->comm);
}

stow_status stow_team_broadcast(const stow_team *team, void *data, int64_t bytes, int root) {
    stow_team_meet(team);
    STOW_TIME_AS_WAITING(team);
    for (int64_t done = 0; done < bytes && team->size > 1; done += LONGEST_MESSAGE)
        STOW_TRY(STOW_MPI(MPI_Bcast, (char *)data + done,
                          (int)stow_min64(bytes - done, LONGEST_MESSAGE), MPI_BYTE, root,
                          team->comm));
    return STOW_OK;
}

stow_status stow_team_gather(const stow_team *team, void *items, int item_bytes) {
    if (team->size == 1) return STOW_OK;
    stow_team_meet(team);
    STOW_TIME_AS_WAITING(team);
    return STOW_MPI(MPI_Allgather, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, items, item_bytes, MPI_BYTE,
                    team->comm);
}

stow_status stow_team_alltoall(const stow_team *team, const int64_t *given, int64_t *got) {
    *got = *given;
    if (team->size == 1) return STOW_OK;
    stow_team_meet(team);
    STOW_TIME_AS_WAITING(team);
    return STOW_MPI(MPI_Alltoall, given, 1, MPI_INT64_T, got, 1, MPI_INT64_T, team->comm);
}

stow_status stow_team_wait(const stow_team *team, MPI_Request *request) {
    if (!team->checks) {
        STOW_TIME_AS_WAITING(team);
        return STOW_MPI(MPI_Wait, request, MPI_STATUS_IGNORE);
    }
    for (int64_t polls = 0;; stow_pause(team, &polls)) {
        int is_done = 0;
        STOW_TRY(STOW_MPI(MPI_Test, request, &is_done, MPI_STATUS_IGNORE));
        if (is_done) return STOW_OK;
    }
}

/* A checked team may not wait for its other nodes here, so it goes on comparing calls meanwhile. */
static stow_status await_node(const stow_team *team) {
    if (!team->checks) {
        STOW_TIME_AS_WAITING(team);
        return STOW_MPI(MPI_Barrier, team->node_comm);
    }
    stow_shared_reads_end_all(stow_checks_shared_reads(team));
    MPI_Request request = MPI_REQUEST_NULL;
    STOW_TRY(STOW_MPI(MPI_Ibarrier, team->node_comm, &request));
    return stow_team_wait(team, &request);
}

stow_status stow_node_barrier(const stow_team *team) {
    if (team->node_size == 1 || !stow_team_can_talk(team)) return STOW_OK;
    atomic_thread_fence(memory_order_seq_cst);
    stow_status status = await_node(team);
    atomic_thread_fence(memory_order_seq_cst);
    return status;
}
