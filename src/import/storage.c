#include "import/storage.h"

#include "core/base/text.h"
#include "import/caps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define RAW_PREFIX "HDF5_EXTFILE_PREFIX"

static size_t itemsize_of(stow_h5 *h5, const stow_h5_dataset *d) {
    return H5Tget_size(stow_h5_own(h5, H5Dget_type(d->handle)));
}

static stow_status check_filters(stow_h5 *h5, const stow_h5_dataset *d) {
    int count = H5Pget_nfilters(d->options);
    if (count <= 0) return STOW_OK;
    for (unsigned i = 0; i < (unsigned)count; i++) {
        char name[64] = "";
        H5Z_filter_t filter =
            H5Pget_filter2(d->options, i, NULL, NULL, NULL, sizeof name - 1, name, NULL);
        if (!stow_h5_ok(h5, filter)) return h5->status;
        if (H5Zfilter_avail(filter) <= 0)
            return STOW_FAIL(STOW_ERR_UNSUPPORTED,
                             "it needs HDF5's filter %d (%s), which is not installed; "
                             "HDF5_PLUGIN_PATH can name its directory",
                             filter, *name ? stow_printable(name).text : "unnamed");
    }
    hsize_t chunk[H5S_MAX_RANK];
    double bytes = (double)itemsize_of(h5, d);
    for (int a = H5Pget_chunk(d->options, H5S_MAX_RANK, chunk) - 1; a >= 0; a--)
        bytes *= (double)chunk[a];
    if (bytes <= STOW_LARGEST_FILTERED_CHUNK) return STOW_OK;
    return STOW_FAIL(STOW_ERR_UNSUPPORTED,
                     "its filtered chunks have %.0f bytes; the limit is %d, and h5repack can make "
                     "them smaller",
                     bytes, STOW_LARGEST_FILTERED_CHUNK);
}

/* HDF5 looks for all of a dataset's raw files in one directory: that of the first relative name. */
static stow_status find_raw_file(const char *parent, const char *name, stow_path *directory,
                                 stow_path *path) {
    const char *prefix = getenv(RAW_PREFIX);
    if (*name != '/' && !*directory->text) {
        STOW_TRY(stow_find_linked_file(parent, name, RAW_PREFIX, directory));
        directory->text[strlen(directory->text) - strlen(name)] = '\0';
        /* The variable overrules the caller, so a file that is elsewhere is of no use. */
        if (prefix && *prefix && *prefix != '$')
            snprintf(directory->text, sizeof directory->text, "%s/", prefix);
    }
    int length =
        snprintf(path->text, sizeof path->text, "%s%s", *name == '/' ? "" : directory->text, name);
    return length < (int)sizeof path->text
               ? STOW_OK
               : STOW_FAIL(STOW_ERR_UNSUPPORTED, "the path of its raw file is too long");
}

/* HDF5 reads zeros past the end of a raw file. */
static stow_status check_raw_files(stow_h5 *h5, const stow_h5_dataset *d, stow_path *directory) {
    stow_path parent = stow_file_of_object(h5, d->handle), path;
    hsize_t left = (hsize_t)H5Sget_simple_extent_npoints(stow_h5_own(h5, H5Dget_space(d->handle))) *
                   itemsize_of(h5, d);
    for (int i = 0; i < H5Pget_external_count(d->options) && left > 0; i++) {
        stow_path name = {""};
        off_t offset = 0;
        hsize_t bytes = 0;
        if (!stow_h5_ok(h5, H5Pget_external(d->options, (unsigned)i, sizeof name.text - 1,
                                            name.text, &offset, &bytes)))
            return h5->status;
        STOW_TRY(find_raw_file(parent.text, name.text, directory, &path));
        struct stat about;
        if (stat(path.text, &about) != 0 || !S_ISREG(about.st_mode))
            return STOW_FAIL(STOW_ERR_NOT_FOUND,
                             "its data is in %s, which is missing or no regular file", path.text);
        if (bytes > left) bytes = left;
        if (offset < 0 || offset > about.st_size || bytes > (hsize_t)(about.st_size - offset))
            return STOW_FAIL(
                STOW_ERR_DAMAGED,
                "its data is in %s, which is truncated: it needs %ju bytes, but has %jd", path.text,
                (uintmax_t)(bytes + (hsize_t)offset), (intmax_t)about.st_size);
        left -= bytes;
    }
    return h5->status;
}

stow_h5_dataset stow_open_dataset(stow_h5 *h5, const stow_member *member) {
    stow_h5_dataset d = {H5I_INVALID_HID, H5I_INVALID_HID};
    if (h5->status != STOW_OK) return d;
    int64_t mark = h5->handles.count;
    d.handle = stow_h5_own(h5, H5Oopen(member->group, member->name.text, H5P_DEFAULT));
    if (H5Iget_type(d.handle) != H5I_DATASET)
        STOW_H5_TRY(h5, STOW_FAIL(STOW_ERR_ARGUMENT, "it is a group or a type, not a dataset"));
    d.options = stow_h5_own(h5, H5Dget_create_plist(d.handle));
    STOW_H5_TRY(h5, check_filters(h5, &d));
    if (h5->status != STOW_OK || H5Pget_external_count(d.options) <= 0) return d;

    /* Only opening can tell HDF5 to look there, and not in the working directory. */
    stow_path directory = {""};
    if (STOW_H5_TRY(h5, check_raw_files(h5, &d, &directory)) != STOW_OK) return d;
    stow_h5_close_since(h5, mark);
    hid_t access = stow_h5_own(h5, H5Pcreate(H5P_DATASET_ACCESS));
    stow_h5_ok(h5, H5Pset_efile_prefix(access, directory.text));
    d.handle = stow_h5_own(h5, H5Dopen2(member->group, member->name.text, access));
    d.options = stow_h5_own(h5, H5Dget_create_plist(d.handle));
    return d;
}
