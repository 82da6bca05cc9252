/* Reading a source in slabs that suit its layout. */
#include "core/copy/view.h"
#include "import/input.h"
#include "import/virtual.h"

#include <stdlib.h>
#include <string.h>

#define SLAB_BYTES (8 * STOW_MIB)

enum { MOST_CHUNKS_PER_SLAB = 1024 }; /* HDF5 spends kilobytes on each chunk of a read */

/* A column-major file is transposed in slabs about this deep, for long runs on both sides. */
enum { TRANSPOSED_RUN = 1024 };

typedef struct scanner {
    stow_input *input;
    stow_box box;
    int64_t unit[STOW_MAX_DIMS], slab[STOW_MAX_DIMS];
    char *raw;
    stow_slab_taker *take;
    void *context;
} scanner;

/* Whole chunks, so that none is decompressed twice. Returns how many may go in a slab. */
static int64_t choose_hdf5_unit(scanner *s, int64_t elements) {
    hid_t options = s->input->dataset.options;
    hsize_t chunk[STOW_MAX_DIMS];
    int ndim = s->input->spec.ndim;
    if (H5Pget_layout(options) == H5D_CHUNKED && H5Pget_chunk(options, ndim, chunk) == ndim) {
        for (int a = 0; a < ndim; a++) s->unit[a] = stow_max64((int64_t)chunk[a], 1);
        int64_t chunks = elements / stow_shape_count(ndim, s->unit);
        if (chunks > 0 || H5Pget_nfilters(options) > 0)
            return stow_min64(stow_max64(chunks, 1), MOST_CHUNKS_PER_SLAB);
    }
    for (int a = 0; a < STOW_MAX_DIMS; a++) s->unit[a] = 1;
    return elements;
}

static int64_t choose_npy_unit(scanner *s, int64_t elements) {
    const stow_form *spec = &s->input->npy.form;
    int64_t run = spec->order == STOW_COLUMN_MAJOR ? stow_min64(TRANSPOSED_RUN, elements) : 1;
    for (int a = 0; a < spec->ndim; a++) {
        s->unit[a] = stow_min64(run, spec->shape[a]);
        run /= s->unit[a];
    }
    return elements / stow_shape_count(spec->ndim, s->unit);
}

/* Returns the most elements that a slab holds. */
static int64_t choose_slab(scanner *s) {
    int64_t most = stow_max64(SLAB_BYTES / stow_max64(s->input->spec.itemsize, 8), 1);
    const int ndim = s->input->spec.ndim;
    int64_t units = (s->input->npy_file.is_open ? choose_npy_unit : choose_hdf5_unit)(s, most);
    int64_t elements = 1;
    for (int a = ndim - 1; a >= 0; a--) {
        int64_t extent = s->box.hi[a] - s->box.lo[a], span = s->box.lo[a] % s->unit[a] + extent;
        int64_t taken = stow_min64(units, stow_divide_up(span, s->unit[a]));
        s->slab[a] = taken * s->unit[a];
        units /= taken;
        elements *= stow_min64(s->slab[a], extent);
    }
    return elements;
}

static void pad(const stow_input *input, const stow_view *slab) {
    for (int64_t i = 0, count = stow_view_count(slab); i < count; i++)
        memcpy((char *)slab->data + i * slab->itemsize, input->padding, (size_t)slab->itemsize);
}

static stow_status read_hdf5(stow_input *input, const stow_view *slab) {
    stow_h5 *h5 = &input->h5;
    int64_t mark = h5->handles.count, stored = 1;
    hsize_t start[STOW_MAX_DIMS] = {0}, count[STOW_MAX_DIMS] = {0}, shape[STOW_MAX_DIMS] = {1};
    for (int a = 0; a < slab->ndim; a++) {
        int64_t left = stow_max64(input->stored_shape[a] - slab->start[a], 0);
        start[a] = (hsize_t)slab->start[a];
        shape[a] = (hsize_t)slab->shape[a];
        count[a] = (hsize_t)stow_min64(slab->shape[a], left);
        stored *= (int64_t)count[a];
    }
    /* HDF5 leaves the buffer alone where a dataset with no fill value was never written. */
    memset(slab->data, 0, (size_t)(stow_view_count(slab) * slab->itemsize));
    if (stored < stow_view_count(slab)) pad(input, slab);
    if (stored == 0) return h5->status;
    hid_t in_file = stow_h5_own(h5, H5Dget_space(input->dataset.handle));
    hid_t in_memory = stow_h5_own(h5, H5Screate_simple(slab->ndim ? slab->ndim : 1, shape, NULL));
    if (slab->ndim > 0)
        stow_h5_ok(h5, H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL));
    if (stored < stow_view_count(slab))
        stow_h5_ok(h5, H5Sselect_hyperslab(in_memory, H5S_SELECT_SET, (hsize_t[STOW_MAX_DIMS]){0},
                                           NULL, count, NULL));
    stow_read_selection(h5, &input->dataset, input->memory_type, in_memory, in_file, slab->data);
    stow_h5_close_since(h5, mark);
    return h5->status;
}

static stow_status read_npy_run(void *context, int64_t offset, void *data, int64_t bytes) {
    const stow_input *input = context;
    return stow_file_read(&input->npy_file, data, bytes, input->npy.offset + offset);
}

static stow_status read_npy(stow_input *input, const stow_view *slab) {
    stow_spec in_file = input->spec;
    in_file.order = input->npy.form.order;
    STOW_TRY(stow_move_slab(&in_file, slab, read_npy_run, input));
    stow_npy_swap(&input->npy, slab->data, stow_view_count(slab) * slab->itemsize);
    return STOW_OK;
}

static stow_status read_slab(scanner *s, const stow_box *box) {
    const stow_spec *spec = &s->input->spec;
    stow_view slab = {s->raw, spec->dtype, spec->ndim, .itemsize = spec->itemsize};
    stow_box_shape(spec->ndim, box, slab.shape);
    memcpy(slab.start, box->lo, sizeof slab.start);
    stow_packed_strides(slab.ndim, slab.shape, slab.itemsize, s->input->npy.form.order,
                        slab.strides);
    STOW_TRY(s->input->npy_file.is_open  ? read_npy(s->input, &slab)
             : s->input->exported.stored ? stow_exported_read(&s->input->exported, &slab)
                                         : read_hdf5(s->input, &slab));
    return s->take(s->context, &slab);
}

static stow_status read_slabs(scanner *s, int a, stow_box *box) {
    if (a >= s->input->spec.ndim) return read_slab(s, box);
    int64_t first = s->box.lo[a], end = s->box.hi[a];
    for (int64_t at = first - first % s->unit[a]; at < end; at += s->slab[a]) {
        box->lo[a] = stow_max64(at, first);
        box->hi[a] = stow_min64(at + s->slab[a], end);
        STOW_TRY(read_slabs(s, a + 1, box));
    }
    return STOW_OK;
}

stow_status stow_input_scan(stow_input *input, const stow_box *box, stow_slab_taker *take,
                            void *context) {
    if (stow_box_count(input->spec.ndim, box) == 0) return STOW_OK;
    scanner s = {input, *box, .take = take, .context = context};
    for (int a = 0; a < STOW_MAX_DIMS; a++) s.unit[a] = 1;
    s.raw = malloc((size_t)(choose_slab(&s) * input->spec.itemsize));
    stow_status status = s.raw ? read_slabs(&s, 0, &(stow_box){{0}, {0}}) : STOW_NO_MEMORY();
    free(s.raw);
    return status;
}

stow_status stow_move_slab(const stow_spec *whole, const stow_view *slab, stow_run_mover *move,
                           void *context) {
    int64_t run = 1, index[STOW_MAX_DIMS];
    for (int depth = whole->ndim - 1; depth >= 0; depth--) {
        int a = stow_nested_axis(whole->order, whole->ndim, depth);
        run *= slab->shape[a];
        if (slab->shape[a] != whole->shape[a]) break;
    }
    for (int64_t first = 0; first < stow_view_count(slab); first += run) {
        stow_unravel(whole->ndim, slab->shape, whole->order, first, index);
        for (int a = 0; a < whole->ndim; a++) index[a] += slab->start[a];
        int64_t at = stow_ravel(whole->ndim, whole->shape, whole->order, index) * slab->itemsize;
        STOW_TRY(
            move(context, at, (char *)slab->data + first * slab->itemsize, run * slab->itemsize));
    }
    return STOW_OK;
}
