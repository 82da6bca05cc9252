/* MATLAB 7.3's classes and empty arrays. */
#include "core/base/text.h"
#include "core/geometry/box.h"
#include "import/conventions.h"
#include "import/peek.h"
#include "import/virtual.h"

#include <string.h>

static stow_dtype dtype_of_class(const char *class) {
    if (strcmp(class, "double") == 0 || strcmp(class, "canonical empty") == 0) return STOW_F64;
    if (strcmp(class, "single") == 0) return STOW_F32;
    if (strcmp(class, "logical") == 0) return STOW_U8; /* as the elements are stored */
    for (stow_dtype dtype = STOW_I8; dtype <= STOW_U64; dtype++)
        if (strcmp(class, stow_dtype_name(dtype)) == 0) return dtype;
    return STOW_NO_DTYPE;
}

/* The dataset lists MATLAB's extents. Like those of any other array, they arrive reversed. */
static stow_status describe_empty(stow_input *input, stow_dtype dtype, stow_spec *spec) {
    stow_h5 *h5 = &input->h5;
    int64_t extents[STOW_MAX_DIMS] = {0};
    if (spec->shape[0] > STOW_MAX_DIMS)
        return STOW_FAIL(STOW_ERR_UNSUPPORTED, "it has more than %d dimensions", STOW_MAX_DIMS);
    hid_t all = stow_h5_own(h5, H5Dget_space(input->dataset.handle));
    STOW_TRY(stow_read_selection(h5, &input->dataset, H5T_NATIVE_INT64, all, all, extents));
    *spec = (stow_spec){.dtype = dtype, .ndim = (int)spec->shape[0]};
    bool is_empty = false;
    for (int a = 0; a < spec->ndim; a++) {
        spec->shape[a] = extents[spec->ndim - 1 - a];
        is_empty |= spec->shape[a] == 0;
    }
    return is_empty ? STOW_OK : STOW_FAIL(STOW_ERR_DAMAGED, "it is marked empty, but has cells");
}

stow_status stow_matlab_interpret(stow_input *input, stow_spec *spec) {
    hid_t dataset = input->dataset.handle;
    stow_text class = stow_peek_text(&input->h5, dataset, "MATLAB_class");
    if (!*class.text) return input->h5.status;
    stow_dtype dtype = dtype_of_class(class.text);
    if (dtype == STOW_NO_DTYPE)
        return STOW_FAIL(STOW_ERR_UNSUPPORTED,
                         "it is of MATLAB's class %s, for which there is no dtype",
                         stow_printable(class.text).text);
    bool is_empty = stow_peek_numbers(&input->h5, dataset, "MATLAB_empty").packed[0] != 0;
    return is_empty && spec->ndim == 1 ? describe_empty(input, dtype, spec) : input->h5.status;
}

const char *stow_matlab_group_obstacle(const char *name) {
    if (strcmp(name, "#refs#") != 0 && strcmp(name, "#subsystem#") != 0) return NULL;
    return "it holds the pieces of MATLAB's cells and objects";
}
