#include "array/reduce/partial.h"

#include "team/agree.h"
#include "team/checks.h"
#include "team/profile.h"

#include <pthread.h>

/* Both last until MPI_Finalize. */
static MPI_Datatype type;
static MPI_Op operation;
static int result_of_making;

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

static int unmake(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)value, (void)state;
    MPI_Type_free(&type);
    MPI_Op_free(&operation);
    return MPI_Comm_free_keyval(&key);
}

static void make(void) {
    int key = MPI_KEYVAL_INVALID;
    int result = MPI_Type_contiguous(sizeof(stow_partial) / sizeof(int64_t), MPI_INT64_T, &type);
    if (result == MPI_SUCCESS) result = MPI_Type_commit(&type);
    if (result == MPI_SUCCESS) result = MPI_Op_create(combine, true, &operation);
    if (result == MPI_SUCCESS)
        result = MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, unmake, &key, NULL);
    if (result == MPI_SUCCESS) result = MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    result_of_making = result;
}

static stow_status reduce_over_ranks(const stow_team *team, stow_partial *partial) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!stow_team_can_talk(team))
        return STOW_FAIL(STOW_ERR_STATE, "a reduction needs MPI, which has been finalized");
    pthread_once(&once, make);
    STOW_TRY(stow_mpi_status(result_of_making, "making the reductions' MPI_Op"));
    stow_team_meet(team);
    STOW_TIME_AS_WAITING(team);
    return STOW_MPI(MPI_Allreduce, MPI_IN_PLACE, partial, 1, type, operation, team->comm);
}

stow_status stow_partial_combine(const stow_team *team, stow_partial *partial, stow_status status) {
    if (team->size == 1) return status;
    const stow_digest digests[] = {{"the reduction or its arrays", partial->digest}};
    partial->has_failed = status != STOW_OK;
    STOW_TRY(reduce_over_ranks(team, partial));
    return partial->has_failed || partial->ranks_differ ? STOW_AGREE_ON(team, status, digests)
                                                        : status;
}
