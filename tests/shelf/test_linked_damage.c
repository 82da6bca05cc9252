/* Damage in the files that generations link, and in generations that no restore looks at. */
#include "shelf/harm.h"
#include "shelf/survey.h"

#define SMALL plane(6, 5)
#define MESH plane(281, 1000) /* several blocks, and several readers */

#include <string.h>

enum { MESH_BYTES = 281 * 1000 * 8, MESH_STAMP = 100 };

typedef struct run {
    stow_shelf *shelf;
    stow_array *u, *mesh;
} run;

static run start(stow_shelf_options options, bool with_mesh) {
    stow_shelf *shelf = open_with(options);
    stow_array *u = declare(shelf, "u", SMALL);
    return (run){shelf, u, with_mesh ? declare_steady(shelf, "mesh", MESH) : NULL};
}

static void stop(const run *r) { finish(r->shelf, r->u, r->mesh); }

/* Generation n has stamp n in "u". */
static void commit_steps(const run *r, int first, int last) {
    for (int step = first; step <= last; step++) {
        stamp(r->u, step);
        assert_int_equal(commit(r->shelf).generation, step);
    }
}

static run begin(int steps) {
    run r = start((stow_shelf_options){.keep = STOW_KEEP_ALL}, true);
    stamp(r.mesh, MESH_STAMP);
    commit_steps(&r, 1, steps);
    return r;
}

static void make_generations(int steps) {
    run r = begin(steps);
    stop(&r);
}

static run resume(stow_shelf_options options, bool with_mesh, int step) {
    run r = start(options, with_mesh);
    assert_true(restore(r.shelf) && has_stamp(r.u, step));
    assert_true(!with_mesh || has_stamp(r.mesh, MESH_STAMP));
    return r;
}

static void assert_whole(int generation) {
    assert_holds(generation, "u", generation), assert_holds(generation, "mesh", MESH_STAMP);
}

static void flip_in_dataset(const char *file, const char *dataset, int64_t byte) {
    flip_bit_in(file, world.rank == 0 ? offset_in(file, dataset) + byte : 0, 0);
}

static void flip_data(const char *file) { flip_in_dataset(file, "mesh", MESH_BYTES - 1); }
static void flip_checksum(const char *file) { flip_in_dataset(file, CHECKSUM_TABLE, 5 * 16); }
static void flip_identity(const char *file) { flip_in_dataset(file, CHECKSUM_TABLE, 0); }
static void flip_metadata(const char *file) { flip_bit_in(file, INSIDE_SUPERBLOCK, 0); }
static void cut_last_byte(const char *file) { truncate_file(file, bytes_in(file) - 1); }
static void cut_everything(const char *file) { truncate_file(file, 0); }

static void replace(const char *file, const char *by) {
    barrier();
    if (world.rank == 0) copy_tree(by, file);
    barrier();
}

static void replace_by_twin(const char *file) { replace(file, file_of(2, "mesh").text); }
static void replace_by_generation(const char *file) { replace(file, generation_path(2)); }

/* Generations 1 and 3 link the file. Every other time, the run does not even declare the mesh. */
static void assert_uses_spare_and_heals(void (*harm)(const char *file)) {
    static bool with_mesh;
    with_mesh = !with_mesh;
    make_generations(3);
    pathname file = file_of(3, "mesh");
    harm(file.text);
    start_listening();
    run r = start((stow_shelf_options){.keep = 2}, with_mesh);
    stow_status status = stow_shelf_restore(r.shelf, NULL);
    const char *said = stop_listening();
    if (world.rank == 0 && harm != flip_data && harm != flip_checksum)
        assert_non_null(strstr(said, file.text));
    assert_ok(status);
    assert_true(has_stamp(r.u, 3) && (!with_mesh || has_stamp(r.mesh, MESH_STAMP)));
    commit_steps(&r, 4, 5);
    assert_generations("1 3 4 5");
    assert_whole(4), assert_whole(5);
    assert_false(share_file(4, 5, "mesh"));
    stop(&r);
}

SHELF_TEST(a_flipped_bit_in_the_data) { assert_uses_spare_and_heals(flip_data); }
SHELF_TEST(a_flipped_bit_in_a_checksum) { assert_uses_spare_and_heals(flip_checksum); }
SHELF_TEST(a_flipped_bit_in_the_identity) { assert_uses_spare_and_heals(flip_identity); }
SHELF_TEST(a_flipped_bit_in_the_metadata) { assert_uses_spare_and_heals(flip_metadata); }
SHELF_TEST(a_file_that_lacks_its_last_byte) { assert_uses_spare_and_heals(cut_last_byte); }
SHELF_TEST(an_empty_file) { assert_uses_spare_and_heals(cut_everything); }
SHELF_TEST(a_missing_file) { assert_uses_spare_and_heals(delete_file); }
SHELF_TEST(a_file_replaced_by_its_twin) { assert_uses_spare_and_heals(replace_by_twin); }
SHELF_TEST(a_file_replaced_by_a_generation) { assert_uses_spare_and_heals(replace_by_generation); }

SHELF_TEST(with_both_copies_damaged_nothing_is_whole) {
    make_generations(3);
    damage_data(3, "mesh", 0), damage_data(2, "mesh", 0);
    run r = start((stow_shelf_options){0}, true);
    assert_refused(stow_shelf_restore(r.shelf, NULL), STOW_ERR_DAMAGED, "no generation", "linked/");
    stop(&r);
}

SHELF_TEST(a_damaged_spare_is_not_linked_again) {
    make_generations(3);
    damage_data(2, "mesh", MESH_BYTES / 2);
    run r = resume((stow_shelf_options){.keep = 2}, true, 3);
    commit_steps(&r, 4, 5);
    stop(&r);
    assert_generations("2 4 5");
    assert_whole(4), assert_whole(5);
}

SHELF_TEST(a_reader_or_a_trusting_writer_looks_only_at_what_it_loads) {
    make_generations(2);
    damage_data(2, "u", 0);
    const stow_shelf_options options[] = {{.read_only = true}, {.trusting = true}, {0}};
    for (int i = 0; i < COUNT_OF(options); i++) {
        stow_shelf *shelf = open_with(options[i]);
        stow_array *mesh = declare(shelf, "mesh", MESH);
        assert_true(restore(shelf) && has_stamp(mesh, MESH_STAMP));
        assert_int_equal(stow_shelf_generation(shelf), i < 2 ? 2 : 1);
        finish(shelf, mesh);
    }
}

SHELF_TEST(older_generations_that_are_damaged_are_neither_deleted_nor_counted) {
    make_generations(6);
    damage_data(5, "u", 0), damage_metadata(2), damage_data(1, "u", 0);
    run r = resume((stow_shelf_options){.keep = 3}, true, 6);
    commit_steps(&r, 7, 7);
    assert_generations("1 2 4 5 6 7");
    stop(&r);
    r = resume((stow_shelf_options){.keep = 1, .trusting = true}, true, 7);
    commit_steps(&r, 8, 8);
    assert_generations("1 2 5 8");
    stop(&r);
}

SHELF_TEST(nor_is_one_that_loses_its_linked_file_while_the_run_goes_on) {
    run r = start((stow_shelf_options){0}, true);
    stamp(r.mesh, MESH_STAMP);
    commit_steps(&r, 1, 3);
    delete_file(file_of(3, "mesh").text);
    commit_steps(&r, 4, 4);
    assert_generations("2 3 4");
    commit_steps(&r, 5, 6);
    assert_generations("3 5 6");
    assert_whole(5), assert_whole(6);
    stop(&r);
}

SHELF_TEST(nor_is_one_whose_damaged_array_an_import_replaces) {
    make_generations(2);
    damage_data(2, "mesh", 0);
    run r = start((stow_shelf_options){.keep = 2}, false);
    assert_ok(stow_shelf_import(r.shelf, "mesh", generation_path(1), "u", NULL, NULL));
    assert_true(restore(r.shelf));
    commit_steps(&r, 3, 3);
    stop(&r);
    assert_generations("1 2 3");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flipped_bit_in_the_data),
        cmocka_unit_test(a_flipped_bit_in_a_checksum),
        cmocka_unit_test(a_flipped_bit_in_the_identity),
        cmocka_unit_test(a_flipped_bit_in_the_metadata),
        cmocka_unit_test(a_file_that_lacks_its_last_byte),
        cmocka_unit_test(an_empty_file),
        cmocka_unit_test(a_missing_file),
        cmocka_unit_test(a_file_replaced_by_its_twin),
        cmocka_unit_test(a_file_replaced_by_a_generation),
        cmocka_unit_test(with_both_copies_damaged_nothing_is_whole),
        cmocka_unit_test(a_damaged_spare_is_not_linked_again),
        cmocka_unit_test(a_reader_or_a_trusting_writer_looks_only_at_what_it_loads),
        cmocka_unit_test(older_generations_that_are_damaged_are_neither_deleted_nor_counted),
        cmocka_unit_test(nor_is_one_that_loses_its_linked_file_while_the_run_goes_on),
        cmocka_unit_test(nor_is_one_whose_damaged_array_an_import_replaces),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
