/* What crosses the bus and who waits, by the counters of the CUDA stand-in. Of the two ranks, one
 * has two devices. EXPECTED_TRANSPORTS names those between a rank's devices and between ranks. */
#include "on_devices/tiles.h"
#include "support/scratch.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <stowage/stowage.h>
#include <string.h>

enum { PLANES = 24, ROWS = 32, COLUMNS = 56, WIDTH = 2, STEPS = 3, MANY = 70 };

static stow_array *periodic_array(const crew *c, stow_dtype dtype, stow_memory memory, int cut) {
    stow_spec spec = {
        .dtype = dtype, .ndim = 3, .shape = {PLANES, ROWS, COLUMNS}, .memory = memory};
    for (int a = 0; a < 3; a++) {
        spec.axis[a] = (stow_axis)STOW_PERIODIC(WIDTH);
        spec.splay.grid[a] = a == cut ? c->size : 1;
    }
    return create_array(c->team, spec);
}

static stand_in_counts assert_moved(int64_t downloaded, int64_t uploaded) {
    stand_in_counts counts = take_driver_counts();
    assert_int_equal(counts.bytes[STAND_IN_DOWNLOAD], downloaded);
    assert_int_equal(counts.bytes[STAND_IN_UPLOAD], uploaded);
    assert_int_equal(counts.pageable_bytes + counts.host_bytes, 0);
    assert_int_equal(counts.pending, 0);
    assert_int_equal(counts.far_bytes[STAND_IN_DOWNLOAD], 0);
    return counts;
}

static stow_transport expected_transport(bool between_ranks) {
    char names[2][16];
    assert_int_equal(sscanf(getenv("EXPECTED_TRANSPORTS"), "%15[a-z],%15[a-z]", names[0], names[1]),
                     2);
    stow_transport way = 0;
    while (strcmp(stow_transport_name(way), names[between_ranks]) != 0) way++;
    return way;
}

static stow_traffic expected_traffic(const stow_array *array, int cut) {
    const stow_view cells = stow_array_local(array);
    stow_traffic traffic = {{0}};
    const int tiles = stow_array_device_tile_count(array);
    for (int a = 0; a < 3; a++) {
        const int64_t faces =
            2L * WIDTH * cells.itemsize * stow_view_count(&cells) / cells.shape[a];
        const stow_transport around =
            a == 0 && tiles > 1 ? expected_transport(false) : STOW_WITHIN_DEVICE;
        traffic.bytes[a == cut ? expected_transport(true) : around] += faces;
        if (a == 0) traffic.bytes[expected_transport(false)] += (tiles - 1) * faces;
    }
    return traffic;
}

static int64_t take_bytes_sent_from_devices(void) {
    int64_t (*take)(void) = NULL;
    void *address = dlsym(RTLD_DEFAULT, "gpu_aware_mpi_take_bytes");
    memcpy(&take, &address, sizeof take);
    return take ? take() : 0;
}

/* GPU-aware MPI serves only a rank's first device, so with that each rank has one. */
static void choose_own_devices(void) {
    const char *list = expected_transport(true) == STOW_BY_GPU_AWARE_MPI ? "0;1" : NULL;
    assert_ok(stow_team_choose_devices(world.team, &(stow_affinity_options){.devices = list}));
}

TEST(only_faces_leave_a_device_and_by_the_way_that_is_reported) {
    choose_own_devices();
    for (int cut = 0; cut < 3; cut++) {
        stow_array *u = periodic_array(&world, STOW_F64, STOW_MEMORY_DEVICE, cut);
        const stow_traffic traffic = stow_ghosts_traffic(u), expected = expected_traffic(u, cut);
        assert_memory_equal(&traffic, &expected, sizeof traffic);
        for (int run = 0; run < 2; run++) {
            take_driver_counts();
            take_bytes_sent_from_devices();
            assert_ok(stow_ghosts_update(u));
            const int64_t staged = traffic.bytes[STOW_BY_PINNED_MEMORY];
            stand_in_counts counts = assert_moved(staged, staged);
            assert_int_equal(counts.peer_bytes, traffic.bytes[STOW_BY_PEER_ACCESS]);
            assert_int_equal(counts.ipc_bytes, traffic.bytes[STOW_BY_IPC]);
            assert_int_equal(take_bytes_sent_from_devices(), traffic.bytes[STOW_BY_GPU_AWARE_MPI]);
            assert_int_equal(counts.launches, 2 * stow_array_device_tile_count(u));
            assert_int_equal(counts.allocations + counts.pinnings, 0);
        }
        stow_array_destroy(u);
    }
}

TEST(beginning_never_waits_and_mapped_links_need_no_wait_at_all) {
    stow_array *u = periodic_array(&world, STOW_F64, STOW_MEMORY_DEVICE, 0);
    const bool is_mapped =
        expected_transport(true) == STOW_BY_IPC && expected_transport(false) == STOW_BY_PEER_ACCESS;
    take_driver_counts();
    for (int step = 0; step < 5; step++) {
        assert_ok(stow_ghosts_begin(u));
        assert_ok(stow_ghosts_end_enqueue(u));
    }
    const stand_in_counts counts = take_driver_counts();
    assert_int_equal(counts.waits, 0);
    assert_int_equal(counts.polls == 0, is_mapped);
    stow_array_destroy(u);
}

static void enqueue_step(stow_array *u, stow_array *v, stow_array *narrow, stow_plan *plan) {
    assert_ok(stow_fill_enqueue(u, STOW_F64, &(double){1}));
    assert_ok(stow_ghosts_update_enqueue(u));
    assert_ok(stow_ghosts_add_enqueue(u));
    assert_ok(stow_plan_run_enqueue(plan));
    assert_ok(stow_copy_enqueue(v, u,
                                &(stow_copy_options){.from = &(stow_box){.hi = {9, 9, 9}},
                                                     .to = &(stow_box){.hi = {9, 9, 9}},
                                                     .axes = (int[]){2, 1, 0}}));
    assert_ok(stow_scale_enqueue(v, 2));
    assert_ok(stow_axpby_enqueue(u, 1, v, 1));
    assert_ok(stow_convert_enqueue(narrow, u));
    assert_ok(stow_array_swap(u, v));
}

TEST(a_time_loop_on_one_device_never_stops_the_host) {
    crew c = form_crew(world.rank, (stow_team_options){0});
    assert_ok(stow_team_choose_devices(c.team, &(stow_affinity_options){.devices = "0"}));
    stow_array *u = periodic_array(&c, STOW_F64, STOW_MEMORY_DEVICE, 0), *v = swappable_with(u);
    stow_array *narrow = periodic_array(&c, STOW_F32, STOW_MEMORY_DEVICE, 0);
    stow_plan *plan = NULL;
    stow_reduction *sums[STEPS];
    assert_ok(stow_copy_plan(v, u, NULL, &plan));
    assert_ok(stow_ghosts_add(u));
    take_driver_counts();
    for (int step = 0; step < STEPS; step++) {
        enqueue_step(u, v, narrow, plan);
        assert_ok(stow_reduce_enqueue(STOW_REDUCE_SUM, narrow, NULL, &sums[step]));
    }
    stand_in_counts counts = take_driver_counts();
    assert_int_equal(counts.waits + counts.polls, 0);
    assert_true(counts.pending >= counts.launches && counts.bytes[STAND_IN_DOWNLOAD] < 8192);
    for (int step = 0; step < STEPS; step++) {
        stow_reduced sum;
        assert_ok(stow_reduction_end(sums[step], &sum));
        assert_true(sum.value ==
                    3 * (PLANES * ROWS * COLUMNS +
                         2 * WIDTH * (PLANES * ROWS + ROWS * COLUMNS + PLANES * COLUMNS)));
        assert_int_equal(take_driver_counts().pending == 0, step == STEPS - 1);
    }
    assert_ok(stow_ghosts_update(u));
    counts = assert_moved(0, 0);
    assert_true(counts.launches == 1 && counts.waits == 1);
    stow_plan_destroy(plan);
    stow_array_destroy(u);
    stow_array_destroy(v);
    stow_array_destroy(narrow);
    disband_crew(&c);
}

TEST(many_results_can_be_under_way_and_complete_calls_leave_nothing) {
    crew c = form_crew(world.rank, (stow_team_options){0});
    assert_ok(stow_team_choose_devices(c.team, &(stow_affinity_options){.devices = "0"}));
    stow_spec spec = {.dtype = STOW_F64, .ndim = 1, .shape = {9}, .axis = {STOW_OPEN(1)}};
    spec.memory = STOW_MEMORY_DEVICE;
    stow_array *u = create_array(c.team, spec);
    stow_reduction *sums[MANY];
    for (int round = 0; round < 2; round++) {
        take_driver_counts();
        for (int i = 0; i < MANY; i++)
            assert_ok(stow_reduce_enqueue(STOW_REDUCE_SUM, u, NULL, &sums[i]));
        const stand_in_counts counts = take_driver_counts();
        assert_true(counts.waits == 0 && counts.pinnings <= (round ? 0 : 2));
        for (int i = 0; i < MANY; i++) assert_ok(stow_reduction_end(sums[i], &(stow_reduced){0}));
    }
    stow_status (*const complete[])(stow_array *) = {stow_ghosts_update, stow_array_sync};
    for (int i = 0; i < COUNT_OF(complete); i++) {
        assert_ok(stow_fill_enqueue(u, STOW_F64, &(double){1}));
        assert_ok(complete[i](u));
        assert_int_equal(take_driver_counts().pending, 0);
    }
    stow_array_destroy(u);
    disband_crew(&c);
}

TEST(a_plan_that_ran_on_two_queues_waits_for_both_before_it_goes) {
    crew c = form_crew(world.rank, (stow_team_options){0});
    assert_ok(stow_team_choose_devices(c.team, &(stow_affinity_options){.devices = "0"}));
    stow_array *u = periodic_array(&c, STOW_F64, STOW_MEMORY_DEVICE, 0), *v = swappable_with(u);
    stow_queue *other = NULL;
    stow_plan *plan = NULL;
    assert_ok(stow_queue_create(stow_team_devices(c.team)->devices[0], &other));
    assert_ok(stow_array_set_stream(u, 0, stow_queue_native(other)));
    assert_ok(stow_ghosts_plan(1, &u, &plan));
    assert_ok(stow_plan_run_enqueue(plan));
    assert_ok(stow_array_swap(u, v));
    assert_ok(stow_plan_run(plan));
    stow_plan_destroy(plan);
    assert_int_equal(take_driver_counts().pending, 0);
    stow_array_destroy(u);
    stow_array_destroy(v);
    stow_queue_destroy(other);
    disband_crew(&c);
}

TEST(calls_with_the_host_move_each_cell_once_through_its_devices_pinned_memory) {
    stow_array *u = periodic_array(&world, STOW_F64, STOW_MEMORY_DEVICE, 0);
    stow_array *host = periodic_array(&world, STOW_F64, STOW_MEMORY_SHARED, 1);
    const int64_t bytes = 8 * PLANES * ROWS * COLUMNS / world.size;
    const char *path = make_scratch();
    take_driver_counts();
    assert_ok(stow_copy(u, host, NULL));
    assert_int_equal(assert_moved(0, bytes).far_bytes[STAND_IN_UPLOAD], 0);
    assert_ok(stow_copy(host, u, NULL));
    assert_moved(bytes, 0);
    assert_ok(stow_ghosts_update(u)); /* as a restore does */
    const stand_in_counts faces = take_driver_counts();
    for (int run = 0; run < 2; run++) {
        stow_shelf *shelf = NULL;
        assert_ok(stow_shelf_open(world.team, path, NULL, &shelf));
        assert_ok(stow_shelf_add(shelf, "u", u));
        assert_ok(stow_shelf_restore(shelf, NULL));
        const stand_in_counts restored = take_driver_counts();
        for (int way = STAND_IN_UPLOAD; way <= STAND_IN_DOWNLOAD; way++) {
            const int64_t cells = way == STAND_IN_UPLOAD ? bytes : 0;
            assert_int_equal(restored.bytes[way], run * (cells + faces.bytes[way]));
            assert_int_equal(restored.far_bytes[way], run * faces.far_bytes[way]);
        }
        assert_int_equal(restored.pageable_bytes + restored.pending, 0);
        assert_ok(stow_shelf_commit_with(shelf, &(stow_commit_options){.asynchronous = run}));
        assert_moved(bytes, 0);
        assert_ok(stow_shelf_close(shelf));
    }
    remove_scratch(path);
    stow_array_destroy(host);
    stow_array_destroy(u);
}

TEST(nothing_is_left_when_the_team_has_gone) {
    disband_crew(&world);
    const stand_in_counts counts = take_driver_counts();
    assert_int_equal(counts.buffers + counts.events + counts.imports, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_faces_leave_a_device_and_by_the_way_that_is_reported),
        cmocka_unit_test(beginning_never_waits_and_mapped_links_need_no_wait_at_all),
        cmocka_unit_test(a_time_loop_on_one_device_never_stops_the_host),
        cmocka_unit_test(many_results_can_be_under_way_and_complete_calls_leave_nothing),
        cmocka_unit_test(a_plan_that_ran_on_two_queues_waits_for_both_before_it_goes),
        cmocka_unit_test(calls_with_the_host_move_each_cell_once_through_its_devices_pinned_memory),
        cmocka_unit_test(nothing_is_left_when_the_team_has_gone),
    };
    return RUN_ON_ALL_RANKS(tests);
}
