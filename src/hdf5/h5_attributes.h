/* Reading an HDF5 object's attributes, whoever wrote them. */
#ifndef STOW_HDF5_H5_ATTRIBUTES_H
#define STOW_HDF5_H5_ATTRIBUTES_H

#include "hdf5/attributes.h"
#include "hdf5/h5.h"

#include <stowage/import.h>

/* Adds those that a shelf can hold to `list`, and tells `skipped`, unless it is NULL, of the rest.
 */
stow_status stow_h5_read_attributes(stow_h5 *h5, hid_t object, stow_attributes *list,
                                    stow_import_visitor *skipped, void *context);

#endif
