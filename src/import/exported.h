/* An HDF5 file that Stowage wrote is read as a shelf, so that its checksums are checked. */
#ifndef STOW_IMPORT_EXPORTED_H
#define STOW_IMPORT_EXPORTED_H

#include "import/input.h"

/* Sets the input's shelf and what that has stored, if the file and the dataset are Stowage's. */
stow_status stow_exported_open(stow_input *input, hid_t file, const char *path, const char *name);

/* The slab has the dataset's axes. */
stow_status stow_exported_read(const stow_input *input, const stow_view *slab);

#endif
