#include "import/meaning.h"

#include "core/base/hash.h"
#include "core/numerics/dtype.h"
#include "import/conventions.h"
#include "import/peek.h"

#include <math.h>
#include <stdio.h>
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

/* False unless the dataset's dtype holds the number exactly. */
static bool cast(stow_dtype to, stow_dtype from, const char *number, uint64_t *element) {
    *element = 0;
    if (to == from || (stow_dtype_is_wide(to) && stow_dtype_is_wide(from))) {
        memcpy(element, number, (size_t)stow_dtype_size(to));
        return to == from || *element >> 63 == 0;
    }
    const double value = as_double(from, number);
    return stow_from_double(to, value, element) &&
           (as_double(to, element) == value || isnan(value));
}

/* Gives how many elements of the dataset's dtype an attribute has. As in netCDF4, one that cannot
 * be cast has none, and _Unsigned applies only after the cast. `wanted` is 0 for any count. */
static int read_elements(const interpreter *in, const char *key, int wanted, uint64_t *elements) {
    if (!stow_peek_has(in->dataset, key)) return 0;
    const stow_peeked_numbers given = stow_peek_numbers(in->h5, in->dataset, key);
    const char *flaw = NULL;
    if (wanted && given.count != wanted)
        flaw = wanted == 1 ? "it is not one number" : "it is not two numbers";
    for (int i = 0; i < given.count && !flaw; i++)
        if (!cast(in->in_file, given.dtype, element_at(&given, i), &elements[i]))
            flaw = "the dataset's dtype cannot hold it exactly";
    if (!flaw) return given.count;
    in->meaning->ignored[in->meaning->ignored_count++] = (stow_ignored){key, flaw};
    return 0;
}

/* Bytes have few values to spare, so they have none if filling was turned off. */
static bool has_default_fill(const interpreter *in) {
    if (in->meaning->stored != in->in_file || !stow_netcdf_is_variable(in->input, in->in_file))
        return false;
    H5D_fill_value_t kind = H5D_FILL_VALUE_UNDEFINED;
    stow_h5_ok(in->h5, H5Pfill_value_defined(in->input->dataset.options, &kind));
    return stow_dtype_size(in->in_file) > 1 || kind == H5D_FILL_VALUE_USER_DEFINED;
}

static stow_status check_markers(const interpreter *in, const char *key, int most) {
    const int count = stow_peek_numbers(in->h5, in->dataset, key).count;
    STOW_TRY(in->h5->status);
    return stow_peek_has(in->dataset, key) && (count == 0 || count > most) ? unusable(key)
                                                                           : STOW_OK;
}

static stow_status read_markers(const interpreter *in) {
    stow_meaning *m = in->meaning;
    STOW_TRY(check_markers(in, "_FillValue", 1));
    STOW_TRY(check_markers(in, "missing_value", STOW_MOST_MARKERS));
    m->markers = read_elements(in, "_FillValue", 1, m->marker);
    if (m->markers == 0 && has_default_fill(in))
        m->markers = stow_netcdf_default_fill(m->stored, m->marker);
    m->markers += read_elements(in, "missing_value", 0, m->marker + m->markers);
    return STOW_OK;
}

static void read_range(const interpreter *in) {
    stow_meaning *m = in->meaning;
    uint64_t bounds[2];
    const bool has_range = read_elements(in, "valid_range", 2, bounds) > 0;
    for (int side = 0; side < 2; side++) {
        if (!has_range && !read_elements(in, side ? "valid_max" : "valid_min", 1, &bounds[side]))
            continue;
        m->valid[side] = as_double(m->stored, &bounds[side]);
        m->may_be_missing = true;
    }
}

stow_status stow_read_meaning(stow_input *input, bool as_stored, stow_meaning *out) {
    interpreter in = {input, &input->h5, input->dataset.handle, input->spec.dtype, out};
    *out = (stow_meaning){
        .stored = in.in_file, .meant = in.in_file, .scale = 1, .valid = {-INFINITY, INFINITY}};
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

/* A run may import a record at every step, so what was said lately is not said again. */
void stow_warn_of_ignored(const stow_meaning *m, const char *path, const char *dataset) {
    enum { REMEMBERED = 256 };
    static uint64_t said[REMEMBERED], count;
    if (m->ignored_count == 0) return;
    uint64_t hash = stow_hash(dataset, strlen(dataset), stow_hash_text(path));
    for (int i = 0; i < m->ignored_count; i++)
        hash = stow_hash(m->ignored[i].key, strlen(m->ignored[i].key), hash);
    for (int i = 0; i < REMEMBERED; i++)
        if (said[i] == hash) return;
    said[count++ % REMEMBERED] = hash;
    for (int i = 0; i < m->ignored_count; i++)
        fprintf(stderr, "stowage: warning: attribute %s of %s:%s is ignored, since %s\n",
                m->ignored[i].key, path, dataset, m->ignored[i].reason);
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
    for (int64_t i = 0; i < count; i++) missing += is_missing[i];
    return missing;
}
