#include "hdf5/h5.h"

#include "core/geometry/box.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Most builds of HDF5 are not thread-safe. Scopes may nest. */
static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void stow_h5_begin(stow_h5 *h5, stow_status blame) {
    pthread_mutex_lock(&mutex);
    *h5 = (stow_h5){.blame = blame};
    errno = 0;
    h5->can_restore_printer = H5Eget_auto2(H5E_DEFAULT, &h5->printer, &h5->printer_data) >= 0;
    if (h5->can_restore_printer) H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

stow_status stow_h5_end(stow_h5 *h5) {
    stow_h5_close_since(h5, 0);
    free(h5->handles.items);
    H5Eclear2(H5E_DEFAULT);
    if (h5->can_restore_printer) H5Eset_auto2(H5E_DEFAULT, h5->printer, h5->printer_data);
    pthread_mutex_unlock(&mutex);
    return h5->status;
}

typedef struct cause {
    bool is_found, is_shortage;
} cause;

/* The innermost entry names the cause, unless it only tells of the search for a filter's plugin. */
static herr_t take_cause(unsigned position, const H5E_error2_t *error, void *context) {
    (void)position;
    cause *c = context;
    if (c->is_found || error->maj_num == H5E_PLUGIN || !error->desc) return 0;
    /* Some versions drop what the filter itself said. */
    const bool is_vague = strcmp(error->desc, "filter returned failure during read") == 0;
    stow_set_message("HDF5 says: %s%s", error->desc,
                     is_vague ? " (a chunk fails its checksum, or does not decompress)" : "");
    c->is_shortage |= error->min_num == H5E_NOSPACE || error->min_num == H5E_CANTALLOC;
    c->is_found = true;
    return 0;
}

/* Without memory HDF5 may not manage to say so, but malloc has. */
bool stow_h5_ok(stow_h5 *h5, int64_t result) {
    if (result < 0 && h5->status == STOW_OK) {
        cause found = {.is_shortage = errno == ENOMEM};
        stow_set_message("HDF5 failed, and does not say why");
        H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_cause, &found);
        h5->status = found.is_shortage ? stow_explain(STOW_ERR_MEMORY, "out of memory") : h5->blame;
    }
    return h5->status == STOW_OK;
}

hid_t stow_h5_own(stow_h5 *h5, hid_t handle) {
    stow_h5_ok(h5, handle);
    if (handle < 0) return handle;
    if (STOW_RESERVE(&h5->handles, h5->handles.count + 1))
        return h5->handles.items[h5->handles.count++] = handle;
    H5Idec_ref(handle);
    STOW_H5_TRY(h5, STOW_NO_MEMORY());
    return H5I_INVALID_HID;
}

void stow_h5_close_since(stow_h5 *h5, int64_t mark) {
    while (h5->handles.count > mark)
        stow_h5_ok(h5, H5Idec_ref(h5->handles.items[--h5->handles.count]));
}

void stow_h5_shape(stow_h5 *h5, hid_t space, int *ndim, int64_t *shape) {
    hsize_t extents[H5S_MAX_RANK] = {0};
    int count = H5Sget_simple_extent_dims(space, extents, NULL);
    *ndim = 0;
    if (!stow_h5_ok(h5, count)) return;
    if (count > STOW_MAX_DIMS) {
        h5->status = STOW_FAIL(STOW_ERR_UNSUPPORTED, "it has %d dimensions; the limit is %d", count,
                               STOW_MAX_DIMS);
        return;
    }
    /* A dataspace with no elements at all, which is not the same as a scalar, is an empty line. */
    *ndim = H5Sget_simple_extent_type(space) == H5S_NULL ? 1 : count;
    for (int a = 0; a < *ndim; a++) shape[a] = (int64_t)extents[a];
}
