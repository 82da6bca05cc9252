/* What an operation needs in order to finish, and how long its request lasts. A failure here is
 * mostly a hang. */
#include "access/boards.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

static const stow_spec one_each = {
    STOW_I64, 1, {4}, .splay.kind = STOW_SPLAY_EQUAL, .global_access = true};

static void await_own_cell(const stow_array *flags, int64_t value, stow_team *to_move) {
    _Atomic int64_t *flag = stow_array_local(flags).data;
    while (atomic_load(flag) != value) {
        stow_team_progress(to_move);
        sched_yield();
    }
}

static void use_every_operation(stow_array *array) {
    int64_t corners[] = {0, 0, ROWS - 1, COLUMNS - 1}, values[2] = {0}, old = 0;
    stow_view line = line_of(values, 2);
    addition a;
    put_stamp(array, 1);
    start_adding(&a, array, 2);
    assert_ok(stow_request_wait(&a.request));
    assert_stamp(array, 3);
    assert_ok(stow_get_cells(array, corners, &line, NULL));
    assert_ok(stow_accumulate_cells(array, corners, &line, STOW_OP_SUM, 1, NULL));
    assert_ok(stow_fetch_add(array, corners + 2, STOW_I64, &(int64_t){1}, &old));
    assert_int_equal(old, 6 * CELLS);
    assert_ok(stow_compare_swap(array, corners, STOW_I64, &(int64_t){6}, &old, &old));
    assert_int_equal(old, 6);
    assert_ok(stow_put_cells(array, corners, &line, NULL));
}

/* The others only watch their flags, and then see everything through their own views. */
static void work_while_others_watch(const crew *c, bool keeps_mpi_moving) {
    stow_spec spec = one_each;
    spec.shape[0] = c->size;
    stow_array *array = create_array(c->team, board_spec), *flags = create_array(c->team, spec);
    if (c->rank == c->size - 1) {
        use_every_operation(array);
        for (int64_t rank = 0; rank < c->size; rank++)
            assert_ok(stow_put_at(flags, &rank, STOW_I64, &(int64_t){1}));
    }
    await_own_cell(flags, 1, keeps_mpi_moving ? c->team : NULL);
    assert_own_stamp(array, 3);
    stow_array_destroy(flags);
    stow_array_destroy(array);
}

TEST(on_one_node_the_owner_makes_no_call) {
    crew node = form_crew(stow_team_node_of(world.team, world.rank), (stow_team_options){0});
    work_while_others_watch(&node, false);
    disband_crew(&node);
}

TEST(between_nodes_it_only_keeps_mpi_moving) { work_while_others_watch(&world, true); }

/* A baton goes round. Each rank polls its own cell, and writes the board directly for the next. */
TEST(an_element_can_pass_on_what_was_written_directly) {
    stow_array *array = create_array(world.team, board_spec);
    stow_array *batons = create_array(world.team, one_each);
    const int64_t me = world.rank, next = (me + 1) % world.size;
    board model = stamped(4);
    stow_view view = view_of_board(&model);
    for (int64_t lap = 1; lap <= 2; lap++) {
        for (int64_t seen = 0; seen < lap - (me == 0); sched_yield())
            assert_ok(stow_fetch_add(batons, &me, STOW_I64, &(int64_t){0}, &seen));
        if (lap == 1) load_array(array, &view);
        if (lap == 2) assert_stamp(array, 4);
        assert_ok(stow_fetch_add(batons, &next, STOW_I64, &(int64_t){1}, NULL));
    }
    stow_array_destroy(batons);
    stow_array_destroy(array);
}

TEST(a_request_outlives_its_array_and_its_team) {
    crew c = form_crew(0, (stow_team_options){0});
    stow_array *array = create_array(c.team, board_spec);
    addition a;
    board got = stamped(0);
    stow_view view = view_of_board(&got);
    stow_request *request = NULL;
    start_adding(&a, array, 1);
    assert_ok(stow_array_sync(array));
    if (is_last()) dawdle(); /* the others' cells must last */
    assert_ok(stow_get(array, NULL, &view, &(stow_access_options){.request = &request}));
    stow_array_destroy(array);
    stow_array *successor = create_array(c.team, board_spec); /* takes the same memory */
    stow_array_destroy(successor);
    disband_crew(&c);
    assert_ok(stow_request_wait(&request));
    assert_ok(stow_request_wait(&a.request));
    assert_ok(stow_request_wait(&request));
    assert_board(&got, world.size);
}

/* Every other cell, so that each is a run of its own: more than one request keeps under way. */
TEST(a_long_list_is_sent_in_stages) {
    enum { COUNT = 9000 };
    stow_spec spec = one_each;
    spec.shape[0] = 2 * (int64_t)COUNT;
    stow_array *array = create_array(world.team, spec);
    int64_t *indices = allocate(COUNT * sizeof *indices);
    for (int64_t i = 0; i < COUNT; i++) indices[i] = 2 * i;
    stow_view view = line_of(indices, COUNT), local = stow_array_local(array);
    if (is_last()) assert_ok(stow_accumulate_cells(array, indices, &view, STOW_OP_SUM, 1, NULL));
    assert_ok(stow_array_sync(array));
    for (int64_t i = 0, index = local.start[0]; i < local.shape[0]; i++, index++)
        assert_int_equal(STOW_AT(int64_t, local, i), index % 2 ? 0 : index);
    stow_array_destroy(array);
    free(indices);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(on_one_node_the_owner_makes_no_call),
        cmocka_unit_test(between_nodes_it_only_keeps_mpi_moving),
        cmocka_unit_test(an_element_can_pass_on_what_was_written_directly),
        cmocka_unit_test(a_request_outlives_its_array_and_its_team),
        cmocka_unit_test(a_long_list_is_sent_in_stages),
    };
    return RUN_ON_ALL_RANKS(tests);
}
