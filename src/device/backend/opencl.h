/* What the files of the OpenCL back end share. It uses OpenCL 1.2. */
#ifndef STOW_DEVICE_BACKEND_OPENCL_H
#define STOW_DEVICE_BACKEND_OPENCL_H

#include "device/backend/backend.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#define STOW_CL_FUNCTIONS(X)                                                                       \
    X(clGetPlatformIDs)                                                                            \
    X(clGetDeviceIDs)                                                                              \
    X(clGetDeviceInfo)                                                                             \
    X(clCreateContext)                                                                             \
    X(clGetContextInfo)                                                                            \
    X(clRetainContext)                                                                             \
    X(clCreateBuffer)                                                                              \
    X(clGetMemObjectInfo)                                                                          \
    X(clReleaseMemObject)                                                                          \
    X(clCreateCommandQueue)                                                                        \
    X(clGetCommandQueueInfo)                                                                       \
    X(clReleaseCommandQueue)                                                                       \
    X(clFlush)                                                                                     \
    X(clFinish)                                                                                    \
    X(clEnqueueMapBuffer)                                                                          \
    X(clEnqueueUnmapMemObject)                                                                     \
    X(clEnqueueFillBuffer)                                                                         \
    X(clEnqueueReadBuffer)                                                                         \
    X(clEnqueueWriteBuffer)                                                                        \
    X(clEnqueueReadBufferRect)                                                                     \
    X(clEnqueueWriteBufferRect)                                                                    \
    X(clEnqueueMarkerWithWaitList)                                                                 \
    X(clEnqueueBarrierWithWaitList)                                                                \
    X(clGetEventInfo)                                                                              \
    X(clWaitForEvents)                                                                             \
    X(clReleaseEvent)                                                                              \
    X(clCreateProgramWithSource)                                                                   \
    X(clBuildProgram)                                                                              \
    X(clGetProgramBuildInfo)                                                                       \
    X(clReleaseProgram)                                                                            \
    X(clCreateKernel)                                                                              \
    X(clSetKernelArg)                                                                              \
    X(clEnqueueNDRangeKernel)

#define STOW_CL_MEMBER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */

extern struct stow_cl {
    void *library;
    STOW_CL_FUNCTIONS(STOW_CL_MEMBER)
} stow_cl;

stow_status stow_cl_verdict(cl_int result, const char *function);
#define STOW_CL(function, ...) stow_cl_verdict(stow_cl.function(__VA_ARGS__), #function)

stow_status stow_opencl_discover(stow_device *devices, int *count);

stow_status stow_opencl_describe_threads(stow_device *device);
stow_status stow_opencl_load(stow_device *device, stow_program program, void **loaded);
stow_status stow_opencl_find_kernel(void *program, const char *name, void **kernel);
stow_status stow_opencl_launch(void *queue, const stow_device *device, void *kernel,
                               const stow_launch *launch);

#endif
