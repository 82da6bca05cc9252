/* Running the library's kernels on OpenCL, whose driver compiles their source. */
#include "core/base/text.h"
#include "device/backend/opencl.h"
#include "device/kernels/arguments.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernel_sources.inc"

#define ASK(device, what, into)                                                                    \
    STOW_CL(clGetDeviceInfo, (device)->info.native, what, sizeof(into), &(into), NULL)

static bool has_extension(const stow_device *device, const char *name) {
    size_t bytes = 0;
    stow_cl.clGetDeviceInfo(device->info.native, CL_DEVICE_EXTENSIONS, 0, NULL, &bytes);
    char *names = calloc(bytes + 1, 1);
    if (names)
        stow_cl.clGetDeviceInfo(device->info.native, CL_DEVICE_EXTENSIONS, bytes, names, NULL);
    const bool has = names && strstr(names, name);
    free(names);
    return has;
}

static bool has_hosts_arithmetic(const stow_device *device) {
    cl_device_fp_config floats = 0, doubles = 0;
    return ASK(device, CL_DEVICE_DOUBLE_FP_CONFIG, doubles) == STOW_OK && doubles != 0 &&
           ASK(device, CL_DEVICE_SINGLE_FP_CONFIG, floats) == STOW_OK && floats & CL_FP_DENORM &&
           has_extension(device, "cl_khr_int64_base_atomics");
}

stow_status stow_opencl_describe_threads(stow_device *device) {
    cl_device_type type = 0;
    cl_uint units = 0;
    size_t largest = 0;
    STOW_TRY(ASK(device, CL_DEVICE_TYPE, type));
    STOW_TRY(ASK(device, CL_DEVICE_MAX_COMPUTE_UNITS, units));
    STOW_TRY(ASK(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, largest));
    device->units = (int)units;
    device->group = type & CL_DEVICE_TYPE_CPU ? 1 : STOW_GPU_GROUP;
    while ((size_t)device->group > largest && device->group > 1) device->group /= 2;
    device->computes = has_hosts_arithmetic(device);
    return STOW_OK;
}

static stow_status explain_build(const stow_device *device, cl_program program, cl_int result) {
    size_t bytes = 0;
    stow_cl.clGetProgramBuildInfo(program, device->info.native, CL_PROGRAM_BUILD_LOG, 0, NULL,
                                  &bytes);
    char *log = calloc(bytes + 1, 1);
    if (!log) return stow_cl_verdict(result, "clBuildProgram");
    stow_cl.clGetProgramBuildInfo(program, device->info.native, CL_PROGRAM_BUILD_LOG, bytes, log,
                                  NULL);
    stow_set_message("clBuildProgram failed with OpenCL error %d: %s", result,
                     stow_printable(log).text);
    free(log);
    return STOW_ERR_DEVICE;
}

stow_status stow_opencl_load(stow_device *device, stow_program program, void **loaded) {
    const char *text = program_texts[program];
    cl_device_id id = device->info.native;
    cl_int result = CL_SUCCESS;
    cl_program built = stow_cl.clCreateProgramWithSource(device->context, 1, &text, NULL, &result);
    STOW_TRY(stow_cl_verdict(result, "clCreateProgramWithSource"));
    char options[64];
    snprintf(options, sizeof options, "-cl-std=CL1.2 -w -DGROUP=%d", device->group);
    result = stow_cl.clBuildProgram(built, 1, &id, options, NULL, NULL);
    if (result == CL_SUCCESS) {
        *loaded = built;
        return STOW_OK;
    }
    stow_status status = explain_build(device, built, result);
    stow_cl.clReleaseProgram(built);
    return status;
}

stow_status stow_opencl_find_kernel(void *program, const char *name, void **kernel) {
    cl_int result = CL_SUCCESS;
    *kernel = stow_cl.clCreateKernel(program, name, &result);
    return stow_cl_verdict(result, "clCreateKernel");
}

/* Without the flush a driver may start nothing until somebody waits. */
stow_status stow_opencl_launch(void *queue, const stow_device *device, void *kernel,
                               const stow_launch *launch) {
    STOW_TRY(STOW_CL(clSetKernelArg, kernel, 0, launch->argument_bytes, launch->arguments));
    for (int i = 0; i < launch->buffer_count; i++)
        STOW_TRY(
            STOW_CL(clSetKernelArg, kernel, (cl_uint)i + 1, sizeof(cl_mem), &launch->buffers[i]));
    const size_t group = (size_t)device->group, threads = (size_t)launch->groups * group;
    STOW_TRY(
        STOW_CL(clEnqueueNDRangeKernel, queue, kernel, 1, NULL, &threads, &group, 0, NULL, NULL));
    return STOW_CL(clFlush, queue);
}
