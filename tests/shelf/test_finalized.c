/* A shelf may be closed after MPI_Finalize(), with a commit under way. */
#include "shelf/survey.h"
#include "support/scratch.h"

#include <stdio.h>
#include <stdlib.h>

int main(void) {
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    MPI_Init(NULL, NULL);
    world = form_crew(0, (stow_team_options){0});
    const char *scratch = make_scratch();
    snprintf(shelf_path, sizeof shelf_path, "%s/run.shelf", scratch);
    stow_shelf *shelf = open_shelf();
    stow_array *u = declare(shelf, "u", plane(500L * world.size, 1000));
    int64_t step = 7;
    assert_ok(stow_shelf_value(shelf, "step", STOW_I64, &step));
    stamp(u, 1);
    start_commit(shelf);
    MPI_Finalize();
    assert_ok(stow_shelf_close(shelf));
    stow_array_destroy(u);
    stow_team_destroy(world.team);
    if (world.rank > 0) return 0;
    world = (crew){.size = 1};
    assert_files("00000001.h5 latest.h5");
    assert_holds(1, "u", 1);
    step = 0;
    shelf = open_reader(0);
    assert_ok(stow_shelf_value(shelf, "step", STOW_I64, &step));
    assert_true(restore(shelf) && step == 7);
    stow_shelf_close(shelf);
    remove_tree(scratch);
    return 0;
}
