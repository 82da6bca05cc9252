#include "device/backend/cuda_driver.h"
#include "device/native.h"
#include "device/rig.h"

#define DECLARE(name, ...) int name(__VA_ARGS__);
STOW_CU_FUNCTIONS(DECLARE)
DECLARE(cuCtxGetCurrent, void **)
DECLARE(cuCtxSetCurrent, void *)

#define CALL(name, ...) assert_int_equal(DRIVER(device, name)(__VA_ARGS__), 0)
#define IN_CONTEXT(name, ...)                                                                      \
    do {                                                                                           \
        CALL(cuCtxPushCurrent_v2, context_of(device));                                             \
        CALL(name, __VA_ARGS__);                                                                   \
        CALL(cuCtxPopCurrent_v2, &(void *){NULL});                                                 \
    } while (0)

void *current_cuda_context(stow_device *device) {
    void *context = NULL;
    CALL(cuCtxGetCurrent, &context);
    return context;
}

void set_cuda_context(stow_device *device, void *context) { CALL(cuCtxSetCurrent, context); }

void *primary_cuda_context(stow_device *device) {
    void *context = NULL;
    CALL(cuDevicePrimaryCtxRetain, &context, (int)(intptr_t)stow_device_info_of(device)->native);
    return context;
}

static bool is_gpu(stow_device *device) { return !STAND_IN(device, stand_in_take_counts); }

static void *allocate_buffer(stow_device *device, int64_t bytes) {
    stow_cu_address address = 0;
    IN_CONTEXT(cuMemAlloc_v2, &address, (size_t)bytes);
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

static void release(stow_device *device, void *buffer) {
    IN_CONTEXT(cuMemFree_v2, (uintptr_t)buffer);
}

static void *create_queue(stow_device *device) {
    void *stream = NULL;
    IN_CONTEXT(cuStreamCreate, &stream, STOW_CU_STREAM_NON_BLOCKING);
    return stream;
}

static void destroy_queue(stow_device *device, void *queue) {
    IN_CONTEXT(cuStreamDestroy_v2, queue);
}

static void finish(stow_device *device, void *queue) { IN_CONTEXT(cuStreamSynchronize, queue); }

static void upload(stow_device *device, void *queue, void *buffer, const void *from,
                   int64_t bytes) {
    IN_CONTEXT(cuMemcpyHtoDAsync_v2, (uintptr_t)buffer, from, (size_t)bytes, queue);
}

static void download(stow_device *device, void *queue, void *buffer, void *to, int64_t bytes) {
    IN_CONTEXT(cuMemcpyDtoHAsync_v2, to, (uintptr_t)buffer, (size_t)bytes, queue);
}

static void fill(stow_device *device, void *queue, void *buffer, int64_t offset, int64_t bytes,
                 unsigned char value) {
    IN_CONTEXT(cuMemsetD8Async, (uintptr_t)buffer + offset, value, (size_t)bytes, queue);
}

/* The stand-in holds all work until somebody waits for it. */
static void *hold(stow_device *device, void *queue) { return is_gpu(device) ? NULL : queue; }

static void let_go(stow_device *device, void *held) { (void)device, (void)held; }

const native_operations native_cuda = {
    is_gpu, allocate_buffer, release, create_queue, destroy_queue, finish,
    upload, download,        fill,    hold,         let_go};
