/* A program ends with a commit under way. MPI_Finalize() waits for it, and so does an exit. */
#include "shelf/harm.h"
#include "shelf/survey.h"
#include "support/scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static stow_shelf *begin_commit(const char *scratch, const char *name, stow_array **u, bool fails) {
    snprintf(shelf_path, sizeof shelf_path, "%s/%s", scratch, name);
    stow_shelf *shelf = open_shelf();
    *u = declare(shelf, "u", plane(500L * world.size, 1000));
    stamp(*u, 1);
    if (fails && is_last()) limit_files(MIB);
    start_commit(shelf);
    return shelf;
}

static int leave_open(const char *scratch) {
    static stow_array *u;
    world = (crew){.size = 1};
    static stow_shelf *volatile left; /* so that it is no leak */
    left = begin_commit(scratch, "left.shelf", &u, false);
    return left ? 0 : 1;
}

/* In a new program: the exit of a mere fork would end MPICH's talk with its launcher. */
static void exit_without_closing(const char *scratch) {
    int status = 0;
    if (fork() == 0) _exit(execl("/proc/self/exe", "finalized", "leaves", scratch, NULL));
    assert_true(wait(&status) > 0 && status == 0);
    snprintf(shelf_path, sizeof shelf_path, "%s/left.shelf", scratch);
    assert_holds(1, "u", 1);
}

int main(int argc, char **argv) {
    bool fails = argc > 1;
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    if (argc > 2) return leave_open(argv[2]);
    start_mpi();
    world = form_crew(0, (stow_team_options){0});
    const char *scratch = make_scratch();
    stow_array *u = NULL;
    stow_shelf *shelf = begin_commit(scratch, "run.shelf", &u, fails);
    start_listening();
    MPI_Finalize();
    const char *heard = stop_listening();
    if (fails) assert_one_rank_warned(heard, "File too large");
    if (world.rank == 0) assert_int_equal(access(generation_path(1), F_OK) == 0, !fails);
    assert_int_equal(stow_shelf_close(shelf), fails ? STOW_ERR_IO : STOW_OK);
    stow_array_destroy(u);
    stow_team_destroy(world.team);
    if (world.rank > 0) return 0;
    world = (crew){.size = 1};
    if (!fails) assert_holds(1, "u", 1);
    if (fails) exit_without_closing(scratch);
    remove_tree(scratch);
    return 0;
}
