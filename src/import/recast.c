#include "import/recast.h"

#include "core/copy/convert.h"
#include "core/numerics/dtype.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static stow_status check_dtypes(const stow_recaster *r, const stow_spec *in_file,
                                const stow_spec *wanted) {
    const stow_meaning *m = &r->meaning;
    bool is_opaque = m->meant == STOW_OPAQUE || r->to == STOW_OPAQUE;
    bool is_convertible = !is_opaque && stow_can_convert(r->to, m->meant);
    if (is_opaque ? STOW_SAME_DTYPE(in_file, wanted) : m->meant == r->to) return STOW_OK;
    if (is_convertible && (r->may_round || r->to == STOW_F64)) return STOW_OK;
    if (m->meant != in_file->dtype)
        return STOW_FAIL(STOW_ERR_MISMATCH,
                         "its %s numbers stand for %s ones, by %s, but the program has %s; the "
                         "options convert and as_stored choose between them",
                         stow_dtype_name(in_file->dtype), stow_dtype_name(m->meant),
                         m->is_packed ? "scale_factor and add_offset" : "_Unsigned",
                         stow_dtype_name(r->to));
    return STOW_FAIL(STOW_ERR_MISMATCH, "it is stored as %s, but the program has %s%s",
                     STOW_TYPE_TEXT(in_file), STOW_TYPE_TEXT(wanted),
                     is_convertible ? "; the option convert allows that" : "");
}

stow_status stow_recaster_prepare(stow_input *input, const stow_spec *wanted,
                                  const stow_import_options *options, stow_recaster *out) {
    STOW_TRY(stow_read_meaning(input, options->as_stored, &out->meaning));
    out->to = wanted->dtype;
    out->may_round = options->convert;
    STOW_TRY(check_dtypes(out, &input->spec, wanted));
    bool has_nan = out->to >= STOW_F16 && out->to <= STOW_C128;
    out->has_substitute = has_nan || options->missing;
    out->marks_missing =
        out->meaning.may_be_missing && (out->has_substitute || out->to != out->meaning.meant);
    double substitute = options->missing ? *options->missing : NAN;
    if (!out->has_substitute || stow_from_double(out->to, substitute, out->substitute))
        return STOW_OK;
    return STOW_FAIL(STOW_ERR_ARGUMENT, "%s cannot hold %g for the missing cells",
                     stow_dtype_name(out->to), substitute);
}

void stow_recaster_free(stow_recaster *r) {
    free(r->values.items);
    free(r->is_missing.items);
    free(r->converted.items);
}

static stow_status check_exact(const stow_view *cells) {
    for (int64_t i = 0, count = stow_view_count(cells); i < count; i++) {
        uint64_t magnitude = ((const uint64_t *)cells->data)[i];
        if (cells->dtype == STOW_I64 && magnitude >> 63) magnitude = -magnitude;
        if (magnitude != 0 && magnitude >> __builtin_ctzll(magnitude) >> 53)
            return STOW_FAIL(STOW_ERR_MISMATCH,
                             "it holds an %s of magnitude %" PRIu64
                             ", which float64 cannot hold exactly",
                             stow_dtype_name(cells->dtype), magnitude);
    }
    return STOW_OK;
}

static void retype(stow_view *cells, stow_dtype dtype, void *data, stow_order order) {
    cells->data = data;
    cells->dtype = dtype;
    cells->itemsize = stow_dtype_size(dtype);
    stow_packed_strides(cells->ndim, cells->shape, cells->itemsize, order, cells->strides);
}

static void set_missing(const stow_recaster *r, const stow_view *cells, const uint64_t *element) {
    for (int64_t i = 0, count = stow_view_count(cells); i < count; i++)
        if (r->is_missing.items[i])
            memcpy((char *)cells->data + i * cells->itemsize, element, (size_t)cells->itemsize);
}

static stow_status convert(stow_recaster *r, stow_view *cells, stow_order order) {
    if (!r->may_round && stow_dtype_is_wide(cells->dtype)) STOW_TRY(check_exact(cells));
    if (stow_conversion_may_fail(r->to, cells->dtype) &&
        stow_check_convertible(r->to, cells, order) != STOW_OK)
        return STOW_ERR_MISMATCH;
    if (!STOW_RESERVE(&r->converted, stow_view_count(cells) * stow_dtype_size(r->to)))
        return STOW_NO_MEMORY();
    stow_view from = *cells;
    retype(cells, r->to, r->converted.items, order);
    stow_convert_elements(cells, &from, order);
    return STOW_OK;
}

stow_status stow_recast(stow_recaster *r, stow_view *cells, stow_order order) {
    const stow_meaning *m = &r->meaning;
    int64_t count = stow_view_count(cells), missing = 0;
    cells->dtype = m->stored;
    if (m->is_packed || r->marks_missing) {
        if (!STOW_RESERVE(&r->values, count) || !STOW_RESERVE(&r->is_missing, count))
            return STOW_NO_MEMORY();
        missing = stow_decode(m, cells->data, count, r->values.items, r->is_missing.items);
    }
    if (missing > 0 && !r->has_substitute)
        return STOW_FAIL(STOW_ERR_MISMATCH,
                         "it has missing cells, and %s has no NaN; the option missing gives them a "
                         "value",
                         stow_dtype_name(r->to));
    if (m->is_packed) retype(cells, STOW_F64, r->values.items, order);
    if (cells->dtype != r->to) {
        if (missing > 0) set_missing(r, cells, (uint64_t[2]){0}); /* a marker need not fit */
        STOW_TRY(convert(r, cells, order));
    }
    if (missing > 0) set_missing(r, cells, r->substitute);
    return STOW_OK;
}
