#include "kernel.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdlib.h>
#include <string.h>

/* Left to choose, a runtime needs a divisor of the tile's size, and may compile again for each. */
enum { LARGEST_GROUP = 128 };

static const char source[] = {
#include "diffuse.cl.inc"
};

#define CALL(k, why, name, ...) succeeded(why, #name, DRIVER(k, name)(__VA_ARGS__))

static bool succeeded(trouble *why, const char *name, cl_int result) {
    return result == CL_SUCCESS || explain(why, "%s failed (error %d)", name, result);
}

static cl_device_id id_of(const kernel *k) { return stow_device_info_of(k->device)->native; }

static bool has_float64(const kernel *k) {
    cl_device_fp_config abilities = 0;
    return DRIVER(k, clGetDeviceInfo)(id_of(k), CL_DEVICE_DOUBLE_FP_CONFIG, sizeof abilities,
                                      &abilities, NULL) == CL_SUCCESS &&
           abilities != 0;
}

static bool explain_build(const kernel *k, cl_int result, trouble *why) {
    size_t bytes = 0;
    DRIVER(k, clGetProgramBuildInfo)(k->program, id_of(k), CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = calloc(bytes + 1, 1);
    if (!log) return succeeded(why, "clBuildProgram", result);
    DRIVER(k, clGetProgramBuildInfo)(k->program, id_of(k), CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    for (char *at = log; (at = strchr(at, '\n'));) *at = ' ';
    explain(why, "clBuildProgram failed (error %d): %s", result, log);
    free(log);
    return false;
}

static bool build(kernel *k, trouble *why) {
    if (!has_float64(k)) return explain(why, "it has no float64 arithmetic");
    cl_device_id id = id_of(k);
    cl_int result = CL_SUCCESS;
    const char *text = source;
    k->program = DRIVER(k, clCreateProgramWithSource)(k->context, 1, &text, NULL, &result);
    if (!succeeded(why, "clCreateProgramWithSource", result)) return false;
    result = DRIVER(k, clBuildProgram)(k->program, 1, &id, "", NULL, NULL);
    if (result != CL_SUCCESS) return explain_build(k, result, why);
    k->function = DRIVER(k, clCreateKernel)(k->program, "diffuse", &result);
    if (!succeeded(why, "clCreateKernel", result) ||
        !CALL(k, why, clGetKernelWorkGroupInfo, k->function, id, CL_KERNEL_WORK_GROUP_SIZE,
              sizeof k->group, &k->group, NULL))
        return false;
    if (k->group > LARGEST_GROUP) k->group = LARGEST_GROUP;
    return true;
}

static bool launch(const kernel *k, sweep *s, trouble *why) {
    bool is_set = CALL(k, why, clSetKernelArg, k->function, 0, sizeof s->u, &s->u) &&
                  CALL(k, why, clSetKernelArg, k->function, 1, sizeof s->next, &s->next);
    for (cl_uint i = 0; i < SWEEP_NUMBERS && is_set; i++)
        is_set = CALL(k, why, clSetKernelArg, k->function, 2 + i, sizeof(cl_long), &s->numbers[i]);
    size_t items = ((size_t)cells_of(s) + k->group - 1) / k->group * k->group;
    return is_set &&
           CALL(k, why, clEnqueueNDRangeKernel, k->queue, k->function, 1, NULL, &items, &k->group,
                0, NULL, NULL) &&
           CALL(k, why, clFlush, k->queue);
}

static void release(kernel *k) {
    if (k->function) DRIVER(k, clReleaseKernel)(k->function);
    if (k->program) DRIVER(k, clReleaseProgram)(k->program);
}

const kernel_backend opencl_kernels = {build, launch, release};
