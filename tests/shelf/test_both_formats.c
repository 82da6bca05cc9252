/* A run goes on from the shelf in format-v1/, which then has generations of both formats. */
#include "shelf/format_v1.h"
#include "shelf/harm.h"
#include "shelf/survey.h"

#include <hdf5.h>

enum { PARTICLES = 5 };

typedef struct run {
    stow_shelf *shelf;
    stow_array *arrays[V1_ARRAYS];
    int64_t step;
    uint8_t state;
} run;

static int64_t format_of(int64_t generation) {
    int64_t format = 0;
    hid_t file = H5Fopen(generation_path(generation), H5F_ACC_RDONLY, H5P_DEFAULT);
    hid_t attribute = H5Aopen_by_name(file, "/.stowage", "format", H5P_DEFAULT, H5P_DEFAULT);
    assert_true(H5Aread(attribute, H5T_NATIVE_INT64, &format) >= 0);
    H5Aclose(attribute);
    H5Fclose(file);
    return format;
}

static void end(run *r) {
    assert_ok(stow_shelf_close(r->shelf));
    for (int i = 0; i < V1_ARRAYS; i++) stow_array_destroy(r->arrays[i]);
}

/* It must come back as the writer of format 1 would have left that generation. */
static void resume(run *r, stow_shelf_options options, int wanted) {
    start_listening();
    r->shelf = open_with(options);
    for (int i = 0; i < V1_ARRAYS; i++) {
        r->arrays[i] = declare(r->shelf, v1_arrays[i].name, v1_arrays[i].spec);
        if (v1_arrays[i].is_steady) assert_ok(stow_shelf_set_steady(r->shelf, v1_arrays[i].name));
    }
    assert_ok(stow_shelf_value(r->shelf, "step", STOW_I64, &r->step));
    assert_ok(stow_shelf_rank_state(r->shelf, "state", &r->state, 1, STOW_ANY_RANKS));
    const stow_status status = stow_shelf_restore(r->shelf, NULL);
    stop_listening();
    assert_ok(status);
    assert_int_equal(stow_shelf_generation(r->shelf), wanted);
    assert_true(r->step == v1_step(wanted) && r->state == v1_state(world.rank, wanted));
    const int64_t rows = stow_array_local(r->arrays[PARTICLES]).shape[0];
    if (world.size == V1_RANKS && wanted <= V1_GENERATIONS)
        assert_int_equal(rows, v1_rows(world.rank, wanted));
    for (int i = 0; i < V1_ARRAYS; i++)
        assert_that(has_stamp(r->arrays[i], v1_stamp(i, wanted)), "\"%s\" is wrong",
                    v1_arrays[i].name);
}

static void go_on(stow_shelf_options options, int from, int first, int last) {
    run r;
    resume(&r, options, from);
    start_listening();
    for (int n = first; n <= last; n++) {
        for (int i = 0; i < V1_ARRAYS; i++) stamp(r.arrays[i], v1_stamp(i, n));
        r.step = v1_step(n), r.state = v1_state(world.rank, n);
        const stow_commit_options how = {.step = &r.step, .asynchronous = n % 2};
        assert_int_equal(commit_with(r.shelf, how).generation, n);
    }
    end(&r);
    stop_listening();
}

static void assert_resumes(int64_t generation, int wanted) {
    run r;
    resume(&r, (stow_shelf_options){.generation = generation, .read_only = true}, wanted);
    for (int64_t i = 0; i < stow_shelf_count(r.shelf); i++)
        assert_ok(stow_shelf_verify(r.shelf, stow_shelf_name(r.shelf, i), NULL, NULL));
    assert_string_equal(describe(r.shelf, "fields/u").kind, "velocity");
    end(&r);
}

static void mix_formats(void) {
    if (world.rank == 0) copy_tree(KEPT_SHELF, shelf_path);
    barrier();
    go_on(KEEPING_ALL, 2, 3, 4);
}

static void prune(int64_t keep) {
    barrier();
    if (world.rank == 0)
        assert_ok(stow_generations_prune(shelf_path, &(stow_prune_options){.keep = keep}));
    barrier();
}

SHELF_TEST(every_generation_restores_verifies_and_is_found_by_its_step) {
    mix_formats();
    for (int n = 1; n <= 4; n++) {
        int64_t found = 0;
        assert_int_equal(format_of(n), n <= V1_GENERATIONS ? 1 : 2);
        assert_resumes(n, n);
        assert_ok(stow_generation_of_step(shelf_path, v1_step(n), &found));
        assert_true(found == n && record_of(n).parent == n - 1);
    }
    assert_linked_files(2);
}

SHELF_TEST(a_restore_falls_back_from_the_new_format_through_the_old) {
    mix_formats();
    damage_data(4, "fields/u", 0), assert_resumes(0, 3);
    damage_metadata(3), assert_resumes(0, 2);
    damage_data(2, "particles", 0), assert_resumes(0, 1);
    go_on((stow_shelf_options){.keep = 2}, 1, 5, 6);
    assert_generations("1 2 3 4 5 6");
    damage_metadata(6), damage_metadata(5), assert_resumes(0, 1);
}

SHELF_TEST(a_branch_in_the_old_format_is_no_fallback_and_only_prune_takes_it) {
    if (world.rank == 0) copy_tree(KEPT_SHELF, shelf_path);
    barrier();
    go_on((stow_shelf_options){.generation = 1}, 1, 3, 5);
    assert_generations("1 2 4 5");
    damage_metadata(5), damage_data(4, "mask", 0), assert_resumes(0, 1);
    prune(1);
    assert_generations("1 4 5"), assert_resumes(0, 1);
}

SHELF_TEST(pruning_keeps_the_old_pin_and_the_old_files_that_are_linked) {
    mix_formats();
    prune(3), assert_generations("1 2 3 4");
    prune(1), assert_generations("1 4");
    barrier();
    if (world.rank == 0) assert_ok(stow_generation_pin(shelf_path, 1, false));
    barrier();
    go_on((stow_shelf_options){.keep = 1}, 4, 5, 5);
    assert_generations("5"), assert_no_orphans(), assert_resumes(0, 5);
}

static void import_one(void *shelf, const char *name, const char *obstacle) {
    assert_that(!obstacle, "%s: %s", name, obstacle);
    assert_ok(stow_shelf_import(shelf, name, beside_shelf("all.h5"), name, NULL, NULL));
}

SHELF_TEST(a_run_restarts_from_an_export_of_the_old_format) {
    stow_shelf *shelf = NULL;
    const stow_shelf_options first = {.generation = 1, .read_only = true};
    assert_ok(stow_shelf_open(world.team, KEPT_SHELF, &first, &shelf));
    if (world.rank == 0) assert_ok(stow_shelf_export(shelf, beside_shelf("all.h5")));
    assert_ok(stow_shelf_close(shelf));
    barrier();
    shelf = open_shelf();
    assert_ok(stow_import_list(beside_shelf("all.h5"), import_one, shelf));
    commit(shelf);
    assert_ok(stow_shelf_close(shelf));
    assert_resumes(0, 1);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_generation_restores_verifies_and_is_found_by_its_step),
        cmocka_unit_test(a_restore_falls_back_from_the_new_format_through_the_old),
        cmocka_unit_test(a_branch_in_the_old_format_is_no_fallback_and_only_prune_takes_it),
        cmocka_unit_test(pruning_keeps_the_old_pin_and_the_old_files_that_are_linked),
        cmocka_unit_test(a_run_restarts_from_an_export_of_the_old_format),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
