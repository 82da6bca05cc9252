/* Dtypes as HDF5 types, spelled as h5py spells them, and back. */
#include "hdf5/h5.h"

#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "A shelf holds the bytes of memory and is little-endian."
#endif

static const struct float_format {
    stow_dtype dtype;
    size_t exponent_bits, fraction_bits;
} float_formats[] = {{STOW_F16, 5, 10}, {STOW_BF16, 8, 7}, {STOW_F32, 8, 23}, {STOW_F64, 11, 52}};

static size_t bias_of(const struct float_format *format) {
    return ((size_t)1 << (format->exponent_bits - 1)) - 1;
}

static hid_t float_type(stow_h5 *h5, stow_dtype dtype) {
    const struct float_format *format = &float_formats[dtype - STOW_F16];
    hid_t type = stow_h5_own(h5, H5Tcopy(dtype == STOW_F64 ? H5T_IEEE_F64LE : H5T_IEEE_F32LE));
    if (stow_dtype_size(dtype) > 2) return type;
    stow_h5_ok(h5, H5Tset_fields(type, 15, format->fraction_bits, format->exponent_bits, 0,
                                 format->fraction_bits));
    stow_h5_ok(h5, H5Tset_size(type, 2));
    stow_h5_ok(h5, H5Tset_ebias(type, bias_of(format)));
    return type;
}

static hid_t integer_type(stow_h5 *h5, stow_dtype dtype) {
    const hid_t types[] = {H5T_STD_I8LE, H5T_STD_I16LE, H5T_STD_I32LE, H5T_STD_I64LE,
                           H5T_STD_U8LE, H5T_STD_U16LE, H5T_STD_U32LE, H5T_STD_U64LE};
    return stow_h5_own(h5, H5Tcopy(types[dtype - STOW_I8]));
}

static hid_t bool_type(stow_h5 *h5) {
    hid_t type = stow_h5_own(h5, H5Tenum_create(H5T_STD_I8LE));
    stow_h5_ok(h5, H5Tenum_insert(type, "FALSE", &(int8_t){0}));
    stow_h5_ok(h5, H5Tenum_insert(type, "TRUE", &(int8_t){1}));
    return type;
}

static const char *const complex_spellings[][2] = {{"r", "i"}, {"real", "imag"}};

static hid_t complex_type(stow_h5 *h5, stow_dtype dtype, const char *const names[2]) {
    size_t half = (size_t)stow_dtype_size(dtype) / 2;
    hid_t type = stow_h5_own(h5, H5Tcreate(H5T_COMPOUND, 2 * half));
    hid_t part = dtype == STOW_C64 ? H5T_IEEE_F32LE : H5T_IEEE_F64LE;
    stow_h5_ok(h5, H5Tinsert(type, names[0], 0, part));
    stow_h5_ok(h5, H5Tinsert(type, names[1], half, part));
    return type;
}

/* Of fixed length: a string of variable length lies in a heap that has no checksum. */
static hid_t text_type(stow_h5 *h5, int64_t bytes) {
    hid_t type = stow_h5_own(h5, H5Tcopy(H5T_C_S1));
    stow_h5_ok(h5, H5Tset_size(type, (size_t)bytes));
    stow_h5_ok(h5, H5Tset_cset(type, H5T_CSET_UTF8));
    return type;
}

hid_t stow_h5_type(stow_h5 *h5, stow_dtype dtype, int64_t itemsize) {
    if (dtype == STOW_BOOL) return bool_type(h5);
    if (dtype <= STOW_U64) return integer_type(h5, dtype);
    if (dtype <= STOW_F64) return float_type(h5, dtype);
    if (dtype <= STOW_C128) return complex_type(h5, dtype, complex_spellings[0]);
    if (dtype == STOW_TEXT) return text_type(h5, itemsize);
    return stow_h5_own(h5, H5Tcreate(H5T_OPAQUE, (size_t)itemsize));
}

static stow_dtype integer_dtype(hid_t type) {
    stow_dtype smallest = H5Tget_sign(type) == H5T_SGN_NONE ? STOW_U8 : STOW_I8;
    for (stow_dtype dtype = smallest; dtype < smallest + 4; dtype++)
        if (H5Tget_size(type) <= (size_t)stow_dtype_size(dtype)) return dtype;
    return STOW_NO_DTYPE;
}

static stow_dtype float_dtype(hid_t type) {
    size_t exponent_bits = 0, fraction_bits = 0;
    if (H5Tget_class(type) != H5T_FLOAT ||
        H5Tget_fields(type, NULL, NULL, &exponent_bits, NULL, &fraction_bits) < 0)
        return STOW_NO_DTYPE;
    for (size_t i = 0; i < sizeof float_formats / sizeof *float_formats; i++) {
        const struct float_format *format = &float_formats[i];
        if (exponent_bits == format->exponent_bits && fraction_bits == format->fraction_bits &&
            H5Tget_ebias(type) == bias_of(format))
            return format->dtype;
    }
    return STOW_NO_DTYPE;
}

static stow_dtype enum_dtype(stow_h5 *h5, hid_t type) {
    if (H5Tget_nmembers(type) == 2 && H5Tequal(type, bool_type(h5)) > 0) return STOW_BOOL;
    return integer_dtype(stow_h5_own(h5, H5Tget_super(type)));
}

static stow_dtype member_dtype(stow_h5 *h5, hid_t type, const char *name) {
    int member = H5Tget_member_index(type, name);
    if (member < 0) return STOW_NO_DTYPE;
    return float_dtype(stow_h5_own(h5, H5Tget_member_type(type, (unsigned)member)));
}

static stow_h5_element classify_compound(stow_h5 *h5, hid_t type) {
    for (int i = 0; i < 2 && H5Tget_nmembers(type) == 2; i++) {
        const char *const *names = complex_spellings[i];
        stow_dtype part = member_dtype(h5, type, names[0]);
        if (part != member_dtype(h5, type, names[1]) || (part != STOW_F32 && part != STOW_F64))
            continue;
        stow_dtype dtype = part == STOW_F32 ? STOW_C64 : STOW_C128;
        return (stow_h5_element){dtype, stow_dtype_size(dtype), complex_type(h5, dtype, names), ""};
    }
    return (stow_h5_element){.description = "compound records"};
}

#if H5_VERSION_GE(2, 0, 0)
/* Only other programs' files have these. A shelf keeps to compounds, which every HDF5 reads. */
static stow_h5_element classify_complex(stow_h5 *h5, hid_t type) {
    switch (float_dtype(stow_h5_own(h5, H5Tget_super(type)))) {
    case STOW_F32: return (stow_h5_element){STOW_C64, 8, H5T_COMPLEX_IEEE_F32LE, ""};
    case STOW_F64: return (stow_h5_element){STOW_C128, 16, H5T_COMPLEX_IEEE_F64LE, ""};
    default: return (stow_h5_element){.description = "complex numbers of an unusual precision"};
    }
}
#endif

static stow_h5_element plain(stow_h5 *h5, stow_dtype dtype, const char *otherwise) {
    if (dtype == STOW_NO_DTYPE) return (stow_h5_element){.description = otherwise};
    return (stow_h5_element){dtype, stow_dtype_size(dtype), stow_h5_type(h5, dtype, 0), ""};
}

stow_h5_element stow_h5_classify(stow_h5 *h5, hid_t type) {
    switch (H5Tget_class(type)) {
    case H5T_INTEGER: return plain(h5, integer_dtype(type), "integers of more than 64 bits");
    case H5T_ENUM: return plain(h5, enum_dtype(h5, type), "enumerations of more than 64 bits");
    case H5T_FLOAT:
        return plain(h5, float_dtype(type), "long double or other unusual floating-point numbers");
    case H5T_COMPOUND: return classify_compound(h5, type);
#if H5_VERSION_GE(2, 0, 0)
    case H5T_COMPLEX: return classify_complex(h5, type);
#endif
    case H5T_OPAQUE: return (stow_h5_element){STOW_OPAQUE, (int64_t)H5Tget_size(type), type, ""};
    case H5T_STRING: return (stow_h5_element){.description = "strings"};
    default: return (stow_h5_element){.description = "elements that are not numbers"};
    }
}
