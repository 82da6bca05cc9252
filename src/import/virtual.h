/* Reading a dataset that may be virtual. HDF5 reads a source that it cannot open as fill values,
 * with success, and keeps every source open. So this reads the sources itself, one at a time. */
#ifndef STOW_IMPORT_VIRTUAL_H
#define STOW_IMPORT_VIRTUAL_H

#include "import/storage.h"

/* As H5Dread(). It opens only the sources that the selection touches. */
stow_status stow_read_selection(stow_h5 *h5, const stow_h5_dataset *dataset, hid_t type,
                                hid_t in_memory, hid_t in_file, void *data);

/* Opens every source, and reads none. */
stow_status stow_check_sources(stow_h5 *h5, const stow_h5_dataset *dataset);

#endif
