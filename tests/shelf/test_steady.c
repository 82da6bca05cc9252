/* Steady arrays: written twice, then linked for as long as nothing about them changes. */
#include "shelf/harm.h"
#include "shelf/survey.h"
#include "support/cells.h"

#define SMALL plane(6, 5)
#define MESH plane(ROWS, COLUMNS)

enum { ROWS = 401, COLUMNS = 1000, MESH_BYTES = ROWS * COLUMNS * 8, SMALL_BYTES = 6 * 5 * 8 };

/* A commit for each letter: w if it writes the `bytes`, and l if it links them. */
static void assert_commits(stow_shelf *shelf, int64_t bytes, const char *letters) {
    for (const char *letter = letters; *letter; letter++) {
        bool asynchronous = stow_shelf_generation(shelf) % 3 == 0;
        stow_commit_info r =
            commit_with(shelf, (stow_commit_options){.asynchronous = asynchronous});
        assert_that(r.bytes_linked == (*letter == 'l' ? bytes : 0) &&
                        r.bytes_written == bytes - r.bytes_linked,
                    "generation %" PRId64 " wrote %" PRId64 " bytes and linked %" PRId64
                    " at \"%s\"",
                    r.generation, r.bytes_written, r.bytes_linked, letter);
    }
}

static stow_shelf *start_with(stow_spec spec, stow_array **mesh) {
    stow_shelf *shelf = open_shelf();
    *mesh = declare_steady(shelf, "grid/mesh", spec);
    if (!restore(shelf)) stamp(*mesh, 1);
    return shelf;
}

SHELF_TEST(alternate_generations_link_separate_copies) {
    stow_array *mesh = NULL;
    stow_shelf *shelf = open_with((stow_shelf_options){.keep = STOW_KEEP_ALL});
    stamp(mesh = declare_steady(shelf, "mesh", MESH), 1);
    assert_commits(shelf, MESH_BYTES, "wwlll");
    assert_true(describe(shelf, "mesh").is_linked);
    finish(shelf, mesh);
    assert_linked_files(2);
    for (int n = 2; n <= 5; n++) {
        assert_true(file_bytes(n) < MESH_BYTES / 10 && !share_file(n, n - 1, "mesh"));
        assert_true(n == 2 || share_file(n, n - 2, "mesh"));
    }
    assert_holds(4, "mesh", 1), assert_holds(5, "mesh", 1);
}

SHELF_TEST(one_changed_bit_anywhere_has_it_written_again) {
    const int64_t places[][2] = {{0, 0}, {32, 767}, {32, 768}, {200, 500}, {ROWS - 1, COLUMNS - 1}};
    stow_array *mesh = NULL;
    stow_shelf *shelf = start_with(MESH, &mesh);
    assert_commits(shelf, MESH_BYTES, "ww");
    for (int i = 0; i < COUNT_OF(places); i++) {
        int owner = -1;
        stow_view local = stow_array_local(mesh);
        assert_ok(stow_array_owner(mesh, places[i], &owner));
        if (owner == world.rank) element_at(&local, places[i])[i] ^= 0x10;
        assert_commits(shelf, MESH_BYTES, i % 2 ? "w" : "wwl");
    }
    stamp(mesh, 2);
    assert_commits(shelf, MESH_BYTES, "wwl");
    finish(shelf, mesh);
    assert_stored("grid/mesh", 2);
    assert_linked_files(2);
}

static void annotate(stow_shelf *shelf, int what, bool differently) {
    const char *text = differently ? "b" : "a";
    stow_geometry geometry = {.origin = {differently}};
    if (what == 0) assert_ok(stow_shelf_set_text(shelf, "grid/mesh", "units", text));
    if (what == 1) assert_ok(stow_shelf_set_kind(shelf, "grid/mesh", text));
    if (what == 2) assert_ok(stow_shelf_set_geometry(shelf, "grid/mesh", &geometry));
    if (what == 3) /* the same bytes */
        assert_ok(
            stow_shelf_set_attr(shelf, "grid/mesh", "n", differently ? STOW_U8 : STOW_I8, 1, "a"));
}

SHELF_TEST(so_does_a_changed_attribute_but_not_the_same_one_again) {
    stow_array *mesh = NULL;
    stow_attr attr;
    for (int what = 0; what < 4; what++) {
        stow_shelf *shelf = start_with(SMALL, &mesh);
        annotate(shelf, what, false);
        assert_commits(shelf, SMALL_BYTES, "ww");
        finish(shelf, mesh);
        shelf = start_with(SMALL, &mesh);
        annotate(shelf, what, false);
        assert_commits(shelf, SMALL_BYTES, "l");
        annotate(shelf, what, true);
        assert_commits(shelf, SMALL_BYTES, "wwl");
        finish(shelf, mesh);
    }
    stow_shelf *shelf = start_with(SMALL, &mesh);
    assert_string_equal(describe(shelf, "grid/mesh").kind, "b");
    assert_ok(stow_shelf_remove_attr(shelf, "grid/mesh", "units"));
    assert_commits(shelf, SMALL_BYTES, "wwl");
    finish(shelf, mesh);
    shelf = open_reader(0);
    assert_refused(stow_shelf_attr(shelf, "grid/mesh", "units", &attr), STOW_ERR_NOT_FOUND,
                   "units");
    stow_shelf_discard(shelf);
}

/* All zeros, so that the checksums cannot tell them apart. */
SHELF_TEST(so_does_another_shape_dtype_or_order_with_the_same_bytes) {
    stow_spec specs[] = {SMALL, plane(5, 6), plane(5, 6), plane(6, 5)};
    specs[2].dtype = specs[3].dtype = STOW_F64;
    specs[3].order = STOW_COLUMN_MAJOR;
    for (int i = 0; i < COUNT_OF(specs); i++) {
        stow_shelf *shelf = open_with((stow_shelf_options){.afresh = i < 3});
        stow_array *mesh = declare_steady(shelf, "mesh", specs[i]);
        restore(shelf);
        assert_commits(shelf, SMALL_BYTES, "wwl");
        finish(shelf, mesh);
        shelf = open_reader(0);
        stow_spec stored = describe(shelf, "mesh").spec;
        assert_true(stored.dtype == specs[i].dtype && stored.shape[0] == specs[i].shape[0]);
        stow_shelf_discard(shelf);
    }
}

static void run_and_link(void) {
    stow_array *mesh = NULL;
    stow_shelf *shelf = start_with(MESH, &mesh);
    assert_true(has_stamp(mesh, 1));
    assert_commits(shelf, MESH_BYTES, "l");
    finish(shelf, mesh);
}

SHELF_TEST(it_stays_linked_across_runs_on_any_number_of_ranks) {
    for (int run = 0; run < 2; run++) {
        stow_array *mesh = NULL;
        stow_shelf *shelf = start_with(MESH, &mesh);
        assert_commits(shelf, MESH_BYTES, "w");
        finish(shelf, mesh);
    }
    run_and_link();
    for (int ranks = 1; ranks < world.size; ranks++) on_ranks(ranks, run_and_link);
    assert_linked_files(2);
    save("grid/mesh", MESH, 2); /* no longer steady */
    save("grid/mesh", MESH, 3);
    assert_linked_files(0);
}

SHELF_TEST(ragged_empty_and_scalar_things_can_be_steady) {
    int64_t value = 5, bytes = (int64_t)sizeof value + 8L * world.size * (world.size + 1) / 2;
    stow_shelf *shelf = open_shelf();
    stow_array *rows = declare_steady(shelf, "a/b/rows", ragged(world.rank + 1, 1));
    stow_array *empty = declare_steady(shelf, "a/empty", plane(0, 3));
    assert_ok(stow_shelf_value(shelf, "value", STOW_I64, &value));
    assert_ok(stow_shelf_set_steady(shelf, "value"));
    stamp(rows, 1);
    assert_commits(shelf, bytes, "wwl");
    value++;
    assert_int_equal(commit(shelf).bytes_written, sizeof value);
    assert_ok(
        stow_ragged_resize(rows, world.size - world.rank)); /* the same bytes, cut otherwise */
    stamp(rows, 1);
    assert_int_equal(commit(shelf).bytes_written, world.size > 1 ? bytes : 8);
    finish(shelf, rows, empty);
    assert_no_orphans();
    assert_holds(5, "a/b/rows", 1), assert_holds(5, "a/empty", 1);
    shelf = open_shelf();
    assert_int_equal(describe(shelf, "a/b/rows").stored_rows[0], world.size);
    value = 0;
    assert_ok(stow_shelf_value(shelf, "value", STOW_I64, &value));
    assert_true(restore(shelf) && value == 6 && describe(shelf, "a/empty").is_linked);
    stow_shelf_discard(shelf);
}

SHELF_TEST(a_spare_that_is_deleted_or_truncated_is_written_again) {
    stow_array *mesh = NULL;
    stow_shelf *shelf = start_with(MESH, &mesh);
    assert_commits(shelf, MESH_BYTES, "wwl");
    delete_file(file_of(2, "grid/mesh").text);
    assert_commits(shelf, MESH_BYTES, "wl");
    truncate_file(file_of(4, "grid/mesh").text, MESH_BYTES / 2);
    assert_commits(shelf, MESH_BYTES, "wl");
    finish(shelf, mesh);
    assert_holds(6, "grid/mesh", 1), assert_holds(7, "grid/mesh", 1);
}

SHELF_TEST(only_a_declared_name_can_be_steady) {
    save("stored", SMALL, 1);
    stow_shelf *shelf = open_shelf();
    assert_refused(stow_shelf_set_steady(shelf, "stored"), STOW_ERR_STATE, "\"stored\"",
                   "declared");
    assert_refused(stow_shelf_set_steady(shelf, "other"), STOW_ERR_NOT_FOUND, "\"other\"");
    assert_refused(stow_shelf_set_steady(shelf, NULL), STOW_ERR_ARGUMENT, "name");
    stow_shelf_discard(shelf);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(alternate_generations_link_separate_copies),
        cmocka_unit_test(one_changed_bit_anywhere_has_it_written_again),
        cmocka_unit_test(so_does_a_changed_attribute_but_not_the_same_one_again),
        cmocka_unit_test(so_does_another_shape_dtype_or_order_with_the_same_bytes),
        cmocka_unit_test(it_stays_linked_across_runs_on_any_number_of_ranks),
        cmocka_unit_test(ragged_empty_and_scalar_things_can_be_steady),
        cmocka_unit_test(a_spare_that_is_deleted_or_truncated_is_written_again),
        cmocka_unit_test(only_a_declared_name_can_be_steady),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
