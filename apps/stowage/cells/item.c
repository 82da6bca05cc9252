#include "cells/item.h"

#include "output/json.h"
#include "output/say.h"

#include <math.h>
#include <string.h>

static void measure(item *it) {
    const stow_spec *spec = &it->info.spec;
    it->count = 1;
    for (int a = 0; a < spec->ndim; a++) {
        if (spec->shape[a] == 0) it->count = 0;
        if (it->geometry.spacing[a] == 0) it->geometry.spacing[a] = 1;
    }
    for (int a = 0; a < spec->ndim; a++) it->count *= spec->shape[a];
    it->bytes = it->count * spec->itemsize;
}

bool find_item(const stow_shelf *shelf, const char *name, item *out) {
    *out = (item){.shelf = shelf, .name = name};
    if (!succeeded(stow_shelf_describe(shelf, name, &out->info)) ||
        !succeeded(stow_shelf_geometry(shelf, name, &out->geometry)))
        return false;
    measure(out);
    return true;
}

item live_item(const stow_viewer *viewer, const char *name) {
    item it = {.viewer = viewer, .name = name, .info.spec = spec_of_form(stow_viewer_form(viewer))};
    measure(&it);
    return it;
}

/* NULL if the dtype has none. */
static const void *not_a_number(stow_dtype dtype) {
    static const uint16_t half = 0x7e00, bfloat = 0x7fc0;
    static const float singles[] = {NAN, NAN};
    static const double doubles[] = {NAN, NAN};
    switch (dtype) {
    case STOW_F16: return &half;
    case STOW_BF16: return &bfloat;
    case STOW_F32:
    case STOW_C64: return singles;
    case STOW_F64:
    case STOW_C128: return doubles;
    default: return NULL;
    }
}

bool read_item(const item *it, const stow_box *box, const stow_view *packed) {
    if (it->shelf) return succeeded(stow_shelf_read(it->shelf, it->name, box, packed));
    const void *blank = not_a_number(packed->dtype);
    if (!blank) memset(packed->data, 0, (size_t)(stow_view_count(packed) * packed->itemsize));
    return (!blank || succeeded(stow_view_fill(packed, packed->dtype, blank))) &&
           succeeded(stow_viewer_read(it->viewer, box, packed));
}

stow_spec spec_of_form(const stow_form *form) {
    stow_spec spec = {
        .dtype = form->dtype, .itemsize = form->itemsize, .ndim = form->ndim, .order = form->order};
    memcpy(spec.shape, form->shape, sizeof spec.shape);
    return spec;
}

int64_t shelf_bytes(const stow_shelf *shelf) {
    int64_t bytes = 0;
    item it; /* a name that cannot be described is reported where it is used */
    for (int64_t i = 0; i < stow_shelf_count(shelf); i++)
        if (stow_shelf_describe(shelf, stow_shelf_name(shelf, i), &it.info) == STOW_OK &&
            find_item(shelf, stow_shelf_name(shelf, i), &it))
            bytes += it.bytes;
    return bytes;
}

int stored_axis(const stow_spec *spec, int position) {
    return spec->order == STOW_COLUMN_MAJOR ? spec->ndim - 1 - position : position;
}

phrase dtype_text(const stow_spec *spec) {
    phrase out = {""};
    extend(&out, "%s", stow_dtype_name(spec->dtype));
    if (spec->dtype == STOW_OPAQUE) extend(&out, "[%" PRId64 "]", spec->itemsize);
    return out;
}

phrase type_text(const stow_spec *spec) {
    phrase out = dtype_text(spec);
    extend(&out, " %s%s", tuple_text(spec->ndim, spec->shape).text,
           spec->order == STOW_COLUMN_MAJOR ? " column-major" : "");
    return out;
}

void json_spec(const stow_spec *spec) {
    json_text("dtype", stow_dtype_name(spec->dtype));
    json_integer("itemsize", spec->itemsize);
    json_integers("shape", spec->ndim, spec->shape);
    json_text("order", spec->order == STOW_COLUMN_MAJOR ? "column-major" : "row-major");
}
