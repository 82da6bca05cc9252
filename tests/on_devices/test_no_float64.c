/* An OpenCL device without float64 moves cells, and leaves the arithmetic to the host. */
#include "on_devices/tiles.h"

#include <stowage/stowage.h>

TEST(reductions_work_and_arithmetic_is_refused) {
    const stow_spec spec = {.dtype = STOW_F32,
                            .ndim = 2,
                            .shape = {9, 5},
                            .memory = STOW_MEMORY_DEVICE,
                            .axis = {STOW_PERIODIC(1), STOW_FIXED(1, 7)}};
    stow_array *u = create_array(world.team, spec);
    float cells[9][5] = {[2] = {0.5F}, [7] = {1, 2, -4}};
    stow_view model;
    assert_ok(stow_view_wrap(cells, STOW_F32, 0, 2, spec.shape, STOW_ROW_MAJOR, &model));
    load_cells(&world, u, &model);
    assert_ok(stow_ghosts_update(u));
    assert_updated(u, &model);
    double dot = 0;
    stow_extreme least;
    assert_ok(stow_dot(u, u, &dot));
    assert_ok(stow_min(u, &least));
    assert_true(dot == 21.25 && least.value == -4 && least.index[0] == 7 && least.index[1] == 2);
    assert_refused(stow_scale(u, 2), STOW_ERR_UNSUPPORTED, "lacks float64");
    assert_refused(stow_ghosts_add(u), STOW_ERR_UNSUPPORTED, "lacks float64");
    assert_updated(u, &model);
    stow_array_destroy(u);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(reductions_work_and_arithmetic_is_refused)};
    return RUN_ON_ALL_RANKS(tests);
}
