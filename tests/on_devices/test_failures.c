/* Each of the driver's calls in an operation fails in turn, on the last rank alone. Nobody hangs,
 * no buffer is lost, and the operation works when it is tried again. */
#include "on_devices/tiles.h"
#include "support/random.h"
#include "support/scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <stowage/stowage.h>
#include <string.h>

enum { DEVICE_BYTES = 1000000, MOST_HOARDED = 64 };

static const stow_view type = {.dtype = STOW_F64, .itemsize = 8, .ndim = 2, .shape = {12, 7}};
static const stow_spec usual = {.dtype = STOW_F64,
                                .ndim = 2,
                                .shape = {12, 7},
                                .memory = STOW_MEMORY_DEVICE,
                                .axis = {STOW_PERIODIC(1), STOW_MIRROR(1)}};

/* `u` starts with the old cells, and `turned`, which is cut along the other axis, with the new. */
static stow_view old_cells, new_cells;
static stow_array *u, *turned;
static stow_shelf *shelf;
static const char *path;

static int on_any_rank(bool condition) {
    int count = condition;
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, world.comm);
    return count;
}

static stow_status restore(void); /* it ends with a ghost update, whose failure is also kept */

/* `result` is what `u` must hold after a success, or NULL. Some calls only offer a faster way, so
 * the operation may succeed all the same. */
static void sweep(stow_status (*operation)(void), bool all_hear, const stow_view *result) {
    for (int nth = 1, failures = 0;; nth++) {
        load_cells(&world, u, &old_cells);
        take_driver_counts();
        fail_driver_call(is_last() ? nth : 0);
        stow_status status = operation();
        fail_driver_call(0);
        int failed_ranks = on_any_rank(status != STOW_OK);
        if (status != STOW_OK) assert_refused(status, STOW_ERR_DEVICE, "failed", "(error 999)");
        if (failed_ranks > 0) assert_int_equal(failed_ranks, all_hear ? world.size : 1);
        if (failed_ranks > 0 && all_hear) assert_same_message_everywhere(&world);
        if (failed_ranks > 0 && !all_hear) {
            assert_refused(stow_shelf_commit(shelf), STOW_ERR_DEVICE, "may be wrong", "(error 999)",
                           "(on rank 1)");
            assert_refused(stow_team_finish(world.team), STOW_ERR_DEVICE, "(error 999)");
        }
        /* A wait that fails while memory is freed has nobody to tell, and so is kept. */
        if (stow_team_finish(world.team) != STOW_OK && (operation != restore || !failed_ranks))
            assert_non_null(strstr(stow_error_message(), "Synchronize failed"));
        failures += failed_ranks > 0;
        if (failed_ranks == 0 && operation == restore) assert_updated(u, result);
        if (failed_ranks == 0 && operation != restore && result) assert_holds(u, result);
        if (on_any_rank(take_driver_counts().injected_failures > 0)) continue;
        assert_true(failed_ranks == 0 && failures > 0);
        return;
    }
}

TEST(a_device_that_fills_up_is_the_same_error_on_every_rank) {
    char bytes[16];
    snprintf(bytes, sizeof bytes, "%d", DEVICE_BYTES);
    if (is_last()) setenv("STAND_IN_MEMORY", bytes, 1);
    assert_ok(stow_team_choose_devices(world.team, &(stow_affinity_options){.devices = "0,1;1,2"}));
    stow_spec spec = {.dtype = STOW_U8, .ndim = 1, .shape = {3 * DEVICE_BYTES}};
    spec.memory = STOW_MEMORY_DEVICE;
    stow_array *first = create_array(world.team, spec);
    assert_refused(create_refused(spec), STOW_ERR_MEMORY, "no room for 750000 bytes",
                   "(on rank 1)");
    assert_same_message_everywhere(&world);
    stow_array_destroy(first);
    assert_int_equal(take_driver_counts().buffers, 0);
    stow_array_destroy(create_array(world.team, spec));
}

static void create_arrays(void) {
    stow_spec spec = usual;
    spec.splay.grid[1] = world.size;
    random_seed(1);
    old_cells = random_model(type);
    new_cells = random_model(type);
    u = create_array(world.team, usual);
    turned = create_array(world.team, spec);
    load_cells(&world, turned, &new_cells);
}

static void destroy_arrays(void) {
    stow_array_destroy(u);
    stow_array_destroy(turned);
    free(old_cells.data);
    free(new_cells.data);
    disband_crew(&world);
    const stand_in_counts left = take_driver_counts();
    assert_int_equal(left.buffers + left.events + left.imports, 0);
    world = form_crew(0, (stow_team_options){0});
    assert_ok(stow_team_choose_devices(world.team, &(stow_affinity_options){.devices = "0,1;1,2"}));
}

static stow_status create(void) {
    stow_array *array = NULL;
    stow_status status = stow_array_like(u, &array);
    stow_array_destroy(array);
    return status;
}

static stow_status copy(void) { return stow_copy(u, turned, NULL); }
static stow_status scatter(void) { return stow_scatter(u, &new_cells, 0); }
static stow_status gather(void) { return stow_gather(turned, &new_cells, 0); }
static stow_status fill(void) { return stow_fill(u, new_cells.dtype, new_cells.data); }
static stow_status sum(void) { return stow_sum(u, &(double){0}); }
static stow_status dot(void) { return stow_dot(u, turned, &(double){0}); }
static stow_status norm(void) { return stow_norm(u, STOW_NORM_MAX, &(double){0}); }
static stow_status minimum(void) { return stow_min(u, &(stow_extreme){0}); }
static stow_status scale(void) { return stow_scale(u, 1); }
static stow_status add(void) { return stow_ghosts_add_enqueue(u); }
static stow_status enqueue_scale(void) { return stow_scale_enqueue(u, 2); }
static stow_status enqueue_fill(void) { return stow_fill_enqueue(u, STOW_F64, &(double){1}); }
static stow_status finish_queue(void) { return stow_queue_finish(stow_array_queue(u, 0)); }
static stow_status set_tile(void) {
    return stow_device_array_copy(stow_array_device_tile(u, 0), stow_array_device_tile(u, 0), NULL);
}
static stow_status update(void) { return stow_ghosts_update(u); }

TEST(every_rank_hears_of_a_failure) {
    create_arrays();
    sweep(create, true, &old_cells);
    sweep(copy, true, &new_cells);
    sweep(scatter, true, &new_cells);
    sweep(fill, true, &(stow_view){.data = new_cells.data});
    sweep(scale, true, NULL);
    stow_status (*const readers[])(void) = {sum, dot, norm, minimum, gather};
    for (int i = 0; i < COUNT_OF(readers); i++) sweep(readers[i], true, &old_cells);
    assert_holds(turned, &new_cells);
    destroy_arrays();
}

static void open_shelf(void) {
    assert_ok(stow_shelf_open(world.team, path, NULL, &shelf));
    assert_ok(stow_shelf_add(shelf, "u", u));
    assert_ok(stow_shelf_restore(shelf, NULL));
}

TEST(a_failure_that_one_rank_saw_fails_the_next_commit_on_all) {
    create_arrays();
    path = make_scratch();
    open_shelf();
    assert_ok(stow_ghosts_add(u));
    stow_status (*const unheard[])(void) = {add,          enqueue_scale, enqueue_fill,
                                            finish_queue, set_tile,      update};
    for (int i = 0; i < COUNT_OF(unheard); i++) sweep(unheard[i], false, NULL);
    assert_updated(u, &old_cells);
    assert_int_equal(stow_shelf_generation(shelf), 0);

    assert_ok(stow_shelf_commit(shelf));
    if (is_last()) stow_report_device_failure("my kernel would not start");
    assert_ok(stow_shelf_close(shelf));
    for (int i = 0; i < 2; i++) {
        open_shelf(); /* a restore may leave some arrays as they are, so it hides nothing */
        assert_refused(stow_shelf_commit(shelf), STOW_ERR_DEVICE, "my kernel would not start");
        assert_ok(stow_shelf_close(shelf));
    }
    assert_refused(stow_team_finish(world.team), STOW_ERR_DEVICE, "my kernel would not start");
    open_shelf();
    assert_ok(stow_shelf_commit(shelf));
    assert_ok(stow_shelf_close(shelf));
    remove_scratch(path);
    destroy_arrays();
}

TEST(a_device_with_no_room_left_still_commits_and_restores) {
    create_arrays();
    path = make_scratch();
    stow_device_array *hoard[MOST_HOARDED] = {0};
    for (int d = 0, count = 0; d < 2 && is_last(); d++)
        for (int64_t bytes = DEVICE_BYTES; bytes > 0; bytes /= 2)
            count += stow_device_array_create(
                         stow_team_devices(world.team)->devices[d],
                         &(stow_form){.dtype = STOW_U8, .ndim = 1, .shape = {bytes}}, NULL, NULL,
                         &hoard[count]) == STOW_OK;
    for (int run = 0; run < 2; run++) {
        load_cells(&world, u, run ? &new_cells : &old_cells);
        open_shelf();
        assert_ok(stow_shelf_commit(shelf));
        assert_ok(stow_shelf_close(shelf));
        if (run == 0)
            assert_holds(u, &old_cells);
        else
            assert_updated(u, &old_cells);
    }
    for (int i = 0; i < MOST_HOARDED; i++) stow_device_array_destroy(hoard[i]);
    remove_scratch(path);
    destroy_arrays();
}

static stow_status commit_with(bool asynchronous) {
    int64_t before = stow_shelf_generation(shelf);
    stow_commit_options options = {.asynchronous = asynchronous};
    stow_status status = stow_shelf_commit_with(shelf, &options);
    if (status == STOW_OK) assert_ok(stow_shelf_wait(shelf));
    assert_int_equal(stow_shelf_generation(shelf) > before, status == STOW_OK);
    return status;
}

static stow_status commit(void) { return commit_with(false); }
static stow_status commit_in_background(void) { return commit_with(true); }

/* It must not take the failure for damage, and fall back to an older generation. */
static stow_status restore(void) {
    stow_shelf *reader = NULL;
    assert_ok(stow_shelf_open(world.team, path, &(stow_shelf_options){.read_only = true}, &reader));
    assert_ok(stow_shelf_add(reader, "turned", u));
    stow_status status = stow_shelf_restore(reader, NULL);
    assert_int_equal(stow_shelf_generation(reader), stow_shelf_generation(shelf));
    assert_ok(stow_shelf_close(reader));
    return status;
}

static stow_status import(void) {
    char file[512];
    snprintf(file, sizeof file, "%s/latest.h5", path);
    return stow_import(u, file, "turned");
}

TEST(so_does_every_rank_on_the_shelf) {
    create_arrays();
    path = make_scratch();
    assert_ok(stow_shelf_open(world.team, path, NULL, &shelf));
    assert_ok(stow_shelf_add(shelf, "turned", turned));
    sweep(commit, true, NULL);
    sweep(commit_in_background, true, NULL);
    sweep(restore, true, &new_cells);
    assert_ok(stow_shelf_set_steady(shelf, "turned"));
    for (int i = 0; i < 2; i++) assert_ok(stow_shelf_commit(shelf));
    sweep(commit, true, NULL);
    sweep(import, true, &new_cells);
    assert_ok(stow_shelf_close(shelf));
    remove_scratch(path);
    destroy_arrays();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_device_that_fills_up_is_the_same_error_on_every_rank),
        cmocka_unit_test(every_rank_hears_of_a_failure),
        cmocka_unit_test(so_does_every_rank_on_the_shelf),
        cmocka_unit_test(a_failure_that_one_rank_saw_fails_the_next_commit_on_all),
        cmocka_unit_test(a_device_with_no_room_left_still_commits_and_restores),
    };
    return RUN_ON_ALL_RANKS(tests);
}
