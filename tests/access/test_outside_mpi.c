/* Global access before MPI_Init, and its handles after MPI_Finalize. */
#include "access/boards.h"

#include <stdlib.h>

TEST(the_null_team_needs_no_mpi) {
    stow_array *array = create_array(NULL, board_spec);
    stow_tasks *tasks = NULL;
    addition a;
    int64_t first = -1;
    put_stamp(array, 1);
    start_adding(&a, array, 2);
    assert_ok(stow_request_wait(&a.request));
    assert_ok(stow_array_sync(array));
    assert_stamp(array, 3);
    stow_team_progress(NULL);
    assert_ok(stow_tasks_create(NULL, &tasks));
    assert_ok(stow_tasks_take(tasks, 5, &first));
    assert_ok(stow_tasks_take(tasks, 1, &first));
    assert_int_equal(first, 5);
    stow_tasks_destroy(tasks);
    stow_array_destroy(array);
}

static void assert_ends(stow_request **request, bool was_under_way) {
    if (was_under_way)
        assert_refused(stow_request_wait(request), STOW_ERR_STATE, "MPI was finalised");
    else
        assert_ok(stow_request_wait(request));
    assert_null(*request);
}

/* As the destructors of C++ and Python objects do. */
TEST(handles_may_be_destroyed_after_mpi_has_ended) {
    stow_team *team = NULL;
    stow_tasks *tasks = NULL;
    addition a, waited_first, destroyed_first;
    MPI_Init(NULL, NULL);
    assert_ok(stow_team_create(MPI_COMM_WORLD, NULL, &team));
    assert_ok(stow_tasks_create(team, &tasks));
    stow_array *array = create_array(team, board_spec);
    start_adding(&a, array, 1);
    assert_ok(stow_array_sync(array));
    start_adding(&waited_first, array, 1);
    start_adding(&destroyed_first, array, 1);
    const bool is_under_way = stow_team_node_count(team) > 1;
    MPI_Finalize();
    stow_team_progress(team);
    assert_ends(&waited_first.request, is_under_way);
    stow_array_destroy(array);
    assert_ends(&destroyed_first.request, is_under_way);
    assert_ok(stow_request_wait(&a.request));
    stow_tasks_destroy(tasks);
    stow_team_destroy(team);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_null_team_needs_no_mpi),
        cmocka_unit_test(handles_may_be_destroyed_after_mpi_has_ended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
