/* What the ranks tell each other in a reduction. Every kind sends the same message, so that ranks
 * which disagree on the call are told so, and do not hang. */
#ifndef STOW_ARRAY_REDUCE_PARTIAL_H
#define STOW_ARRAY_REDUCE_PARTIAL_H

#include "device/reduce.h"
#include "team/team.h"

typedef struct stow_partial {
    uint64_t digest; /* of the arrays and the kind */
    bool ranks_differ, has_failed;
    bool has_more; /* some sum other than the first is not zero */
    stow_find best;
    int64_t sum[STOW_SUM_WORDS]; /* carried */
} stow_partial;

/* Collective, and in place. It agrees on `status` and on the digest. */
stow_status stow_partial_combine(const stow_team *team, stow_partial *partial, stow_status status);

#endif
