#include "job/vote.h"

#include "team/profile.h"

enum { FIELDS = sizeof(stow_ballot) / sizeof(int64_t) };

/* MPI must not be finalized with a reduction under way, and a job may outlive it. */
static int finish(MPI_Comm self, int key, void *vote, void *unused) {
    (void)self, (void)key, (void)unused;
    return MPI_Wait(&((stow_vote *)vote)->request, MPI_STATUS_IGNORE);
}

void stow_vote_init(stow_vote *vote, stow_team *team) {
    *vote = (stow_vote){
        .team = stow_team_hold(team), .request = MPI_REQUEST_NULL, .key = MPI_KEYVAL_INVALID};
    if (team->size > 1 &&
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, finish, &vote->key, NULL) == MPI_SUCCESS)
        MPI_Comm_set_attr(MPI_COMM_SELF, vote->key, vote);
}

void stow_vote_free(stow_vote *vote) {
    if (vote->team->size > 1 && stow_team_can_talk(vote->team)) {
        (void)stow_team_wait(vote->team, &vote->request);
        if (vote->key != MPI_KEYVAL_INVALID) MPI_Comm_delete_attr(MPI_COMM_SELF, vote->key);
        if (vote->key != MPI_KEYVAL_INVALID) MPI_Comm_free_keyval(&vote->key);
    }
    stow_team_release(vote->team);
}

stow_status stow_vote_cast(stow_vote *vote, int64_t calls) {
    vote->calls_left = calls;
    if (vote->team->size == 1) return STOW_OK;
    STOW_TRY(STOW_MPI(MPI_Iallreduce, MPI_IN_PLACE, &vote->ballot, FIELDS, MPI_INT64_T, MPI_MAX,
                      vote->team->comm, &vote->request));
    return calls > 0 ? STOW_OK : stow_team_wait(vote->team, &vote->request);
}

stow_status stow_vote_advance(stow_vote *vote) {
    if (--vote->calls_left <= 0) return stow_team_wait(vote->team, &vote->request);
    STOW_TIME_AS_WAITING(vote->team);
    int is_ready = 0; /* testing is what moves the reduction along */
    return STOW_MPI(MPI_Test, &vote->request, &is_ready, MPI_STATUS_IGNORE);
}
