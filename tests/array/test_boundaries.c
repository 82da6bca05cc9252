/* Boundaries against written-out expectations, which anchor the model that test_ghosts.c uses. */
#include "support/arrays.h"

#include <math.h>
#include <string.h>

static stow_axis on_nodes(stow_axis axis) {
    axis.centring = STOW_NODE_CENTRED;
    return axis;
}

/* The cells count 1, 2, 3... in row-major order. `padded` has a digit for each cell or ghost of the
 * whole array, and 0 for those that are left alone. */
static void assert_padded(stow_spec spec, const char *padded) {
    spec.dtype = STOW_U8;
    stow_array *array = create_array(world.team, spec);
    stow_view local = stow_array_local(array), whole = stow_array_with_ghosts(array);
    uint8_t number = 0;
    FOR_EACH_CELL(c, spec.ndim, box_of_shape(spec.ndim, spec.shape)) {
        number++;
        if (axes_outside(&c, box_of_view(&local)) == 0) *element_at(&local, c.index) = (char)number;
    }
    assert_ok(stow_ghosts_update(array));
    FOR_EACH_CELL(c, spec.ndim, box_of_view(&whole)) {
        int64_t at = 0;
        for (int a = 0; a < spec.ndim; a++) {
            const int *width = spec.axis[a].width;
            at = at * (spec.shape[a] + width[0] + width[1]) + c.index[a] + width[0];
        }
        assert_that(*element_at(&whole, c.index) == padded[at] - '0', "%s is not as in %s",
                    cell_text(&c), padded);
    }
    stow_array_destroy(array);
}

static void assert_line(int64_t extent, stow_axis axis, const char *padded) {
    assert_padded((stow_spec){.ndim = 1, .shape = {extent}, .axis = {axis}}, padded);
}

/* These are numpy.pad's "wrap", "symmetric", "reflect" and "constant". */
TEST(lines_are_padded_as_numpy_pads_them) {
    assert_line(3, (stow_axis)STOW_PERIODIC(4), "31231231231");
    assert_line(3, (stow_axis)STOW_MIRROR(4), "33211233211");
    assert_line(3, on_nodes((stow_axis)STOW_MIRROR(5)), "2123212321232");
    assert_line(2, on_nodes((stow_axis)STOW_MIRROR(3)), "21212121");
    assert_line(1, on_nodes((stow_axis)STOW_MIRROR(2)), "11111");
    assert_line(5, (stow_axis)STOW_FIXED(2, 9), "991234599");
}

TEST(a_node_centred_period_skips_the_last_point) {
    assert_line(4, on_nodes((stow_axis)STOW_PERIODIC(4)), "312312342312");
    assert_line(2, on_nodes((stow_axis)STOW_PERIODIC(2)), "111211");
    assert_line(1, on_nodes((stow_axis)STOW_PERIODIC(2)), "11111");
}

TEST(a_mirror_shows_the_opposite_boundary) {
    stow_axis axis = {
        .width = {4, 1}, .boundary = {STOW_BOUNDARY_MIRROR, STOW_BOUNDARY_FIXED}, .value = {0, 9}};
    assert_line(2, axis, "9921129");
    assert_line(2, on_nodes(axis), "9992129");
    axis.boundary[1] = STOW_BOUNDARY_OPEN;
    assert_line(2, axis, "0021120");
}

static void assert_square(stow_axis rows, stow_axis columns, const char *padded) {
    assert_padded((stow_spec){.ndim = 2, .shape = {2, 2}, .axis = {rows, columns}, .corners = true},
                  padded);
}

TEST(in_a_corner_open_wins_and_then_the_last_fixed_value) {
    stow_axis eight = STOW_FIXED(1, 8), nine = STOW_FIXED(1, 9);
    assert_square(eight, nine, "9889912993499889");
    assert_square(eight, (stow_axis)STOW_PERIODIC(1), "8888212143438888");
    assert_square((stow_axis)STOW_MIRROR(1), nine, "9129912993499349");
    assert_square((stow_axis)STOW_OPEN(1), nine, "0000912993490000");
}

static uint64_t fixed_bits(stow_dtype dtype, double value) {
    stow_array *array = create_array(
        NULL, (stow_spec){.dtype = dtype, .ndim = 1, .shape = {1}, .axis = {STOW_FIXED(1, value)}});
    assert_ok(stow_ghosts_update(array));
    uint64_t bits = 0;
    memcpy(&bits, stow_array_with_ghosts(array).data, (size_t)stow_dtype_size(dtype));
    stow_array_destroy(array);
    return bits;
}

TEST(fixed_values_are_rounded_to_nearest_even) {
    assert_int_equal(fixed_bits(STOW_F16, 0.1), 0x2e66);
    assert_int_equal(fixed_bits(STOW_F16, 2049), 0x6800);
    assert_int_equal(fixed_bits(STOW_F16, 2051), 0x6802);
    assert_int_equal(fixed_bits(STOW_F16, 65519), 0x7bff);
    assert_int_equal(fixed_bits(STOW_F16, 65520), 0x7c00);
    assert_int_equal(fixed_bits(STOW_F16, 0x3p-25), 0x0002);
    assert_int_equal(fixed_bits(STOW_F16, -0.0), 0x8000);
    assert_int_equal(fixed_bits(STOW_F16, -INFINITY), 0xfc00);
    assert_int_equal(fixed_bits(STOW_F16, NAN), 0x7e00);
    assert_int_equal(fixed_bits(STOW_BF16, 0.1), 0x3dcd);
    assert_int_equal(fixed_bits(STOW_BF16, 257 + 0x1p-30), 0x4381); /* not by way of float32 */
    assert_int_equal(fixed_bits(STOW_BF16, 1e39), 0x7f80);
    assert_int_equal(fixed_bits(STOW_C64, 0.1), 0x3dcccccd);
    assert_int_equal(fixed_bits(STOW_I64, -0x1p63), (uint64_t)1 << 63);
    assert_int_equal(fixed_bits(STOW_U64, 0x1.8p63), (uint64_t)3 << 62);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_padded_as_numpy_pads_them),
        cmocka_unit_test(a_node_centred_period_skips_the_last_point),
        cmocka_unit_test(a_mirror_shows_the_opposite_boundary),
        cmocka_unit_test(in_a_corner_open_wins_and_then_the_last_fixed_value),
        cmocka_unit_test(fixed_values_are_rounded_to_nearest_even),
    };
    return RUN_ON_ALL_RANKS(tests);
}
