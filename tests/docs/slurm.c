/* Runs the C sample of docs/slurm.md, which ends MPI itself. */
#include "docs/workplace.h"

#include <signal.h>

static const int64_t steps = 1000000000;
static int64_t step;

static void advance(stow_array *u) {
    number_cells(u);
    if (step == 3 && is_last()) raise(SIGUSR1);
}

static int solve(stow_shelf *shelf, stow_array *u) {
    stow_job *job;
    bool resumed;
#include "slurm/in-your-program-1.inc"
}

static void commit_as_advised(stow_shelf *shelf, stow_advice advice) {
#include "slurm/local-commits-1.inc"
}

int main(void) {
    stow_shelf *shelf;
    stow_array *u;
    MPI_Init(NULL, NULL);
    world = form_crew(0, (stow_team_options){0});
    STOW_CHECK(
        stow_shelf_open(world.team, "slurm.shelf", &(stow_shelf_options){.afresh = true}, &shelf));
    STOW_CHECK(stow_shelf_array(shelf, "u", &(stow_spec){STOW_F64, 1, {9}}, &u));
    STOW_CHECK(stow_shelf_value(shelf, "step", STOW_I64, &step));
    assert_int_equal(solve(shelf, u), 75);
    stow_array_destroy(u);

    int64_t stored = 0;
    STOW_CHECK(
        stow_shelf_open(NULL, "slurm.shelf", &(stow_shelf_options){.read_only = true}, &shelf));
    STOW_CHECK(stow_shelf_value(shelf, "step", STOW_I64, &stored));
    STOW_CHECK(stow_shelf_restore(shelf, NULL));
    assert_true(stored == step && step > 3);
    STOW_CHECK(stow_shelf_close(shelf));
    if (world.rank > 0) return 0;

    const stow_shelf_options tiered = {.local = "slurm.local", .afresh = true};
    stow_local_info info;
    STOW_CHECK(stow_shelf_open(NULL, "tiered.shelf", &tiered, &shelf));
    STOW_CHECK(stow_shelf_value(shelf, "step", STOW_I64, &step));
    commit_as_advised(shelf, STOW_COMMIT_NOW);
    commit_as_advised(shelf, STOW_COMMIT_LOCALLY);
    STOW_CHECK(stow_shelf_describe_local(shelf, &info));
    assert_true(info.step == step);
    return stow_shelf_close(shelf);
}
