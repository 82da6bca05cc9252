/* What crosses the bus, by the counters of the CUDA stand-in. Rank 0 or rank 1 has two devices. */
#include "on_devices/tiles.h"
#include "support/scratch.h"

#include <stowage/stowage.h>

enum { PLANES = 48, ROWS = 32, COLUMNS = 56, WIDTH = 2 };

static stow_array *periodic_array(stow_memory memory, int cut) {
    stow_spec spec = {.dtype = STOW_F64, .ndim = 3, .shape = {PLANES, ROWS, COLUMNS}};
    spec.memory = memory;
    for (int a = 0; a < 3; a++) {
        spec.axis[a] = (stow_axis)STOW_PERIODIC(WIDTH);
        spec.splay.grid[a] = a == cut ? world.size : 1;
    }
    return create_array(world.team, spec);
}

static stand_in_counts assert_moved(int64_t downloaded, int64_t uploaded) {
    stand_in_counts counts = take_driver_counts();
    assert_int_equal(counts.bytes[STAND_IN_DOWNLOAD], downloaded);
    assert_int_equal(counts.bytes[STAND_IN_UPLOAD], uploaded);
    assert_int_equal(counts.bytes[STAND_IN_WITHIN] + counts.bytes[STAND_IN_FILL], 0);
    assert_int_equal(counts.pageable_bytes, 0);
    assert_int_equal(counts.pending, 0);
    assert_int_equal(counts.far_bytes[STAND_IN_DOWNLOAD], 0);
    return counts;
}

static int64_t bytes_of_faces(const stow_array *array) {
    int64_t bytes = 0;
    for (int i = 0; i < stow_array_device_tile_count(array); i++) {
        stow_view cells = stow_device_array_view(stow_array_device_tile(array, i)).cells;
        for (int a = 0; a < cells.ndim; a++)
            bytes += 2 * WIDTH * cells.itemsize * stow_view_count(&cells) / cells.shape[a];
    }
    return bytes;
}

static int64_t bytes_between_tiles(const stow_array *array) {
    stow_view cells = stow_array_local(array);
    return (stow_array_device_tile_count(array) - 1) * 2 * WIDTH * cells.itemsize * cells.shape[1] *
           cells.shape[2];
}

TEST(an_update_moves_each_face_once_each_way_through_its_devices_pinned_memory) {
    for (int cut = 0; cut < 3; cut++) {
        stow_array *u = periodic_array(STOW_MEMORY_DEVICE, cut);
        const int tiles = stow_array_device_tile_count(u);
        stand_in_counts before = take_driver_counts();
        assert_ok(stow_ghosts_update(u));
        stand_in_counts counts = assert_moved(bytes_of_faces(u), bytes_of_faces(u));
        assert_int_equal(counts.calls[STAND_IN_DOWNLOAD], 6 * tiles);
        assert_int_equal(counts.calls[STAND_IN_UPLOAD], 6 * tiles);
        assert_int_equal(counts.far_bytes[STAND_IN_UPLOAD], bytes_between_tiles(u));
        assert_int_equal(counts.waits, 2 * tiles);
        assert_int_equal(counts.most_busy_devices, tiles);
        assert_int_equal(counts.pinned_blocks, before.pinned_blocks);

        assert_ok(stow_ghosts_begin(u));
        assert_moved(bytes_of_faces(u), 0);
        assert_ok(stow_ghosts_end(u));
        assert_moved(0, bytes_of_faces(u));
        stow_array_destroy(u);
    }
}

TEST(other_calls_move_each_cell_once_through_its_devices_pinned_memory) {
    stow_array *u = periodic_array(STOW_MEMORY_DEVICE, 0);
    stow_array *host = periodic_array(STOW_MEMORY_SHARED, 1);
    const int64_t bytes = 8 * PLANES * ROWS * COLUMNS / world.size;
    const char *path = make_scratch();
    take_driver_counts();
    assert_ok(stow_copy(u, host, NULL));
    assert_int_equal(assert_moved(0, bytes).far_bytes[STAND_IN_UPLOAD], 0);
    assert_ok(stow_copy(host, u, NULL));
    assert_moved(bytes, 0);
    assert_ok(stow_sum(u, &(double){0}));
    assert_moved(bytes, 0);
    for (int run = 0; run < 2; run++) {
        stow_shelf *shelf = NULL;
        assert_ok(stow_shelf_open(world.team, path, NULL, &shelf));
        assert_ok(stow_shelf_add(shelf, "u", u));
        assert_ok(stow_shelf_restore(shelf, NULL));
        assert_int_equal(assert_moved(0, run * bytes).far_bytes[STAND_IN_UPLOAD], 0);
        assert_ok(stow_shelf_commit_with(shelf, &(stow_commit_options){.asynchronous = run}));
        assert_moved(bytes, 0);
        assert_ok(stow_shelf_close(shelf));
    }
    remove_scratch(path);
    stow_array_destroy(host);
    stow_array_destroy(u);
    assert_int_equal(take_driver_counts().buffers, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_update_moves_each_face_once_each_way_through_its_devices_pinned_memory),
        cmocka_unit_test(other_calls_move_each_cell_once_through_its_devices_pinned_memory),
    };
    return RUN_ON_ALL_RANKS(tests);
}
