#include "team/agree.h"
#include "team/call.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static stow_status share_failure(const stow_team *team, stow_status status, int speaker,
                                 bool all_failed) {
    struct {
        stow_status status;
        char message[STOW_MESSAGE_BYTES];
    } report = {status, ""};
    snprintf(report.message, sizeof report.message, "%s", stow_error_message());
    STOW_TRY(stow_team_broadcast(team, &report, sizeof report, speaker));
    if (all_failed)
        stow_set_message("%s", report.message);
    else
        stow_set_message("%s (on rank %d)", report.message, speaker);
    return report.status;
}

/* For checked mode: adds the call, and two ranks that differ, to the message of a mismatch. */
static stow_status name_dissenters(const stow_team *team, uint64_t own, uint64_t least) {
    int64_t first[2] = {team->size, team->size};
    first[own == least] = team->rank;
    STOW_TRY(stow_team_reduce(team, first, 2, MPI_MIN));
    char call[384];
    stow_call_describe(stow_current_call(), call, sizeof call);
    STOW_TRY(stow_team_broadcast(team, call, sizeof call, 0));
    return STOW_FAIL(STOW_ERR_MISMATCH, "%s (rank %" PRId64 " differs from rank 0, which calls %s)",
                     stow_error_message(), first[0] + first[1], call);
}

/* Taking the minimum of each number and of its complement finds both extremes at once. */
stow_status stow_agree_on_digests(const stow_team *team, stow_status status,
                                  const stow_digest *digests, int count) {
    if (team->size == 1) return status;
    int64_t extremes[2 + 2 * STOW_MOST_DIGESTS] = {status == STOW_OK ? team->size : team->rank,
                                                   status != STOW_OK};
    for (int i = 0; i < count; i++) {
        extremes[2 + 2 * i] = (int64_t)digests[i].hash;
        extremes[3 + 2 * i] = ~(int64_t)digests[i].hash;
    }
    atomic_thread_fence(memory_order_seq_cst);
    STOW_TRY(stow_team_reduce(team, extremes, 2 + 2 * count, MPI_MIN));
    atomic_thread_fence(memory_order_seq_cst);
    if (extremes[0] < team->size)
        status = share_failure(team, status, (int)extremes[0], extremes[1]);
    for (int i = 0; i < count && status == STOW_OK; i++) {
        if (extremes[2 + 2 * i] == ~extremes[3 + 2 * i]) continue;
        status = STOW_FAIL(STOW_ERR_MISMATCH,
                           "the ranks disagree on %s, which must be the same on all of them",
                           digests[i].subject);
        if (team->is_checked)
            status = name_dissenters(team, digests[i].hash, (uint64_t)extremes[2 + 2 * i]);
    }
    if (status != STOW_OK && team->rank != 0) stow_mark_message_as_echo();
    return status;
}

stow_status stow_share_list(const stow_team *team, void *items, int64_t *count, int64_t *capacity,
                            size_t item_bytes, stow_status status) {
    STOW_TRY(stow_agree(team, status));
    int64_t wanted = *count;
    STOW_TRY(stow_team_broadcast(team, &wanted, sizeof wanted, 0));
    if (wanted == 0) return STOW_OK;
    void *memory = NULL;
    memcpy((void *)&memory, items, sizeof memory);
    memory = stow_list_grow(memory, capacity, wanted, item_bytes);
    memcpy(items, (const void *)&memory, sizeof memory);
    STOW_TRY(stow_agree(team, *capacity >= wanted ? STOW_OK : STOW_NO_MEMORY()));
    *count = wanted;
    return stow_team_broadcast(team, memory, wanted * (int64_t)item_bytes, 0);
}
