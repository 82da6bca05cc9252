/* Dtypes, and reaching the elements of a view. */
#include "support/cells.h"
#include "support/check.h"
#include "support/generate.h"
#include "support/property.h"

#include <stdlib.h>

TEST(dtypes_have_numpys_names_and_sizes) {
    static const struct {
        stow_dtype dtype;
        const char *name;
        int64_t size;
    } dtypes[] = {
        {STOW_BOOL, "bool", 1},         {STOW_I8, "int8", 1},
        {STOW_I16, "int16", 2},         {STOW_I32, "int32", 4},
        {STOW_I64, "int64", 8},         {STOW_U8, "uint8", 1},
        {STOW_U16, "uint16", 2},        {STOW_U32, "uint32", 4},
        {STOW_U64, "uint64", 8},        {STOW_F16, "float16", 2},
        {STOW_BF16, "bfloat16", 2},     {STOW_F32, "float32", 4},
        {STOW_F64, "float64", 8},       {STOW_C64, "complex64", 8},
        {STOW_C128, "complex128", 16},  {STOW_OPAQUE, "opaque", 0},
        {STOW_NO_DTYPE, "invalid", 0},  {(stow_dtype)99, "invalid", 0},
        {(stow_dtype)-1, "invalid", 0},
    };
    for (int i = 0; i < COUNT_OF(dtypes); i++) {
        assert_string_equal(stow_dtype_name(dtypes[i].dtype), dtypes[i].name);
        assert_int_equal(stow_dtype_size(dtypes[i].dtype), dtypes[i].size);
    }
}

static char *address_by_macro(stow_view v, const int64_t *i) {
    switch (v.ndim) {
    case 1: return &STOW_AT(char, v, i[0]);
    case 2: return &STOW_AT(char, v, i[0], i[1]);
    case 3: return &STOW_AT(char, v, i[0], i[1], i[2]);
    case 4: return &STOW_AT(char, v, i[0], i[1], i[2], i[3]);
    case 5: return &STOW_AT(char, v, i[0], i[1], i[2], i[3], i[4]);
    case 6: return &STOW_AT(char, v, i[0], i[1], i[2], i[3], i[4], i[5]);
    case 7: return &STOW_AT(char, v, i[0], i[1], i[2], i[3], i[4], i[5], i[6]);
    case 8: return &STOW_AT(char, v, i[0], i[1], i[2], i[3], i[4], i[5], i[6], i[7]);
    default: return v.data;
    }
}

static void index_random_view(void) {
    buffer b = random_buffer(random_type(500));
    int64_t count = 0;
    FOR_EACH_CELL(c, b.view.ndim, box_of_view(&b.view)) {
        assert_ptr_equal(address_by_macro(b.view, c.index), element_at(&b.view, c.index));
        count++;
    }
    assert_int_equal(stow_view_count(&b.view), count);
    free(b.memory);
}

TEST(at_follows_any_strides) { check_property(500, index_random_view); }

TEST(rows_and_columns_match_c_arrays) {
    double cube[2][3][4];
    stow_view rows, columns;
    assert_ok(stow_view_wrap(cube, STOW_F64, 0, 3, (int64_t[]){2, 3, 4}, STOW_ROW_MAJOR, &rows));
    assert_ok(
        stow_view_wrap(cube, STOW_F64, 0, 3, (int64_t[]){4, 3, 2}, STOW_COLUMN_MAJOR, &columns));
    for (int i = 0; i < 2; i++) {
        for (int j = 0; j < 3; j++) {
            assert_ptr_equal(STOW_ROW(double, rows, i, j), cube[i][j]);
            assert_ptr_equal(STOW_COLUMN(double, columns, j, i), cube[i][j]);
        }
    }
}

TEST(a_slice_knows_its_start_and_reaches_outside_itself) {
    int32_t grid[5][6] = {{0}};
    stow_view view;
    assert_ok(stow_view_wrap(grid, STOW_I32, 0, 2, (int64_t[]){5, 6}, STOW_ROW_MAJOR, &view));
    stow_slice inner[] = {stow_range(1, -1, 1), stow_range(2, STOW_NONE, 1)};
    assert_ok(stow_view_slice(&view, 2, inner, &view));
    STOW_AT(int32_t, view, -1, 1 - 3) = 7;
    assert_int_equal(grid[0][0], 7);
    assert_ok(stow_view_transpose(&view, NULL, &view));
    assert_int_equal(view.start[0], 2);
    assert_int_equal(view.start[1], 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dtypes_have_numpys_names_and_sizes),
        cmocka_unit_test(at_follows_any_strides),
        cmocka_unit_test(rows_and_columns_match_c_arrays),
        cmocka_unit_test(a_slice_knows_its_start_and_reaches_outside_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
