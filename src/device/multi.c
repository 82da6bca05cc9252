/* Creating multi-device arrays. */
#include "device/multi.h"

#include "core/copy/form.h"

#include <stdlib.h>

static const stow_multi_options defaults;

int stow_device_position(const stow_device_list *list, const stow_device *device) {
    for (int i = 0; i < list->count; i++)
        if (list->devices[i] == device) return i;
    return -1;
}

static stow_status check_count(int count) {
    if (count >= 1 && count <= STOW_MAX_DEVICES) return STOW_OK;
    return STOW_FAIL(STOW_ERR_ARGUMENT, "%d devices: there may be 1 to %d", count,
                     STOW_MAX_DEVICES);
}

static stow_status design(const stow_device_list *devices, const stow_form *form,
                          const stow_multi_options *options, stow_multi_array **out) {
    static const stow_splay equal = {.kind = STOW_SPLAY_EQUAL};
    STOW_TRY(STOW_CHECK_RESERVED(options, "the options"));
    STOW_TRY(check_count(devices->count));
    for (int i = 0; i < devices->count; i++)
        if (!devices->devices[i] || stow_device_position(devices, devices->devices[i]) != i)
            return STOW_FAIL(STOW_ERR_ARGUMENT, "device %d of the list is NULL, or is there twice",
                             i);
    if (!(*out = malloc(sizeof **out))) return STOW_NO_MEMORY();
    **out = (stow_multi_array){.form = *form, .devices = *devices};
    return stow_layout_create(options->splay ? options->splay : &equal, form->ndim, form->shape,
                              form->order, devices->count, &(*out)->layout);
}

static stow_form part_form(const stow_multi_array *array, int position) {
    stow_form form = array->form;
    stow_box box = stow_layout_part(array->layout, position);
    stow_box_shape(form.ndim, &box, form.shape);
    return form;
}

static void place_part(stow_multi_array *array, int position) {
    stow_box box = stow_layout_part(array->layout, position);
    for (int a = 0; a < array->form.ndim; a++)
        array->parts[position]->view.cells.start[a] = box.lo[a];
}

static stow_status keep_if(stow_status status, stow_multi_array **out) {
    if (status == STOW_OK) return status;
    stow_multi_array_destroy(*out);
    *out = NULL;
    return stow_explain(status, "cannot create the multi-device array");
}

static stow_status create(const stow_device_list *devices, const stow_form *form,
                          const stow_view *from, const stow_multi_options *options,
                          stow_multi_array **out) {
    stow_form chosen;
    STOW_TRY(stow_form_choose(form, from, &chosen));
    STOW_TRY(design(devices, &chosen, options, out));
    stow_device_options each = {.allocator = options->allocator};
    for (int i = 0; i < devices->count; i++) {
        stow_form part = part_form(*out, i);
        STOW_TRY(
            stow_device_array_create(devices->devices[i], &part, NULL, &each, &(*out)->parts[i]));
        place_part(*out, i);
    }
    return from ? stow_multi_array_set(*out, from, NULL) : STOW_OK;
}

stow_status stow_multi_array_create(const stow_device_list *devices, const stow_form *form,
                                    const stow_view *from, const stow_multi_options *options,
                                    stow_multi_array **out) {
    STOW_CLEAR_OUT(out);
    STOW_NEED(devices);
    return keep_if(create(devices, form, from, options ? options : &defaults, out), out);
}

static stow_status assemble(int count, stow_device_array *const *parts, const stow_form *form,
                            const stow_multi_options *options, stow_multi_array **out) {
    stow_form resolved;
    stow_device_list devices = {.count = count};
    STOW_TRY(stow_form_resolve(form, &resolved));
    STOW_TRY(check_count(count));
    for (int i = 0; i < count; i++) devices.devices[i] = stow_device_array_view(parts[i]).device;
    STOW_TRY(design(&devices, &resolved, options, out));
    for (int i = 0; i < count; i++) {
        stow_form wanted = part_form(*out, i);
        stow_device_view given = stow_device_array_view(parts[i]);
        if (!STOW_SAME_TYPE(&wanted, &given.cells))
            return STOW_FAIL(STOW_ERR_MISMATCH, "part %d is %s, but the splay gives it %s", i,
                             STOW_TYPE_TEXT(&given.cells), STOW_TYPE_TEXT(&wanted));
        STOW_TRY(stow_device_array_share(parts[i], &given, &(*out)->parts[i]));
        place_part(*out, i);
    }
    return STOW_OK;
}

stow_status stow_multi_array_assemble(int count, stow_device_array *const *parts,
                                      const stow_form *form, const stow_multi_options *options,
                                      stow_multi_array **out) {
    STOW_CLEAR_OUT(out);
    STOW_NEED(parts);
    return keep_if(assemble(count, parts, form, options ? options : &defaults, out), out);
}

void stow_multi_array_destroy(stow_multi_array *array) {
    if (!array) return;
    for (int i = 0; i < array->devices.count; i++) stow_device_array_destroy(array->parts[i]);
    stow_layout_destroy(array->layout);
    free(array);
}

const stow_form *stow_multi_array_form(const stow_multi_array *array) {
    return array ? &array->form : NULL;
}

const stow_device_list *stow_multi_array_devices(const stow_multi_array *array) {
    return array ? &array->devices : NULL;
}

stow_device_array *stow_multi_array_part(const stow_multi_array *array, int position) {
    return array && position >= 0 && position < array->devices.count ? array->parts[position]
                                                                     : NULL;
}
