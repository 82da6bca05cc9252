#include "import/input.h"

#include "array/handle/spec.h"
#include "shelf/storage/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { DEEPEST_VIRTUAL_DATASET = 8 };

static bool is_readable(const stow_path *path) { return access(path->text, R_OK) == 0; }

/* As HDF5 looks for a linked file, but without trying the working directory. */
static stow_status find_linked_file(const char *parent, const char *link, stow_path *path) {
    snprintf(path->text, sizeof path->text, "%s", link);
    if (*link == '/' && is_readable(path)) return STOW_OK;
    const char *relative = *link == '/' ? strrchr(link, '/') + 1 : link;
    const char *slash = strrchr(parent, '/');
    snprintf(path->text, sizeof path->text, "%.*s%s", slash ? (int)(slash + 1 - parent) : 0, parent,
             relative);
    if (is_readable(path)) return STOW_OK;
    return STOW_FAIL(STOW_ERR_NOT_FOUND, "its data is in %s, which is missing",
                     *link == '/' ? link : path->text);
}

static herr_t check_external_link(const char *parent, const char *group, const char *file,
                                  const char *object, unsigned *flags, hid_t access,
                                  void *context) {
    (void)group, (void)object, (void)access;
    *flags = H5F_ACC_RDONLY;
    stow_h5 *h5 = context;
    stow_path path;
    return STOW_H5_TRY(h5, find_linked_file(parent, file, &path)) == STOW_OK ? 0 : -1;
}

stow_status stow_input_sniff(const char *path, stow_file *file) {
    stow_status status = stow_file_open(file, path, O_RDONLY);
    if (file->error == ENOENT) return STOW_FAIL(STOW_ERR_NOT_FOUND, "there is no such file");
    if (status == STOW_OK && !stow_is_npy(file)) stow_file_drop(file);
    return status;
}

hid_t stow_input_open_hdf5(stow_h5 *h5, const char *path) {
    stow_file file = {0};
    STOW_H5_TRY(h5, stow_input_sniff(path, &file));
    stow_file_drop(&file);
    if (h5->status != STOW_OK) return H5I_INVALID_HID;
    hid_t options = stow_h5_own(h5, H5Pcreate(H5P_FILE_ACCESS));
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && !H5_VERSION_GE(1, 11, 0))
    /* Locks fail on many parallel file systems. HDF5 wants one setting for each file, though, and
     * the caller may have this one open already. */
    hid_t unlocked = stow_h5_own(h5, H5Pcopy(options));
    stow_h5_ok(h5, H5Pset_file_locking(unlocked, false, true));
    hid_t first_try = H5Fopen(path, H5F_ACC_RDONLY, unlocked);
    if (first_try >= 0) return stow_h5_own(h5, first_try);
#endif
    hid_t handle = stow_h5_own(h5, H5Fopen(path, H5F_ACC_RDONLY, options));
    stow_explain(h5->status, "it is not a .npy file, and not a readable HDF5 file");
    return handle;
}

static hid_t open_dataset(stow_h5 *h5, const char *path, const char *name, int depth);

static void check_virtual_sources(stow_h5 *h5, hid_t dataset, int depth) {
    hid_t options = stow_h5_own(h5, H5Dget_create_plist(dataset));
    size_t count = 0;
    if (H5Pget_layout(options) != H5D_VIRTUAL) return;
    stow_path own, link, name, path;
    stow_h5_ok(h5, H5Pget_virtual_count(options, &count));
    stow_h5_ok(h5, H5Fget_name(dataset, own.text, sizeof own.text));
    if (depth > DEEPEST_VIRTUAL_DATASET)
        STOW_H5_TRY(h5, STOW_FAIL(STOW_ERR_UNSUPPORTED, "its virtual datasets nest too deeply"));
    for (size_t i = 0; i < count; i++) {
        if (!stow_h5_ok(h5, H5Pget_virtual_filename(options, i, link.text, sizeof link.text)) ||
            !stow_h5_ok(h5, H5Pget_virtual_dsetname(options, i, name.text, sizeof name.text)))
            return;
        /* With a numbered pattern, the dataset simply ends where its sources do. */
        if (strstr(link.text, "%b") || strstr(name.text, "%b")) continue;
        path = own;
        if (strcmp(link.text, ".") != 0)
            STOW_H5_TRY(h5, find_linked_file(own.text, link.text, &path));
        if (h5->status != STOW_OK) return;
        int64_t mark = h5->handles.count;
        open_dataset(h5, path.text, name.text, depth + 1);
        stow_explain(h5->status, "its source %s:%s", path.text, name.text);
        stow_h5_close_since(h5, mark);
    }
}

/* Only the innermost error tells a name that leads nowhere from one that leads to damage. */
static herr_t note_absence(unsigned position, const H5E_error2_t *error, void *is_absent) {
    if (position == 0) *(bool *)is_absent = error->min_num == H5E_NOTFOUND;
    return 0;
}

static hid_t open_dataset(stow_h5 *h5, const char *path, const char *name, int depth) {
    hid_t file = stow_input_open_hdf5(h5, path);
    hid_t links = stow_h5_own(h5, H5Pcreate(H5P_LINK_ACCESS));
    if (!stow_h5_ok(h5, H5Pset_elink_cb(links, check_external_link, h5))) return H5I_INVALID_HID;
    hid_t object = H5Oopen(file, name, links);
    bool is_absent = false;
    if (object < 0) H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_absence, &is_absent);
    if (is_absent) STOW_H5_TRY(h5, STOW_FAIL(STOW_ERR_NOT_FOUND, "the file has no such dataset"));
    object = stow_h5_own(h5, object);
    if (H5Iget_type(object) != H5I_DATASET)
        STOW_H5_TRY(h5, STOW_FAIL(STOW_ERR_ARGUMENT, "it is a group or a type, not a dataset"));
    if (h5->status == STOW_OK) check_virtual_sources(h5, object, depth);
    return object;
}

static stow_status open_hdf5(stow_input *input, const char *path, const char *name) {
    stow_h5 *h5 = &input->h5;
    if (!*name) {
        stow_input_open_hdf5(h5, path);
        STOW_TRY(h5->status);
        return STOW_FAIL(STOW_ERR_ARGUMENT, "an HDF5 file needs a dataset's name");
    }
    input->dataset = open_dataset(h5, path, name, 0);
    stow_spec spec = {0};
    stow_h5_shape(h5, stow_h5_own(h5, H5Dget_space(input->dataset)), &spec.ndim, spec.shape);
    stow_h5_element element = stow_h5_classify(h5, stow_h5_own(h5, H5Dget_type(input->dataset)));
    if (element.dtype == STOW_NO_DTYPE)
        STOW_H5_TRY(h5, STOW_FAIL(STOW_ERR_UNSUPPORTED, "it holds %s, for which there is no dtype",
                                  element.description));
    input->memory_type = element.memory_type;
    spec.dtype = element.dtype;
    spec.itemsize = element.itemsize;
    STOW_TRY(h5->status);
    return stow_spec_resolve(&spec, &input->spec);
}

static stow_status open_npy(stow_input *input, const char *name) {
    if (*name) return STOW_FAIL(STOW_ERR_NOT_FOUND, "a .npy file has one array, with no name");
    STOW_TRY(stow_npy_read_header(&input->npy_file, &input->npy));
    stow_spec spec = input->npy.spec;
    spec.order = STOW_ROW_MAJOR;
    return stow_spec_resolve(&spec, &input->spec);
}

stow_status stow_input_open(stow_input *input, const char *path, const char *name) {
    *input = (stow_input){0};
    stow_h5 *h5 = &input->h5;
    stow_h5_begin(h5, STOW_ERR_IO);
    if (!name) name = "";
    if (!path || !*path) return h5->status = STOW_FAIL(STOW_ERR_ARGUMENT, "it needs a path");
    STOW_H5_TRY(h5, stow_input_sniff(path, &input->npy_file));
    return STOW_H5_TRY(h5, input->npy_file.is_open ? open_npy(input, name)
                                                   : open_hdf5(input, path, name));
}

stow_status stow_input_close(stow_input *input) {
    stow_file_drop(&input->npy_file);
    return stow_h5_end(&input->h5);
}

stow_status stow_input_explain(stow_status status, const char *path, const char *name) {
    return stow_explain(status, "cannot read %s%s%s", path ? path : "", name && *name ? ":" : "",
                        name ? name : "");
}
