#include "core/numerics/dtype.h"

#include "core/numerics/numbers.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    int64_t size;
} dtypes[] = {
    [STOW_NO_DTYPE] = {"invalid", 0}, [STOW_BOOL] = {"bool", 1},     [STOW_I8] = {"int8", 1},
    [STOW_I16] = {"int16", 2},        [STOW_I32] = {"int32", 4},     [STOW_I64] = {"int64", 8},
    [STOW_U8] = {"uint8", 1},         [STOW_U16] = {"uint16", 2},    [STOW_U32] = {"uint32", 4},
    [STOW_U64] = {"uint64", 8},       [STOW_F16] = {"float16", 2},   [STOW_BF16] = {"bfloat16", 2},
    [STOW_F32] = {"float32", 4},      [STOW_F64] = {"float64", 8},   [STOW_C64] = {"complex64", 8},
    [STOW_C128] = {"complex128", 16}, [STOW_OPAQUE] = {"opaque", 0}, [STOW_TEXT] = {"text", 1},
};

static size_t row_of(stow_dtype dtype) {
    return (size_t)dtype < sizeof dtypes / sizeof *dtypes ? (size_t)dtype : STOW_NO_DTYPE;
}

int64_t stow_dtype_size(stow_dtype dtype) { return dtypes[row_of(dtype)].size; }

const char *stow_dtype_name(stow_dtype dtype) { return dtypes[row_of(dtype)].name; }

int64_t stow_dtype_alignment(stow_dtype dtype) {
    if (dtype == STOW_OPAQUE) return 1;
    return stow_dtype_size(dtype) / (stow_dtype_is_complex(dtype) ? 2 : 1);
}

stow_status stow_resolve_itemsize(stow_dtype dtype, int64_t itemsize, int64_t *resolved) {
    if (dtype < STOW_BOOL || dtype > STOW_OPAQUE)
        return STOW_FAIL(STOW_ERR_ARGUMENT,
                         "dtype %d is not a type of array element; set one such as STOW_F64",
                         (int)dtype);
    if (dtype == STOW_OPAQUE && (itemsize < 1 || itemsize > STOW_MAX_ITEMSIZE))
        return STOW_FAIL(STOW_ERR_ARGUMENT,
                         "opaque records need an itemsize from 1 to 2^30 bytes, not %" PRId64,
                         itemsize);
    if (dtype != STOW_OPAQUE && itemsize != 0 && itemsize != stow_dtype_size(dtype))
        return STOW_FAIL(STOW_ERR_ARGUMENT, "itemsize is %" PRId64 ", but %s has %" PRId64 " bytes",
                         itemsize, stow_dtype_name(dtype), stow_dtype_size(dtype));
    *resolved = dtype == STOW_OPAQUE ? itemsize : stow_dtype_size(dtype);
    return STOW_OK;
}

static double from_bfloat(uint16_t bits) {
    uint32_t wide = (uint32_t)bits << 16;
    float value;
    memcpy(&value, &wide, sizeof value);
    return value;
}

static double from_bool(uint8_t byte) { return byte != 0; }

#define CONVERT(type, convert)                                                                     \
    for (int64_t i = 0; i < count; i++) buffer[i] = convert(((const type *)elements)[i]);          \
    return buffer

const double *stow_as_doubles(stow_dtype dtype, const void *elements, int64_t count,
                              double *buffer) {
    if (stow_dtype_is_complex(dtype)) count *= 2;
    switch (dtype) {
    case STOW_BOOL: CONVERT(uint8_t, from_bool);
    case STOW_I8: CONVERT(int8_t, (double));
    case STOW_I16: CONVERT(int16_t, (double));
    case STOW_I32: CONVERT(int32_t, (double));
    case STOW_I64: CONVERT(int64_t, (double));
    case STOW_U8: CONVERT(uint8_t, (double));
    case STOW_U16: CONVERT(uint16_t, (double));
    case STOW_U32: CONVERT(uint32_t, (double));
    case STOW_U64: CONVERT(uint64_t, (double));
    case STOW_F16: CONVERT(uint16_t, stow_half_to_double);
    case STOW_BF16: CONVERT(uint16_t, from_bfloat);
    case STOW_F32:
    case STOW_C64: CONVERT(float, (double));
    default: return elements;
    }
}

static bool to_integer(stow_dtype dtype, double value, void *element) {
    bool is_signed = dtype >= STOW_I8 && dtype <= STOW_I64;
    int bits = dtype == STOW_BOOL ? 1 : 8 * (int)stow_dtype_size(dtype) - is_signed;
    double limit = ldexp(1, bits);
    if (!(value >= (is_signed ? -limit : 0) && value < limit) || value != floor(value))
        return false;
    uint64_t wide = is_signed ? (uint64_t)(int64_t)value : (uint64_t)value;
    memcpy(element, &wide, (size_t)stow_dtype_size(dtype)); /* little-endian */
    return true;
}

bool stow_from_double(stow_dtype dtype, double value, void *element) {
    size_t bytes = (size_t)stow_dtype_size(dtype);
    switch (dtype) {
    case STOW_F16:
        memcpy(element, &(uint16_t){stow_round_to_16_bits(value, 10)}, bytes);
        return true;
    case STOW_BF16:
        memcpy(element, &(uint16_t){stow_round_to_16_bits(value, 7)}, bytes);
        return true;
    case STOW_F32:
    case STOW_C64: memcpy(element, (float[2]){(float)value}, bytes); return true;
    case STOW_F64:
    case STOW_C128: memcpy(element, (double[2]){value}, bytes); return true;
    case STOW_OPAQUE: return false;
    default: return to_integer(dtype, value, element);
    }
}

stow_text stow_type_text(stow_dtype dtype, int64_t itemsize, int ndim, const int64_t *shape) {
    stow_text out, extents = stow_tuple_text(ndim, shape);
    if (dtype == STOW_OPAQUE)
        snprintf(out.text, sizeof out.text, "opaque[%" PRId64 "] %.200s", itemsize, extents.text);
    else
        snprintf(out.text, sizeof out.text, "%s %.200s", stow_dtype_name(dtype), extents.text);
    return out;
}
