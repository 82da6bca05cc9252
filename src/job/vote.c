#include "job/vote.h"

#include "team/profile.h"

#include <pthread.h>

enum { FIELDS = sizeof(stow_ballot) / sizeof(int64_t) };

static LIST_HEAD(, stow_vote) live = LIST_HEAD_INITIALIZER(live);
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* MPI must not be finalized with a reduction under way, and a job may outlive it. One attribute
 * serves all votes and is never deleted, since the program's own callbacks may destroy a job while
 * MPI goes through the attributes. */
static int at_finalize(MPI_Comm self, int key, void *value, void *context) {
    (void)self, (void)key, (void)value, (void)context;
    int result = MPI_SUCCESS;
    for (stow_vote *v = LIST_FIRST(&live); v && result == MPI_SUCCESS; v = LIST_NEXT(v, neighbours))
        result = MPI_Wait(&v->request, MPI_STATUS_IGNORE);
    return result;
}

void stow_vote_init(stow_vote *vote, stow_team *team) {
    static bool watches_finalize;
    *vote = (stow_vote){.team = stow_team_hold(team), .request = MPI_REQUEST_NULL};
    if (team->size == 1) return;
    int key = 0;
    pthread_mutex_lock(&mutex);
    if (!watches_finalize)
        watches_finalize =
            MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_finalize, &key, NULL) == MPI_SUCCESS &&
            MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL) == MPI_SUCCESS;
    LIST_INSERT_HEAD(&live, vote, neighbours);
    pthread_mutex_unlock(&mutex);
}

void stow_vote_free(stow_vote *vote) {
    if (vote->team->size > 1) {
        if (stow_team_can_talk(vote->team)) (void)stow_team_wait(vote->team, &vote->request);
        pthread_mutex_lock(&mutex);
        LIST_REMOVE(vote, neighbours);
        pthread_mutex_unlock(&mutex);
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
