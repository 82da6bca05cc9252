#include "driver.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

#include "rivals_source.inc"

#define FUNCTIONS(X)                                                                               \
    X(clGetDeviceInfo)                                                                             \
    X(clCreateProgramWithSource)                                                                   \
    X(clBuildProgram)                                                                              \
    X(clGetProgramBuildInfo)                                                                       \
    X(clReleaseProgram)                                                                            \
    X(clCreateKernel)                                                                              \
    X(clReleaseKernel)                                                                             \
    X(clSetKernelArg)                                                                              \
    X(clEnqueueNDRangeKernel)                                                                      \
    X(clEnqueueCopyBuffer)                                                                         \
    X(clEnqueueReadBuffer)                                                                         \
    X(clFinish)

#define DECLARE(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define FIND(name)                                                                                 \
    cl.name = (__typeof__(cl.name))stow_device_function(device, #name);                            \
    REQUIRE(cl.name);
#define ASK(what, into)                                                                            \
    REQUIRE(cl.clGetDeviceInfo(cl.device, what, sizeof(into), &(into), NULL) == CL_SUCCESS)

enum { MOST_KERNELS = 16 };

static struct {
    cl_device_id device;
    cl_command_queue queue;
    cl_program program;
    cl_kernel kernels[MOST_KERNELS];
    int kernel_count;
    size_t group;
    FUNCTIONS(DECLARE)
} cl;

static bool is_gpu(void) { return cl.group > 1; }

static bool shares_host_memory(void) {
    cl_bool is_unified = CL_FALSE;
    ASK(CL_DEVICE_HOST_UNIFIED_MEMORY, is_unified);
    return is_unified || !is_gpu();
}

static void build(cl_context context) {
    static char log[1 << 16];
    char options[64];
    const char *text = program_texts[0];
    cl.program = cl.clCreateProgramWithSource(context, 1, &text, NULL, NULL);
    REQUIRE(cl.program);
    snprintf(options, sizeof options, "-cl-std=CL1.2 -w -DGROUP=%zu", cl.group);
    const bool is_built =
        cl.clBuildProgram(cl.program, 1, &cl.device, options, NULL, NULL) == CL_SUCCESS;
    if (!is_built && cl.clGetProgramBuildInfo(cl.program, cl.device, CL_PROGRAM_BUILD_LOG,
                                              sizeof log, log, NULL) == CL_SUCCESS)
        fprintf(stderr, "%s\n", log);
    REQUIRE(is_built);
}

static const char *open_driver(stow_device *device, void *queue) {
    FUNCTIONS(FIND)
    cl.device = stow_device_info_of(device)->native;
    cl.queue = queue;
    cl_device_type type = 0;
    cl_device_fp_config float64 = 0;
    size_t largest_group = 0;
    ASK(CL_DEVICE_TYPE, type);
    ASK(CL_DEVICE_DOUBLE_FP_CONFIG, float64);
    ASK(CL_DEVICE_MAX_WORK_GROUP_SIZE, largest_group);
    cl.group = type & CL_DEVICE_TYPE_CPU ? 1 : CUBE_GROUP;
    if (!float64) return "the device has no float64 arithmetic";
    if (largest_group < cl.group) return "the device's groups are too small for the rivals";
    void *context = NULL;
    STOW_CHECK(stow_device_context(device, &context));
    build(context);
    return NULL;
}

static void close_driver(void) {
    while (cl.kernel_count > 0) cl.clReleaseKernel(cl.kernels[--cl.kernel_count]);
    cl.clReleaseProgram(cl.program);
}

static void *find_kernel(const char *name) {
    cl_kernel kernel = cl.clCreateKernel(cl.program, name, NULL);
    REQUIRE(kernel && cl.kernel_count < MOST_KERNELS);
    return cl.kernels[cl.kernel_count++] = kernel;
}

static void launch(void *kernel, int64_t groups, const cube *c, void *to, void *from) {
    const size_t threads = (size_t)groups * cl.group;
    REQUIRE(cl.clSetKernelArg(kernel, 0, sizeof *c, c) == CL_SUCCESS);
    REQUIRE(cl.clSetKernelArg(kernel, 1, sizeof to, &to) == CL_SUCCESS);
    REQUIRE(cl.clSetKernelArg(kernel, 2, sizeof from, &from) == CL_SUCCESS);
    REQUIRE(cl.clEnqueueNDRangeKernel(cl.queue, kernel, 1, NULL, &threads, &cl.group, 0, NULL,
                                      NULL) == CL_SUCCESS);
}

static void copy(void *to, void *from, size_t offset, size_t bytes) {
    REQUIRE(cl.clEnqueueCopyBuffer(cl.queue, from, to, offset, offset, bytes, 0, NULL, NULL) ==
            CL_SUCCESS);
}

static void download(void *to, void *from, size_t bytes) {
    REQUIRE(cl.clEnqueueReadBuffer(cl.queue, from, CL_FALSE, 0, bytes, to, 0, NULL, NULL) ==
            CL_SUCCESS);
}

static void finish(void) { REQUIRE(cl.clFinish(cl.queue) == CL_SUCCESS); }

const device_driver opencl_driver = {open_driver, close_driver, is_gpu, shares_host_memory,
                                     find_kernel, launch,       copy,   download,
                                     finish};
