/* The remaining calls that take an array: each works on devices, or says why not. */
#include "on_devices/tiles.h"
#include "support/random.h"
#include "support/scratch.h"

#include <stdlib.h>
#include <stowage/stowage.h>

static const stow_view type = {.dtype = STOW_F64, .itemsize = 8, .ndim = 2, .shape = {10, 3}};
static const stow_spec usual = {.dtype = STOW_F64,
                                .ndim = 2,
                                .shape = {10, 3},
                                .memory = STOW_MEMORY_DEVICE,
                                .splay.kind = STOW_SPLAY_EQUAL,
                                .axis = {STOW_PERIODIC(1), STOW_MIRROR(2)}};

TEST(the_first_array_chooses_the_devices_and_is_zero) {
    assert_int_equal(stow_team_devices(world.team)->count, 0);
    stow_array *u = create_array(world.team, usual);
    int devices = stow_team_devices(world.team)->count;
    MPI_Allreduce(MPI_IN_PLACE, &devices, 1, MPI_INT, MPI_SUM, world.comm);
    assert_int_equal(devices, count_devices() > world.size ? count_devices() : world.size);
    assert_refused(stow_team_choose_devices(world.team, NULL), STOW_ERR_STATE, "chosen already");
    for (int i = 0; i < stow_array_device_tile_count(u); i++) {
        stow_view tile;
        assert_ok(stow_device_array_get_new(stow_array_device_tile_with_ghosts(u, i), NULL, &tile));
        assert_cells_equal(&tile, &(stow_view){.data = &(double){0}});
        free(tile.data);
    }
    stow_array_destroy(u);
}

TEST(views_have_a_place_but_no_data) {
    stow_array *u = create_array(world.team, usual);
    const stow_view views[] = {stow_array_local(u), stow_array_tile(u), stow_array_with_ghosts(u)};
    for (int i = 0; i < COUNT_OF(views); i++) {
        assert_null(views[i].data);
        assert_int_equal(views[i].start[0], 5 * world.rank - (i == 2));
        assert_refused(stow_view_fill(&views[i], STOW_F64, &(double){1}), STOW_ERR_ARGUMENT,
                       "data");
    }
    int owner = -1;
    assert_ok(stow_array_owner(u, (int64_t[]){5, 0}, &owner));
    assert_int_equal(owner, 1);
    assert_true(same_box(2, box_of_rank(u, world.rank), box_of_view(&views[0])));
    assert_ptr_equal(stow_array_team(u), world.team);
    assert_non_null(stow_array_layout(u));
    assert_ok(stow_array_sync(u));
    assert_refused(stow_array_peer(u, world.rank, &(stow_view){0}), STOW_ERR_ARGUMENT, "devices");
    assert_refused(stow_gather(u, &views[0], 0), STOW_ERR_ARGUMENT, "data");
    assert_null(stow_array_device_tile(u, -1));
    assert_null(stow_array_device_tile_with_ghosts(u, stow_array_device_tile_count(u)));
    assert_null(stow_array_device_tile(NULL, 0));
    stow_array_destroy(u);
}

TEST(what_devices_cannot_do_is_refused) {
    stow_spec spec = usual;
    spec.grain = STOW_GRAIN_NODE;
    assert_refused(create_refused(spec), STOW_ERR_ARGUMENT, "grain");
    spec = (stow_spec){.dtype = STOW_F64, .ndim = 1, .memory = STOW_MEMORY_DEVICE};
    spec.splay = (stow_splay){.kind = STOW_SPLAY_RAGGED, .rows = 2};
    assert_refused(create_refused(spec), STOW_ERR_UNSUPPORTED, "ragged", "devices");
    spec = usual;
    spec.memory = is_last() ? STOW_MEMORY_PRIVATE : STOW_MEMORY_DEVICE;
    assert_refused(create_refused(spec), STOW_ERR_MISMATCH, "kind of memory");

    spec.memory = STOW_MEMORY_PRIVATE;
    stow_array *u = create_array(world.team, usual), *host = create_array(world.team, spec);
    stow_reduction *reduction = NULL;
    assert_int_equal(stow_array_device_tile_count(host), 0);
    assert_refused(stow_array_swap(u, host), STOW_ERR_MISMATCH, "memory");
    assert_refused(stow_reduce_enqueue(STOW_REDUCE_SUM, u, u, &reduction), STOW_ERR_ARGUMENT,
                   "second array");
    assert_refused(stow_reduce_enqueue(STOW_REDUCE_DOT, u, NULL, &reduction), STOW_ERR_ARGUMENT,
                   "NULL");
    assert_refused(stow_reduce_enqueue(7, u, NULL, &reduction), STOW_ERR_ARGUMENT, "kind");
    assert_refused(stow_axpby_enqueue(u, 1, NULL, 1), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_convert_enqueue(u, NULL), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_ghosts_end_enqueue(u), STOW_ERR_STATE, "not begun");
    assert_refused(stow_ragged_resize(u, 1), STOW_ERR_ARGUMENT, "RAGGED");
    assert_refused(stow_ragged_send(u, (int[5]){0}), STOW_ERR_ARGUMENT, "RAGGED");
    assert_refused(stow_fill(u, STOW_I32, &(int){0}), STOW_ERR_MISMATCH, "value is int32");
    assert_refused(stow_fill(u, STOW_F64, NULL), STOW_ERR_ARGUMENT, "value");
    assert_ok(stow_team_finish(world.team)); /* a refusal is not kept */
    stow_array_destroy(host);
    stow_array_destroy(u);
}

TEST(a_stored_array_is_attached_on_devices_if_it_can_be_there) {
    const char *path = make_scratch();
    const stow_spec on_devices = {.memory = STOW_MEMORY_DEVICE};
    stow_spec specs[] = {
        {.dtype = STOW_F64, .ndim = 1, .shape = {9}},
        {.dtype = STOW_F64, .ndim = 1, .shape = {9}, .grain = STOW_GRAIN_NODE},
        {.dtype = STOW_F64, .ndim = 1, .splay = {.kind = STOW_SPLAY_RAGGED, .rows = 2}}};
    const char *const names[] = {"plain", "node", "ragged"};
    stow_shelf *shelf = NULL;
    stow_array *u = NULL;
    assert_ok(stow_shelf_open(world.team, path, NULL, &shelf));
    for (int i = 0; i < COUNT_OF(specs); i++) {
        assert_ok(stow_shelf_array(shelf, names[i], &specs[i], &u));
        assert_ok(stow_fill(u, STOW_F64, &(double){2}));
        assert_ok(stow_shelf_commit(shelf));
        assert_ok(stow_shelf_release(shelf, names[i]));
        stow_array_destroy(u);
    }
    assert_refused(stow_shelf_attach(shelf, "ragged", &on_devices, &u, NULL), STOW_ERR_UNSUPPORTED,
                   "devices");
    for (int i = 0; i < 2; i++) {
        double sum = 0;
        assert_ok(stow_shelf_attach(shelf, names[i], &on_devices, &u, NULL));
        assert_ok(stow_sum(u, &sum));
        assert_true(sum == 18 && stow_array_device_tile_count(u) > 0);
        stow_array_destroy(u);
    }
    assert_ok(stow_shelf_close(shelf));
    remove_scratch(path);
}

TEST(too_little_memory_on_one_rank_is_the_same_error_on_all) {
    stow_spec spec = {.dtype = STOW_F64, .ndim = 1, .shape = {(int64_t)1 << 44}};
    spec.memory = STOW_MEMORY_DEVICE;
    spec.splay = (stow_splay){.kind = STOW_SPLAY_CUTS, .grid = {2}, .cuts = {(int64_t[]){9}}};
    assert_refused(create_refused(spec), STOW_ERR_MEMORY, "device", "bytes", "(on rank 1)");
    assert_same_message_everywhere(&world);
}

TEST(a_plan_outlives_an_array_that_is_destroyed_under_way) {
    random_seed(1);
    stow_view model = random_model(type), other = random_model(type);
    stow_array *from = create_array(world.team, usual), *to = create_array(world.team, usual);
    stow_plan *plan = NULL;
    load_cells(&world, from, &model);
    load_cells(&world, to, &other);
    assert_ok(stow_copy_plan(to, from, NULL, &plan));
    assert_ok(stow_plan_begin(plan));
    stow_array_destroy(from);
    assert_ok(stow_plan_end(plan));
    assert_holds(to, &model);
    assert_refused(stow_plan_run(plan), STOW_ERR_STATE, "destroyed");
    stow_plan_destroy(plan);
    assert_ok(stow_ghosts_begin(to));
    stow_array_destroy(to);
    free(model.data);
    free(other.data);
}

TEST(an_array_needs_no_team) {
    random_seed(2);
    stow_view model = random_model(type);
    stow_array *u = create_array(NULL, usual);
    assert_int_equal(stow_array_device_tile_count(u), stow_team_devices(world.team)->count);
    load_cells(&world, u, &model);
    assert_ok(stow_ghosts_update(u));
    assert_updated(u, &model);
    stow_array_destroy(u);
    free(model.data);
}

TEST(a_viewer_sees_the_cells) {
    random_seed(3);
    stow_view model = random_model(type), seen = random_model(type);
    const stow_shm_options options = {.directory = make_scratch()};
    stow_array *u = create_array(world.team, usual);
    stow_publisher *publisher = NULL;
    stow_viewer *viewer = NULL;
    assert_ok(stow_publisher_create(u, "u", &options, &publisher));
    assert_ok(stow_viewer_attach("u", &options, &viewer));
    load_cells(&world, u, &model);
    for (int step = 0, all_saw = 0, saw = 0; !all_saw; step++) {
        assert_true(step < 100);
        assert_ok(stow_publisher_offer(publisher, step));
        saw = saw || stow_viewer_snapshot(viewer, 0, NULL) == STOW_OK;
        MPI_Allreduce(&saw, &all_saw, 1, MPI_INT, MPI_MIN, world.comm);
    }
    assert_ok(stow_viewer_read(viewer, NULL, &seen));
    assert_cells_equal(&seen, &model);
    stow_viewer_close(viewer);
    stow_publisher_destroy(publisher);
    stow_array_destroy(u);
    remove_scratch(options.directory);
    free(model.data);
    free(seen.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_array_chooses_the_devices_and_is_zero),
        cmocka_unit_test(views_have_a_place_but_no_data),
        cmocka_unit_test(what_devices_cannot_do_is_refused),
        cmocka_unit_test(a_stored_array_is_attached_on_devices_if_it_can_be_there),
        cmocka_unit_test(too_little_memory_on_one_rank_is_the_same_error_on_all),
        cmocka_unit_test(a_plan_outlives_an_array_that_is_destroyed_under_way),
        cmocka_unit_test(an_array_needs_no_team),
        cmocka_unit_test(a_viewer_sees_the_cells),
    };
    return RUN_ON_ALL_RANKS(tests);
}
