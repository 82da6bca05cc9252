#include "import/input.h"

#include "array/handle/spec.h"
#include "import/conventions.h"
#include "import/virtual.h"

#include <string.h>

static stow_status open_hdf5(stow_input *input, hid_t file, const char *name) {
    stow_h5 *h5 = &input->h5;
    if (!*name) return STOW_FAIL(STOW_ERR_ARGUMENT, "an HDF5 file needs a dataset's name");
    stow_member member = stow_follow_links(h5, file, name);
    input->dataset = stow_open_dataset(h5, &member);
    stow_netcdf_find_variable(input, &member);
    STOW_TRY(h5->status);
    hid_t dataset = input->dataset.handle;
    stow_spec spec = {0};
    stow_h5_shape(h5, stow_h5_own(h5, H5Dget_space(dataset)), &spec.ndim, spec.shape);
    memcpy(input->stored_shape, spec.shape, sizeof spec.shape);
    stow_h5_element element = stow_h5_classify(h5, stow_h5_own(h5, H5Dget_type(dataset)));
    input->memory_type = element.memory_type;
    spec.dtype = element.dtype;
    spec.itemsize = element.itemsize;
    STOW_TRY(STOW_H5_TRY(h5, stow_matlab_interpret(input, &spec)));
    if (element.dtype == STOW_NO_DTYPE)
        return STOW_FAIL(STOW_ERR_UNSUPPORTED, "it holds %s, for which there is no dtype",
                         element.description);
    stow_netcdf_pad_records(input, &spec);
    STOW_TRY(h5->status);
    STOW_TRY(stow_spec_resolve(&spec, &input->spec));
    return stow_exported_open(h5, &member, dataset, &input->exported);
}

static stow_status open_npy(stow_input *input, const char *name) {
    if (*name) return STOW_FAIL(STOW_ERR_NOT_FOUND, "a .npy file has one array, with no name");
    STOW_TRY(stow_npy_read_header(&input->npy_file, &input->npy));
    const stow_form *form = &input->npy.form;
    stow_spec spec = {.dtype = form->dtype, .ndim = form->ndim, .itemsize = form->itemsize};
    memcpy(spec.shape, form->shape, sizeof spec.shape);
    return stow_spec_resolve(&spec, &input->spec);
}

stow_status stow_input_open(stow_input *input, const char *path, const char *name) {
    *input = (stow_input){0};
    stow_h5 *h5 = &input->h5;
    stow_h5_begin(h5, STOW_ERR_IO);
    if (!name) name = "";
    if (!path || !*path) return h5->status = STOW_FAIL(STOW_ERR_ARGUMENT, "it needs a path");
    hid_t file = stow_open_foreign_file(h5, path, &input->npy_file);
    if (input->npy_file.is_open) return STOW_H5_TRY(h5, open_npy(input, name));
    return STOW_H5_TRY(h5, open_hdf5(input, file, name));
}

stow_status stow_input_check(stow_input *input) {
    if (input->npy_file.is_open) return input->h5.status;
    return stow_check_sources(&input->h5, &input->dataset);
}

stow_status stow_input_close(stow_input *input) {
    stow_file_drop(&input->npy_file);
    stow_exported_close(&input->exported);
    return stow_h5_end(&input->h5);
}

stow_status stow_input_explain(stow_status status, const char *path, const char *name) {
    return stow_explain(status, "cannot read %s%s%s", path ? path : "", name && *name ? ":" : "",
                        name ? name : "");
}
