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

/* As the destructors of C++ and Python objects do. */
TEST(handles_may_be_destroyed_after_mpi_has_ended) {
    stow_team *team = NULL;
    stow_tasks *tasks = NULL;
    addition a;
    MPI_Init(NULL, NULL);
    assert_ok(stow_team_create(MPI_COMM_WORLD, NULL, &team));
    assert_ok(stow_tasks_create(team, &tasks));
    stow_array *array = create_array(team, board_spec);
    start_adding(&a, array, 1);
    assert_ok(stow_array_sync(array));
    MPI_Finalize();
    stow_team_progress(team);
    stow_array_destroy(array);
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
