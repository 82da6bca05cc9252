/* The caller may use HDF5 too, and must find it as it was left. */
#include "shelf/fixture.h"
#include "shelf/harm.h"

#include <hdf5.h>

#define SMALL plane(6, 5)

/* Opens, commits, restores and imports, with and without success. */
static void use_the_library(void) {
    stow_shelf *shelf = NULL;
    stow_array *u = NULL;
    stow_spec spec;
    save("u", SMALL, 1);
    save("u", SMALL, 2);
    assert_ok(stow_import_spec(world.team, generation_path(2), "u", &spec));
    assert_ok(stow_array_create(world.team, &spec, &u));
    assert_ok(stow_import(u, generation_path(2), "u"));
    assert_refused(stow_import(u, generation_path(2), "no/such"), STOW_ERR_NOT_FOUND, "no/such");
    assert_refused(stow_import(u, generation_path(2), CHECKSUM_TABLE), STOW_ERR_MISMATCH, "uint64");
    flip_bit(2, offset_of_text(2, "stowage_shape"), 0);
    assert_stored("u", 1);
    damage_metadata(1);
    assert_refused(stow_import(u, generation_path(1), "u"), STOW_ERR_IO, "HDF5");
    assert_refused(stow_shelf_open(world.team, shelf_path, NULL, &shelf), STOW_ERR_DAMAGED, "HDF5");
    stow_array_destroy(u);
}

static herr_t count_error(hid_t stack, void *count) {
    (void)stack;
    ++*(int *)count;
    return 0;
}

SHELF_TEST(the_error_handler_is_kept_and_never_called) {
    H5E_auto2_t usual = NULL;
    void *usual_data = NULL;
    int errors = 0;
    H5Eget_auto2(H5E_DEFAULT, &usual, &usual_data);
    H5Eset_auto2(H5E_DEFAULT, count_error, &errors);
    use_the_library();
    assert_int_equal(errors, 0);
    assert_true(H5Fopen(in_shelf("missing"), H5F_ACC_RDONLY, H5P_DEFAULT) < 0);
    assert_int_equal(errors, 1);
    H5Eset_auto2(H5E_DEFAULT, usual, usual_data);
}

/* HDF5 cannot list these kinds of handle, but it numbers each kind in sequence. */
SHELF_TEST(no_handle_outlives_a_call) {
    const hid_t before[] = {H5Screate(H5S_SCALAR), H5Tcopy(H5T_C_S1), H5Pcreate(H5P_FILE_ACCESS)};
    use_the_library();
    const hid_t after[] = {H5Screate(H5S_SCALAR), H5Tcopy(H5T_C_S1), H5Pcreate(H5P_FILE_ACCESS)};
    for (int kind = 0; kind < COUNT_OF(before); kind++) {
        assert_true(after[kind] > before[kind] + 1);
        for (hid_t handle = before[kind] + 1; handle < after[kind]; handle++)
            assert_int_equal(H5Iis_valid(handle), 0);
        assert_int_equal(H5Idec_ref(before[kind]), 0);
        assert_int_equal(H5Idec_ref(after[kind]), 0);
    }
    assert_int_equal(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL), 0);
}

SHELF_TEST(a_file_that_the_caller_has_open_can_be_read) {
    save("u", SMALL, 1);
    hid_t file = H5Fopen(generation_path(1), H5F_ACC_RDONLY, H5P_DEFAULT);
    stow_spec spec = SMALL;
    stow_array *u = NULL;
    assert_stored("u", 1);
    assert_ok(stow_array_create(world.team, &spec, &u));
    assert_ok(stow_import(u, generation_path(1), "u"));
    assert_true(has_stamp(u, 1) && H5Lexists(file, "u", H5P_DEFAULT) > 0);
    assert_true(H5Fclose(file) >= 0);
    stow_array_destroy(u);
}

SHELF_TEST(a_held_file_is_not_opened_again_and_is_closed_at_its_release) {
    stow_held_file *held = NULL;
    stow_spec spec = SMALL;
    stow_array *u = NULL;
    save("u", SMALL, 1);
    assert_refused(stow_import_hold(in_shelf("missing"), &held), STOW_ERR_NOT_FOUND, "missing");
    assert_ok(stow_import_hold(generation_path(1), &held));
    assert_ok(stow_array_create(world.team, &spec, &u));
    assert_ok(stow_array_sync(u));
    if (world.rank == 0) assert_int_equal(remove(generation_path(1)), 0);
    assert_ok(stow_array_sync(u));
    assert_ok(stow_import(u, generation_path(1), "u"));
    assert_true(has_stamp(u, 1));
    stow_import_release(held);
    assert_int_equal(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL), 0);
    assert_refused(stow_import(u, generation_path(1), "u"), STOW_ERR_NOT_FOUND, "no such file");
    stow_array_destroy(u);
}

SHELF_TEST(an_open_shelf_outlives_closing_hdf5) {
    save("u", SMALL, 1);
    stow_shelf *shelf = open_shelf();
    assert_true(H5close() >= 0);
    assert_ok(stow_shelf_commit(shelf));
    stow_shelf_discard(shelf);
    assert_stored("u", 1);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_error_handler_is_kept_and_never_called),
        cmocka_unit_test(no_handle_outlives_a_call),
        cmocka_unit_test(a_file_that_the_caller_has_open_can_be_read),
        cmocka_unit_test(a_held_file_is_not_opened_again_and_is_closed_at_its_release),
        cmocka_unit_test(an_open_shelf_outlives_closing_hdf5),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
