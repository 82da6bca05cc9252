/* Setting, getting and copying multi-device arrays. Every device's transfer is enqueued before any
 * is waited for. Large ones are enqueued by a thread each, since that alone can take as long as the
 * transfer: when the host packs, and with CUDA when its memory is not pinned. */
#include "core/copy/form.h"
#include "core/os/task.h"
#include "device/failure.h"
#include "device/multi.h"

#include <stdlib.h>

#define LEAST_BYTES_FOR_THREAD STOW_MIB

typedef struct operation {
    stow_task task;
    const stow_multi_array *array;
    int position;
    stow_queue *queue;
    const stow_view *host; /* with `start` zero */
    stow_direction direction;
    const stow_multi_array *source; /* instead of the host */
} operation;

static bool is_first_clone(const stow_multi_array *array, int position) {
    return stow_layout_clone(array->layout, position, 0) == position;
}

static stow_status move_part(void *context) {
    const operation *e = context;
    const stow_device_view *part = &e->array->parts[e->position]->view;
    if (e->direction == STOW_DOWNLOAD && !is_first_clone(e->array, e->position)) return STOW_OK;
    stow_box box = stow_view_box(&part->cells);
    stow_view host = stow_view_of_box(e->host, &box);
    return stow_device_transfer(e->queue, part, &host, e->direction);
}

/* Of clones it reads the one on its own device, if there is one. */
static stow_status copy_part(void *context) {
    const operation *e = context;
    const stow_multi_array *source = e->source;
    const stow_device_view *part = &e->array->parts[e->position]->view;
    const int ndim = source->form.ndim;
    stow_box box = stow_view_box(&part->cells), overlap;
    int local = stow_device_position(&source->devices, part->device);
    stow_box at_hand = stow_layout_part(source->layout, local);
    for (int i = 0; i < source->devices.count; i++) {
        stow_box theirs = stow_layout_part(source->layout, i);
        bool is_read =
            stow_box_equal(ndim, &theirs, &at_hand) ? i == local : is_first_clone(source, i);
        if (!is_read || !stow_box_intersect(ndim, &box, &theirs, &overlap)) continue;
        stow_device_view to = stow_device_view_of_box(part, &overlap);
        stow_device_view from = stow_device_view_of_box(&source->parts[i]->view, &overlap);
        STOW_TRY(stow_device_copy(e->queue, &to, &from, source->parts[i]->buffer->queue));
    }
    return STOW_OK;
}

static stow_status prepare(operation model, stow_queue *const *queues, operation *operations) {
    for (int i = 0; i < model.array->devices.count; i++) {
        operation *e = &operations[i];
        *e = model;
        e->position = i;
        e->task.work = model.source ? copy_part : move_part;
        e->task.context = e;
        if (queues && !queues[i]) return STOW_FAIL(STOW_ERR_ARGUMENT, "queue %d is NULL", i);
        STOW_TRY(
            stow_device_array_begin(model.array->parts[i], queues ? queues[i] : NULL, &e->queue));
    }
    return STOW_OK;
}

static stow_status run(operation *operations, int count, int64_t bytes, bool waits) {
    for (int i = 1; i < count && bytes / count >= LEAST_BYTES_FOR_THREAD; i++)
        (void)stow_task_start(&operations[i].task);
    int failed = -1;
    for (int i = 0; i < count; i++)
        if (stow_task_finish(&operations[i].task) != STOW_OK) failed = i;
    stow_status status = failed >= 0 ? operations[failed].task.status : STOW_OK;
    for (int i = 0; i < count && (waits || failed >= 0); i++)
        status = stow_queue_drain(operations[i].queue, status);
    return stow_keep_device_failure(status);
}

static stow_status run_operations(operation model, stow_queue *const *queues) {
    int count = model.array->devices.count;
    operation *operations = calloc((size_t)count, sizeof *operations);
    stow_status status = operations ? prepare(model, queues, operations) : STOW_NO_MEMORY();
    if (status == STOW_OK)
        status = run(operations, count, stow_form_bytes(&model.array->form), !queues);
    free(operations);
    return status;
}

static stow_status move(const stow_multi_array *array, const stow_view *host,
                        stow_queue *const *queues, stow_direction direction) {
    STOW_TRY(stow_check_host_view(&array->form, host));
    stow_view whole = *host;
    for (int a = 0; a < whole.ndim; a++) whole.start[a] = 0;
    return run_operations((operation){.array = array, .host = &whole, .direction = direction},
                          queues);
}

stow_status stow_multi_array_set(stow_multi_array *to, const stow_view *from,
                                 stow_queue *const *queues) {
    STOW_NEED(to);
    return stow_explain(move(to, from, queues, STOW_UPLOAD), "cannot set the multi-device array");
}

stow_status stow_multi_array_get(const stow_multi_array *from, const stow_view *to,
                                 stow_queue *const *queues) {
    STOW_NEED(from);
    return stow_explain(move(from, to, queues, STOW_DOWNLOAD), "cannot get the multi-device array");
}

stow_status stow_multi_array_get_new(const stow_multi_array *from, stow_queue *const *queues,
                                     stow_view *out) {
    STOW_NEED(out);
    *out = (stow_view){0};
    STOW_NEED(from);
    STOW_TRY(stow_host_view_create(&from->form, out));
    return stow_host_view_keep_if(stow_multi_array_get(from, out, queues), out);
}

static stow_status check_has_devices_of(const stow_multi_array *has, const stow_multi_array *lacks,
                                        const char *which) {
    for (int i = 0; i < has->devices.count; i++)
        if (stow_device_position(&lacks->devices, has->devices.devices[i]) < 0)
            return STOW_FAIL(STOW_ERR_MISMATCH, "their devices differ: only the %s is on %s", which,
                             stow_device_text(has->devices.devices[i]).text);
    return STOW_OK;
}

/* True if no part of `to` needs cells from another device. */
static bool is_local(const stow_multi_array *to, const stow_multi_array *from) {
    for (int i = 0; i < to->devices.count; i++) {
        int local = stow_device_position(&from->devices, to->devices.devices[i]);
        stow_box wanted = stow_layout_part(to->layout, i),
                 at_hand = stow_layout_part(from->layout, local), both;
        if (stow_box_count(to->form.ndim, &wanted) > 0 &&
            !(stow_box_intersect(to->form.ndim, &wanted, &at_hand, &both) &&
              stow_box_equal(to->form.ndim, &both, &wanted)))
            return false;
    }
    return true;
}

static stow_status copy(stow_multi_array *to, const stow_multi_array *from,
                        stow_queue *const *queues) {
    if (!STOW_SAME_TYPE(&to->form, &from->form))
        return STOW_FAIL(STOW_ERR_MISMATCH, "the source is %s, but the destination is %s",
                         STOW_TYPE_TEXT(&from->form), STOW_TYPE_TEXT(&to->form));
    STOW_TRY(check_has_devices_of(to, from, "destination"));
    STOW_TRY(check_has_devices_of(from, to, "source"));
    if (to == from) return STOW_OK;
    /* The host reads other devices' parts through their own queues, so the caller's go first. */
    bool relays = !is_local(to, from);
    for (int i = 0; queues && i < to->devices.count; i++) {
        from->parts[i]->buffer->may_be_busy = true;
        if (relays && queues[i]) STOW_TRY(stow_queue_finish(queues[i]));
    }
    return run_operations((operation){.array = to, .source = from}, queues);
}

stow_status stow_multi_array_copy(stow_multi_array *to, const stow_multi_array *from,
                                  stow_queue *const *queues) {
    STOW_NEED(to);
    STOW_NEED(from);
    return stow_explain(copy(to, from, queues), "cannot copy the multi-device array");
}
