#include "array/reduce/partial.h"

#include "team/agree.h"
#include "team/checks.h"
#include "team/combiner.h"
#include "team/profile.h"

// NOLINTNEXTLINE(readability-non-const-parameter): MPI gives the signature
static void combine(void *in, void *in_out, int *count, MPI_Datatype *of) {
    (void)of;
    const stow_partial *from = in;
    for (stow_partial *to = in_out; to < (stow_partial *)in_out + *count; to++, from++) {
        to->ranks_differ |= from->ranks_differ || from->digest != to->digest;
        to->has_failed |= from->has_failed;
        to->has_more |= from->has_more;
        if (stow_find_is_better(&from->best, &to->best)) to->best = from->best;
        for (int i = 0; i < STOW_SUM_WORDS; i++) to->sum[i] += from->sum[i];
    }
}

static stow_status reduce_over_ranks(const stow_team *team, stow_partial *partial) {
    static stow_combiner c = {.bytes = sizeof *partial, .combine = combine};
    if (!stow_team_can_talk(team))
        return STOW_FAIL(STOW_ERR_STATE, "a reduction needs MPI, which has been finalized");
    STOW_TRY(stow_combiner_prepare(&c));
    stow_team_meet(team);
    STOW_TIME_AS_WAITING(team);
    return STOW_MPI(MPI_Allreduce, MPI_IN_PLACE, partial, 1, c.type, c.op, team->comm);
}

stow_status stow_partial_combine(const stow_team *team, stow_partial *partial, stow_status status) {
    if (team->size == 1) return status;
    const stow_digest digests[] = {{"the reduction or its arrays", partial->digest}};
    partial->has_failed = status != STOW_OK;
    STOW_TRY(reduce_over_ranks(team, partial));
    return partial->has_failed || partial->ranks_differ ? STOW_AGREE_ON(team, status, digests)
                                                        : status;
}
