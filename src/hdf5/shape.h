/* An array as a dataset, whose last axis is always the contiguous one. */
#ifndef STOW_HDF5_SHAPE_H
#define STOW_HDF5_SHAPE_H

#include "array/handle/spec.h"

static inline int64_t stow_spec_bytes(const stow_spec *spec) {
    return spec->itemsize * stow_shape_count(spec->ndim, spec->shape);
}

/* The shape of the dataset: reversed, for a column-major array. */
void stow_file_shape(const stow_spec *spec, int64_t *shape);

/* Refuses a dtype or shape that contradicts what the file has, showing both. */
stow_status stow_check_same_in_file(const stow_spec *in_file, const stow_spec *wanted);

#endif
