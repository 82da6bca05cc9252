/* Runs the samples of docs/devices.md. */
#include "docs/workplace.h"

#include <stdlib.h>

static int64_t cells_launched;

static void launch(void *queue, void *memory, int64_t offset, const int64_t *shape,
                   const int64_t *strides) {
    assert_true(queue && memory && offset > 0 && strides[0] == 8);
    cells_launched += shape[0];
}

TEST(a_distributed_array_on_devices) {
    stow_spec spec = {STOW_F64, 1, {100}, .axis = {STOW_PERIODIC(1)}};
    stow_team *team = world.team;
    stow_array *on_host = create_array(team, spec), *u;
    double sum;
    number_cells(on_host);
#include "devices/a-distributed-array-on-devices-1.inc"
    assert_true(sum == 4950 && cells_launched == 100 / world.size);
    stow_array_destroy(u);
    stow_array_destroy(on_host);
}

TEST(arrays_on_one_device) {
    stow_view host = {"abcdef", STOW_U8, 2, 1, {2, 3}, {3, 1}}, result;
    stow_device_array *a, *even;
#include "devices/arrays-on-one-device-1.inc"
    assert_memory_equal(result.data, "acdf", 4);
    free(result.data);
    stow_device_array_destroy(even);
    stow_device_array_destroy(a);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_distributed_array_on_devices),
        cmocka_unit_test(arrays_on_one_device),
    };
    return RUN_ON_ALL_RANKS(tests);
}
