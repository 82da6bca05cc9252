/* Using HDF5 without leaving a trace: nothing is printed, and no handle outlives its scope.
 *
 * The first failure is remembered and later calls fail harmlessly on the invalid handles, so a run
 * of calls needs one check at its end. */
#ifndef STOW_HDF5_H5_H
#define STOW_HDF5_H5_H

#include "core/base/list.h"

#include <hdf5.h>
#include <stowage/dtype.h>

typedef struct stow_h5 {
    stow_status status;
    stow_status blame; /* the status that a failure of HDF5 itself gets */
    STOW_LIST(hid_t) handles;
    bool can_restore_printer;
    H5E_auto2_t printer; /* the caller's, who may use HDF5 too */
    void *printer_data;
} stow_h5;

/* Until its end, which the same thread must call, other threads wait at theirs. */
void stow_h5_begin(stow_h5 *h5, stow_status blame);

/* Closes every handle and gives the first failure. */
stow_status stow_h5_end(stow_h5 *h5);

/* Pass the result of each HDF5 call through one of these. */
hid_t stow_h5_own(stow_h5 *h5, hid_t handle);
bool stow_h5_ok(stow_h5 *h5, int64_t result);

/* Records a failure of the library's own, unless there is an earlier one. */
#define STOW_H5_TRY(h5, call) ((h5)->status = (h5)->status == STOW_OK ? (call) : (h5)->status)

/* Closes the handles that were opened since `h5->handles.count` was `mark`. */
void stow_h5_close_since(stow_h5 *h5, int64_t mark);

/* The type of such elements in memory, which is also their type on a shelf. */
hid_t stow_h5_type(stow_h5 *h5, stow_dtype dtype, int64_t itemsize);

typedef struct stow_h5_element {
    stow_dtype dtype; /* STOW_NO_DTYPE if none can hold the values */
    int64_t itemsize;
    hid_t memory_type;       /* to read with */
    const char *description; /* if there is no dtype: "strings" */
} stow_h5_element;

stow_h5_element stow_h5_classify(stow_h5 *h5, hid_t type);

/* The extents of a dataspace, outermost first. */
void stow_h5_shape(stow_h5 *h5, hid_t space, int *ndim, int64_t *shape);

#endif
