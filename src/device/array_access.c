/* Setting, getting and copying device arrays. */
#include "core/copy/form.h"
#include "device/array.h"
#include "device/failure.h"

#include <stdlib.h>

stow_status stow_device_array_begin(const stow_device_array *array, stow_queue *given,
                                    stow_queue **queue) {
    STOW_TRY(stow_queue_for(array->view.device, given ? given : array->buffer->queue, queue));
    if (given) array->buffer->may_be_busy = true;
    return STOW_OK;
}

stow_status stow_device_array_end(stow_queue *given, stow_queue *queue, stow_status status) {
    return stow_keep_device_failure(given && status == STOW_OK ? status
                                                               : stow_queue_drain(queue, status));
}

stow_status stow_check_host_view(const stow_form *form, const stow_view *host) {
    STOW_TRY(stow_check_view(host));
    if (STOW_SAME_TYPE(form, host)) return STOW_OK;
    return STOW_FAIL(STOW_ERR_MISMATCH, "the array is %s, but the host view is %s",
                     STOW_TYPE_TEXT(form), STOW_TYPE_TEXT(host));
}

stow_status stow_host_view_create(const stow_form *form, stow_view *out) {
    *out = stow_form_view(form, malloc((size_t)stow_form_bytes(form) + 1));
    return out->data ? STOW_OK : STOW_NO_MEMORY();
}

stow_status stow_host_view_keep_if(stow_status status, stow_view *view) {
    if (status == STOW_OK) return status;
    free(view->data);
    view->data = NULL;
    return status;
}

static stow_status move(const stow_device_array *array, const stow_view *host, stow_queue *given,
                        stow_direction direction) {
    stow_queue *queue = NULL;
    stow_form form = stow_form_of(&array->view.cells);
    STOW_TRY(stow_check_host_view(&form, host));
    STOW_TRY(stow_device_array_begin(array, given, &queue));
    return stow_device_array_end(given, queue,
                                 stow_device_transfer(queue, &array->view, host, direction));
}

stow_status stow_device_array_set(stow_device_array *to, const stow_view *from, stow_queue *queue) {
    STOW_NEED(to);
    return stow_explain(move(to, from, queue, STOW_UPLOAD), "cannot set the device array");
}

stow_status stow_device_array_get(const stow_device_array *from, const stow_view *to,
                                  stow_queue *queue) {
    STOW_NEED(from);
    return stow_explain(move(from, to, queue, STOW_DOWNLOAD), "cannot get the device array");
}

stow_status stow_device_array_get_new(const stow_device_array *from, stow_queue *queue,
                                      stow_view *out) {
    STOW_NEED(out);
    *out = (stow_view){0};
    STOW_NEED(from);
    stow_form form = stow_form_of(&from->view.cells);
    STOW_TRY(stow_host_view_create(&form, out));
    return stow_host_view_keep_if(stow_device_array_get(from, out, queue), out);
}

static stow_status copy(stow_device_array *to, const stow_device_array *from, stow_queue *given) {
    const stow_view *into = &to->view.cells, *out_of = &from->view.cells;
    if (!STOW_SAME_TYPE(into, out_of))
        return STOW_FAIL(STOW_ERR_MISMATCH, "the source is %s, but the destination is %s",
                         STOW_TYPE_TEXT(out_of), STOW_TYPE_TEXT(into));
    stow_queue *queue = NULL;
    STOW_TRY(stow_device_array_begin(to, given, &queue));
    if (given) from->buffer->may_be_busy = true;
    return stow_device_array_end(
        given, queue, stow_device_copy(queue, &to->view, &from->view, from->buffer->queue));
}

stow_status stow_device_array_copy(stow_device_array *to, const stow_device_array *from,
                                   stow_queue *queue) {
    STOW_NEED(to);
    STOW_NEED(from);
    return stow_explain(copy(to, from, queue), "cannot copy the device array");
}
