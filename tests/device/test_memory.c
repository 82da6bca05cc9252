/* On the stand-in: devices that fill up, buffers in pieces, and the NUMA node of pinned memory. */
#include "device/fresh.h"
#include "device/native.h"

#include <linux/mempolicy.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static void fills_up(void) {
    assert_ok(stow_devices_find(STOW_CUDA, &devices));
    start_native(&devices);
    stow_device *last = devices.devices[2];
    stow_device_array *array = NULL, *second = NULL;
    stow_multi_array *multi = NULL;
    assert_ok(stow_device_array_create(last, &F64_FORM(100), NULL, NULL, &array));
    assert_refused(stow_device_array_create(last, &F64_FORM(26), NULL, NULL, &second),
                   STOW_ERR_MEMORY, "device 2", "no room for 208 bytes", "1000 in all", "hold 800");
    stow_device_array_destroy(array);

    void *somebody_elses = native->allocate(last, 1);
    assert_refused(stow_multi_array_create(&devices, &F64_FORM(375), NULL, NULL, &multi),
                   STOW_ERR_MEMORY, "device 2", "no room for 1000 bytes");
    native->release(last, somebody_elses);
    assert_ok(stow_multi_array_create(&devices, &F64_FORM(375), NULL, NULL, &multi));
    stow_multi_array_destroy(multi);
    check_tidiness(NULL);
}

TEST(a_full_device_says_so_and_recovers) { IN_FRESH_PROCESS(fills_up, "STAND_IN_MEMORY=1000"); }

static stow_status wrap(void *buffer, int64_t bytes, int64_t count) {
    stow_device_array *array = NULL;
    stow_status status =
        stow_device_array_wrap(devices.devices[0], buffer, bytes, &F64_FORM(count), NULL, &array);
    stow_device_array_destroy(array);
    return status;
}

static void measures_pieces(void) {
    assert_ok(stow_devices_find(STOW_CUDA, &devices));
    start_native(&devices);
    stow_device *device = devices.devices[0];
    char *pool = native->allocate(device, 4000);
    STAND_IN(device, stand_in_split)(pool, 800, 3200, false);
    assert_ok(wrap(pool, 3200, 400));
    assert_ok(wrap(pool + 80, 0, 390));
    assert_refused(wrap(pool + 80, 3920, 391), STOW_ERR_ARGUMENT, "has 3120 bytes", "needs 3128");

    STAND_IN(device, stand_in_split)(pool, 800, 4000, true);
    assert_refused(wrap(pool, 0, 101), STOW_ERR_ARGUMENT, "has 800 bytes", "needs 808");
    native->release(device, pool);
}

TEST(a_buffer_may_span_mappings_but_not_allocations) {
    IN_FRESH_PROCESS(measures_pieces, "STOW_BACKEND=cuda");
}

static int thread_policy(void) {
    int mode = -1;
    syscall(SYS_get_mempolicy, &mode, NULL, 0, NULL, 0);
    return mode;
}

static bool set_policy(int mode, unsigned long nodes) {
    return syscall(SYS_set_mempolicy, mode, &nodes, 8 * sizeof nodes) == 0;
}

static stand_in_counts counts_of_pinning(int device) {
    stow_pinned *pinned = NULL;
    int before = thread_policy();
    assert_ok(stow_pinned_create(devices.devices[device], 5000, &pinned));
    assert_int_equal(thread_policy(), before);
    stow_pinned_destroy(pinned);
    return take_counts();
}

/* In two_nodes.xml device 0 is on node 1, which this machine may lack, device 1 is on node 0, and
 * device 2 is unknown. */
static void pins_nearby(void) {
    bool has_node_1 = set_policy(MPOL_PREFERRED, 2);
    if (!set_policy(MPOL_PREFERRED, 1) || !set_policy(MPOL_DEFAULT, 0)) exit(EXIT_SKIPPED);
    assert_ok(stow_devices_find(STOW_CUDA, &devices));
    assert_int_equal(counts_of_pinning(0).numa_nodes, has_node_1 ? 2 : 0);
    stand_in_counts near = counts_of_pinning(1);
    assert_int_equal(near.numa_nodes, 1);
    assert_true(near.numa_policy != MPOL_DEFAULT && near.numa_policy != MPOL_INTERLEAVE);
    assert_int_equal(counts_of_pinning(2).numa_policy, MPOL_DEFAULT);

    assert_true(set_policy(MPOL_INTERLEAVE, 1));
    assert_int_equal(counts_of_pinning(1).numa_policy, MPOL_INTERLEAVE);
}

TEST(pinned_memory_is_on_the_devices_node_unless_the_thread_has_a_policy) {
    if (IN_FRESH_PROCESS(pins_nearby, "HWLOC_THISSYSTEM=1") == EXIT_SKIPPED) skip();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_device_says_so_and_recovers),
        cmocka_unit_test(a_buffer_may_span_mappings_but_not_allocations),
        cmocka_unit_test(pinned_memory_is_on_the_devices_node_unless_the_thread_has_a_policy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
