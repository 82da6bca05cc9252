/* usage: victim SHELF [RANK MICROSECONDS]
 *
 * Restores the shelf, checks that all of it is from one step, and prints "restored STEP". Given a
 * rank, it then commits step after step, printing "committed STEP", until that rank gets SIGKILL:
 * so long after the first commit. Otherwise it commits once. */
#include "shelf/stamp.h"
#include "support/check.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <stowage/stowage.h>
#include <time.h>

static void die_after(long microseconds) {
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    struct itimerspec when = {.it_value = {microseconds / 1000000, microseconds % 1000000 * 1000}};
    timer_t timer;
    assert_int_equal(timer_create(CLOCK_MONOTONIC, &event, &timer), 0);
    assert_int_equal(timer_settime(timer, 0, &when, NULL), 0);
}

static void report(const stow_team *team, const char *event, int step) {
    if (stow_team_rank(team) == 0) printf("%s %d\n", event, step);
    fflush(stdout);
}

int main(int argc, char **argv) {
    stow_spec spec = {.dtype = STOW_I64, .ndim = 2, .shape = {300, 1000}, .splay.grid = {1, 0}};
    stow_team *team = NULL;
    stow_shelf *shelf = NULL;
    stow_array *fields[2] = {NULL, NULL}; /* stamped once: stamping takes longer than committing */
    int step = 0;
    MPI_Init(&argc, &argv);
    STOW_CHECK(stow_team_create(MPI_COMM_WORLD, NULL, &team));
    STOW_CHECK(stow_shelf_open(team, argv[1], NULL, &shelf));
    STOW_CHECK(stow_shelf_array(shelf, "u", &spec, &fields[0]));
    STOW_CHECK(stow_array_like(fields[0], &fields[1]));
    STOW_CHECK(stow_shelf_value(shelf, "step", STOW_I32, &step));
    STOW_CHECK(stow_shelf_restore(shelf, NULL));
    assert_that(step == 0 || has_stamp(fields[0], step % 2), "u is not of step %d", step);
    report(team, "restored", step);
    for (int i = 0; i < 2; i++) stamp(fields[i], (step + i) % 2);
    for (int first = ++step; step == first || argc > 3; step++) {
        STOW_CHECK(stow_array_swap(fields[0], fields[1]));
        STOW_CHECK(stow_shelf_commit(shelf));
        report(team, "committed", step);
        if (step == first && argc > 3 && stow_team_rank(team) == strtol(argv[2], NULL, 10))
            die_after(strtol(argv[3], NULL, 10));
    }
    stow_shelf_close(shelf);
    for (int i = 0; i < 2; i++) stow_array_destroy(fields[i]);
    stow_team_destroy(team);
    return MPI_Finalize();
}
