#include "hdf5/shape.h"

#include "core/numerics/dtype.h"

static const char *const orders[] = {"row-major", "column-major"};

void stow_file_shape(const stow_spec *spec, int64_t *shape) {
    for (int depth = 0; depth < spec->ndim; depth++)
        shape[depth] = spec->shape[stow_nested_axis(spec->order, spec->ndim, depth)];
}

stow_status stow_check_same_in_file(const stow_spec *in_file, const stow_spec *wanted) {
    int64_t has[STOW_MAX_DIMS] = {0}, wants[STOW_MAX_DIMS] = {0};
    stow_file_shape(in_file, has);
    stow_file_shape(wanted, wants);
    const bool fits = stow_same_shape(in_file->ndim, has, wanted->ndim, wants);
    if (fits && STOW_SAME_DTYPE(in_file, wanted)) return STOW_OK;
    if (in_file->order == wanted->order)
        return STOW_FAIL(STOW_ERR_MISMATCH, "it is stored as %s, but the program has %s",
                         STOW_TYPE_TEXT(in_file), STOW_TYPE_TEXT(wanted));
    return STOW_FAIL(STOW_ERR_MISMATCH, "it is stored as %s %s, but the program has %s %s; %s",
                     orders[in_file->order], STOW_TYPE_TEXT(in_file), orders[wanted->order],
                     STOW_TYPE_TEXT(wanted),
                     fits ? "only the dtypes differ" : "the other order needs the shape reversed");
}
