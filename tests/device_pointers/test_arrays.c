/* Calls on distributed arrays. */
#include "device_pointers/fixture.h"
#include "support/arrays.h"

#include <stdio.h>
#include <unistd.h>

/* Of zeros. */
static stow_array *create_line(void) {
    stow_spec spec = {.dtype = STOW_I64, .ndim = 1, .shape = {LENGTH}, .global_access = true};
    return create_array(world.team, spec);
}

static void assert_line_has_steps(stow_array *array, int64_t step) {
    assert_ok(stow_array_sync(array));
    assert_steps(stow_array_local(array), step);
    assert_ok(stow_array_sync(array));
}

TEST(all_ranks_hear_of_the_roots_pointer) {
    offer o = make_offer();
    stow_array *array = create_line();
    for (int root = 0; root < world.size; root++) {
        const stow_view *view = world.rank == root ? &o.far_view : NULL;
        assert_turned_away(stow_scatter(array, view, root), "data");
        assert_turned_away(stow_gather(array, view, root), "data");
    }
    assert_turned_away(stow_fill(array, STOW_I64, o.far), "the value");
    assert_line_has_steps(array, 0);
    const stow_view *view = world.rank == 0 ? &o.pinned_view : &o.far_view; /* the root's counts */
    assert_ok(stow_scatter(array, view, 0));
    assert_ok(stow_gather(array, view, 0));
    assert_line_has_steps(array, 1);
    stow_array_destroy(array);
    end_offer(&o);
}

TEST(boxes_come_from_and_go_to_the_host) {
    offer o = make_offer();
    stow_array *array = create_line();
    stow_request *request = NULL;
    const double one[2] = {1}, *far_scale = (const double *)o.far;
    const stow_access_options ways[] = {{.request = NULL}, {.request = &request}};
    for (const stow_access_options *how = ways; how < ways + COUNT_OF(ways); how++) {
        assert_turned_away(stow_get(array, NULL, &o.far_view, how), "data");
        assert_turned_away(stow_put(array, NULL, &o.far_view, how), "data");
        assert_turned_away(stow_accumulate(array, NULL, &o.far_view, STOW_OP_SUM, 1, how), "data");
        assert_turned_away(stow_accumulate_complex(array, NULL, &o.far_view, one, how), "data");
        assert_turned_away(stow_accumulate_complex(array, NULL, &o.pinned_view, far_scale, how),
                           "the scale");
        assert_null(request);
    }
    assert_line_has_steps(array, 0);
    assert_ok(stow_accumulate(array, NULL, &o.pinned_view, STOW_OP_SUM, 1, NULL));
    assert_line_has_steps(array, world.size);
    assert_ok(stow_get(array, NULL, &o.pinned_view, NULL));
    assert_steps(o.pinned_view, world.size);
    stow_array_destroy(array);
    end_offer(&o);
}

TEST(so_do_lists_and_their_indices) {
    offer o = make_offer();
    stow_array *a = create_line();
    const double one[2] = {1};
    for (int indices_are_far = 0; indices_are_far < 2; indices_are_far++) {
        const int64_t *at = indices_are_far ? o.far : o.pinned;
        const stow_view *values = indices_are_far ? &o.pinned_view : &o.far_view;
        assert_turned_away(stow_get_cells(a, at, values, NULL), "");
        assert_turned_away(stow_put_cells(a, at, values, NULL), "");
        assert_turned_away(stow_accumulate_cells(a, at, values, STOW_OP_MAX, 1, NULL), "");
        assert_turned_away(stow_accumulate_cells_complex(a, at, values, one, NULL), "");
    }
    assert_line_has_steps(a, 0);
    assert_ok(stow_accumulate_cells(a, o.pinned, &o.pinned_view, STOW_OP_MAX, 1, NULL));
    assert_line_has_steps(a, 1);
    stow_array_destroy(a);
    end_offer(&o);
}

TEST(so_do_single_elements) {
    offer o = make_offer();
    stow_array *a = create_line();
    int64_t old = -1, *zero = &o.pinned[0], *one = &o.pinned[1];
    for (int64_t i = 0; i < LENGTH; i++) {
        assert_ok(stow_get_at(a, &i, STOW_I64, zero));
        assert_turned_away(stow_get_at(a, &i, STOW_I64, o.far), "the value");
        assert_turned_away(stow_put_at(a, &i, STOW_I64, o.far), "the value");
        assert_turned_away(stow_fetch_add(a, &i, STOW_I64, o.far, &old), "the value");
        assert_turned_away(stow_fetch_add(a, &i, STOW_I64, one, o.far), "old value");
        assert_turned_away(stow_compare_swap(a, &i, STOW_I64, o.far, one, &old), "expected value");
        assert_turned_away(stow_compare_swap(a, &i, STOW_I64, zero, o.far, &old), "desired value");
        assert_turned_away(stow_compare_swap(a, &i, STOW_I64, zero, one, o.far), "old value");
    }
    assert_int_equal(old, -1);
    assert_line_has_steps(a, 0);
    for (int64_t i = 0; i < LENGTH; i++)
        assert_ok(stow_fetch_add(a, &i, STOW_I64, &o.pinned[i], NULL));
    assert_line_has_steps(a, world.size);
    stow_array_destroy(a);
    end_offer(&o);
}

TEST(no_task_is_lost) {
    offer o = make_offer();
    stow_tasks *tasks = NULL;
    assert_ok(stow_tasks_create(world.team, &tasks));
    assert_turned_away(stow_tasks_take(tasks, 1, o.far), "");
    assert_ok(stow_tasks_take(tasks, 0, &o.pinned[1]));
    assert_int_equal(o.pinned[1], 0);
    stow_tasks_destroy(tasks);
    end_offer(&o);
}

TEST(no_rank_sends_rows_if_one_has_its_destinations_on_a_device) {
    offer o = make_offer();
    stow_spec spec = {
        .dtype = STOW_I64, .ndim = 1, .splay = {.kind = STOW_SPLAY_RAGGED, .rows = 1}};
    stow_array *array = create_array(world.team, spec);
    const int *to_first = (const int *)o.pinned;
    assert_turned_away(stow_ragged_send(array, is_last() ? (const int *)o.far : to_first),
                       "destinations");
    assert_int_equal(stow_array_local(array).shape[0], 1);
    assert_ok(stow_ragged_send(array, to_first));
    assert_int_equal(stow_array_local(array).shape[0], world.rank == 0 ? world.size : 0);
    stow_array_destroy(array);
    end_offer(&o);
}

TEST(a_viewer_reads_into_the_host) {
    offer o = make_offer();
    stow_array *array =
        create_array(NULL, (stow_spec){.dtype = STOW_I64, .ndim = 1, .shape = {LENGTH}});
    stow_publisher *publisher = NULL;
    stow_viewer *viewer = NULL;
    char name[64];
    snprintf(name, sizeof name, "device-pointers-%d-%d", (int)getpid(), world.rank);
    assert_ok(stow_publisher_create(array, name, NULL, &publisher));
    assert_ok(stow_viewer_attach(name, NULL, &viewer));
    assert_int_equal(stow_viewer_snapshot(viewer, 0, NULL), STOW_ERR_TIMEOUT);
    assert_ok(stow_publisher_offer(publisher, 0));
    assert_ok(stow_viewer_snapshot(viewer, 0, NULL));
    assert_turned_away(stow_viewer_read(viewer, NULL, &o.far_view), "data");
    assert_ok(stow_viewer_read(viewer, NULL, &o.pinned_view));
    assert_steps(o.pinned_view, 0);
    stow_viewer_close(viewer);
    stow_publisher_destroy(publisher);
    stow_array_destroy(array);
    end_offer(&o);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_ranks_hear_of_the_roots_pointer),
        cmocka_unit_test(boxes_come_from_and_go_to_the_host),
        cmocka_unit_test(so_do_lists_and_their_indices),
        cmocka_unit_test(so_do_single_elements),
        cmocka_unit_test(no_task_is_lost),
        cmocka_unit_test(no_rank_sends_rows_if_one_has_its_destinations_on_a_device),
        cmocka_unit_test(a_viewer_reads_into_the_host),
    };
    return RUN_ON_ALL_RANKS(tests);
}
