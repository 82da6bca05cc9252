#include "import/meaning.h"

#include "core/numerics/dtype.h"
#include "import/conventions.h"
#include "import/peek.h"

#include <math.h>
#include <string.h>
#include <strings.h>

typedef struct interpreter {
    stow_input *input;
    stow_h5 *h5;
    hid_t dataset;
    stow_dtype in_file;
    stow_meaning *meaning;
} interpreter;

static double as_double(stow_dtype dtype, const void *element) {
    return *stow_as_doubles(dtype, element, 1, (double[2]){0});
}

static const char *element_at(const stow_peeked_numbers *numbers, int i) {
    return (const char *)numbers->packed + i * stow_dtype_size(numbers->dtype);
}

/* Those of the dataset's own dtype are unsigned if the dataset is. */
static stow_peeked_numbers peek(const interpreter *in, const char *key) {
    stow_peeked_numbers numbers = stow_peek_numbers(in->h5, in->dataset, key);
    if (numbers.dtype == in->in_file) numbers.dtype = in->meaning->stored;
    return numbers;
}

static stow_status unusable(const char *key) {
    return STOW_FAIL(STOW_ERR_UNSUPPORTED,
                     "its attribute %s cannot be applied; the option as_stored ignores it", key);
}

/* As NumPy promotes: float32 only if it holds the stored numbers and both attributes. */
static stow_status read_packing(const interpreter *in) {
    static const char *const keys[] = {"scale_factor", "add_offset"};
    stow_meaning *m = in->meaning;
    double *factors[] = {&m->scale, &m->offset};
    bool is_single = m->stored == STOW_F32 || stow_dtype_size(m->stored) <= 2;
    for (int i = 0; i < 2; i++) {
        stow_peeked_numbers given = stow_peek_numbers(in->h5, in->dataset, keys[i]);
        STOW_TRY(in->h5->status);
        if (!stow_peek_has(in->dataset, keys[i])) continue;
        if (given.count != 1) return unusable(keys[i]);
        *factors[i] = as_double(given.dtype, given.packed);
        is_single &= given.dtype == STOW_F32;
    }
    m->is_packed = m->scale != 1 || m->offset != 0;
    if (!m->is_packed) return STOW_OK;
    m->meant = is_single ? STOW_F32 : STOW_F64;
    return stow_dtype_is_real(m->stored) ? STOW_OK : unusable(keys[m->scale == 1]);
}

/* A marker that the dtype cannot hold marks nothing. */
static void add_markers(stow_meaning *m, const stow_peeked_numbers *given) {
    int64_t itemsize = stow_dtype_size(m->stored);
    for (int i = 0; i < given->count; i++) {
        uint64_t *marker = &m->marker[m->markers];
        double value = as_double(given->dtype, element_at(given, i));
        if (given->dtype == m->stored) memcpy(marker, element_at(given, i), (size_t)itemsize);
        m->markers += given->dtype == m->stored || stow_from_double(m->stored, value, marker);
    }
}

static stow_status read_markers(const interpreter *in) {
    stow_meaning *m = in->meaning;
    stow_peeked_numbers fill = peek(in, "_FillValue"), others = peek(in, "missing_value");
    STOW_TRY(in->h5->status);
    if (fill.count != stow_peek_has(in->dataset, "_FillValue")) return unusable("_FillValue");
    if (others.count == 0 && stow_peek_has(in->dataset, "missing_value"))
        return unusable("missing_value");
    /* Bytes have too few values to spare one unasked. */
    if (fill.count == 0 && stow_dtype_size(m->stored) > 1 && m->stored == in->in_file &&
        stow_netcdf_is_variable(in->input, in->in_file))
        m->markers = stow_netcdf_default_fill(m->stored, m->marker);
    add_markers(m, &fill);
    add_markers(m, &others);
    return STOW_OK;
}

/* Packed integers may state their range in the unpacked dtype. */
static void set_bound(stow_meaning *m, int side, const stow_peeked_numbers *given, int i) {
    double bound = as_double(given->dtype, element_at(given, i));
    bool is_unpacked =
        m->is_packed && stow_dtype_is_integer(m->stored) && !stow_dtype_is_integer(given->dtype);
    if ((is_unpacked ? m->meant : m->stored) == STOW_F32) bound = (float)bound;
    (is_unpacked ? m->valid_unpacked : m->valid)[side] = bound;
    m->may_be_missing = true;
}

static void read_range(const interpreter *in) {
    stow_peeked_numbers range = peek(in, "valid_range");
    for (int side = 0; side < 2; side++) {
        stow_peeked_numbers bound = peek(in, side ? "valid_max" : "valid_min");
        if (range.count == 2)
            set_bound(in->meaning, side, &range, side);
        else if (bound.count == 1)
            set_bound(in->meaning, side, &bound, 0);
    }
}

stow_status stow_read_meaning(stow_input *input, bool as_stored, stow_meaning *out) {
    interpreter in = {input, &input->h5, input->dataset.handle, input->spec.dtype, out};
    *out = (stow_meaning){.stored = in.in_file,
                          .meant = in.in_file,
                          .scale = 1,
                          .valid = {-INFINITY, INFINITY},
                          .valid_unpacked = {-INFINITY, INFINITY}};
    if (as_stored || input->npy_file.is_open) return STOW_OK;
    if (stow_dtype_is_signed(in.in_file) &&
        strcasecmp(stow_peek_text(in.h5, in.dataset, "_Unsigned").text, "true") == 0)
        out->stored = out->meant = in.in_file + (STOW_U8 - STOW_I8);
    STOW_TRY(read_packing(&in));
    if (!stow_dtype_is_real(out->stored) || out->stored == STOW_BOOL) return STOW_OK;
    STOW_TRY(read_markers(&in));
    read_range(&in);
    out->may_be_missing |= out->markers > 0;
    return in.h5->status;
}

static void unpack(const stow_meaning *m, int64_t count, double *values) {
    if (m->meant == STOW_F64)
        for (int64_t i = 0; i < count; i++) values[i] = values[i] * m->scale + m->offset;
    else
        for (int64_t i = 0; i < count; i++)
            values[i] = (float)values[i] * (float)m->scale + (float)m->offset;
}

int64_t stow_decode(const stow_meaning *m, const void *elements, int64_t count, double *values,
                    bool *is_missing) {
    const double *stored = stow_as_doubles(m->stored, elements, count, values);
    if (stored != values) memcpy(values, stored, (size_t)count * sizeof *values);
    for (int64_t i = 0; i < count; i++)
        is_missing[i] = (values[i] < m->valid[0]) | (values[i] > m->valid[1]);
    for (int k = 0; k < m->markers; k++) {
        double marker = as_double(m->stored, &m->marker[k]);
        if (stow_dtype_is_wide(m->stored))
            for (int64_t i = 0; i < count; i++)
                is_missing[i] |= ((const uint64_t *)elements)[i] == m->marker[k];
        else if (isnan(marker))
            for (int64_t i = 0; i < count; i++) is_missing[i] |= isnan(values[i]) != 0;
        else
            for (int64_t i = 0; i < count; i++) is_missing[i] |= values[i] == marker;
    }
    if (m->is_packed) unpack(m, count, values);
    int64_t missing = 0;
    for (int64_t i = 0; i < count; i++) {
        is_missing[i] |= (values[i] < m->valid_unpacked[0]) | (values[i] > m->valid_unpacked[1]);
        missing += is_missing[i];
    }
    return missing;
}
