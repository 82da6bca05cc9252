#include "measure.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_LANES = (1 + MOST_RIVALS) * MOST_VARIANTS, MOST_LIBRARIES = 16 };

/* Short operations are repeated until a round lasts this long. */
static const double ROUND_SECONDS = 0.03, QUICK_ROUND_SECONDS = 0.001;

/* One variant of one contender. */
typedef struct lane {
    const contender *contender;
    void *state; /* shared by the contender's variants */
    MPI_Comm comm;
    int variant;
    int64_t repeats;
    double seconds[ROUNDS];
    score *score;
} lane;

typedef struct race {
    lane lanes[MOST_LANES];
    int count;
} race;

static const library *started[MOST_LIBRARIES];
static int started_count;

static void start_library(const library *needed) {
    for (int i = 0; i < started_count; i++)
        if (started[i] == needed) return;
    REQUIRE(started_count < MOST_LIBRARIES);
    started[started_count++] = needed;
    if (needed->start) needed->start();
}

void stop_libraries(void) {
    while (started_count > 0) {
        const library *last = started[--started_count];
        if (last->stop) last->stop();
    }
}

static void enter(race *r, const contender *entrant, const work *w, score *result) {
    start_library(entrant->library);
    void *state = entrant->setup(w);
    for (int v = 0; v == 0 || (v < MOST_VARIANTS && entrant->variants[v]); v++)
        r->lanes[r->count++] = (lane){entrant, state, w->comm, v, .repeats = 1, .score = result};
}

static double time_repeats(const lane *l) {
    MPI_Barrier(l->comm);
    double start = MPI_Wtime();
    for (int64_t i = 0; i < l->repeats; i++) l->contender->run(l->state, l->variant);
    if (l->contender->finish) l->contender->finish(l->state);
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, l->comm);
    return seconds;
}

static double run_round(const lane *l) {
    if (l->contender->prepare) l->contender->prepare(l->state);
    double seconds = time_repeats(l);
    int wrong = !l->contender->check(l->state);
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_LOR, l->comm);
    if (wrong) l->score->wrong = true;
    return seconds / (double)l->repeats;
}

/* Takes the shorter of two trials, so that one interruption does not end the search early. */
static void choose_repeats(lane *l, double round_seconds) {
    while (fmin(time_repeats(l), time_repeats(l)) < round_seconds) l->repeats *= 2;
}

static int by_value(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static void record_if_fastest(lane *l, int operations) {
    qsort(l->seconds, ROUNDS, sizeof *l->seconds, by_value);
    double median = l->seconds[ROUNDS / 2] / operations;
    if (l->variant > 0 && median >= l->score->seconds) return;
    l->score->seconds = median;
    l->score->variant = l->contender->variants[l->variant];
    l->score->version = l->contender->library->version();
}

outcome measure(const bench_case *c, const work *w, bool quick) {
    outcome result = {0};
    race r = {0};
    enter(&r, c->stowage, w, &result.stowage);
    for (int i = 0; i < rival_count(c); i++)
        if (c->rivals[i].contender) enter(&r, c->rivals[i].contender, w, &result.rivals[i]);

    for (int i = 0; i < r.count; i++) {
        run_round(&r.lanes[i]); /* the warm-up */
        if (!c->runs_once) choose_repeats(&r.lanes[i], quick ? QUICK_ROUND_SECONDS : ROUND_SECONDS);
    }
    /* Every other round goes backwards, so that nobody always follows the same contender. */
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < r.count; i++) {
            lane *l = &r.lanes[round % 2 ? r.count - 1 - i : i];
            l->seconds[round] = run_round(l);
        }

    for (int i = 0; i < r.count; i++)
        record_if_fastest(&r.lanes[i], w->operations ? w->operations : 1);
    for (int i = 0; i < r.count; i++)
        if (r.lanes[i].variant == 0) r.lanes[i].contender->teardown(r.lanes[i].state);
    return result;
}
