/* The OpenCL back end. Each device has a context of its own, so that its buffers stay on it. */
#include "device/backend/opencl.h"

#include <stdlib.h>

#define NO_EVENTS 0, NULL, NULL

static void *library(void) { return stow_cl.library; }

static stow_status open_device(stow_device *device) {
    cl_device_id id = device->info.native;
    cl_platform_id platform = NULL;
    cl_int result = CL_SUCCESS;
    STOW_TRY(
        STOW_CL(clGetDeviceInfo, id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL));
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    device->context = stow_cl.clCreateContext(properties, 1, &id, NULL, NULL, &result);
    return stow_cl_verdict(result, "clCreateContext");
}

static stow_status enter(stow_device *device) {
    (void)device;
    return STOW_OK;
}

static void leave(void) {}

static stow_status create_buffer(const stow_device *device, cl_mem_flags flags, int64_t bytes,
                                 void **buffer) {
    cl_int result = CL_SUCCESS;
    *buffer = stow_cl.clCreateBuffer(device->context, CL_MEM_READ_WRITE | flags, (size_t)bytes,
                                     NULL, &result);
    return stow_cl_verdict(result, "clCreateBuffer");
}

static stow_status allocate(stow_device *device, int64_t bytes, void **buffer) {
    return create_buffer(device, 0, bytes, buffer);
}

static void release(void *buffer) { stow_cl.clReleaseMemObject(buffer); }

static stow_status foreign(const char *what) {
    return STOW_FAIL(STOW_ERR_ARGUMENT,
                     "the %s is of another context or device; see stow_device_context() and "
                     "stow_device_adopt_opencl()",
                     what);
}

static stow_status measure(stow_device *device, void *buffer, int64_t enough, int64_t *bytes) {
    (void)enough;
    void *context = NULL;
    size_t size = 0;
    STOW_TRY(STOW_CL(clGetMemObjectInfo, buffer, CL_MEM_CONTEXT, sizeof context, &context, NULL));
    STOW_TRY(STOW_CL(clGetMemObjectInfo, buffer, CL_MEM_SIZE, sizeof size, &size, NULL));
    *bytes = (int64_t)size;
    return context == device->context ? STOW_OK : foreign("buffer");
}

static stow_status create_queue(stow_device *device, bool is_own, void **queue) {
    (void)is_own;
    cl_int result = CL_SUCCESS;
    *queue = stow_cl.clCreateCommandQueue(device->context, device->info.native, 0, &result);
    return stow_cl_verdict(result, "clCreateCommandQueue");
}

/* A mapped buffer that the driver allocated on the host is OpenCL's way to page-locked memory. One
 * that is too large for that is plain memory, which only makes transfers slower. Mapping waits, so
 * it has a queue to itself. */
static stow_status pin(stow_pinned *pinned) {
    stow_device *device = pinned->device;
    if (pinned->bytes > device->largest_buffer)
        return (pinned->data = aligned_alloc(4096, (size_t)pinned->bytes)) ? STOW_OK
                                                                           : STOW_NO_MEMORY();
    cl_int result = CL_SUCCESS;
    void *queue = NULL;
    STOW_TRY(create_queue(device, false, &queue));
    stow_status status =
        create_buffer(device, CL_MEM_ALLOC_HOST_PTR, pinned->bytes, &pinned->token);
    if (status == STOW_OK)
        pinned->data =
            stow_cl.clEnqueueMapBuffer(queue, pinned->token, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                       (size_t)pinned->bytes, NO_EVENTS, &result);
    if (result != CL_SUCCESS) release(pinned->token);
    stow_cl.clReleaseCommandQueue(queue);
    return status == STOW_OK ? stow_cl_verdict(result, "clEnqueueMapBuffer") : status;
}

static void unpin(stow_pinned *pinned) {
    if (!pinned->token) {
        free(pinned->data);
        return;
    }
    void *queue = NULL;
    if (create_queue(pinned->device, false, &queue) == STOW_OK) {
        stow_cl.clEnqueueUnmapMemObject(queue, pinned->token, pinned->data, NO_EVENTS);
        stow_cl.clFinish(queue);
        stow_cl.clReleaseCommandQueue(queue);
    }
    release(pinned->token);
}

static stow_status check_queue(stow_device *device, void *queue) {
    if (!queue) return STOW_FAIL(STOW_ERR_ARGUMENT, "the queue is NULL");
    void *context = NULL, *id = NULL;
    cl_command_queue_properties properties = 0;
    STOW_TRY(stow_opencl_examine_queue(queue, &context, &id));
    STOW_TRY(STOW_CL(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES, sizeof properties,
                     &properties, NULL));
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the queue runs its work out of order");
    return context == device->context && id == device->info.native ? STOW_OK : foreign("queue");
}

static void destroy_queue(void *queue) { stow_cl.clReleaseCommandQueue(queue); }

static stow_status finish(void *queue) { return STOW_CL(clFinish, queue); }

/* Some drivers fill a byte at a time if the pattern is one. */
static stow_status zero(void *queue, void *buffer, int64_t bytes) {
    static const char pattern[128];
    size_t rest = (size_t)bytes % sizeof pattern, bulk = (size_t)bytes - rest;
    if (bulk > 0)
        STOW_TRY(STOW_CL(clEnqueueFillBuffer, queue, buffer, pattern, sizeof pattern, 0, bulk,
                         NO_EVENTS));
    return rest > 0 ? STOW_CL(clEnqueueFillBuffer, queue, buffer, pattern, 1, bulk, rest, NO_EVENTS)
                    : STOW_OK;
}

static stow_status copy_run(void *queue, const stow_rect_side *to, const stow_rect_side *from,
                            size_t bytes) {
    if (from->is_host)
        return STOW_CL(clEnqueueWriteBuffer, queue, to->base, CL_FALSE, (size_t)to->offset, bytes,
                       stow_side_address(from), NO_EVENTS);
    return STOW_CL(clEnqueueReadBuffer, queue, from->base, CL_FALSE, (size_t)from->offset, bytes,
                   stow_side_address(to), NO_EVENTS);
}

#define ORIGIN(side) ((size_t[]){(side)->is_host ? 0 : (size_t)(side)->offset, 0, 0})
#define PITCHES(side) (size_t)(side)->row_pitch, (size_t)(side)->slice_pitch

static stow_status copy_rect(void *queue, const stow_rect_side *to, const stow_rect_side *from,
                             const size_t *region) {
    if (from->is_host)
        return STOW_CL(clEnqueueWriteBufferRect, queue, to->base, CL_FALSE, ORIGIN(to),
                       ORIGIN(from), region, PITCHES(to), PITCHES(from), stow_side_address(from),
                       NO_EVENTS);
    return STOW_CL(clEnqueueReadBufferRect, queue, from->base, CL_FALSE, ORIGIN(from), ORIGIN(to),
                   region, PITCHES(from), PITCHES(to), stow_side_address(to), NO_EVENTS);
}

/* Without the flush a driver may start nothing until somebody waits. */
static stow_status copy(void *queue, const stow_rect *rect) {
    size_t region[] = {(size_t)rect->width, (size_t)rect->height, (size_t)rect->depth};
    STOW_TRY(rect->height > 1 || rect->depth > 1
                 ? copy_rect(queue, &rect->to, &rect->from, region)
                 : copy_run(queue, &rect->to, &rect->from, region[0]));
    return STOW_CL(clFlush, queue);
}

static void destroy_event(void *event) { stow_cl.clReleaseEvent(event); }

/* An event marks one command only, so each record makes a new one. */
static stow_status record(void *queue, void **event) {
    cl_event marker = NULL;
    STOW_TRY(STOW_CL(clEnqueueMarkerWithWaitList, queue, 0, NULL, &marker));
    if (*event) destroy_event(*event);
    *event = marker;
    return STOW_CL(clFlush, queue);
}

static stow_status await(void *queue, void *event) {
    return STOW_CL(clEnqueueBarrierWithWaitList, queue, 1, &(cl_event){event}, NULL);
}

static stow_status poll_event(void *event, bool *is_done) {
    cl_int state = CL_COMPLETE;
    *is_done = true;
    STOW_TRY(STOW_CL(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                     NULL));
    *is_done = state <= CL_COMPLETE;
    return *is_done ? stow_cl_verdict(state, "a queued command") : STOW_OK;
}

static stow_status synchronize(void *event) {
    return STOW_CL(clWaitForEvents, 1, &(cl_event){event});
}

const stow_operations stow_opencl = {.discover = stow_opencl_discover,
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
                                     .launch = stow_opencl_launch,
                                     .record = record,
                                     .await = await,
                                     .poll = poll_event,
                                     .synchronize = synchronize,
                                     .destroy_event = destroy_event,
                                     .describe_threads = stow_opencl_describe_threads,
                                     .load = stow_opencl_load,
                                     .find_kernel = stow_opencl_find_kernel};
