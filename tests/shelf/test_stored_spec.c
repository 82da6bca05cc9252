/* Boundaries and the order of ranks come back with a NULL spec. */
#include "shelf/fixture.h"

#include <hdf5.h>

static stow_array *attach_as_stored(stow_shelf *shelf) {
    stow_array *u = NULL;
    assert_ok(stow_shelf_attach(shelf, "u", NULL, &u, NULL));
    assert_true(has_stamp(u, 1));
    return u;
}

SHELF_TEST(centring_and_fixed_values_come_back) {
    stow_spec spec = {.dtype = STOW_F64, .ndim = 2, .shape = {9, 8}};
    spec.axis[0] = (stow_axis)STOW_FIXED(1, 0.1);
    spec.axis[0].value[1] = -3e300;
    spec.axis[1] = (stow_axis){.width = {2, 1},
                               .boundary = {STOW_BOUNDARY_MIRROR, STOW_BOUNDARY_FIXED},
                               .centring = STOW_NODE_CENTRED,
                               .value = {0, 7}};
    save("u", spec, 1);
    save("carries_it_forward", plane(2, 2), 1);
    stow_shelf *shelf = open_shelf();
    stow_array *u = attach_as_stored(shelf);
    for (int a = 0; a < 2; a++) assert_same_axis(&stow_array_spec(u)->axis[a], &spec.axis[a]);
    assert_ok(stow_ghosts_update(u));
    stow_view cells = stow_array_local(u);
    if (cells.start[0] == 0) assert_true(STOW_AT(double, cells, -1, 0) == 0.1);
    finish(shelf, u);
}

SHELF_TEST(each_rank_gets_its_own_block_back) {
    stow_spec spec = plane(8, 8);
    spec.splay.placement = STOW_PLACE_COLUMN_MAJOR;
    save("u", spec, 1);
    stow_shelf *shelf = open_shelf();
    stow_array *u = attach_as_stored(shelf), *model = declare(shelf, "model", spec);
    for (int a = 0; a < 2; a++)
        assert_int_equal(stow_array_local(u).start[a], stow_array_local(model).start[a]);
    finish(shelf, u, model);
}

SHELF_TEST(defaults_are_not_written_and_come_back_all_the_same) {
    stow_spec spec = plane(6, 5);
    spec.axis[0] = (stow_axis)STOW_MIRROR(1);
    save("u", spec, 1);
    if (world.rank == 0) {
        const char *const keys[] = {"stowage_centring", "stowage_values", "stowage_placement"};
        hid_t file = H5Fopen(generation_path(1), H5F_ACC_RDONLY, H5P_DEFAULT);
        for (int i = 0; i < COUNT_OF(keys); i++)
            assert_int_equal(H5Aexists_by_name(file, "u", keys[i], H5P_DEFAULT), 0);
        H5Fclose(file);
    }
    barrier();
    stow_shelf *shelf = open_shelf();
    stow_array *u = attach_as_stored(shelf);
    for (int a = 0; a < 2; a++) assert_same_axis(&stow_array_spec(u)->axis[a], &spec.axis[a]);
    assert_int_equal(stow_array_spec(u)->splay.placement, spec.splay.placement);
    finish(shelf, u);
}

static void assert_comes_back_column_major(const stow_spec *stored, const stow_spec *wanted) {
    stow_spec changes = {.order = STOW_COLUMN_MAJOR, .axis[0] = wanted->axis[0]};
    save("u", *stored, 1);
    stow_shelf *shelf = open_shelf();
    stow_array *u = NULL;
    assert_ok(stow_shelf_attach(shelf, "u", &changes, &u, NULL));
    const stow_spec *spec = stow_array_spec(u);
    assert_int_equal(spec->order, STOW_COLUMN_MAJOR);
    assert_int_equal(spec->splay.placement, wanted->splay.placement);
    for (int a = 0; a < 2; a++) {
        assert_int_equal(spec->shape[a], wanted->shape[a]);
        assert_int_equal(spec->strides[a], wanted->strides[a]);
        assert_int_equal(spec->splay.grid[a], wanted->splay.grid[a]);
        assert_same_axis(&spec->axis[a], &wanted->axis[a]);
    }
    assert_true(has_stamp(u, 1));
    finish(shelf, u);
}

SHELF_TEST(column_major_reverses_a_row_major_array_only) {
    stow_spec rows = {.dtype = STOW_F64, .ndim = 2, .shape = {9, 5}, .strides = {128, 8}};
    rows.axis[0] = (stow_axis)STOW_MIRROR(2);
    rows.splay = (stow_splay){.grid = {world.size, 1}, .placement = STOW_PLACE_ROW_MAJOR};
    stow_spec columns = {.dtype = STOW_F64, .ndim = 2, .shape = {5, 9}, .strides = {8, 128}};
    columns.order = STOW_COLUMN_MAJOR;
    columns.axis[0] = (stow_axis)STOW_PERIODIC(1);
    columns.axis[1] = rows.axis[0];
    columns.splay = (stow_splay){.grid = {1, world.size}, .placement = STOW_PLACE_COLUMN_MAJOR};
    assert_comes_back_column_major(&rows, &columns);
    assert_comes_back_column_major(&columns, &columns);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(centring_and_fixed_values_come_back),
        cmocka_unit_test(each_rank_gets_its_own_block_back),
        cmocka_unit_test(defaults_are_not_written_and_come_back_all_the_same),
        cmocka_unit_test(column_major_reverses_a_row_major_array_only),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
