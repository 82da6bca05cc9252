/* The header of NumPy's .npy format, versions 1 to 3. */
#ifndef STOW_IMPORT_NPY_H
#define STOW_IMPORT_NPY_H

#include "shelf/storage/file.h"

#include <stowage/array.h>

typedef struct stow_npy {
    stow_spec spec;      /* dtype, shape and order */
    int64_t offset;      /* of the data */
    int64_t swapped_run; /* each run of so many bytes is reversed; 0 if it is little-endian */
} stow_npy;

bool stow_is_npy(const stow_file *file);

/* Also refuses a file that is too short for its data. */
stow_status stow_npy_read_header(const stow_file *file, stow_npy *npy);

/* Turns data, as the file has it, little-endian. */
void stow_npy_swap(const stow_npy *npy, char *data, int64_t bytes);

#endif
