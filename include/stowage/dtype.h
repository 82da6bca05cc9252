/* Element types. Everything here is thread-safe. */
#ifndef STOWAGE_DTYPE_H
#define STOWAGE_DTYPE_H

#include <stdint.h>
#include <stowage/typed.h>
#include <stowage/version.h>

typedef enum stow_dtype {
    STOW_NO_DTYPE = 0,
    STOW_BOOL = 1, /* one byte, 0 or 1 */
    STOW_I8 = 2,
    STOW_I16 = 3,
    STOW_I32 = 4,
    STOW_I64 = 5,
    STOW_U8 = 6,
    STOW_U16 = 7,
    STOW_U32 = 8,
    STOW_U64 = 9,
    STOW_F16 = 10,  /* IEEE binary16 */
    STOW_BF16 = 11, /* the upper half of a float32 */
    STOW_F32 = 12,
    STOW_F64 = 13,
    STOW_C64 = 14,    /* two float32: real, imaginary */
    STOW_C128 = 15,   /* two float64 */
    STOW_OPAQUE = 16, /* a record of `itemsize` bytes, which the library only moves */
    STOW_TEXT = 17    /* UTF-8 bytes; for attributes on a shelf only */
} stow_dtype;

/* Bytes per element; 0 for STOW_OPAQUE and for what is no dtype. */
STOW_API int64_t stow_dtype_size(stow_dtype dtype);

/* The name that NumPy uses, such as "float64"; "invalid" for what is no dtype. */
STOW_API const char *stow_dtype_name(stow_dtype dtype);

#endif
