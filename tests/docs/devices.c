/* Runs the samples of docs/devices.md. */
#include "docs/workplace.h"

#include <stdlib.h>

static int64_t cells_launched;

static void cudaSetDevice(int ordinal) { assert_in_range(ordinal, 0, 2); }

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

static void launch_interior(const stow_array *u, const stow_array *next) {
    assert_ptr_not_equal(u, next);
}

static void launch_rim(stow_array *u, stow_array *next) {
    assert_ok(stow_axpby_enqueue(next, 0.5, u, 0));
}

TEST(time_loops_that_do_not_wait) {
    const stow_spec spec = {
        STOW_F64, 1, {100}, .memory = STOW_MEMORY_DEVICE, .axis = {STOW_PERIODIC(1)}};
    stow_team *team = world.team;
    stow_array *u = create_array(team, spec), *next = create_array(team, spec);
    const int steps = 3;
    assert_ok(stow_fill(u, STOW_F64, &(double){8}));
#include "devices/time-loops-that-do-not-wait-1.inc"
    assert_true(norm.value == 10);
    stow_array_destroy(u);
    stow_array_destroy(next);
}

TEST(your_own_memory) {
    enum { cells = 2 };
    double numbers[] = {0, 1 + world.rank, 0, 0};
    const stow_view host = {numbers, STOW_F64, 1, 8, {cells + 2}, {8}};
    stow_team *team = world.team;
    stow_device *device = stow_team_devices(team)->devices[0];
    stow_device_array *owner;
    stow_queue *queue;
    stow_array *u;
    assert_ok(stow_device_array_create(device, NULL, &host, NULL, &owner));
    assert_ok(stow_queue_create(device, &queue));
    void *device_memory = stow_device_array_view(owner).buffer, *stream = stow_queue_native(queue);
    const stow_backend backend = stow_device_info_of(device)->backend;
    const stow_box box = {{cells * world.rank}, {cells * (world.rank + 1)}};
#include "devices/your-own-memory-1.inc"
    assert_ok(stow_device_array_get(owner, &host, queue));
    assert_ok(stow_queue_finish(queue));
    assert_true(numbers[cells + 1] == 1 + (world.rank + 1) % world.size);
    stow_array_destroy(u);
    stow_queue_destroy(queue);
    stow_device_array_destroy(owner);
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
        cmocka_unit_test(time_loops_that_do_not_wait),
        cmocka_unit_test(your_own_memory),
        cmocka_unit_test(arrays_on_one_device),
    };
    return RUN_ON_ALL_RANKS(tests);
}
