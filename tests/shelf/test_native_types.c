/* Importing the types that newer versions of HDF5 have built in, and that h5py does not write. */
#include "shelf/fixture.h"

#include <hdf5.h>
#include <stdio.h>
#include <string.h>

#if H5_VERSION_GE(1, 14, 4)
enum { COUNT = 2 };

static const char *foreign(void) { return beside_shelf("foreign.h5"); }

/* A dataset "x", and its attribute "y", both with these values. */
static void write_foreign(hid_t file_type, hid_t memory_type, const void *values) {
    hid_t file = H5Fcreate(foreign(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t space = H5Screate_simple(1, &(hsize_t){COUNT}, NULL);
    hid_t dataset = H5Dcreate2(file, "x", file_type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    hid_t attribute = H5Acreate2(dataset, "y", file_type, space, H5P_DEFAULT, H5P_DEFAULT);
    assert_true(H5Dwrite(dataset, memory_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    assert_true(H5Awrite(attribute, memory_type, values) >= 0);
    assert_true((H5Aclose(attribute) | H5Dclose(dataset) | H5Sclose(space) | H5Fclose(file)) >= 0);
}

static void assert_imported(hid_t little, hid_t big, stow_dtype dtype, const void *values) {
    const size_t bytes = COUNT * (size_t)stow_dtype_size(dtype);
    for (int is_big = 0; is_big < 2; is_big++) {
        write_foreign(is_big ? big : little, little, values);
        stow_shelf *shelf = open_shelf();
        stow_array *x = NULL;
        stow_attr y;
        assert_ok(stow_shelf_import(shelf, "x", foreign(), "x", NULL, NULL));
        assert_ok(stow_shelf_commit(shelf));
        assert_ok(stow_shelf_attach(shelf, "x", NULL, &x, NULL));
        assert_ok(stow_shelf_attr(shelf, "x", "y", &y));
        assert_true(stow_array_local(x).dtype == dtype && y.dtype == dtype && y.count == COUNT);
        assert_memory_equal(stow_array_local(x).data, values, bytes);
        assert_memory_equal(y.data, values, bytes);
        finish(shelf, x);
    }
}

SHELF_TEST(float16) {
    assert_imported(H5T_IEEE_F16LE, H5T_IEEE_F16BE, STOW_F16, (uint16_t[]){0x3c01, 0xc2ff});
}

#if H5_VERSION_GE(2, 0, 0)
SHELF_TEST(bfloat16) {
    assert_imported(H5T_FLOAT_BFLOAT16LE, H5T_FLOAT_BFLOAT16BE, STOW_BF16,
                    (uint16_t[]){0x3f81, 0xc2ff});
}

SHELF_TEST(complex_numbers) {
    assert_imported(H5T_COMPLEX_IEEE_F32LE, H5T_COMPLEX_IEEE_F32BE, STOW_C64,
                    (float[]){0.1F, -2, 3e30F, 4});
    assert_imported(H5T_COMPLEX_IEEE_F64LE, H5T_COMPLEX_IEEE_F64BE, STOW_C128,
                    (double[]){0.1, -2, 3e300, 4});
}

static void assert_no_dtype(hid_t type, const char *words) {
    stow_spec spec;
    write_foreign(type, type, (double[COUNT]){0});
    assert_refused(stow_import_spec(world.team, foreign(), "x", &spec), STOW_ERR_UNSUPPORTED,
                   words);
}

SHELF_TEST(narrower_numbers_are_refused) {
    assert_no_dtype(H5T_COMPLEX_IEEE_F16LE, "complex numbers");
    assert_no_dtype(H5T_FLOAT_F8E5M2, "floating-point");
}
#endif

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(float16),
#if H5_VERSION_GE(2, 0, 0)
        cmocka_unit_test(bfloat16),
        cmocka_unit_test(complex_numbers),
        cmocka_unit_test(narrower_numbers_are_refused),
#endif
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
#else
int main(void) {
    puts("skipped: HDF5 has no such types before 1.14.4");
    return EXIT_SKIPPED;
}
#endif
