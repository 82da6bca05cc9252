#include "item.h"

#include "json.h"
#include "say.h"

bool find_item(const stow_shelf *shelf, const char *name, item *out) {
    *out = (item){.shelf = shelf, .name = name, .count = 1};
    if (!succeeded(stow_shelf_describe(shelf, name, &out->info)) ||
        !succeeded(stow_shelf_geometry(shelf, name, &out->geometry)))
        return false;
    const stow_spec *spec = &out->info.spec;
    for (int a = 0; a < spec->ndim; a++) {
        if (spec->shape[a] == 0) out->count = 0;
        if (out->geometry.spacing[a] == 0) out->geometry.spacing[a] = 1;
    }
    for (int a = 0; a < spec->ndim; a++) out->count *= spec->shape[a];
    out->bytes = out->count * spec->itemsize;
    return true;
}

int64_t shelf_bytes(const stow_shelf *shelf) {
    int64_t bytes = 0;
    item it;
    for (int64_t i = 0; i < stow_shelf_count(shelf); i++)
        if (find_item(shelf, stow_shelf_name(shelf, i), &it)) bytes += it.bytes;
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

void json_type(const stow_spec *spec) {
    json_text("dtype", stow_dtype_name(spec->dtype));
    json_integer("itemsize", spec->itemsize);
    json_integers("shape", spec->ndim, spec->shape);
    json_text("order", spec->order == STOW_COLUMN_MAJOR ? "column-major" : "row-major");
}
