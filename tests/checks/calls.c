/* usage: checks_calls SCENE [serial | nodes]
 *
 * Plays one scene, in which the last rank usually breaks a rule. `serial` uses the NULL team, and
 * `nodes` makes each rank a node. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <stowage/stowage.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(2)))

static stow_team *team;
static stow_array *u, *v;
static bool is_last;
static const char *scene;
static const stow_spec plain = {.dtype = STOW_F64,
                                .ndim = 2,
                                .shape = {12, 6},
                                .splay.kind = STOW_SPLAY_EQUAL,
                                .axis = {STOW_PERIODIC(1), STOW_PERIODIC(1)}};

static bool plays(const char *name) { return strcmp(scene, name) == 0; }

static stow_array *create(stow_spec spec) {
    stow_array *array = NULL;
    STOW_CHECK(stow_array_create(team, &spec, &array));
    return array;
}

static stow_array *create_by_node(void) {
    stow_spec spec = plain;
    spec.grain = STOW_GRAIN_NODE;
    return create(spec);
}

static double *cell(const stow_array *array, int i, int j) {
    return &STOW_AT(double, stow_array_local(array), i, j);
}

static stow_shelf *open_shelf(void) {
    stow_shelf *shelf = NULL;
    STOW_CHECK(stow_shelf_open(team, "shelf", NULL, &shelf));
    STOW_CHECK(stow_shelf_add(shelf, "heat", u));
    return shelf;
}

static void disagree(void) {
    double sum = 0;
    stow_array *mine = is_last ? v : u, *other = is_last ? u : v;
    if (plays("other-call")) STOW_CHECK(is_last ? stow_sum(u, &sum) : stow_ghosts_update(u));
    if (plays("other-order")) {
        STOW_CHECK(stow_ghosts_update(mine));
        STOW_CHECK(stow_ghosts_update(other));
    }
    if (plays("other-value")) STOW_CHECK(stow_fill(u, STOW_F64, &(double){is_last}));
    if (plays("other-destroy")) stow_array_destroy(mine);
    if (plays("other-factor")) STOW_CHECK(stow_scale(u, is_last));
    if (plays("no-swap") && !is_last) STOW_CHECK(stow_array_swap(u, v));
    if (plays("no-sync") && !is_last) STOW_CHECK(stow_array_sync(u));
    if (plays("no-commit")) {
        stow_shelf *shelf = open_shelf();
        STOW_CHECK(is_last ? stow_ghosts_update(u) : stow_shelf_commit(shelf));
    }
    if (plays("finalize")) {
        if (!is_last) STOW_CHECK(stow_sum(u, &sum));
        MPI_Finalize();
        exit(0);
    }
}

static void write_too_soon(void) {
    if (plays("write-cell") || plays("write-ghost")) {
        STOW_CHECK(stow_ghosts_begin(u));
        if (is_last) *cell(u, plays("write-cell") ? 1 : -1, 2) = 1;
        STOW_CHECK(stow_ghosts_end(u));
    }
    if (plays("write-source")) {
        stow_plan *plan = NULL;
        STOW_CHECK(stow_copy_plan(v, u, NULL, &plan));
        STOW_CHECK(stow_plan_begin(plan));
        if (is_last) *cell(u, 1, 2) = 1;
        STOW_CHECK(stow_plan_end(plan));
    }
    if (plays("no-release")) {
        stow_array *w = create_by_node();
        STOW_CHECK(stow_ghosts_update(w));
        if (is_last) *cell(w, 0, 0) = 1;
        STOW_CHECK(stow_ghosts_update(w));
    }
}

static void *update(void *array) {
    STOW_CHECK(stow_ghosts_update(array));
    return NULL;
}

static void use_what_is_gone(void) {
    if (plays("gone-under-job")) {
        stow_shelf *shelf = open_shelf();
        stow_job *job = NULL;
        stow_advice advice;
        STOW_CHECK(stow_job_create(shelf, NULL, &job));
        STOW_CHECK(stow_shelf_close(shelf));
        STOW_CHECK(stow_job_check(job, 1, &advice));
    }
    if (plays("add-corner")) {
        STOW_CHECK(stow_ghosts_update(u));
        STOW_CHECK(stow_ghosts_add(u));
    }
    if (plays("gone-declared")) {
        stow_shelf *shelf = open_shelf();
        stow_array_destroy(v);
        STOW_CHECK(stow_shelf_add(shelf, "v", v));
    }
    if (plays("gone-array")) {
        stow_array_destroy(v);
        STOW_CHECK(stow_copy(u, v, NULL));
    }
    if (plays("gone-plan")) {
        stow_plan *plan = NULL;
        STOW_CHECK(stow_ghosts_plan(1, &u, &plan));
        stow_plan_destroy(plan);
        STOW_CHECK(stow_plan_run(plan));
    }
    if (plays("gone-shelf")) {
        stow_shelf *shelf = open_shelf();
        STOW_CHECK(stow_shelf_close(shelf));
        STOW_CHECK(stow_shelf_commit(shelf));
    }
    if (plays("gone-team")) stow_team_destroy(team);
    if (plays("swapped-view")) {
        const stow_view view = stow_array_local(u);
        STOW_CHECK(stow_array_swap(u, v));
        STOW_CHECK(stow_view_fill(&view, STOW_F64, &(double){1}));
    }
}

static void see_poison(void) {
    *cell(v, -1, -1) = 7;
    STOW_CHECK(stow_ghosts_update(v));
    REQUIRE(*cell(v, -1, -1) == 7 && isnan(*cell(v, -1, 6)) && *cell(v, -1, 0) == 0);
    STOW_CHECK(stow_ghosts_begin(v));
    REQUIRE(isnan(*cell(v, -1, 0)));
    STOW_CHECK(stow_ghosts_end(v));
    stow_spec spec = plain;
    spec.dtype = STOW_U16;
    spec.uninitialised = true;
    stow_array *counts = create(spec);
    REQUIRE(STOW_AT(uint16_t, stow_array_local(counts), 0, -1) == 0xA5A5);
    stow_array_destroy(counts);
}

static void keep_own_ghosts(void) {
    double sum = 0;
    *cell(u, -1, 0) += 1;
    STOW_CHECK(stow_ghosts_add(u));
    STOW_CHECK(stow_sum(u, &sum));
    REQUIRE(sum == stow_team_size(team));
    stow_spec spec = plain;
    spec.axis[1] = (stow_axis)STOW_OPEN(1);
    stow_array *open = create(spec);
    STOW_CHECK(stow_ghosts_update(open));
    REQUIRE(*cell(open, -1, -1) == 0 && *cell(open, 0, -1) == 0);
    stow_array_destroy(open);
}

/* The last rank gets far ahead, and the others start only when it tells them. */
static void run_ahead(void) {
    const int last = stow_team_size(team) - 1;
    if (!is_last) MPI_Recv(NULL, 0, MPI_INT, last, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < 200; i++) STOW_CHECK(stow_array_swap(u, v));
    STOW_CHECK(stow_ghosts_begin(u));
    for (int rank = 0; rank < last && is_last; rank++)
        MPI_Send(NULL, 0, MPI_INT, rank, 0, MPI_COMM_WORLD);
    STOW_CHECK(stow_ghosts_end(u));
}

static void take_turns_at_node_grain(void) {
    stow_array *now = create_by_node(), *next = create_by_node();
    for (int step = 1; step < 4; step++) {
        STOW_CHECK(stow_ghosts_update(now));
        *cell(next, 0, 0) = step;
        STOW_CHECK(stow_array_swap(now, next));
    }
    STOW_CHECK(stow_ghosts_update(now));
    STOW_CHECK(stow_ghosts_release(now));
    *cell(now, 0, 0) = -1;
    STOW_CHECK(stow_ghosts_begin(now));
    stow_array_destroy(now);
    stow_array_destroy(next);
}

static void dawdle(void) {
    if (is_last) nanosleep(&(struct timespec){.tv_sec = 1, .tv_nsec = 500000000}, NULL);
}

static void come_late(void) {
    double sum = 0;
    dawdle();
    STOW_CHECK(stow_ghosts_update(u));
    MPI_Barrier(MPI_COMM_WORLD);
    dawdle();
    STOW_CHECK(stow_sum(v, &sum));
    const pid_t child = fork(); /* which must not wait for a thread that it does not have */
    if (child == 0) exit(0);
    REQUIRE(waitpid(child, NULL, 0) == child);
}

int main(int argc, char **argv) {
    const bool is_serial = argc > 2 && strcmp(argv[2], "serial") == 0;
    scene = argv[1];
    if (!is_serial) {
        MPI_Init(&argc, &argv);
        const stow_team_options options = {.ranks_per_node = argc > 2};
        STOW_CHECK(stow_team_create(MPI_COMM_WORLD, &options, &team));
    }
    is_last = stow_team_rank(team) == stow_team_size(team) - 1;
    u = create(plain);
    v = create(plain);
    disagree();
    write_too_soon();
    use_what_is_gone();
    if (plays("legal")) {
        see_poison();
        keep_own_ghosts();
        run_ahead();
        take_turns_at_node_grain();
    }
    pthread_t thread;
    if (plays("thread") && pthread_create(&thread, NULL, update, u) == 0)
        pthread_join(thread, NULL);
    if (plays("late")) come_late();
    stow_team_destroy(team);
    stow_array_destroy(u);
    stow_array_destroy(v);
    if (!is_serial) MPI_Finalize();
    return 0;
}
