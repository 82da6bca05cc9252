/* Creating, slicing and destroying device arrays. */
#include "device/array.h"

#include "core/copy/form.h"
#include "core/os/loans.h"
#include "device/failure.h"
#include "device/scratch.h"

#include <stdlib.h>
#include <string.h>

/* Gives the view, with no buffer yet, and the bytes that a buffer needs for it. */
static stow_status lay_out(stow_device *device, const stow_form *form,
                           const stow_device_options *options, stow_device_view *view,
                           int64_t *bytes) {
    STOW_TRY(STOW_CHECK_RESERVED(options, "the options"));
    STOW_TRY(STOW_CHECK_RESERVED(&options->allocator, "the allocator"));
    *view = (stow_device_view){
        .device = device, .offset = options->offset, .cells = stow_form_view(form, NULL)};
    stow_view *cells = &view->cells;
    bool has_strides = false;
    for (int a = 0; a < form->ndim; a++) has_strides |= options->strides[a] != 0;
    if (has_strides)
        memcpy(cells->strides, options->strides, (size_t)form->ndim * sizeof *cells->strides);
    STOW_TRY(stow_check_reach(form->ndim, form->shape, cells->strides));
    int64_t lowest = 0, highest = 0;
    bool is_empty = stow_view_count(cells) == 0;
    if (!is_empty) stow_strides_reach(form->ndim, form->shape, cells->strides, &lowest, &highest);
    if (!is_empty && !stow_strides_nest(form->ndim, form->shape, cells->strides, form->itemsize))
        return STOW_FAIL(STOW_ERR_ARGUMENT, "strides %s, in bytes, make elements of %s overlap",
                         stow_tuple_text(form->ndim, cells->strides).text, STOW_TYPE_TEXT(form));
    if (view->offset < -lowest || view->offset > STOW_MAX_BYTES)
        return STOW_FAIL(STOW_ERR_ARGUMENT,
                         "the offset is %" PRId64 ", and must be from %" PRId64 " to 2^58",
                         view->offset, -lowest);
    *bytes = is_empty ? 0 : view->offset + highest + form->itemsize;
    return STOW_OK;
}

static stow_status new_array(const stow_device_view *view, stow_device_array **out) {
    stow_device_buffer *buffer = malloc(sizeof *buffer);
    if (!buffer || !(*out = malloc(sizeof **out))) {
        free(buffer);
        return STOW_NO_MEMORY();
    }
    *buffer = (stow_device_buffer){.device = view->device, .references = 1};
    **out = (stow_device_array){buffer, *view};
    view->device->buffers++;
    return STOW_OK;
}

static stow_status no_room(const stow_device *device, int64_t bytes, int64_t held) {
    return STOW_FAIL(STOW_ERR_MEMORY,
                     "%s has no room for %" PRId64 " bytes: it has %" PRId64
                     " in all, of which this "
                     "process's arrays hold %" PRId64 ", and takes %" PRId64 " in one buffer",
                     stow_device_text(device).text, bytes, device->info.memory_bytes, held,
                     device->largest_buffer);
}

/* OpenCL may grant what it does not have, and finds out when the buffer is first written. */
static stow_status allocate_own(stow_device_buffer *buffer, int64_t bytes) {
    stow_device *device = buffer->device;
    int64_t held = device->allocated;
    if (bytes > device->largest_buffer || bytes > device->info.memory_bytes - held)
        return no_room(device, bytes, held);
    stow_status status = stow_device_allocate(device, bytes, &buffer->native);
    if (status == STOW_OK) {
        device->allocated += buffer->own_bytes = bytes;
        stow_queue *queue = device->own_queue;
        status = stow_queue_drain(
            queue, STOW_ON_DEVICE(device, zero(queue->native, buffer->native, bytes)));
    }
    return status == STOW_ERR_MEMORY ? no_room(device, bytes, held) : status;
}

static stow_status check_size(stow_device *device, void *buffer, int64_t declared, int64_t needed) {
    int64_t bytes = -1;
    STOW_TRY(stow_device_open(device));
    STOW_TRY(STOW_ON_DEVICE(device, measure(device, buffer, needed, &bytes)));
    if (declared > 0 && (bytes < 0 || declared < bytes)) bytes = declared;
    if (bytes < 0)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the driver cannot tell the buffer's size, so give it");
    if (bytes >= needed) return STOW_OK;
    return STOW_FAIL(STOW_ERR_ARGUMENT,
                     "the buffer has %" PRId64 " bytes, but the array needs %" PRId64, bytes,
                     needed);
}

static stow_status allocate_callers(stow_device_buffer *buffer, const stow_allocator *allocator,
                                    int64_t bytes) {
    stow_device *device = buffer->device;
    STOW_TRY(stow_device_enter(device));
    buffer->native = allocator->allocate(allocator->context, device, bytes);
    if (!buffer->native && stow_loans_recall(STOW_DEVICE_MEMORY))
        buffer->native = allocator->allocate(allocator->context, device, bytes);
    buffer->allocator = *allocator;
    buffer->callers_bytes = bytes;
    STOW_TRY(stow_device_leave(
        device, buffer->native
                    ? STOW_OK
                    : STOW_FAIL(STOW_ERR_MEMORY,
                                "the allocator gave no buffer of %" PRId64 " bytes", bytes)));
    return check_size(device, buffer->native, bytes, bytes);
}

static stow_status keep_if(stow_status status, const char *verb, stow_device_array **out) {
    if (status == STOW_OK) return status;
    stow_device_array_destroy(*out);
    *out = NULL;
    return stow_explain(status, "cannot %s the device array", verb);
}

static const stow_device_options defaults;

static stow_status create(stow_device *device, const stow_form *form, const stow_view *from,
                          const stow_device_options *options, stow_device_array **out) {
    stow_form chosen;
    stow_device_view view;
    int64_t bytes = 0;
    STOW_TRY(stow_form_choose(form, from, &chosen));
    STOW_TRY(lay_out(device, &chosen, options, &view, &bytes));
    STOW_TRY(new_array(&view, out));
    if (bytes == 0) return STOW_OK;
    stow_device_buffer *buffer = (*out)->buffer;
    STOW_TRY(options->allocator.allocate ? allocate_callers(buffer, &options->allocator, bytes)
                                         : allocate_own(buffer, bytes));
    (*out)->view.buffer = buffer->native;
    return from ? stow_device_array_set(*out, from, NULL) : STOW_OK;
}

stow_status stow_device_array_create(stow_device *device, const stow_form *form,
                                     const stow_view *from, const stow_device_options *options,
                                     stow_device_array **out) {
    STOW_CLEAR_OUT(out);
    STOW_NEED(device);
    return keep_if(create(device, form, from, options ? options : &defaults, out), "create", out);
}

static stow_status wrap(stow_device *device, void *buffer, int64_t bytes, const stow_form *form,
                        const stow_device_options *options, stow_device_array **out) {
    stow_form resolved;
    stow_device_view view;
    int64_t needed = 0;
    STOW_TRY(stow_form_resolve(form, &resolved));
    STOW_TRY(lay_out(device, &resolved, options, &view, &needed));
    if (bytes < 0 || (!buffer && needed > 0))
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the buffer is NULL, or its size is negative");
    if (needed > 0) STOW_TRY(check_size(device, buffer, bytes, needed));
    view.buffer = buffer;
    STOW_TRY(new_array(&view, out));
    (*out)->buffer->native = buffer;
    (*out)->buffer->allocator = options->allocator;
    (*out)->buffer->callers_bytes = bytes;
    return STOW_OK;
}

stow_status stow_device_array_wrap(stow_device *device, void *buffer, int64_t bytes,
                                   const stow_form *form, const stow_device_options *options,
                                   stow_device_array **out) {
    STOW_CLEAR_OUT(out);
    STOW_NEED(device);
    return keep_if(wrap(device, buffer, bytes, form, options ? options : &defaults, out), "wrap",
                   out);
}

stow_status stow_device_array_share(const stow_device_array *array, const stow_device_view *view,
                                    stow_device_array **out) {
    if (!(*out = malloc(sizeof **out))) return STOW_NO_MEMORY();
    **out = (stow_device_array){array->buffer, *view};
    array->buffer->references++;
    return STOW_OK;
}

stow_status stow_device_array_slice(const stow_device_array *array, int count,
                                    const stow_slice *slices, stow_device_array **out) {
    STOW_CLEAR_OUT(out);
    STOW_NEED(array);
    stow_device_view part = array->view;
    int64_t offset = 0;
    STOW_TRY(stow_slice_layout(&array->view.cells, count, slices, &part.cells, &offset));
    part.offset += offset;
    return stow_device_array_share(array, &part, out);
}

static void replace_queue(stow_device_buffer *buffer, stow_queue *queue) {
    if (buffer->queue) buffer->queue->is_of_array = false;
    stow_queue_destroy(buffer->queue);
    if (queue) queue->is_of_array = true;
    buffer->queue = queue;
}

stow_status stow_buffer_set_stream(stow_device_buffer *buffer, void *stream) {
    stow_queue *queue = NULL;
    STOW_TRY(stow_queue_wrap(buffer->device, stream, &queue));
    stow_status status = stow_queue_follow(queue, stow_buffer_queue(buffer));
    if (status == STOW_OK)
        replace_queue(buffer, queue);
    else
        stow_queue_destroy(queue);
    return status;
}

static void release(stow_device_buffer *buffer) {
    stow_device *device = buffer->device;
    if (buffer->may_be_busy) stow_keep_failure(stow_device_settle(device));
    replace_queue(buffer, NULL);
    device->allocated -= buffer->own_bytes;
    if (buffer->native && stow_device_enter(device) == STOW_OK) {
        if (buffer->own_bytes > 0) device->ops->release(buffer->native);
        if (buffer->allocator.release)
            buffer->allocator.release(buffer->allocator.context, device, buffer->native,
                                      buffer->callers_bytes);
        device->ops->leave();
    }
    if (--device->buffers == 0) stow_scratch_free_spares(device);
    free(buffer);
}

void stow_device_array_destroy(stow_device_array *array) {
    if (array && --array->buffer->references == 0) release(array->buffer);
    free(array);
}

stow_device_view stow_device_array_view(const stow_device_array *array) {
    return array ? array->view : (stow_device_view){.cells.ndim = 1};
}
