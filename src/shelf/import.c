/* Reading a dataset into an array. Each rank reads its own cells, a bounded slab at a time. */
#include "array/array.h"
#include "core/dtype.h"
#include "core/hash.h"
#include "core/view.h"
#include "shelf/format.h"
#include "shelf/source.h"
#include "team/agree.h"

#include <stdlib.h>
#include <stowage/import.h>
#include <string.h>

#define SLAB_BYTES (8 * STOW_MIB)

enum { MOST_CHUNKS_PER_SLAB = 1024 }; /* HDF5 spends kilobytes on each chunk of a read */

typedef struct importer {
    stow_source source;
    stow_view cells; /* this rank's, with the file's axes */
    int64_t unit[STOW_MAX_DIMS], slab[STOW_MAX_DIMS];
    char *raw;
    double *widened; /* NULL if the dtypes are the same */
} importer;

/* Whole chunks, so that none is decompressed twice. Returns how many may go in a slab. */
static int64_t choose_unit(importer *im) {
    stow_h5 *h5 = &im->source.h5;
    hid_t options = stow_h5_own(h5, H5Dget_create_plist(im->source.dataset));
    hsize_t chunk[STOW_MAX_DIMS];
    int ndim = im->cells.ndim;
    int64_t elements = stow_max64(SLAB_BYTES / im->cells.itemsize, 1);
    if (H5Pget_layout(options) == H5D_CHUNKED && H5Pget_chunk(options, ndim, chunk) == ndim) {
        for (int a = 0; a < ndim; a++) im->unit[a] = stow_max64((int64_t)chunk[a], 1);
        int64_t chunks = elements / stow_shape_count(ndim, im->unit);
        if (chunks > 0 || H5Pget_nfilters(options) > 0)
            return stow_min64(stow_max64(chunks, 1), MOST_CHUNKS_PER_SLAB);
    }
    for (int a = 0; a < ndim; a++) im->unit[a] = 1;
    return elements;
}

/* Returns the most elements that a slab holds. */
static int64_t choose_slab(importer *im) {
    int64_t units = choose_unit(im), elements = 1;
    for (int a = im->cells.ndim - 1; a >= 0; a--) {
        int64_t span = im->cells.start[a] % im->unit[a] + im->cells.shape[a];
        int64_t taken = stow_min64(units, stow_divide_up(span, im->unit[a]));
        im->slab[a] = taken * im->unit[a];
        units /= taken;
        elements *= stow_min64(im->slab[a], im->cells.shape[a]);
    }
    return elements;
}

static stow_status check_exact(const importer *im, int64_t count) {
    stow_dtype dtype = im->source.spec.dtype;
    for (int64_t i = 0; i < count && (dtype == STOW_I64 || dtype == STOW_U64); i++) {
        uint64_t magnitude = ((const uint64_t *)im->raw)[i];
        if (dtype == STOW_I64 && magnitude >> 63) magnitude = -magnitude;
        if (magnitude != 0 && magnitude >> __builtin_ctzll(magnitude) >> 53)
            return STOW_FAIL(STOW_ERR_MISMATCH,
                             "it holds an %s of magnitude %" PRIu64
                             ", which float64 cannot hold exactly",
                             stow_dtype_name(dtype), magnitude);
    }
    return STOW_OK;
}

static void read_raw(importer *im, const stow_view *part) {
    stow_h5 *h5 = &im->source.h5;
    int64_t mark = h5->handles.count;
    hsize_t start[STOW_MAX_DIMS] = {0}, count[STOW_MAX_DIMS] = {0};
    for (int a = 0; a < part->ndim; a++) {
        start[a] = (hsize_t)part->start[a];
        count[a] = (hsize_t)part->shape[a];
    }
    hid_t in_file = H5S_ALL, in_memory = H5S_ALL;
    if (part->ndim > 0) {
        in_file = stow_h5_own(h5, H5Dget_space(im->source.dataset));
        in_memory = stow_h5_own(h5, H5Screate_simple(part->ndim, count, NULL));
        stow_h5_ok(h5, H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL));
    }
    /* HDF5 leaves the buffer alone where a dataset with no fill value was never written. */
    memset(im->raw, 0, (size_t)(stow_view_count(part) * im->source.spec.itemsize));
    if (h5->status == STOW_OK)
        stow_h5_ok(h5, H5Dread(im->source.dataset, im->source.memory_type, in_memory, in_file,
                               H5P_DEFAULT, im->raw));
    stow_h5_close_since(h5, mark);
}

static stow_status read_slab(importer *im, const stow_box *box) {
    stow_view to = stow_view_of_box(&im->cells, box), from = to;
    read_raw(im, &to);
    STOW_TRY(im->source.h5.status);
    from.data = im->raw;
    if (im->widened) {
        STOW_TRY(check_exact(im, stow_view_count(&to)));
        stow_as_doubles(im->source.spec.dtype, im->raw, stow_view_count(&to), im->widened);
        from.data = im->widened;
    }
    stow_packed_strides(from.ndim, from.shape, from.itemsize, STOW_ROW_MAJOR, from.strides);
    stow_copy_elements(&to, &from);
    return STOW_OK;
}

static stow_status read_slabs(importer *im, int a, stow_box *box) {
    if (a == im->cells.ndim) return read_slab(im, box);
    int64_t first = im->cells.start[a], end = first + im->cells.shape[a];
    for (int64_t at = first - first % im->unit[a]; at < end; at += im->slab[a]) {
        box->lo[a] = stow_max64(at, first);
        box->hi[a] = stow_min64(at + im->slab[a], end);
        STOW_TRY(read_slabs(im, a + 1, box));
    }
    return STOW_OK;
}

static bool needs_widening(const stow_spec *in_file, const stow_spec *wanted) {
    return wanted->dtype == STOW_F64 && in_file->dtype != STOW_F64 &&
           stow_dtype_is_real(in_file->dtype);
}

static stow_status check_fit(const stow_spec *in_file, const stow_spec *wanted) {
    stow_spec comparable = *wanted;
    if (needs_widening(in_file, wanted)) {
        comparable.dtype = in_file->dtype;
        comparable.itemsize = in_file->itemsize;
    }
    if (stow_check_same_in_file(in_file, &comparable) == STOW_OK) return STOW_OK;
    return stow_check_same_in_file(in_file, wanted);
}

static stow_status read_cells(importer *im, const stow_array *array) {
    im->cells = array->local;
    if (stow_view_count(&im->cells) == 0) return STOW_OK;
    if (array->spec.order == STOW_COLUMN_MAJOR)
        STOW_TRY(stow_view_transpose(&im->cells, NULL, &im->cells));
    size_t elements = (size_t)choose_slab(im);
    bool widens = needs_widening(&im->source.spec, &array->spec);
    im->raw = malloc(elements * (size_t)im->source.spec.itemsize);
    if (widens) im->widened = malloc(elements * sizeof *im->widened);
    stow_status status = !im->raw || (widens && !im->widened)
                             ? STOW_NO_MEMORY()
                             : read_slabs(im, 0, &(stow_box){{0}, {0}});
    free(im->raw);
    free(im->widened);
    return status;
}

static stow_status agree_on_source(const stow_team *team, stow_status status, const char *path,
                                   const char *dataset) {
    stow_opinion opinions[] = {{"the path", stow_hash_text(path)},
                               {"the dataset", stow_hash_text(dataset)}};
    return STOW_AGREE_ON(team, status, opinions);
}

static stow_status explain(stow_status status, const char *path, const char *dataset) {
    return stow_explain(status, "cannot read %s:%s", path ? path : "", dataset ? dataset : "");
}

stow_status stow_import(stow_array *array, const char *path, const char *dataset) {
    STOW_NEED(array);
    importer im = {0};
    stow_h5 *h5 = &im.source.h5;
    stow_source_open(&im.source, path, dataset);
    STOW_H5_TRY(h5, check_fit(&im.source.spec, &array->spec));
    STOW_H5_TRY(h5, stow_array_check_idle(array));
    stow_status ready = h5->status = agree_on_source(array->team, h5->status, path, dataset);
    STOW_H5_TRY(h5, read_cells(&im, array));
    stow_status status = stow_h5_end(h5);
    return explain(ready == STOW_OK ? stow_agree(array->team, status) : ready, path, dataset);
}

stow_status stow_import_spec(stow_team *team, const char *path, const char *dataset,
                             stow_spec *spec) {
    team = stow_team_or_solo(team);
    stow_source source = {0};
    stow_status status = STOW_CHECK_OUT(spec);
    if (team->rank == 0 && status == STOW_OK) {
        stow_source_open(&source, path, dataset);
        status = stow_h5_end(&source.h5);
    }
    status = agree_on_source(team, status, path, dataset);
    if (status == STOW_OK) status = stow_team_broadcast(team, &source.spec, sizeof source.spec, 0);
    if (status == STOW_OK && spec) *spec = source.spec;
    return explain(status, path, dataset);
}
