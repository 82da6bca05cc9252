/* The caller's buffers on a shelf, known by the variables that point to them. */
#include "shelf/api/api.h"

#include <stowage/wrap.h>
#include <string.h>

/* The variable's own type is some other pointer. */
static char *target_of(void *const *pointer) {
    char *memory = NULL;
    memcpy(&memory, pointer, sizeof memory);
    return memory;
}

static stow_status describe(const stow_buffer *buffer, stow_view *memory,
                            stow_wrap_options *options) {
    if (!buffer) return STOW_FAIL(STOW_ERR_ARGUMENT, "the buffer is NULL");
    if (buffer->pointer && buffer->data)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the buffer has both a pointer and data");
    STOW_TRY(STOW_CHECK_RESERVED(buffer, "the buffer"));
    STOW_TRY(stow_check_shape(buffer->ndim, buffer->box.hi, 1));
    STOW_TRY(stow_check_box(buffer->ndim, buffer->box.hi, &buffer->box));
    int64_t shape[STOW_MAX_DIMS] = {0};
    options->order = buffer->order;
    options->device = buffer->device;
    for (int a = 0; a < buffer->ndim; a++) {
        options->axis[a] = (stow_axis)STOW_OPEN(buffer->ghosts[a]);
        STOW_TRY(stow_check_axis(&options->axis[a], a));
        if (stow_box_count(buffer->ndim, &buffer->box) > 0)
            shape[a] = buffer->box.hi[a] - buffer->box.lo[a] + 2L * buffer->ghosts[a];
    }
    return stow_view_wrap(buffer->pointer ? target_of(buffer->pointer) : buffer->data,
                          buffer->dtype, buffer->itemsize, buffer->ndim, shape, buffer->order,
                          memory);
}

stow_status stow_shelf_buffer(stow_shelf *shelf, const char *name, const stow_buffer *buffer) {
    STOW_SHELF_ENTER(shelf);
    stow_view memory = {0};
    stow_wrap_options options = {0};
    stow_array *array = NULL;
    stow_status status = stow_agree(shelf->io.team, describe(buffer, &memory, &options));
    if (status == STOW_OK)
        status = stow_array_wrap(shelf->io.team, &memory, &buffer->box, &options, &array);
    if (status != STOW_OK) return stow_shelf_explain(status, shelf, "declare", name);
    status = stow_shelf_add(shelf, name, array);
    if (status != STOW_OK) {
        stow_array_destroy(array);
        return status;
    }
    stow_binding *binding = &STOW_FIND(&shelf->entries, stow_bare_name(name))->binding;
    binding->fixed_buffer = buffer->data;
    binding->pointer = buffer->pointer ? buffer->pointer : &binding->fixed_buffer;
    return STOW_OK;
}
