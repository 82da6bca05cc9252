/* A dataset in somebody else's HDF5 file. */
#ifndef STOW_SHELF_SOURCE_H
#define STOW_SHELF_SOURCE_H

#include "shelf/h5.h"

#include <stowage/array.h>

typedef struct stow_source {
    stow_h5 h5;
    hid_t dataset, memory_type;
    stow_spec spec; /* dtype and shape, row-major */
} stow_source;

/* End the source's scope whatever the status. Refuses a dataset whose data lies in another file
 * that is missing, for which HDF5 would quietly read fill values or some other file. */
stow_status stow_source_open(stow_source *source, const char *path, const char *name);

#endif
