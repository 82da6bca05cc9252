#include "import/file.h"

#include "import/formats.h"
#include "import/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static stow_held_file *held_files;

stow_path stow_absolute_path(const char *path) {
    stow_path out;
    char *directory = realpath(stow_parent_path(path).text, NULL);
    const char *slash = strrchr(path, '/');
    if (directory)
        snprintf(out.text, sizeof out.text, "%s/%s", directory[1] ? directory : "",
                 slash ? slash + 1 : path);
    else
        snprintf(out.text, sizeof out.text, "%s", path);
    free(directory);
    return out;
}

static stow_held_file *find_by_absolute_path(const char *path) {
    stow_held_file *file = held_files;
    while (file && (file->handle < 0 || strcmp(file->path.text, path) != 0)) file = file->next;
    return file;
}

stow_held_file *stow_find_held_file(const char *path) {
    stow_held_file *file = find_by_absolute_path(path);
    return file || !held_files ? file : find_by_absolute_path(stow_absolute_path(path).text);
}

static hid_t open_hdf5(stow_h5 *h5, const char *path) {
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

hid_t stow_open_foreign_file(stow_h5 *h5, const char *path, stow_file *npy) {
    if (h5->status != STOW_OK) return H5I_INVALID_HID;
    const stow_held_file *held = stow_find_held_file(path);
    if (held) return held->handle;
    stow_file file;
    h5->status = stow_file_open(&file, path, O_RDONLY);
    if (file.error == ENOENT) h5->status = STOW_FAIL(STOW_ERR_NOT_FOUND, "there is no such file");
    if (h5->status == STOW_OK && npy && stow_is_npy(&file)) {
        *npy = file;
        return H5I_INVALID_HID;
    }
    stow_file_drop(&file);
    hid_t handle = h5->status == STOW_OK ? open_hdf5(h5, path) : H5I_INVALID_HID;
    if (handle < 0 && stow_refuse_known_format(path) != STOW_OK) h5->status = STOW_ERR_UNSUPPORTED;
    return handle;
}

stow_path stow_file_of_object(stow_h5 *h5, hid_t object) {
    stow_path path = {""};
    stow_h5_ok(h5, H5Fget_name(object, path.text, sizeof path.text));
    return path;
}

stow_status stow_import_hold(const char *path, stow_held_file **out) {
    STOW_CLEAR_OUT(out);
    STOW_NEED(path);
    stow_held_file *file = calloc(1, sizeof *file);
    if (!file) return STOW_NO_MEMORY();
    stow_h5 h5;
    stow_file npy = {0};
    stow_h5_begin(&h5, STOW_ERR_IO);
    file->path = stow_absolute_path(path);
    file->handle = stow_open_foreign_file(&h5, file->path.text, &npy);
    stow_file_drop(&npy);
    if (file->handle >= 0) H5Iinc_ref(file->handle);
    file->next = held_files;
    held_files = file;
    stow_status status = stow_input_explain(stow_h5_end(&h5), path, NULL);
    if (status == STOW_OK)
        *out = file;
    else
        stow_import_release(file);
    return status;
}

void stow_import_release(stow_held_file *file) {
    if (!file) return;
    stow_h5 h5;
    stow_h5_begin(&h5, STOW_ERR_IO);
    stow_held_file **link = &held_files;
    while (*link != file) link = &(*link)->next;
    *link = file->next;
    if (file->handle >= 0) H5Idec_ref(file->handle);
    stow_h5_end(&h5);
    stow_shelf_discard(file->shelf);
    free(file->dimensions.items);
    free(file);
}
