/* Which devices a process finds. It has the stand-in and PoCL, unless an argument says that CUDA's
 * driver is "absent", or that both drivers are "empty", "old" or "needy". hwloc is told of a
 * machine with NVIDIA GPUs. */
#include "device/fresh.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WITHOUT_GPUS "HWLOC_SYNTHETIC=numa:1(memory=1GB) core:1 pu:1" /* it beats HWLOC_XMLFILE */

static const char *cause;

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
    IN_FRESH_PROCESS(finds_opencl, "STAND_IN_DEVICES=0", WITHOUT_GPUS, "STOW_BACKEND=");
}

static void refuses_the_cpus(void) {
    assert_refused(find(), STOW_ERR_NOT_FOUND, "has NVIDIA GPUs, but CUDA shows no device", cause,
                   "STOW_BACKEND=opencl");
    assert_int_equal(devices.count, 0);
    assert_finds(STOW_OPENCL, STOW_OPENCL, 3);
}

TEST(the_cpus_do_not_take_the_place_of_gpus_that_are_hidden) {
    cause = "CUDA_VISIBLE_DEVICES (empty)";
    IN_FRESH_PROCESS(refuses_the_cpus, "CUDA_VISIBLE_DEVICES=", "STOW_BACKEND=");
    cause = "CUDA_VISIBLE_DEVICES (0,0)";
    IN_FRESH_PROCESS(refuses_the_cpus, "CUDA_VISIBLE_DEVICES=0,0", "STOW_BACKEND=");
    cause = "CUDA_VISIBLE_DEVICES (0,1,2)";
    IN_FRESH_PROCESS(refuses_the_cpus, "STAND_IN_DEVICES=0", "STOW_BACKEND=");
}

static void blames_cuda(void) {
    assert_refused(find(), STOW_ERR_DEVICE, "the CUDA driver on host", cause,
                   "STOW_BACKEND=opencl");
    assert_int_equal(devices.count, 0);
    assert_refused(stow_devices_find(STOW_CUDA, &devices), STOW_ERR_DEVICE, cause);
    setenv("STOW_BACKEND", "opencl", 1);
    finds_opencl();
}

TEST(a_broken_cuda_driver_is_an_error_unless_opencl_is_asked_for) {
    static const char *const cases[][2] = {
        {"STAND_IN_FAIL=cuInit:1:803", "(error 803)"}, /* the kernel module has another version */
        {"STAND_IN_FAIL=cuInit:1:802", "(error 802)"}, /* the fabric manager is not running */
        {"STAND_IN_FAIL=cuInit:1:999", "unknown error"},
        {"STAND_IN_FAIL=cuInit:1:2", "out of memory"},
        {"STAND_IN_FAIL=cuInit:1:34", "the toolkit's stub"},
        {"STAND_IN_FAIL=cuDeviceGetCount:1", "cuDeviceGetCount failed"},
        {"STAND_IN_FAIL=cuDeviceGetName:3", "cuDeviceGetName failed"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        cause = cases[i][1];
        IN_FRESH_PROCESS(blames_cuda, cases[i][0], WITHOUT_GPUS, "STOW_BACKEND=");
    }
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

static void has_no_driver(void) {
    assert_refused(find(), STOW_ERR_NOT_FOUND, "there is no device on host",
                   "CUDA: ", "libcuda.so.1", "OpenCL: no platform");
}

TEST(opencl_serves_where_cuda_is_not_installed) {
    IN_FRESH_PROCESS(finds_opencl, "STOW_BACKEND=");
    IN_FRESH_PROCESS(has_no_driver, "POCL_DEVICES=none", "STOW_BACKEND=");
}

TEST(a_driver_that_cannot_be_used_is_an_error) {
    assert_refused(find(), STOW_ERR_DEVICE, "the CUDA driver", "libcuda.so.1", cause);
    assert_refused(stow_devices_find(STOW_OPENCL, &devices), STOW_ERR_DEVICE, "the OpenCL driver",
                   "libOpenCL.so.1", cause);
    assert_refused(stow_device_adopt_opencl(&devices, &devices, &(stow_device *){NULL}),
                   STOW_ERR_DEVICE, "libOpenCL.so.1");
}

static int test_without_cuda(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(opencl_serves_where_cuda_is_not_installed)};
    if (!dlopen("libcuda.so.1", RTLD_LAZY)) return cmocka_run_group_tests(tests, NULL, NULL);
    puts("Skipped: this machine has a CUDA driver");
    return EXIT_SKIPPED;
}

int main(int argc, char **argv) {
    const struct CMUnitTest useless[] = {
        cmocka_unit_test(a_driver_that_cannot_be_used_is_an_error)};
    const struct CMUnitTest present[] = {
        cmocka_unit_test(cuda_comes_first_unless_it_has_nothing_or_is_not_wanted),
        cmocka_unit_test(the_cpus_do_not_take_the_place_of_gpus_that_are_hidden),
        cmocka_unit_test(a_broken_cuda_driver_is_an_error_unless_opencl_is_asked_for),
        cmocka_unit_test(having_no_device_is_explained),
        cmocka_unit_test(devices_are_as_the_runtime_masks_them),
    };
    if (argc < 2) return cmocka_run_group_tests(present, NULL, NULL);
    if (strcmp(argv[1], "absent") == 0) return test_without_cuda();
    cause = strcmp(argv[1], "old") == 0     ? "is too old: it lacks"
            : strcmp(argv[1], "needy") == 0 ? "libdevice_lost.so"
                                            : "cannot load";
    return cmocka_run_group_tests(useless, NULL, NULL);
}
