/* Before MPI_Init and after MPI_Finalize, when almost any call to MPI would end the program. */
#include "support/arrays.h"
#include "support/property.h"

#include <stdlib.h>
#include <stowage/copy.h>
#include <stowage/enqueue.h>

static const stow_spec ring = {
    .dtype = STOW_I32, .ndim = 1, .shape = {1 << 20}, .axis = {STOW_PERIODIC(1)}};

static void move_random_arrays_alone(void) {
    const crew alone = {.size = 1};
    stow_view sent = random_model(random_type(600)), received = random_model(sent);
    stow_array *a = random_array(&alone, &sent), *b = random_array(&alone, &sent);
    assert_ok(stow_scatter(a, &sent, 0));
    assert_ok(stow_ghosts_update(a));
    assert_ok(stow_ghosts_release(a));
    assert_ok(stow_array_sync(a));
    assert_ok(stow_copy(b, a, NULL));
    assert_ok(stow_gather(b, &received, 0));
    assert_cells_equal(&received, &sent);
    stow_array_destroy(a);
    stow_array_destroy(b);
    free(sent.data);
    free(received.data);
}

TEST(the_null_team_needs_no_mpi) {
    check_property(200, move_random_arrays_alone);
    stow_array *array = create_array(NULL, ring);
    double sum = 0;
    assert_ok(stow_fill(array, STOW_I32, &(int32_t){3}));
    assert_ok(stow_ghosts_update(array));
    assert_int_equal(STOW_AT(int32_t, stow_array_local(array), -1), 3);
    assert_ok(stow_sum(array, &sum));
    assert_true(sum == 3 << 20);
    stow_array_destroy(array);
}

TEST(other_teams_do) {
    stow_team *team = NULL;
    assert_refused(stow_team_create(MPI_COMM_WORLD, NULL, &team), STOW_ERR_STATE, "MPI_Init",
                   "NULL team");
}

static double sum_at_finalize;

/* As a library's own clean-up does. It was set first, so it runs after any of Stowage's. */
static int sum_once_more(MPI_Comm comm, int key, void *array, void *unused) {
    (void)comm, (void)unused;
    assert_ok(stow_sum(*(stow_array **)array, &sum_at_finalize));
    return MPI_Comm_free_keyval(&key);
}

/* As the destructors of C++ and Python objects do. */
TEST(handles_may_be_destroyed_after_mpi_has_ended) {
    stow_team *team = NULL;
    stow_plan *plan = NULL;
    stow_array *b = NULL;
    int key = MPI_KEYVAL_INVALID;
    MPI_Init(NULL, NULL);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, sum_once_more, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, &b);
    assert_ok(stow_team_create(MPI_COMM_WORLD, NULL, &team));
    stow_array *a = create_array(team, ring);
    b = create_array(team, ring);
    assert_ok(stow_fill(b, STOW_I32, &(int32_t){2}));
    assert_ok(stow_sum(b, &(double){0}));
    assert_ok(stow_copy_plan(a, b, NULL, &plan));
    assert_ok(stow_plan_run(plan));
    assert_ok(stow_ghosts_begin(a));
    stow_reduction *sum = NULL;
    assert_ok(stow_reduce_enqueue(STOW_REDUCE_SUM, b, NULL, &sum));
    const bool is_alone = stow_team_size(team) == 1;
    MPI_Finalize();
    assert_true(sum_at_finalize == 2 << 20);
    assert_int_equal(stow_reduction_end(sum, &(stow_reduced){0}),
                     is_alone ? STOW_OK : STOW_ERR_STATE);
    stow_array_destroy(a);
    stow_team_destroy(team);
    stow_plan_destroy(plan);
    stow_array_destroy(b);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_null_team_needs_no_mpi),
        cmocka_unit_test(other_teams_do),
        cmocka_unit_test(handles_may_be_destroyed_after_mpi_has_ended),
        cmocka_unit_test(the_null_team_needs_no_mpi),
        cmocka_unit_test(other_teams_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
