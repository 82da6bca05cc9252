#include "team/checks.h"

#include "core/base/hash.h"
#include "team/agree.h"
#include "team/combiner.h"
#include "team/wait.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

/* MPI slows down with many reductions under way, so a rank that is far ahead queues the rest. */
enum { MOST_UNDER_WAY = 64, ECHO_DELAY_SECONDS = 2 };

/* A call, and the ranks that made it. */
typedef struct party {
    uint64_t hash;
    int first_rank, ranks;
    char text[384];
} party;

/* The calls with the least and the greatest hash, which are one if the ranks agree. */
typedef struct extremes {
    party least, most;
} extremes;

typedef struct comparison {
    extremes calls;
    MPI_Request request;
    STAILQ_ENTRY(comparison) queue;
} comparison;

struct stow_checks {
    const stow_team *team;
    MPI_Comm comm;
    STAILQ_HEAD(, comparison) queue;
    comparison *unstarted; /* the first such in the queue */
    int under_way;
    int64_t agreed; /* calls */
    stow_shared_reads shared_reads;
    LIST_ENTRY(stow_checks) live;
};

static LIST_HEAD(, stow_checks) live = LIST_HEAD_INITIALIZER(live);
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void merge(party *kept, const party *other, bool other_wins) {
    const int ranks = kept->ranks + other->ranks;
    const bool is_same = kept->hash == other->hash;
    if (is_same ? other->first_rank < kept->first_rank : other_wins) *kept = *other;
    if (is_same) kept->ranks = ranks;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI gives the signature */
static void find_extremes(void *given, void *result, int *count, MPI_Datatype *type) {
    (void)type;
    for (int i = 0; i < *count; i++) {
        extremes other, kept; /* MPI may not have aligned them */
        memcpy(&other, (extremes *)given + i, sizeof other);
        memcpy(&kept, (extremes *)result + i, sizeof kept);
        merge(&kept.least, &other.least, other.least.hash < kept.least.hash);
        merge(&kept.most, &other.most, other.most.hash > kept.most.hash);
        memcpy((extremes *)result + i, &kept, sizeof kept);
    }
}

static void at_finalize(void);
static stow_combiner combiner = {
    .bytes = sizeof(extremes), .combine = find_extremes, .at_finalize = at_finalize};

static stow_text name_ranks(const party *p) {
    stow_text out;
    if (p->ranks == 1)
        snprintf(out.text, sizeof out.text, "rank %d calls", p->first_rank);
    else
        snprintf(out.text, sizeof out.text, "rank %d and %d more call", p->first_rank,
                 p->ranks - 1);
    return out;
}

/* The ranks that it names may be stuck in the program's own MPI calls, so any rank may speak. */
static _Noreturn void report(const stow_checks *c, const extremes *calls) {
    const bool least_is_first = calls->least.first_rank < calls->most.first_rank;
    const party *a = least_is_first ? &calls->least : &calls->most;
    const party *b = least_is_first ? &calls->most : &calls->least;
    stow_set_message("the ranks disagree on the team's collective call %" PRId64
                     ": %s %s, but %s %s",
                     c->agreed + 1, name_ranks(a).text, a->text, name_ranks(b).text,
                     strcmp(a->text, b->text) != 0 ? b->text : "it with other arguments");
    if (c->team->rank != a->first_rank)
        stow_sleep_through_signals(c->team->rank == b->first_rank ? 1 : ECHO_DELAY_SECONDS);
    stow_abort(NULL, 0);
}

static void insist(stow_status status) {
    if (status == STOW_OK) return;
    (void)stow_explain(status, "cannot compare the ranks' calls");
    stow_abort(NULL, 0);
}

static void start_queued(stow_checks *c) {
    for (; c->unstarted && c->under_way < MOST_UNDER_WAY; c->under_way++) {
        insist(stow_combiner_prepare(&combiner));
        insist(STOW_MPI(MPI_Iallreduce, MPI_IN_PLACE, &c->unstarted->calls, 1, combiner.type,
                        combiner.op, c->comm, &c->unstarted->request));
        c->unstarted = STAILQ_NEXT(c->unstarted, queue);
    }
}

void stow_checks_poll(const stow_team *team) {
    stow_checks *c = team->checks;
    for (comparison *oldest; (oldest = STAILQ_FIRST(&c->queue));) {
        start_queued(c);
        int is_done = 0;
        insist(STOW_MPI(MPI_Test, &oldest->request, &is_done, MPI_STATUS_IGNORE));
        if (!is_done) return;
        if (oldest->calls.least.hash != oldest->calls.most.hash) report(c, &oldest->calls);
        STAILQ_REMOVE_HEAD(&c->queue, queue);
        free(oldest);
        c->under_way--;
        c->agreed++;
    }
}

static uint64_t hash_call(const stow_call *call) {
    const uint64_t name = stow_hash_text(call->name);
    if (call->compares_itself) return name;
    const uint64_t arguments[] = {call->first ? call->first->serial : 0,
                                  call->second ? call->second->serial : 0, call->arguments};
    return STOW_HASH(arguments, name);
}

void stow_checks_announce(const stow_team *team, const stow_call *call) {
    if (!stow_team_can_talk(team)) return;
    stow_checks *c = team->checks;
    comparison *next = calloc(1, sizeof *next);
    insist(next ? STOW_OK : STOW_NO_MEMORY());
    if (!next) return;
    party *mine = &next->calls.least;
    *mine = (party){hash_call(call), team->rank, 1, ""};
    stow_call_describe(call, mine->text, sizeof mine->text);
    next->calls.most = *mine;
    STAILQ_INSERT_TAIL(&c->queue, next, queue);
    if (!c->unstarted) c->unstarted = next;
    stow_checks_poll(team);
}

void stow_checks_await(const stow_team *team) {
    stow_shared_reads_end_all(&team->checks->shared_reads);
    if (!stow_team_can_talk(team)) return;
    stow_checks_poll(team);
    for (int64_t polls = 0; !STAILQ_EMPTY(&team->checks->queue);) stow_pause(team, &polls);
}

stow_shared_reads *stow_checks_shared_reads(const stow_team *team) {
    return &team->checks->shared_reads;
}

/* The ranks may list their teams in different orders, so none is awaited before the others. */
static void at_finalize(void) {
    const stow_checks *busy = LIST_FIRST(&live);
    STOW_COLLECTIVE(busy ? busy->team : NULL, "MPI_Finalize");
    for (const stow_checks *c = busy; c && (c = LIST_NEXT(c, live));)
        stow_checks_announce(c->team, stow_current_call());
    for (int64_t polls = 0; busy;) {
        stow_pause(busy->team, &polls);
        busy = NULL;
        for (const stow_checks *c = LIST_FIRST(&live); c; c = LIST_NEXT(c, live)) {
            stow_checks_poll(c->team);
            if (!STAILQ_EMPTY(&c->queue)) busy = c;
        }
    }
}

void stow_checks_enlist(const stow_team *team) {
    if (!team->checks) return;
    pthread_mutex_lock(&mutex);
    team->checks->team = team;
    LIST_INSERT_HEAD(&live, team->checks, live);
    pthread_mutex_unlock(&mutex);
}

static stow_status prepare(stow_checks *c, MPI_Comm comm) {
    STAILQ_INIT(&c->queue);
    STOW_TRY(STOW_MPI(MPI_Comm_dup, comm, &c->comm));
    return stow_combiner_prepare(&combiner);
}

stow_status stow_checks_start(stow_team *team, bool is_wanted) {
    int64_t any = is_wanted; /* a launcher may pass the variable to only some hosts */
    STOW_TRY(stow_team_reduce(team, &any, 1, MPI_MAX));
    team->is_checked = any;
    team->is_watched |= team->is_checked;
    if (!any || team->size == 1) return STOW_OK;
    stow_checks *c = calloc(1, sizeof *c);
    stow_status status = stow_agree(team, c ? STOW_OK : STOW_NO_MEMORY());
    if (status == STOW_OK) status = stow_agree(team, prepare(c, team->comm));
    if (status == STOW_OK)
        team->checks = c;
    else
        free(c);
    return status;
}

void stow_checks_stop(stow_team *team) {
    stow_checks *c = team->checks;
    if (!c) return;
    stow_checks_await(team);
    if (stow_team_can_talk(team)) MPI_Comm_free(&c->comm);
    pthread_mutex_lock(&mutex);
    if (c->team) LIST_REMOVE(c, live);
    pthread_mutex_unlock(&mutex);
    free(c->shared_reads.items);
    free(c);
    team->checks = NULL;
}
