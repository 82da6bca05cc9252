/* Which of OpenCL's devices are offered. The shim casts PoCL's three in various roles. */
#include "device/fresh.h"

#include <string.h>

enum { DEVICE_TYPE = 0x1000, DOUBLE_FP_CONFIG = 0x1032, CPU = 2, GPU = 4, ACCELERATOR = 8 };

typedef int device_query(void *device, unsigned what, size_t room, void *value, size_t *bytes);

static struct {
    int count;
    uint64_t type;
    bool are_emulators;
} wanted;

static const char *cause;

static uint64_t ask(const stow_device *device, unsigned what) {
    device_query *query = (device_query *)stow_device_function(device, "clGetDeviceInfo");
    uint64_t value = 0;
    assert_int_equal(query(stow_device_info_of(device)->native, what, sizeof value, &value, NULL),
                     0);
    return value;
}

static void finds_those_wanted(void) {
    assert_ok(stow_devices_find(STOW_OPENCL, &devices));
    assert_int_equal(devices.count, wanted.count);
    for (int i = 0; i < devices.count; i++) {
        const char *name = stow_device_info_of(devices.devices[i])->name;
        assert_true(ask(devices.devices[i], DEVICE_TYPE) & wanted.type);
        assert_int_equal(strstr(name, "FPGA Emulation") != NULL, wanted.are_emulators);
    }
}

#define ASSERT_FINDS(how_many, of_type, ...)                                                       \
    (wanted.count = (how_many), wanted.type = (of_type),                                           \
     IN_FRESH_PROCESS(finds_those_wanted, __VA_ARGS__))

TEST(gpus_and_accelerators_come_before_cpus) {
    ASSERT_FINDS(2, GPU | ACCELERATOR, "OPENCL_SHIM_TYPE=cpu,gpu,accelerator");
}

TEST(the_fpga_emulator_comes_last) {
    ASSERT_FINDS(1, GPU, "OPENCL_SHIM_TYPE=emulator,cpu,gpu");
    ASSERT_FINDS(2, CPU, "OPENCL_SHIM_TYPE=emulator,cpu");
    wanted.are_emulators = true;
    ASSERT_FINDS(3, ACCELERATOR, "OPENCL_SHIM_TYPE=emulator");
    wanted.are_emulators = false;
}

static void blames_opencl(void) {
    assert_refused(stow_devices_find(STOW_OPENCL, &devices), STOW_ERR_DEVICE, "the OpenCL driver",
                   cause, "OCL_ICD_VENDORS");
    assert_int_equal(devices.count, 0);
}

TEST(the_cpus_do_not_take_the_place_of_a_platform_that_fails) {
    cause = "platform 0: clGetDeviceIDs failed with OpenCL error -5";
    IN_FRESH_PROCESS(blames_opencl, "OPENCL_SHIM_PLATFORM_ERROR=-5");
    cause = "clGetDeviceInfo failed";
    IN_FRESH_PROCESS(blames_opencl, "OPENCL_SHIM_TYPE=broken,cpu");
    IN_FRESH_PROCESS(blames_opencl, "OPENCL_SHIM_TYPE=gpu,broken,gpu");
}

TEST(a_platform_is_passed_over_if_it_is_empty_or_another_has_gpus) {
    ASSERT_FINDS(3, CPU, "OPENCL_SHIM_PLATFORM_ERROR=-1");
    ASSERT_FINDS(3, GPU, "OPENCL_SHIM_PLATFORM_ERROR=-5", "OPENCL_SHIM_TYPE=gpu");
}

static void works_without_doubles(void) {
    assert_ok(stow_devices_find(STOW_OPENCL, &devices));
    assert_int_equal(ask(devices.devices[0], DOUBLE_FP_CONFIG), 0);
    assert_non_null(stow_device_function(devices.devices[0], "clBuildProgram"));
    assert_ok(stow_device_queue(devices.devices[0], &(stow_queue *){NULL}));
}

TEST(a_gpu_without_doubles_is_offered) {
    IN_FRESH_PROCESS(works_without_doubles, "OPENCL_SHIM_NO_FLOAT64=1", "OPENCL_SHIM_TYPE=gpu");
}

static void cannot_copy(void) {
    assert_ok(stow_devices_find(STOW_OPENCL, &devices));
    stow_device_array *to = NULL, *from = NULL;
    assert_ok(stow_device_array_create(devices.devices[0], &F64_FORM(4), NULL, NULL, &to));
    assert_ok(stow_device_array_create(devices.devices[0], &F64_FORM(4), NULL, NULL, &from));
    for (int attempt = 0; attempt < 2; attempt++)
        assert_refused(stow_device_array_copy(to, from, NULL), STOW_ERR_DEVICE, "clBuildProgram",
                       "spoilt by the shim");
    stow_device_array_destroy(to);
    stow_device_array_destroy(from);
}

TEST(a_kernel_that_does_not_build_gives_the_compilers_log) {
    IN_FRESH_PROCESS(cannot_copy, "OPENCL_SHIM_SPOIL=kernel");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gpus_and_accelerators_come_before_cpus),
        cmocka_unit_test(the_fpga_emulator_comes_last),
        cmocka_unit_test(the_cpus_do_not_take_the_place_of_a_platform_that_fails),
        cmocka_unit_test(a_platform_is_passed_over_if_it_is_empty_or_another_has_gpus),
        cmocka_unit_test(a_gpu_without_doubles_is_offered),
        cmocka_unit_test(a_kernel_that_does_not_build_gives_the_compilers_log),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
