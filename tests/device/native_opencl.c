#include "device/native.h"
#include "support/check.h"

#if __has_include(<CL/cl.h>)

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#define CALL(name, ...) assert_int_equal(DRIVER(device, name)(__VA_ARGS__), CL_SUCCESS)
#define NO_EVENTS 0, NULL, NULL

static cl_device_id id_of(const stow_device *device) { return stow_device_info_of(device)->native; }

static void *made(void *object) {
    assert_non_null(object);
    return object;
}

void *create_opencl_context(stow_device *device) {
    cl_device_id id = id_of(device);
    return made(DRIVER(device, clCreateContext)(NULL, 1, &id, NULL, NULL, NULL));
}

void release_opencl_context(stow_device *device, void *context) { CALL(clReleaseContext, context); }

void *create_unordered_opencl_queue(stow_device *device) {
    return DRIVER(device, clCreateCommandQueue)(context_of(device), id_of(device),
                                                CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
}

static bool is_gpu(stow_device *device) {
    cl_device_type type = 0;
    CALL(clGetDeviceInfo, id_of(device), CL_DEVICE_TYPE, sizeof type, &type, NULL);
    return type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR);
}

static void *allocate_buffer(stow_device *device, int64_t bytes) {
    return made(DRIVER(device, clCreateBuffer)(context_of(device), CL_MEM_READ_WRITE, (size_t)bytes,
                                               NULL, NULL));
}

static void release(stow_device *device, void *buffer) { CALL(clReleaseMemObject, buffer); }

static void *create_queue(stow_device *device) {
    return made(DRIVER(device, clCreateCommandQueue)(context_of(device), id_of(device), 0, NULL));
}

static void destroy_queue(stow_device *device, void *queue) { CALL(clReleaseCommandQueue, queue); }

static void finish(stow_device *device, void *queue) { CALL(clFinish, queue); }

static void upload(stow_device *device, void *queue, void *buffer, const void *from,
                   int64_t bytes) {
    CALL(clEnqueueWriteBuffer, queue, buffer, CL_FALSE, 0, (size_t)bytes, from, NO_EVENTS);
}

static void download(stow_device *device, void *queue, void *buffer, void *to, int64_t bytes) {
    CALL(clEnqueueReadBuffer, queue, buffer, CL_FALSE, 0, (size_t)bytes, to, NO_EVENTS);
}

static void fill(stow_device *device, void *queue, void *buffer, int64_t offset, int64_t bytes,
                 unsigned char value) {
    CALL(clEnqueueFillBuffer, queue, buffer, &value, 1, (size_t)offset, (size_t)bytes, NO_EVENTS);
}

/* A GPU's driver may wait for the queue in a transfer of memory that is not pinned. */
static void *hold(stow_device *device, void *queue) {
    if (is_gpu(device)) return NULL;
    cl_event gate = made(DRIVER(device, clCreateUserEvent)(context_of(device), NULL));
    CALL(clEnqueueBarrierWithWaitList, queue, 1, &gate, NULL);
    return gate;
}

static void let_go(stow_device *device, void *held) {
    if (!held) return;
    CALL(clSetUserEventStatus, held, CL_COMPLETE);
    CALL(clReleaseEvent, held);
}

const native_operations native_opencl = {
    is_gpu, allocate_buffer, release, create_queue, destroy_queue, finish,
    upload, download,        fill,    hold,         let_go};

#else /* The library then finds no OpenCL device, so none of this is called. */

const native_operations native_opencl;
void *create_opencl_context(stow_device *device) { return device; }
void release_opencl_context(stow_device *device, void *context) { (void)device, (void)context; }
void *create_unordered_opencl_queue(stow_device *device) { return device; }

#endif
