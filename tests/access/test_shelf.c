/* A commit holds every update that came before it and none that came after, and arrays with global
 * access can be restored and imported. */
#include "access/boards.h"
#include "support/scratch.h"

#include <stdio.h>
#include <stowage/commit.h>
#include <stowage/import.h>

enum { AFTER = 1000 };

static stow_shelf *open_shelf(const char *path, bool read_only) {
    stow_shelf *shelf = NULL;
    assert_ok(
        stow_shelf_open(world.team, path, &(stow_shelf_options){.read_only = read_only}, &shelf));
    return shelf;
}

/* The flag is the program's, and is not stored. */
static void assert_committed(const char *path, int64_t stamp) {
    stow_shelf *shelf = open_shelf(path, true);
    stow_array *array = NULL;
    assert_ok(stow_shelf_attach(shelf, "u", NULL, &array, NULL));
    assert_false(stow_array_spec(array)->global_access);
    assert_own_stamp(array, stamp);
    assert_ok(stow_shelf_close(shelf));
    stow_array_destroy(array);
}

/* All add 1, the last rank late. Half of them leave that under way. */
static void commit_between_additions(stow_grain grain, bool asynchronous, bool is_steady) {
    const char *path = make_scratch();
    stow_shelf *shelf = open_shelf(path, false);
    stow_spec spec = board_spec;
    spec.grain = grain;
    stow_array *array = NULL;
    assert_ok(stow_shelf_array(shelf, "u", &spec, &array));
    if (is_steady) assert_ok(stow_shelf_set_steady(shelf, "u"));
    for (int64_t turn = 0; turn < (is_steady ? 3 : 1); turn++) {
        addition earlier, later;
        if (is_last()) dawdle();
        start_adding(&earlier, array, 1);
        if (world.rank % 2 == 0) assert_ok(stow_request_wait(&earlier.request));
        assert_ok(
            stow_shelf_commit_with(shelf, &(stow_commit_options){.asynchronous = asynchronous}));
        start_adding(&later, array, AFTER);
        assert_ok(stow_request_wait(&later.request));
        assert_ok(stow_request_wait(&earlier.request));
        assert_ok(stow_shelf_wait(shelf));
        assert_committed(path, world.size * (turn * (AFTER + 1) + 1));
    }
    assert_ok(stow_shelf_close(shelf));
    stow_array_destroy(array);
    remove_scratch(path);
}

TEST(a_commit_holds_the_updates_before_it) {
    commit_between_additions(STOW_GRAIN_RANK, false, false);
    commit_between_additions(STOW_GRAIN_NODE, false, true);
}

TEST(so_does_one_in_the_background) {
    commit_between_additions(STOW_GRAIN_RANK, true, true);
    commit_between_additions(STOW_GRAIN_NODE, true, false);
}

static const char *shelve(stow_spec spec, int64_t stamp) {
    const char *path = make_scratch();
    stow_shelf *shelf = open_shelf(path, false);
    stow_array *array = NULL;
    assert_ok(stow_shelf_array(shelf, "u", &spec, &array));
    if (is_last()) put_stamp(array, stamp);
    assert_ok(stow_shelf_commit(shelf));
    assert_ok(stow_shelf_close(shelf));
    stow_array_destroy(array);
    return path;
}

/* Straight after a collective call, with nothing else to order the ranks. */
static void add_to_loaded(stow_array *array, int64_t stamp) {
    addition later;
    start_adding(&later, array, 1);
    assert_ok(stow_array_sync(array));
    assert_stamp(array, stamp + world.size);
    assert_ok(stow_request_wait(&later.request));
}

static void restore_into(const char *path, const stow_spec *spec) {
    stow_shelf *shelf = open_shelf(path, true);
    stow_array *array = NULL;
    addition earlier = {0};
    assert_ok(stow_shelf_array(shelf, "u", spec, &array));
    if (is_last() && stow_array_spec(array)->shape[0] == ROWS) {
        dawdle();
        start_adding(&earlier, array, AFTER);
    }
    assert_ok(stow_shelf_restore(shelf, NULL));
    add_to_loaded(array, 5);
    assert_ok(stow_request_wait(&earlier.request));
    assert_ok(stow_shelf_close(shelf));
    stow_array_destroy(array);
}

TEST(a_restore_replaces_earlier_updates) {
    const char *path = shelve(board_spec, 5);
    restore_into(path, &board_spec);
    restore_into(path, &(stow_spec){.global_access = true, .grain = STOW_GRAIN_NODE});
    remove_scratch(path);
}

/* Or else a program that sets its array up by puts would be in order only when it resumes. */
TEST(one_that_finds_nothing_is_a_fence_too) {
    const char *path = make_scratch();
    stow_shelf *shelf = open_shelf(path, false);
    stow_array *array = NULL;
    addition earlier = {0};
    assert_ok(stow_shelf_array(shelf, "u", &board_spec, &array));
    if (is_last()) {
        dawdle();
        start_adding(&earlier, array, 1);
    }
    assert_ok(stow_shelf_restore(shelf, NULL));
    assert_own_stamp(array, 1);
    assert_ok(stow_request_wait(&earlier.request));
    assert_ok(stow_shelf_close(shelf));
    stow_array_destroy(array);
    remove_scratch(path);
}

TEST(a_restore_that_resizes_keeps_global_access) {
    stow_spec spec = board_spec;
    spec.splay = (stow_splay){.kind = STOW_SPLAY_RAGGED, .rows = ROWS / world.size};
    const char *path = shelve(spec, 5);
    spec.splay.rows = is_last() ? ROWS : 0;
    restore_into(path, &spec);
    spec.splay.rows = 0;
    restore_into(path, &spec);
    remove_scratch(path);
}

static void write_npy(const char *path, int64_t stamp) {
    enum { HEADER_BYTES = 118 };
    char header[HEADER_BYTES];
    board b = stamped(stamp);
    snprintf(header, sizeof header, "{'descr': '<i8', 'fortran_order': False, 'shape': (%d, %d)}",
             ROWS, COLUMNS);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    fprintf(file, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, HEADER_BYTES, 0, HEADER_BYTES - 1, header);
    assert_int_equal(fwrite(&b, sizeof b, 1, file), 1);
    assert_int_equal(fclose(file), 0);
}

TEST(so_does_an_import) {
    const char *directory = make_scratch();
    char path[64];
    snprintf(path, sizeof path, "%s/u.npy", directory);
    if (world.rank == 0) write_npy(path, 9);
    stow_array *array = create_array(world.team, board_spec);
    addition earlier = {0};
    if (is_last()) {
        dawdle();
        start_adding(&earlier, array, AFTER);
    }
    assert_ok(stow_import(array, path, NULL));
    add_to_loaded(array, 9);
    assert_ok(stow_request_wait(&earlier.request));
    stow_array_destroy(array);
    remove_scratch(directory);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_commit_holds_the_updates_before_it),
        cmocka_unit_test(so_does_one_in_the_background),
        cmocka_unit_test(a_restore_replaces_earlier_updates),
        cmocka_unit_test(so_does_an_import),
        cmocka_unit_test(one_that_finds_nothing_is_a_fence_too),
        cmocka_unit_test(a_restore_that_resizes_keeps_global_access),
    };
    return RUN_ON_ALL_RANKS(tests);
}
