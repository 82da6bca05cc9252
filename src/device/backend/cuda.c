/* The CUDA back end: the driver API of CUDA 11.4 or later, in each device's primary context. */
#include "device/backend/cuda.h"

static void *library(void) { return stow_cu.library; }

static stow_status open_device(stow_device *device) {
    return STOW_CU(cuDevicePrimaryCtxRetain, &device->context, stow_cu_device(device));
}

static stow_status enter(stow_device *device) {
    return STOW_CU(cuCtxPushCurrent_v2, device->context);
}

static void leave(void) { stow_cu.cuCtxPopCurrent_v2(&(void *){NULL}); }

static stow_status allocate(stow_device *device, int64_t bytes, void **buffer) {
    (void)device;
    stow_cu_address address = 0;
    STOW_TRY(STOW_CU(cuMemAlloc_v2, &address, (size_t)bytes));
    *buffer = stow_cu_pointer(address);
    return STOW_OK;
}

static void release(void *buffer) { stow_cu.cuMemFree_v2((uintptr_t)buffer); }

/* Where the mapping that holds the address ends, or 0. */
static stow_cu_address end_of_mapping(stow_cu_address address) {
    stow_cu_address base = 0;
    size_t size = 0;
    return stow_cu.cuMemGetAddressRange_v2(&base, &size, address) == 0 ? base + size : 0;
}

static bool are_of_one_range(stow_cu_address a, stow_cu_address b) {
    stow_cu_address of_a = 0, of_b = 0;
    return stow_cu.cuPointerGetAttribute(&of_a, STOW_CU_POINTER_RANGE_START, a) == 0 &&
           stow_cu.cuPointerGetAttribute(&of_b, STOW_CU_POINTER_RANGE_START, b) == 0 &&
           of_a == of_b;
}

/* A growing pool maps pieces side by side in one reserved range, and the driver measures only one
 * piece. Separate allocations may lie side by side too, but each is a range of its own. */
static int64_t count_mapped(stow_cu_address address, int64_t enough) {
    stow_cu_address end = end_of_mapping(address);
    if (end == 0) return -1;
    while ((int64_t)(end - address) < enough && are_of_one_range(address, end)) {
        stow_cu_address next = end_of_mapping(end);
        if (next <= end) break;
        end = next;
    }
    return (int64_t)(end - address);
}

static stow_status measure(stow_device *device, void *buffer, int64_t enough, int64_t *bytes) {
    stow_cu_address address = (uintptr_t)buffer;
    int ordinal = -1;
    unsigned type = 0;
    int result = stow_cu.cuPointerGetAttribute(&ordinal, STOW_CU_POINTER_DEVICE_ORDINAL, address);
    if (result != STOW_CU_INVALID_VALUE) STOW_TRY(stow_cu_verdict(result, "cuPointerGetAttribute"));
    /* Pinned memory of the host has an ordinal too. */
    if (result == 0)
        STOW_TRY(STOW_CU(cuPointerGetAttribute, &type, STOW_CU_POINTER_MEMORY_TYPE, address));
    if (type != STOW_CU_MEMORY_DEVICE || ordinal != device->info.ordinal)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the buffer is not in this device's memory");
    *bytes = count_mapped(address, enough);
    return STOW_OK;
}

static stow_status pin(stow_pinned *pinned) {
    return STOW_CU(cuMemHostAlloc, &pinned->data, (size_t)pinned->bytes,
                   STOW_CU_HOST_ALLOC_PORTABLE);
}

static void unpin(stow_pinned *pinned) { stow_cu.cuMemFreeHost(pinned->data); }

/* The device's own waits for the legacy default stream, where cuBLAS and plain launches go. */
static stow_status create_queue(stow_device *device, bool is_own, void **queue) {
    (void)device;
    return STOW_CU(cuStreamCreate, queue, is_own ? 0 : STOW_CU_STREAM_NON_BLOCKING);
}

static stow_status check_queue(stow_device *device, void *queue) {
    if ((uintptr_t)queue == STOW_CU_STREAM_PER_THREAD)
        return STOW_FAIL(STOW_ERR_ARGUMENT,
                         "the per-thread default stream is another stream on each "
                         "thread, and the library uses threads of its own; create a stream");
    void *context = NULL;
    STOW_TRY(STOW_CU(cuStreamGetCtx, queue, &context));
    if (context == device->context) return STOW_OK;
    return STOW_FAIL(STOW_ERR_ARGUMENT, "the stream is not of this device's primary context");
}

static void destroy_queue(void *queue) { stow_cu.cuStreamDestroy_v2(queue); }

static stow_status finish(void *queue) { return STOW_CU(cuStreamSynchronize, queue); }

static stow_status zero(void *queue, void *buffer, int64_t bytes) {
    return STOW_CU(cuMemsetD8Async, (uintptr_t)buffer, 0, (size_t)bytes, queue);
}

static stow_cu_side side_of(const stow_rect_side *side) {
    char *address = stow_side_address(side);
    return (stow_cu_side){.memory_type =
                              side->is_host ? STOW_CU_MEMORY_HOST : STOW_CU_MEMORY_DEVICE,
                          .host = side->is_host ? address : NULL,
                          .device = side->is_host ? 0 : (uintptr_t)address,
                          .pitch = (size_t)side->row_pitch,
                          .height = (size_t)(side->slice_pitch / side->row_pitch)};
}

static stow_status copy(void *queue, const stow_rect *rect) {
    stow_cu_copy c = {side_of(&rect->from), side_of(&rect->to), (size_t)rect->width,
                      (size_t)rect->height, (size_t)rect->depth};
    if (c.height > 1 || c.depth > 1) return STOW_CU(cuMemcpy3DAsync_v2, &c, queue);
    if (c.from.host) return STOW_CU(cuMemcpyHtoDAsync_v2, c.to.device, c.from.host, c.width, queue);
    return STOW_CU(cuMemcpyDtoHAsync_v2, c.to.host, c.from.device, c.width, queue);
}

static stow_status record(void *queue, void **event) {
    if (!*event) STOW_TRY(STOW_CU(cuEventCreate, event, STOW_CU_EVENT_DISABLE_TIMING));
    return STOW_CU(cuEventRecord, *event, queue);
}

static stow_status await(void *queue, void *event) {
    return STOW_CU(cuStreamWaitEvent, queue, event, 0);
}

static stow_status poll_event(void *event, bool *is_done) {
    int result = stow_cu.cuEventQuery(event);
    *is_done = result != STOW_CU_NOT_READY;
    return *is_done ? stow_cu_verdict(result, "cuEventQuery") : STOW_OK;
}

static stow_status synchronize(void *event) { return STOW_CU(cuEventSynchronize, event); }

static void destroy_event(void *event) { stow_cu.cuEventDestroy_v2(event); }

const stow_operations stow_cuda = {.discover = stow_cuda_discover,
                                   .library = library,
                                   .open = open_device,
                                   .enter = enter,
                                   .leave = leave,
                                   .allocate = allocate,
                                   .release = release,
                                   .measure = measure,
                                   .pin = pin,
                                   .unpin = unpin,
                                   .create_queue = create_queue,
                                   .check_queue = check_queue,
                                   .destroy_queue = destroy_queue,
                                   .finish = finish,
                                   .zero = zero,
                                   .copy = copy,
                                   .launch = stow_cuda_launch,
                                   .record = record,
                                   .await = await,
                                   .poll = poll_event,
                                   .synchronize = synchronize,
                                   .destroy_event = destroy_event,
                                   .describe_threads = stow_cuda_describe_threads,
                                   .load = stow_cuda_load,
                                   .find_kernel = stow_cuda_find_kernel,
                                   .sharing = &stow_cuda_sharing,
                                   .buffers_are_addresses = true};
