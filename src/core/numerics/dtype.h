/* What the library knows about element types. */
#ifndef STOW_CORE_NUMERICS_DTYPE_H
#define STOW_CORE_NUMERICS_DTYPE_H

#include "core/base/error.h"

#include <stowage/dtype.h>

#define STOW_MAX_ITEMSIZE ((int64_t)1 << 30)

/* Checks the dtype of an array and gives its item size. `itemsize` is the caller's, or 0. */
stow_status stow_resolve_itemsize(stow_dtype dtype, int64_t itemsize, int64_t *resolved);

static inline bool stow_dtype_is_complex(stow_dtype dtype) {
    return dtype == STOW_C64 || dtype == STOW_C128;
}
static inline bool stow_dtype_is_real(stow_dtype dtype) {
    return dtype >= STOW_BOOL && dtype <= STOW_F64;
}

static inline bool stow_dtype_is_integer(stow_dtype dtype) {
    return dtype >= STOW_I8 && dtype <= STOW_U64;
}
static inline bool stow_dtype_is_signed(stow_dtype dtype) {
    return dtype >= STOW_I8 && dtype <= STOW_I64;
}

/* The integers that float64 cannot hold. */
static inline bool stow_dtype_is_wide(stow_dtype dtype) {
    return dtype == STOW_I64 || dtype == STOW_U64;
}

/* The dtype of a complex number's parts; any other stays as it is. */
static inline stow_dtype stow_dtype_part(stow_dtype dtype) {
    return dtype == STOW_C64 ? STOW_F32 : dtype == STOW_C128 ? STOW_F64 : dtype;
}

/* The real numbers that C and MPI compute with. */
static inline bool stow_dtype_is_native(stow_dtype dtype) {
    return (dtype >= STOW_I8 && dtype <= STOW_U64) || dtype == STOW_F32 || dtype == STOW_F64;
}

int64_t stow_dtype_alignment(stow_dtype dtype);

/* Converts `count` packed elements of a real dtype, or twice as many parts of a complex one.
 * Returns `buffer`, or `elements` when they are float64 already. */
const double *stow_as_doubles(stow_dtype dtype, const void *elements, int64_t count,
                              double *buffer);

/* Rounds to a floating-point dtype. False if `value` is not one of an integer dtype or of bool. */
bool stow_from_double(stow_dtype dtype, double value, void *element);

/* "float64 (3, 4)" or "opaque[24] (7)" */
stow_text stow_type_text(stow_dtype dtype, int64_t itemsize, int ndim, const int64_t *shape);

/* Of anything with those four members. */
#define STOW_TYPE_TEXT(of)                                                                         \
    (stow_type_text((of)->dtype, (of)->itemsize, (of)->ndim, (of)->shape).text)
#define STOW_SAME_DTYPE(a, b) ((a)->dtype == (b)->dtype && (a)->itemsize == (b)->itemsize)
#define STOW_SAME_TYPE(a, b)                                                                       \
    (STOW_SAME_DTYPE(a, b) && stow_same_shape((a)->ndim, (a)->shape, (b)->ndim, (b)->shape))

#endif
