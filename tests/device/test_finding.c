/* Which devices a process finds. It has the stand-in and PoCL, unless an argument says that its
 * drivers are "absent" or "old". */
#include "device/fresh.h"

#include <stdlib.h>
#include <string.h>

static stow_status find(void) { return stow_devices_find(STOW_ANY_BACKEND, &devices); }

static void assert_finds(stow_backend asked, stow_backend wanted, int count) {
    assert_ok(stow_devices_find(asked, &devices));
    assert_int_equal(stow_device_info_of(devices.devices[0])->backend, wanted);
    assert_int_equal(devices.count, count);
}

static void finds_cuda_first(void) {
    assert_finds(STOW_ANY_BACKEND, STOW_CUDA, 3);
    assert_finds(STOW_OPENCL, STOW_OPENCL, 3);
}

static void finds_opencl(void) { assert_finds(STOW_ANY_BACKEND, STOW_OPENCL, 3); }

TEST(cuda_comes_first_unless_it_has_nothing_or_is_not_wanted) {
    IN_FRESH_PROCESS(finds_cuda_first, "STOW_BACKEND=");
    IN_FRESH_PROCESS(finds_opencl, "STOW_BACKEND=OpenCL");
    IN_FRESH_PROCESS(finds_opencl, "CUDA_VISIBLE_DEVICES=", "STOW_BACKEND=");
}

static void finds_no_device(void) {
    assert_refused(find(), STOW_ERR_NOT_FOUND, "CUDA: cuInit", "no CUDA-capable device",
                   "OpenCL: no platform");
    assert_int_equal(devices.count, 0);
    setenv("STOW_BACKEND", "metal", 1);
    assert_refused(find(), STOW_ERR_ARGUMENT, "\"metal\"", "cuda or opencl");
}

static void does_not_fall_back(void) { assert_refused(find(), STOW_ERR_NOT_FOUND, "CUDA"); }

TEST(having_no_device_is_explained) {
    IN_FRESH_PROCESS(finds_no_device, "CUDA_VISIBLE_DEVICES=", "POCL_DEVICES=none",
                     "STOW_BACKEND=");
    IN_FRESH_PROCESS(does_not_fall_back, "CUDA_VISIBLE_DEVICES=", "STOW_BACKEND=cuda");
}

static void finds_third_and_first(void) {
    assert_finds(STOW_CUDA, STOW_CUDA, 2);
    const stow_device_info *info = stow_device_info_of(devices.devices[0]);
    assert_string_equal(info->pci, "00f0:0c:00.0");
    assert_string_equal(info->uuid, "57a2d102-0000-0000-0000-000000000003");
    assert_true(info->ordinal == 0 && info->memory_bytes == 12345678901);
    assert_string_equal(stow_device_info_of(devices.devices[1])->pci, "00f0:0a:00.0");
    assert_int_equal(take_counts().streams, 0); /* a context costs memory, so none is opened yet */
}

TEST(devices_are_as_the_runtime_masks_them) {
    IN_FRESH_PROCESS(finds_third_and_first, "CUDA_VISIBLE_DEVICES=2,0",
                     "STAND_IN_MEMORY=12345678901");
}

TEST(a_program_starts_without_drivers) {
    assert_refused(find(), STOW_ERR_NOT_FOUND, "there is no device on host", "libcuda.so.1",
                   "libOpenCL.so.1");
    assert_refused(stow_device_adopt_opencl(&devices, &devices, &(stow_device *){NULL}),
                   STOW_ERR_NOT_FOUND, "libOpenCL.so.1");
}

TEST(an_old_driver_is_told_what_it_lacks) {
    assert_refused(find(), STOW_ERR_NOT_FOUND, "libcuda.so.1 is too old: it lacks cuInit",
                   "libOpenCL.so.1 is too old");
}

int main(int argc, char **argv) {
    const struct CMUnitTest absent[] = {cmocka_unit_test(a_program_starts_without_drivers)};
    const struct CMUnitTest old[] = {cmocka_unit_test(an_old_driver_is_told_what_it_lacks)};
    const struct CMUnitTest present[] = {
        cmocka_unit_test(cuda_comes_first_unless_it_has_nothing_or_is_not_wanted),
        cmocka_unit_test(having_no_device_is_explained),
        cmocka_unit_test(devices_are_as_the_runtime_masks_them),
    };
    if (argc < 2) return cmocka_run_group_tests(present, NULL, NULL);
    return strcmp(argv[1], "old") == 0 ? cmocka_run_group_tests(old, NULL, NULL)
                                       : cmocka_run_group_tests(absent, NULL, NULL);
}
