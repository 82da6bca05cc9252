/* netCDF-4's dimensions, record variables and bookkeeping. */
#include "core/base/sizes.h"
#include "core/numerics/dtype.h"
#include "import/conventions.h"
#include "import/peek.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_scale(stow_h5 *h5, hid_t object) {
    return strcmp(stow_peek_text(h5, object, "CLASS").text, "DIMENSION_SCALE") == 0;
}

static bool is_bare_dimension(stow_h5 *h5, hid_t dataset) {
    static const char mark[] = "This is a netCDF dimension but not a netCDF variable";
    return strncmp(stow_peek_text(h5, dataset, "NAME").text, mark, sizeof mark - 1) == 0;
}

void stow_netcdf_find_variable(stow_input *input, const stow_member *member) {
    stow_h5 *h5 = &input->h5;
    if (!is_bare_dimension(h5, input->dataset.handle)) return;
    stow_path alias;
    snprintf(alias.text, sizeof alias.text, STOW_NETCDF_ALIAS "%.1024s", member->name.text);
    if (H5Lexists(member->group, alias.text, H5P_DEFAULT) <= 0)
        STOW_H5_TRY(h5, STOW_FAIL(STOW_ERR_NOT_FOUND, "it is a netCDF dimension, with no values"));
    stow_member variable = stow_follow_links(h5, member->group, alias.text);
    input->dataset = stow_open_dataset(h5, &variable);
}

static bool has_default_fill(stow_input *input, stow_dtype dtype) {
    uint64_t usual = 0, fill = 0;
    return stow_netcdf_default_fill(dtype, &usual) &&
           H5Pget_fill_value(input->dataset.options, input->memory_type, &fill) >= 0 &&
           fill == usual;
}

bool stow_netcdf_is_variable(stow_input *input, stow_dtype dtype) {
    hid_t dataset = input->dataset.handle;
    if (stow_peek_has(dataset, "_Netcdf4Dimid") || stow_peek_has(dataset, "_Netcdf4Coordinates"))
        return true;
    hid_t root = stow_h5_own(&input->h5, H5Gopen2(dataset, "/", H5P_DEFAULT));
    if (stow_peek_has(root, "_NCProperties") || stow_peek_has(root, "_nc3_strict")) return true;
    /* netCDF before 4.4.1 left neither mark. Others also fill with the greatest integer. */
    if (stow_peek_has(dataset, "DIMENSION_LIST"))
        return stow_peek_has(dataset, "_FillValue") || has_default_fill(input, dtype);
    return !stow_dtype_is_integer(dtype) && has_default_fill(input, dtype);
}

bool stow_netcdf_is_bookkeeping(stow_h5 *h5, hid_t object, const char *key) {
    static const char *const keys[] = {"_Netcdf4Coordinates", "_Netcdf4Dimid", "_NCProperties",
                                       "_nc3_strict", "REFERENCE_LIST"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (strcmp(key, keys[i]) == 0) return true;
    return (strcmp(key, "CLASS") == 0 || strcmp(key, "NAME") == 0) && is_scale(h5, object);
}

bool stow_netcdf_default_fill(stow_dtype dtype, uint64_t *element) {
    int bits = 8 * (int)stow_dtype_size(dtype);
    *element = 0;
    if (dtype == STOW_F32 || dtype == STOW_F64) return stow_from_double(dtype, 0x1.ep122, element);
    if (!stow_dtype_is_integer(dtype)) return false;
    /* One above the least or the very greatest; of 64 bits, one further in. */
    *element = stow_dtype_is_signed(dtype) ? (UINT64_C(1) << (bits - 1)) + 1 + (bits == 64)
                                           : (UINT64_MAX >> (64 - bits)) - (bits == 64);
    return true;
}

static int64_t extent_of(stow_h5 *h5, hid_t dataset, int axis) {
    hsize_t extents[H5S_MAX_RANK] = {0};
    int ndim = H5Sget_simple_extent_dims(stow_h5_own(h5, H5Dget_space(dataset)), extents, NULL);
    return stow_h5_ok(h5, ndim) && axis >= 0 && axis < ndim ? (int64_t)extents[axis] : 0;
}

static hid_t dereference(stow_h5 *h5, hid_t object, const hobj_ref_t *reference) {
    return stow_h5_own(h5, H5Rdereference2(object, H5P_DEFAULT, H5R_OBJECT, reference));
}

/* That of the longest variable along it. */
static int64_t measure_dimension(stow_h5 *h5, hid_t scale) {
    typedef struct user {
        hobj_ref_t dataset;
        int axis;
    } user;
    int64_t length = is_bare_dimension(h5, scale) ? 0 : extent_of(h5, scale, 0);
    if (!stow_peek_has(scale, "REFERENCE_LIST")) return length;
    hid_t list = stow_h5_own(h5, H5Aopen(scale, "REFERENCE_LIST", H5P_DEFAULT));
    hid_t type = stow_h5_own(h5, H5Tcreate(H5T_COMPOUND, sizeof(user)));
    stow_h5_ok(h5, H5Tinsert(type, "dataset", offsetof(user, dataset), H5T_STD_REF_OBJ));
    stow_h5_ok(h5, H5Tinsert(type, "dimension", offsetof(user, axis), H5T_NATIVE_INT));
    int64_t count = H5Sget_simple_extent_npoints(stow_h5_own(h5, H5Aget_space(list)));
    if (!stow_h5_ok(h5, count) || count == 0) return length;
    user *users = calloc((size_t)count, sizeof *users);
    if (!users) h5->status = STOW_NO_MEMORY();
    if (users) stow_h5_ok(h5, H5Aread(list, type, users));
    for (int64_t i = 0; users && i < count && h5->status == STOW_OK; i++) {
        int64_t mark = h5->handles.count;
        hid_t variable = dereference(h5, scale, &users[i].dataset);
        length = stow_max64(length, extent_of(h5, variable, users[i].axis));
        stow_h5_close_since(h5, mark);
    }
    free(users);
    return length;
}

static int64_t length_of_dimension(stow_h5 *h5, hid_t dataset, hobj_ref_t scale) {
    stow_held_file *held = stow_find_held_file(stow_file_of_object(h5, dataset).text);
    for (int64_t i = 0; held && i < held->dimensions.count; i++)
        if (held->dimensions.items[i].scale == scale) return held->dimensions.items[i].length;
    stow_record_dimension found = {scale, measure_dimension(h5, dereference(h5, dataset, &scale))};
    if (held) STOW_H5_TRY(h5, STOW_APPEND(&held->dimensions, found));
    return found.length;
}

static void lengthen_axes(stow_h5 *h5, hid_t dataset, const hsize_t *most, stow_spec *spec) {
    if (most[0] == H5S_UNLIMITED && is_scale(h5, dataset))
        spec->shape[0] = stow_max64(spec->shape[0], measure_dimension(h5, dataset));
    if (!stow_peek_has(dataset, "DIMENSION_LIST")) return;
    hid_t list = stow_h5_own(h5, H5Aopen(dataset, "DIMENSION_LIST", H5P_DEFAULT));
    hid_t type = stow_h5_own(h5, H5Tvlen_create(H5T_STD_REF_OBJ));
    hvl_t scales[STOW_MAX_DIMS] = {0};
    if (H5Sget_simple_extent_npoints(stow_h5_own(h5, H5Aget_space(list))) != spec->ndim ||
        !stow_h5_ok(h5, H5Aread(list, type, scales)))
        return;
    for (int a = 0; a < spec->ndim; a++) {
        if (most[a] == H5S_UNLIMITED && scales[a].len > 0)
            spec->shape[a] = stow_max64(
                spec->shape[a], length_of_dimension(h5, dataset, *(hobj_ref_t *)scales[a].p));
        H5free_memory(scales[a].p);
    }
}

void stow_netcdf_pad_records(stow_input *input, stow_spec *spec) {
    stow_h5 *h5 = &input->h5;
    const stow_h5_dataset *d = &input->dataset;
    if (H5Pget_layout(d->options) != H5D_CHUNKED || spec->itemsize > (int)sizeof input->padding)
        return;
    hsize_t most[H5S_MAX_RANK] = {0};
    stow_h5_ok(h5, H5Sget_simple_extent_dims(stow_h5_own(h5, H5Dget_space(d->handle)), NULL, most));
    bool can_grow = false;
    for (int a = 0; a < spec->ndim; a++) can_grow |= most[a] == H5S_UNLIMITED;
    if (!can_grow || !stow_netcdf_is_variable(input, spec->dtype)) return;
    lengthen_axes(h5, d->handle, most, spec);
    H5D_fill_value_t kind = H5D_FILL_VALUE_UNDEFINED;
    stow_h5_ok(h5, H5Pfill_value_defined(d->options, &kind));
    stow_peeked_numbers marker = stow_peek_numbers(h5, d->handle, "_FillValue");
    if (kind == H5D_FILL_VALUE_USER_DEFINED)
        stow_h5_ok(h5, H5Pget_fill_value(d->options, input->memory_type, input->padding));
    else if (marker.count == 1 && marker.dtype == spec->dtype)
        input->padding[0] = marker.packed[0];
    else
        stow_netcdf_default_fill(spec->dtype, input->padding);
}
