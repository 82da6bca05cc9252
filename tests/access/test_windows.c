/* Which arrays get an RMA window, seen through the profiling interface. With the argument "stock",
 * what happens where MPI cannot make one; an MPI that can is made to refuse. */
#include "access/boards.h"
#include "support/boundaries.h"
#include "support/scratch.h"

#include <stowage/copy.h>
#include <stowage/shelf.h>
#include <string.h>

static int windows_asked, windows_freed;
static bool refuses_windows, claims_thread_multiple;

/* The names of the parameters are not those of any one MPI.
 * NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int MPI_Win_create(void *base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm,
                   MPI_Win *window) {
    windows_asked++;
    if (refuses_windows) return MPI_ERR_WIN;
    return PMPI_Win_create(base, size, unit, info, comm, window);
}

int MPI_Win_free(MPI_Win *window) {
    windows_freed++;
    return PMPI_Win_free(window);
}

int MPI_Query_thread(int *level) {
    *level = MPI_THREAD_MULTIPLE;
    return claims_thread_multiple ? MPI_SUCCESS : PMPI_Query_thread(level);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void use_global_array(const crew *c) {
    stow_array *array = create_array(c->team, board_spec);
    addition a;
    start_adding(&a, array, 1);
    assert_ok(stow_request_wait(&a.request));
    assert_ok(stow_array_sync(array));
    assert_stamp(array, c->size);
    stow_array_destroy(array);
}

TEST(arrays_without_the_flag_get_no_window) {
    const char *path = make_scratch();
    stow_spec spec = board_spec;
    spec.global_access = false;
    spec.axis[0] = spec.axis[1] = (stow_axis)STOW_PERIODIC(1);
    board b = stamped(2);
    stow_view model = view_of_board(&b);
    stow_shelf *shelf = NULL;
    stow_array *array = NULL;
    windows_asked = 0;
    assert_ok(stow_shelf_open(world.team, path, NULL, &shelf));
    assert_ok(stow_shelf_array(shelf, "u", &spec, &array));
    paint_margin(&world, array);
    assert_ok(stow_scatter(array, &model, 0));
    assert_ok(stow_ghosts_update(array));
    assert_ghosts_match(array, &model);
    assert_ok(stow_shelf_commit(shelf));
    assert_ok(stow_shelf_close(shelf));
    stow_array_destroy(array);
    assert_int_equal(windows_asked, 0);
    remove_scratch(path);
}

TEST(nor_do_teams_of_one_node) {
    crew node = form_crew(stow_team_node_of(world.team, world.rank), (stow_team_options){0});
    windows_asked = 0;
    use_global_array(&node);
    assert_int_equal(windows_asked, 0);
    disband_crew(&node);
}

TEST(a_global_array_on_several_nodes_has_one_while_it_lives) {
    crew c = form_crew(0, (stow_team_options){.ranks_per_node = 2});
    use_global_array(&c); /* the team keeps its shared memory, which may be a window too */
    windows_asked = windows_freed = 0;
    use_global_array(&c);
    assert_int_equal(windows_asked, 1);
    assert_int_equal(windows_freed, 1);
    disband_crew(&c);
}

static bool mpi_makes_windows(void) {
    int64_t word = 0;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Comm_set_errhandler(world.comm, MPI_ERRORS_RETURN);
    int code = PMPI_Win_create(&word, sizeof word, 1, MPI_INFO_NULL, world.comm, &window);
    MPI_Comm_set_errhandler(world.comm, MPI_ERRORS_ARE_FATAL);
    if (code == MPI_SUCCESS) PMPI_Win_free(&window);
    return code == MPI_SUCCESS;
}

#ifdef OPEN_MPI
#define SETTING "OMPI_MCA_osc=" CURE " "
#else
#define SETTING "MPIR_CVAR_CH4_NETMOD=ofi "
#endif
#define assert_names_the_cure(call) assert_refused(call, STOW_ERR_MPI, SETTING)

TEST(every_rank_is_told_the_cure) {
    refuses_windows = mpi_makes_windows();
    const char *path = make_scratch();
    stow_shelf *shelf = NULL;
    stow_array *array = NULL;
    stow_tasks *tasks = (stow_tasks *)&shelf;
    assert_names_the_cure(create_refused(board_spec));
    assert_names_the_cure(stow_tasks_create(world.team, &tasks));
    assert_null(tasks);
    assert_ok(stow_shelf_open(world.team, path, NULL, &shelf));
    assert_names_the_cure(stow_shelf_array(shelf, "u", &board_spec, &array));
    assert_false(stow_shelf_has(shelf, "u"));
    assert_ok(stow_shelf_commit(shelf));
    assert_ok(stow_shelf_close(shelf));
    remove_scratch(path);
}

TEST(and_the_thread_level_where_that_is_the_cause) {
#if defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION < 5
    assert_names_the_cure(create_refused(board_spec));
    assert_null(strstr(stow_error_message(), "THREAD"));
    claims_thread_multiple = true;
    assert_refused(create_refused(board_spec), STOW_ERR_MPI, "MPI_THREAD_MULTIPLE",
                   "MPI_THREAD_SERIALIZED", "mpi4py.rc.thread_level");
    claims_thread_multiple = false;
#endif
}

int main(int argc, char **argv) {
    const struct CMUnitTest with_rma[] = {
        cmocka_unit_test(arrays_without_the_flag_get_no_window),
        cmocka_unit_test(nor_do_teams_of_one_node),
        cmocka_unit_test(a_global_array_on_several_nodes_has_one_while_it_lives),
    };
    const struct CMUnitTest without_rma[] = {
        cmocka_unit_test(every_rank_is_told_the_cure),
        cmocka_unit_test(and_the_thread_level_where_that_is_the_cause),
        cmocka_unit_test(arrays_without_the_flag_get_no_window),
        cmocka_unit_test(nor_do_teams_of_one_node),
    };
    (void)argv;
    return argc > 1 ? RUN_ON_ALL_RANKS(without_rma) : RUN_ON_ALL_RANKS(with_rma);
}
