/* Making every rank return the same status, so that one rank's failure never strands the others. */
#ifndef STOW_TEAM_AGREE_H
#define STOW_TEAM_AGREE_H

#include "team/team.h"

enum { STOW_MOST_DIGESTS = 12 };

/* A hash of something that must be the same on every rank. */
typedef struct stow_digest {
    const char *subject;
    uint64_t hash;
} stow_digest;

stow_status stow_agree_on_digests(const stow_team *team, stow_status status,
                                  const stow_digest *digests, int count);

/* Collective, and a barrier that orders shared memory. Gives the status and the message of the
 * lowest rank that failed; if none did, a mismatch if the ranks' digests differ. */
static inline stow_status stow_agree_on(const stow_team *team, stow_status status,
                                        const stow_digest *digests, int count) {
    stow_status shared = stow_agree_on_digests(team, status, digests, count);
    /* Says, to static analysis, that a failure never turns into success. */
    return shared == STOW_OK ? status : shared;
}

static inline stow_status stow_agree(const stow_team *team, stow_status status) {
    return stow_agree_on(team, status, NULL, 0);
}

#define STOW_AGREE_ON(team, status, digests)                                                       \
    stow_agree_on(team, status, digests, (int)(sizeof(digests) / sizeof *(digests)))

/* Collective; first agrees on `status`. Gives rank 0's list to the others, whose are empty. */
#define STOW_SHARE_LIST(team, list, status)                                                        \
    stow_share_list(team, (void *)&(list)->items, &(list)->count, &(list)->capacity,               \
                    sizeof *(list)->items, status)
stow_status stow_share_list(const stow_team *team, void *items, int64_t *count, int64_t *capacity,
                            size_t item_bytes, stow_status status);

#define STOW_CHECK_OUT(out)                                                                        \
    ((out) ? STOW_OK : STOW_FAIL(STOW_ERR_ARGUMENT, "the pointer for the result is NULL"))

#endif
