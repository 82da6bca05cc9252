#include "device/callers.h"

#include "core/copy/form.h"
#include "core/os/pointers.h"

#include <string.h>

static stow_status find_opencl_device(void *stream, stow_device **device) {
    if (!stream)
        return STOW_FAIL(STOW_ERR_ARGUMENT,
                         "an OpenCL buffer needs its command queue, as `stream`");
    void *context = NULL, *native = NULL;
    STOW_TRY(stow_opencl_examine_queue(stream, &context, &native));
    *device = stow_open_device_with(context, native);
    return *device ? STOW_OK : stow_device_adopt_opencl(context, native, device);
}

static stow_status find_cuda_device(int ordinal, stow_device **device) {
    stow_device_list found;
    STOW_TRY(stow_devices_find(STOW_CUDA, &found));
    if (ordinal < 0 || ordinal >= found.count)
        return STOW_FAIL(STOW_ERR_DEVICE, "CUDA cannot say which device the memory is on");
    *device = found.devices[ordinal];
    return STOW_OK;
}

/* Managed memory is the host's too, and counts as that unless the caller says otherwise. */
static stow_status find_device(void *data, const stow_device_memory *where, stow_device **device) {
    if ((unsigned)where->backend > STOW_OPENCL)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "%d is not a back end", (int)where->backend);
    if (where->backend == STOW_OPENCL) return find_opencl_device(where->stream, device);
    const bool is_said = where->backend == STOW_CUDA || where->stream || where->offset;
    const stow_pointer_info info = stow_examine_pointer(data);
    if (info.kind == STOW_POINTS_TO_DEVICE || (is_said && info.kind == STOW_POINTS_TO_MANAGED))
        return find_cuda_device(info.ordinal, device);
    if (!is_said) return STOW_OK;
    return STOW_FAIL(
        STOW_ERR_ARGUMENT,
        "the memory is said to be a device's, but CUDA does not know it as that; for a "
        "cl_mem, set the back end to STOW_OPENCL");
}

stow_status stow_wrap_callers_memory(const stow_view *memory, const stow_device_memory *where,
                                     stow_device_array **out) {
    stow_device *device = NULL;
    *out = NULL;
    STOW_TRY(find_device(memory->data, where, &device));
    if (!device) return STOW_OK;
    const stow_form form = stow_form_of(memory);
    stow_device_options options = {.offset = where->offset};
    memcpy(options.strides, memory->strides, sizeof options.strides);
    char *buffer = memory->data;
    if (device->ops->buffers_are_addresses) { /* negative strides reach below the pointer */
        int64_t lowest = 0, highest = 0;
        stow_strides_reach(memory->ndim, memory->shape, memory->strides, &lowest, &highest);
        buffer += lowest;
        options.offset -= lowest;
    }
    STOW_TRY(stow_device_array_wrap(device, buffer, 0, &form, &options, out));
    return stow_buffer_set_stream((*out)->buffer, where->stream);
}

stow_status stow_rewrap_callers_memory(stow_device_array *array, void *buffer, int64_t alignment) {
    stow_device_view *view = &array->view;
    if (buffer == view->buffer) return STOW_OK;
    if (view->device->ops->buffers_are_addresses &&
        ((uintptr_t)buffer - (uintptr_t)view->buffer) % (uintptr_t)alignment != 0)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "its new buffer is misaligned");
    const stow_form form = stow_form_of(&view->cells);
    stow_device_options options = {.offset = view->offset};
    memcpy(options.strides, view->cells.strides, sizeof options.strides);
    stow_device_array *trial = NULL;
    STOW_TRY(stow_explain(stow_device_array_wrap(view->device, buffer, 0, &form, &options, &trial),
                          "its new buffer"));
    stow_device_array_destroy(trial);
    array->buffer->native = view->buffer = buffer;
    return STOW_OK;
}
