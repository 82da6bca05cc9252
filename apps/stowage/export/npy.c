/* NumPy's .npy format, version 1: a header that is a Python dict, and then the packed elements. */
#include "base/element.h"
#include "cells/slabs.h"
#include "export/export.h"
#include "output/outfile.h"
#include "output/say.h"

#include <string.h>

enum { PREAMBLE_BYTES = 10, ALIGNMENT = 64, BATCH = 4096 };

static phrase descriptor(const stow_spec *spec) {
    /* NumPy's letter for a dtype is the first of its name, with two exceptions. */
    char kind = stow_dtype_name(spec->dtype)[0];
    if (spec->dtype == STOW_BF16) return (phrase){"<f4"};
    if (spec->dtype == STOW_OPAQUE) kind = 'V';
    phrase out = {""};
    extend(&out, "%c%c%" PRId64, spec->itemsize == 1 || kind == 'V' ? '|' : '<', kind,
           spec->itemsize);
    return out;
}

static bool write_header(outfile *out, const stow_spec *spec) {
    phrase dict = {""};
    extend(&dict, "{'descr': '%s', 'fortran_order': %s, 'shape': (", descriptor(spec).text,
           spec->order == STOW_COLUMN_MAJOR ? "True" : "False");
    for (int a = 0; a < spec->ndim; a++) extend(&dict, "%s%" PRId64, a ? ", " : "", spec->shape[a]);
    extend(&dict, "%s), }", spec->ndim == 1 ? "," : "");
    while ((PREAMBLE_BYTES + strlen(dict.text) + 1) % ALIGNMENT != 0) extend(&dict, " ");
    extend(&dict, "\n");
    size_t length = strlen(dict.text);
    const uint8_t preamble[PREAMBLE_BYTES] = {
        0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, (uint8_t)length, (uint8_t)(length >> 8)};
    return outfile_write(out, preamble, sizeof preamble) && outfile_write(out, dict.text, length);
}

static bool write_slab(outfile *out, const stow_view *slab) {
    int64_t count = stow_view_count(slab);
    if (slab->dtype != STOW_BF16)
        return outfile_write(out, slab->data, (size_t)(count * slab->itemsize));
    for (int64_t i = 0; i < count;) {
        uint32_t wide[BATCH];
        size_t filled = 0;
        while (filled < BATCH && i < count)
            wide[filled++] = widened_bfloat((const uint16_t *)slab->data + i++);
        if (!outfile_write(out, wide, filled * sizeof *wide)) return false;
    }
    return true;
}

bool export_npy(const item *it, const selection *cells, const char *path) {
    stow_spec spec = it->info.spec;
    spec.ndim = selected_shape(cells, spec.shape);
    outfile out;
    slabs reader;
    if (!outfile_open(path, &out)) return false;
    bool is_written = write_header(&out, &spec);
    for (slabs_begin(&reader, it, cells); is_written && slabs_next(&reader);)
        is_written = write_slab(&out, &reader.view);
    if (!outfile_close(&out, slabs_end(&reader) && is_written)) return false;
    if (spec.dtype == STOW_BF16)
        note("NumPy has no bfloat16, so %s holds float32, with the same values", path);
    return true;
}
