/* Declaring, restoring and attaching. */
#include "shelf/fixture.h"

#include <string.h>

#define SMALL plane(6, 5)

SHELF_TEST(arrays_and_values_come_back_together) {
    for (int run = 0; run < 4; run++) {
        stow_shelf *shelf = open_shelf();
        stow_spec spec = plane(3, 40);
        stow_array *u = declare(shelf, "u", SMALL), *existing = NULL;
        int64_t step = 0;
        assert_ok(stow_array_create(world.team, &spec, &existing));
        assert_ok(stow_shelf_add(shelf, "existing", existing));
        assert_ok(stow_shelf_value(shelf, "step", STOW_I64, &step));
        assert_int_equal(restore(shelf), run > 0);
        assert_int_equal(step, run);
        assert_true(run == 0 || (has_stamp(u, run) && has_stamp(existing, -run)));
        step++;
        stamp(u, run + 1);
        stamp(existing, -run - 1);
        assert_ok(stow_shelf_commit(shelf));
        finish(shelf, u, existing);
    }
}

SHELF_TEST(values_of_every_dtype_fill_only_their_own_bytes) {
    for (int run = 0; run < 2; run++) {
        _Alignas(16) uint8_t values[STOW_OPAQUE][32];
        stow_shelf *shelf = open_shelf();
        memset(values, run == 0 ? 1 : 0xee, sizeof values);
        for (stow_dtype dtype = STOW_BOOL; dtype < STOW_OPAQUE; dtype++)
            assert_ok(stow_shelf_value(shelf, stow_dtype_name(dtype), dtype, values[dtype]));
        assert_ok(run == 0 ? stow_shelf_commit(shelf) : stow_shelf_restore(shelf, NULL));
        for (stow_dtype dtype = STOW_BOOL; dtype < STOW_OPAQUE && run == 1; dtype++)
            for (int i = 0; i < 32; i++)
                assert_int_equal(values[dtype][i], i < stow_dtype_size(dtype) ? 1 : 0xee);
        stow_shelf_discard(shelf);
    }
}

SHELF_TEST(an_empty_shelf_leaves_everything_as_it_is) {
    stow_shelf *shelf = open_shelf();
    stow_array *u = declare(shelf, "u", SMALL);
    int64_t step = 7;
    assert_ok(stow_shelf_value(shelf, "step", STOW_I64, &step));
    stamp(u, 1);
    assert_false(restore(shelf));
    assert_true(has_stamp(u, 1) && step == 7);
    finish(shelf, u);
}

SHELF_TEST(closing_does_not_commit_and_arrays_live_on) {
    save("u", SMALL, 1);
    stow_shelf *shelf = open_shelf();
    stow_array *u = declare(shelf, "u", SMALL);
    assert_true(restore(shelf));
    stamp(u, 2);
    stow_shelf_discard(shelf);
    stow_shelf_discard(NULL);
    assert_ok(stow_array_sync(u));
    assert_true(has_stamp(u, 2));
    stow_array_destroy(u);
    assert_stored("u", 1);
}

SHELF_TEST(a_second_restore_loads_only_what_was_declared_since) {
    save("u", SMALL, 1);
    save("v", SMALL, 2);
    stow_shelf *shelf = open_shelf();
    stow_array *u = declare(shelf, "u", SMALL);
    assert_true(restore(shelf));
    stamp(u, 3);
    assert_ok(stow_shelf_commit(shelf));
    stamp(u, 4);
    stow_array *v = declare(shelf, "v", SMALL);
    assert_true(restore(shelf));
    assert_true(has_stamp(u, 4) && has_stamp(v, 2));
    finish(shelf, u, v);
}

SHELF_TEST(a_restore_updates_the_ghosts) {
    stow_spec spec = {.dtype = STOW_I64, .ndim = 1, .shape = {12}, .axis = {STOW_PERIODIC(1)}};
    save("u", spec, 1);
    stow_shelf *shelf = open_shelf();
    stow_array *u = declare(shelf, "u", spec);
    stow_view local = stow_array_local(u);
    STOW_AT(int64_t, local, -1) = STOW_AT(int64_t, local, local.shape[0]) = 42;
    assert_true(restore(shelf) && has_stamp(u, 1));
    const int64_t restored[] = {STOW_AT(int64_t, local, -1),
                                STOW_AT(int64_t, local, local.shape[0])};
    assert_ok(stow_ghosts_update(u));
    assert_int_equal(STOW_AT(int64_t, local, -1), restored[0]);
    assert_int_equal(STOW_AT(int64_t, local, local.shape[0]), restored[1]);
    finish(shelf, u);
}

SHELF_TEST(attach_creates_or_loads_that_array_alone) {
    save("other", SMALL, 9);
    for (int run = 0; run < 2; run++) {
        stow_shelf *shelf = open_shelf();
        stow_spec spec = SMALL;
        stow_array *other = declare(shelf, "other", SMALL), *u = NULL;
        bool found = run == 0;
        stamp(other, 8);
        assert_ok(stow_shelf_attach(shelf, "u", &spec, &u, &found));
        assert_int_equal(found, run == 1);
        assert_true(has_stamp(other, 8) && (!found || has_stamp(u, 1)));
        stamp(u, 1);
        assert_true(restore(shelf) && has_stamp(other, 9) && has_stamp(u, 1));
        assert_ok(stow_shelf_commit(shelf));
        finish(shelf, u, other);
    }
}

SHELF_TEST(a_missing_name_is_an_error_unless_optional) {
    save("u", SMALL, 1);
    stow_shelf *shelf = open_shelf();
    stow_array *u = declare(shelf, "u", SMALL), *added = declare(shelf, "added", SMALL);
    double time = 1.5;
    bool resumed = true;
    stamp(added, 2);
    assert_ok(stow_shelf_value(shelf, "time", STOW_F64, &time));
    assert_refused(stow_shelf_restore(shelf, &resumed), STOW_ERR_NOT_FOUND, "added", "run.shelf",
                   "stow_shelf_set_optional");
    assert_false(resumed);
    assert_ok(stow_shelf_set_optional(shelf, "added"));
    assert_refused(stow_shelf_restore(shelf, NULL), STOW_ERR_NOT_FOUND, "time");
    assert_ok(stow_shelf_set_optional(shelf, "time"));
    assert_ok(stow_shelf_set_optional(shelf, "u"));
    assert_true(restore(shelf) && has_stamp(u, 1) && has_stamp(added, 2) && time == 1.5);
    assert_ok(stow_shelf_commit(shelf));
    finish(shelf, u, added);
    assert_stored("added", 2);
}

SHELF_TEST(a_commit_never_replaces_what_was_not_restored) {
    save("u", SMALL, 1);
    stow_shelf *shelf = open_shelf();
    stow_array *u = declare(shelf, "u", SMALL);
    assert_refused(stow_shelf_commit(shelf), STOW_ERR_STATE, "\"u\"", "restore", "afresh");
    assert_ok(stow_shelf_set_optional(shelf, "u"));
    assert_refused(stow_shelf_commit(shelf), STOW_ERR_STATE, "\"u\"");
    assert_files("00000001.h5 latest.h5");
    assert_true(restore(shelf));
    assert_ok(stow_shelf_commit(shelf));
    finish(shelf, u);
    assert_stored("u", 1);
}

SHELF_TEST(afresh_replaces_what_is_declared_and_keeps_the_rest) {
    save("u", SMALL, 1);
    save("same", SMALL, 2);
    save("kept", SMALL, 3);
    stow_shelf *shelf = open_with((stow_shelf_options){.afresh = true});
    stow_spec spec = SMALL;
    stow_array *u = declare(shelf, "u", (stow_spec){.dtype = STOW_F32, .ndim = 1, .shape = {9}});
    stow_array *same = NULL;
    bool found = true;
    assert_ok(stow_shelf_attach(shelf, "same", &spec, &same, &found));
    stamp(u, 4);
    stamp(same, 5);
    assert_false(found || restore(shelf));
    assert_ok(stow_shelf_commit(shelf));
    finish(shelf, u, same);
    assert_stored("u", 4);
    assert_stored("same", 5);
    assert_stored("kept", 3);
}

SHELF_TEST(afresh_loads_nothing_after_a_commit_either) {
    save("old", SMALL, 1);
    stow_shelf *shelf = open_with((stow_shelf_options){.afresh = true});
    stow_array *u = declare(shelf, "u", SMALL);
    assert_ok(stow_shelf_commit(shelf));
    stow_array *old = declare(shelf, "old", SMALL), *added = declare(shelf, "added", SMALL);
    stamp(old, 2);
    assert_false(restore(shelf));
    assert_true(has_stamp(old, 2));
    finish(shelf, u, old, added);
}

SHELF_TEST(a_contradiction_shows_both_sides) {
    save("u", SMALL, 1);
    stow_shelf *shelf = open_shelf();
    stow_array *u = NULL;
    stow_spec spec = plane(5, 6);
    float value = 0;
    assert_refused(stow_shelf_array(shelf, "u", &spec, &u), STOW_ERR_MISMATCH, "\"u\"", "run.shelf",
                   "int64 (6, 5)", "int64 (5, 6)");
    spec = SMALL, spec.dtype = STOW_F64;
    assert_refused(stow_shelf_attach(shelf, "u", &spec, &u, NULL), STOW_ERR_MISMATCH,
                   "int64 (6, 5)", "float64 (6, 5)");
    assert_null(u);
    assert_refused(stow_shelf_value(shelf, "u", STOW_F32, &value), STOW_ERR_MISMATCH,
                   "int64 (6, 5)", "float32 ()");
    spec = SMALL, spec.order = STOW_COLUMN_MAJOR;
    assert_ok(stow_array_create(world.team, &spec, &u));
    assert_refused(stow_shelf_add(shelf, "u", u), STOW_ERR_MISMATCH, "row-major int64 (6, 5)",
                   "column-major int64 (6, 5)");
    assert_false(describe(shelf, "u").is_declared);
    finish(shelf, u);
}

SHELF_TEST(records_must_have_the_stored_size) {
    stow_spec spec = {.dtype = STOW_OPAQUE, .itemsize = 12, .ndim = 1, .shape = {4}};
    save("records", spec, 1);
    stow_shelf *shelf = open_shelf();
    stow_array *records = NULL;
    spec.itemsize = 13;
    assert_refused(stow_shelf_array(shelf, "records", &spec, &records), STOW_ERR_MISMATCH,
                   "opaque[12]", "opaque[13]");
    stow_shelf_discard(shelf);
}

SHELF_TEST(the_other_order_matches_the_reversed_shape) {
    stow_spec reversed = plane(5, 6);
    reversed.order = STOW_COLUMN_MAJOR;
    save("u", SMALL, 1);
    stow_shelf *shelf = open_shelf();
    stow_array *u = declare(shelf, "u", reversed);
    assert_true(restore(shelf) && has_stamp(u, 1));
    finish(shelf, u);
}

SHELF_TEST(bad_declarations_are_refused) {
    save("stored", SMALL, 1);
    stow_shelf *shelf = open_shelf();
    stow_spec spec = SMALL, no_dtype = {.ndim = 1, .shape = {3}};
    stow_array *u = declare(shelf, "u", SMALL), *out = NULL;
    int64_t value = 0;
    assert_refused(stow_shelf_array(shelf, "u", &spec, &out), STOW_ERR_STATE, "already");
    assert_refused(stow_shelf_array(shelf, "v", NULL, &out), STOW_ERR_NOT_FOUND, "\"v\"", "dtype");
    assert_refused(stow_shelf_array(shelf, "v", &no_dtype, &out), STOW_ERR_ARGUMENT, "dtype");
    assert_refused(stow_shelf_array(shelf, "v", &spec, NULL), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_shelf_attach(shelf, "v", &spec, NULL, NULL), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_shelf_array(NULL, "v", &spec, &out), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_shelf_add(shelf, "v", NULL), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_shelf_value(shelf, "v", STOW_I64, NULL), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_shelf_value(shelf, "v", STOW_OPAQUE, &value), STOW_ERR_ARGUMENT, "record");
    assert_refused(stow_shelf_value(shelf, "v", STOW_TEXT, (void *)&value), STOW_ERR_ARGUMENT,
                   "\"v\"");
    assert_refused(stow_shelf_value(shelf, "v", STOW_NO_DTYPE, &value), STOW_ERR_ARGUMENT, "dtype");
    assert_refused(stow_shelf_set_optional(shelf, "v"), STOW_ERR_NOT_FOUND, "\"v\"");
    assert_refused(stow_shelf_set_optional(shelf, "stored"), STOW_ERR_STATE, "declared");
    assert_refused(stow_shelf_restore(NULL, NULL), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_shelf_commit(NULL), STOW_ERR_ARGUMENT, "NULL");
    assert_null(out);
    assert_names(shelf, "stored u");
    finish(shelf, u);
}

SHELF_TEST(an_array_in_the_middle_of_an_update_is_refused) {
    stow_spec spec = SMALL;
    spec.axis[0] = (stow_axis)STOW_PERIODIC(1);
    save("u", spec, 1);
    stow_shelf *shelf = open_shelf();
    stow_array *u = declare(shelf, "u", spec);
    assert_ok(stow_ghosts_begin(u));
    assert_refused(stow_shelf_restore(shelf, NULL), STOW_ERR_STATE, "end it first");
    assert_ok(stow_ghosts_end(u));
    assert_true(restore(shelf) && has_stamp(u, 1));
    assert_ok(stow_ghosts_begin(u));
    assert_refused(stow_shelf_commit(shelf), STOW_ERR_STATE, "end it first");
    assert_ok(stow_ghosts_end(u));
    finish(shelf, u);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_and_values_come_back_together),
        cmocka_unit_test(values_of_every_dtype_fill_only_their_own_bytes),
        cmocka_unit_test(an_empty_shelf_leaves_everything_as_it_is),
        cmocka_unit_test(closing_does_not_commit_and_arrays_live_on),
        cmocka_unit_test(a_second_restore_loads_only_what_was_declared_since),
        cmocka_unit_test(a_restore_updates_the_ghosts),
        cmocka_unit_test(attach_creates_or_loads_that_array_alone),
        cmocka_unit_test(a_missing_name_is_an_error_unless_optional),
        cmocka_unit_test(a_commit_never_replaces_what_was_not_restored),
        cmocka_unit_test(afresh_replaces_what_is_declared_and_keeps_the_rest),
        cmocka_unit_test(afresh_loads_nothing_after_a_commit_either),
        cmocka_unit_test(a_contradiction_shows_both_sides),
        cmocka_unit_test(records_must_have_the_stored_size),
        cmocka_unit_test(the_other_order_matches_the_reversed_shape),
        cmocka_unit_test(bad_declarations_are_refused),
        cmocka_unit_test(an_array_in_the_middle_of_an_update_is_refused),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
