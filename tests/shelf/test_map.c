/* Mapping what is stored. */
#include "shelf/harm.h"
#include "shelf/survey.h"

#include <errno.h>
#include <sys/random.h>

#define SMALL plane(6, 5)    /* copied into its mapping */
#define LARGE plane(70, 500) /* mapped from its file */

enum { LARGE_BYTES = 70 * 500 * 8 };

static stow_mapping *map(const stow_shelf *shelf, const char *name, stow_map_options options) {
    stow_mapping *mapping = NULL;
    assert_ok(stow_shelf_map(shelf, name, &options, &mapping));
    return mapping;
}

static bool has_stamp_of(const stow_mapping *mapping, stow_spec spec, int seed) {
    stow_view view = stow_mapping_view(mapping);
    spec.itemsize = view.itemsize;
    return view_has_stamp(&view, &spec, seed);
}

static void assert_maps_packed(const stow_shelf *shelf, const char *name, const stow_spec *spec) {
    stow_mapping *mapping = NULL;
    assert_ok(stow_shelf_map(shelf, name, NULL, &mapping));
    stow_view view = stow_mapping_view(mapping);
    assert_true(view.dtype == spec->dtype && view.ndim == spec->ndim);
    assert_int_equal(view.itemsize, spec->itemsize);
    int64_t bytes = spec->itemsize;
    for (int i = 0; i < spec->ndim; i++) {
        int a = spec->order == STOW_COLUMN_MAJOR ? i : spec->ndim - 1 - i;
        assert_int_equal(view.shape[a], spec->shape[a]);
        if (stow_view_count(&view) > 0) assert_int_equal(view.strides[a], bytes);
        bytes *= spec->shape[a];
    }
    if (spec->dtype != STOW_OPAQUE) assert_int_equal((uintptr_t)view.data % spec->itemsize, 0);
    assert_true(view_has_stamp(&view, spec, spec->dtype));
    stow_mapping_destroy(mapping);
}

SHELF_TEST(every_dtype_order_and_size_comes_packed_and_aligned) {
    const char *const names[] = {"scalar", "empty", "rows", "columns", "large"};
    const stow_spec specs[] = {{.ndim = 0},
                               {.ndim = 2, .shape = {3, 0}},
                               {.ndim = 3, .shape = {5, 3, 7}, .axis = {STOW_PERIODIC(1)}},
                               {.ndim = 3, .shape = {5, 3, 7}, .order = STOW_COLUMN_MAJOR},
                               {.ndim = 2, .shape = {257, 256}, .order = STOW_COLUMN_MAJOR}};
    for (stow_dtype dtype = STOW_BOOL; dtype <= STOW_OPAQUE; dtype++) {
        stow_shelf *shelf = open_with((stow_shelf_options){.afresh = true});
        stow_array *arrays[COUNT_OF(specs) + 1] = {NULL};
        for (int i = 0; i < COUNT_OF(specs); i++) {
            stow_spec spec = specs[i];
            spec.dtype = dtype, spec.itemsize = dtype == STOW_OPAQUE ? 11 : 0;
            arrays[i] = declare(shelf, names[i], spec);
            stamp(arrays[i], dtype);
        }
        commit(shelf);
        for (int i = 0; i < COUNT_OF(specs); i++)
            assert_maps_packed(shelf, names[i], stow_array_spec(arrays[i]));
        finish_run(shelf, arrays);
    }
}

/* The kernel reports what would be a crash for the program itself. */
static bool accepts_a_write(const stow_mapping *mapping) {
    ssize_t written = getrandom(stow_mapping_view(mapping).data, 8, 0);
    assert_true(written == 8 || errno == EFAULT);
    return written == 8;
}

SHELF_TEST(only_copy_on_write_can_be_written_and_nobody_else_sees_it) {
    const stow_spec specs[] = {SMALL, LARGE};
    for (int i = 0; i < COUNT_OF(specs); i++) {
        const char *name = i ? "large" : "small";
        save(name, specs[i], 1);
        stow_shelf *shelf = open_reader(0);
        stow_mapping *plain = map(shelf, name, (stow_map_options){0});
        stow_mapping *own = map(shelf, name, (stow_map_options){.copy_on_write = true});
        assert_true(has_stamp_of(own, specs[i], 1));
        assert_true(!accepts_a_write(plain) && accepts_a_write(own));
        stow_view view = stow_mapping_view(own);
        assert_ok(stow_view_fill(&view, STOW_I64, &(int64_t){7}));
        assert_true(STOW_AT(int64_t, view, 5, 4) == 7 && has_stamp_of(plain, specs[i], 1));
        stow_mapping_destroy(own), stow_mapping_destroy(plain);
        stow_shelf_discard(shelf);
        assert_stored(name, 1);
    }
}

SHELF_TEST(a_mapping_outlives_its_shelf_later_commits_and_pruning) {
    stow_shelf *shelf = open_with((stow_shelf_options){.keep = 1});
    stow_array *u = declare(shelf, "u", LARGE), *mesh = declare_steady(shelf, "mesh", LARGE);
    stamp(u, 1), stamp(mesh, 1);
    commit(shelf);
    stow_mapping *own = map(shelf, "u", (stow_map_options){0});
    stow_mapping *linked = map(shelf, "mesh", (stow_map_options){0});
    for (int seed = 2; seed <= 4; seed++) stamp(u, seed), stamp(mesh, seed), commit(shelf);
    finish(shelf, u, mesh);
    assert_ok(stow_generations_prune(shelf_path, NULL));
    assert_generations("1 4");
    assert_true(has_stamp_of(own, LARGE, 1));
    stow_mapping_destroy(own);
    assert_ok(stow_generations_prune(shelf_path, NULL));
    assert_generations("4");
    assert_true(has_stamp_of(linked, LARGE, 1));
    stow_mapping_destroy(linked);
}

static void count_bytes(void *total, int64_t bytes) { *(int64_t *)total += bytes; }

SHELF_TEST(it_is_verified_unless_asked_not_to) {
    save("u", LARGE, 1);
    int64_t heard = 0;
    stow_shelf *shelf =
        open_with((stow_shelf_options){.read_only = true, .progress = {count_bytes, &heard}});
    stow_mapping_destroy(map(shelf, "u", (stow_map_options){.unverified = true}));
    assert_int_equal(heard, 0);
    stow_mapping_destroy(map(shelf, "u", (stow_map_options){0}));
    assert_int_equal(heard, LARGE_BYTES);
    damage_data(1, "u", LARGE_BYTES - 1);
    stow_mapping *unverified = map(shelf, "u", (stow_map_options){.unverified = true}),
                 *verified = unverified;
    assert_false(has_stamp_of(unverified, LARGE, 1));
    assert_refused(stow_shelf_map(shelf, "u", NULL, &verified), STOW_ERR_DAMAGED, "00000001.h5",
                   "block 1");
    assert_null(verified);
    stow_mapping_destroy(unverified);
    stow_shelf_discard(shelf);
}

SHELF_TEST(it_shows_the_last_commit_and_not_the_program) {
    stow_shelf *shelf = open_shelf();
    stow_array *u = declare(shelf, "u", SMALL);
    stow_mapping *mapping = NULL;
    int64_t step = 42;
    assert_ok(stow_shelf_value(shelf, "step", STOW_I64, &step));
    assert_refused(stow_shelf_map(shelf, "u", NULL, &mapping), STOW_ERR_NOT_FOUND, "committed");
    stamp(u, 1);
    start_commit(shelf);
    assert_refused(stow_shelf_map(shelf, "u", NULL, &mapping), STOW_ERR_STATE, "under way");
    assert_ok(stow_shelf_wait(shelf));
    stamp(u, 2), step++;
    assert_true(shows_stamp(shelf, "u", 1));
    mapping = map(shelf, "step", (stow_map_options){0});
    assert_int_equal(*(const int64_t *)stow_mapping_view(mapping).data, 42);
    stow_mapping_destroy(mapping);
    finish(shelf, u);
}

SHELF_TEST(bad_arguments_and_a_file_cut_short_are_refused) {
    save("u", LARGE, 1);
    stow_shelf *shelf = open_reader(0);
    stow_mapping *mapping = NULL;
    stow_map_options reserved = {.reserved = {[6] = 1}};
    assert_refused(stow_shelf_map(NULL, "u", NULL, &mapping), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_shelf_map(shelf, "u", NULL, NULL), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_shelf_map(shelf, "v", NULL, &mapping), STOW_ERR_NOT_FOUND, "\"v\"");
    assert_refused(stow_shelf_map(shelf, "u", &reserved, &mapping), STOW_ERR_ARGUMENT, "reserved");
    truncate_generation(1, file_bytes(1) - 1);
    assert_refused(stow_shelf_map(shelf, "u", NULL, &mapping), STOW_ERR_DAMAGED, "00000001.h5");
    stow_shelf_discard(shelf);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_dtype_order_and_size_comes_packed_and_aligned),
        cmocka_unit_test(only_copy_on_write_can_be_written_and_nobody_else_sees_it),
        cmocka_unit_test(a_mapping_outlives_its_shelf_later_commits_and_pruning),
        cmocka_unit_test(it_is_verified_unless_asked_not_to),
        cmocka_unit_test(it_shows_the_last_commit_and_not_the_program),
        cmocka_unit_test(bad_arguments_and_a_file_cut_short_are_refused),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
