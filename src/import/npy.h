/* The header of a file in NumPy's .npy format, versions 1 to 3. */
#ifndef STOW_IMPORT_NPY_H
#define STOW_IMPORT_NPY_H

#include "core/os/file.h"

#include <stowage/import.h>

bool stow_is_npy(const stow_file *file);

/* Also refuses a file that is too short for its data. */
stow_status stow_npy_read_header(const stow_file *file, stow_npy_header *npy);

#endif
