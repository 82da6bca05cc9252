/* Reading a dataset into an array. Each rank reads its own cells, a bounded slab at a time. */
#include "array/array.h"
#include "core/base/hash.h"
#include "core/copy/view.h"
#include "core/numerics/dtype.h"
#include "import/input.h"
#include "shelf/format/format.h"
#include "team/agree.h"

#include <stdlib.h>
#include <stowage/import.h>

typedef struct importer {
    const stow_array *array;
    STOW_LIST(double) widened;
} importer;

static stow_status check_exact(const stow_view *slab) {
    bool may_round = slab->dtype == STOW_I64 || slab->dtype == STOW_U64;
    for (int64_t i = 0, count = stow_view_count(slab); may_round && i < count; i++) {
        uint64_t magnitude = ((const uint64_t *)slab->data)[i];
        if (slab->dtype == STOW_I64 && magnitude >> 63) magnitude = -magnitude;
        if (magnitude != 0 && magnitude >> __builtin_ctzll(magnitude) >> 53)
            return STOW_FAIL(STOW_ERR_MISMATCH,
                             "it holds an %s of magnitude %" PRIu64
                             ", which float64 cannot hold exactly",
                             stow_dtype_name(slab->dtype), magnitude);
    }
    return STOW_OK;
}

static stow_status take_slab(void *context, const stow_view *slab) {
    importer *im = context;
    stow_view from = *slab;
    from.dtype = im->array->spec.dtype;
    from.itemsize = im->array->spec.itemsize;
    for (int a = 0; a < slab->ndim; a++)
        from.strides[a] = slab->strides[a] / slab->itemsize * from.itemsize;
    if (slab->dtype != from.dtype) {
        STOW_TRY(check_exact(slab));
        if (!STOW_RESERVE(&im->widened, stow_view_count(slab))) return STOW_NO_MEMORY();
        stow_as_doubles(slab->dtype, slab->data, stow_view_count(slab), im->widened.items);
        from.data = im->widened.items;
    }
    if (im->array->spec.order == STOW_COLUMN_MAJOR)
        STOW_TRY(stow_view_transpose(&from, NULL, &from));
    return stow_array_write_cells(im->array, &from);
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

static stow_status read_cells(stow_input *input, const stow_array *array) {
    importer im = {.array = array};
    const stow_view *cells = &array->local;
    if (stow_view_count(cells) == 0) return STOW_OK;
    stow_box box = {{0}, {0}};
    for (int depth = 0; depth < cells->ndim; depth++) {
        int a = stow_nested_axis(array->spec.order, cells->ndim, depth);
        box.lo[depth] = cells->start[a];
        box.hi[depth] = cells->start[a] + cells->shape[a];
    }
    stow_status status = stow_input_scan(input, &box, take_slab, &im);
    free(im.widened.items);
    return status;
}

static stow_status agree_on_source(const stow_team *team, stow_status status, const char *path,
                                   const char *dataset) {
    stow_digest digests[] = {{"the path", stow_hash_text(path)},
                             {"the dataset", stow_hash_text(dataset)}};
    return STOW_AGREE_ON(team, status, digests);
}

stow_status stow_import(stow_array *array, const char *path, const char *dataset) {
    STOW_NEED(array);
    STOW_COLLECTIVE_ON_BOTH(array, NULL, .meets = true);
    stow_input input;
    stow_h5 *h5 = &input.h5;
    stow_input_open(&input, path, dataset);
    STOW_H5_TRY(h5, check_fit(&input.spec, &array->spec));
    stow_array_complete(array);
    STOW_H5_TRY(h5, stow_array_check_idle(array));
    stow_status ready = h5->status = agree_on_source(array->team, h5->status, path, dataset);
    STOW_H5_TRY(h5, read_cells(&input, array));
    stow_status status = stow_input_close(&input);
    return stow_input_explain(ready == STOW_OK ? stow_agree(array->team, status) : ready, path,
                              dataset);
}

stow_status stow_import_spec(stow_team *team, const char *path, const char *dataset,
                             stow_spec *spec) {
    STOW_COLLECTIVE(team, __func__);
    team = stow_team_or_solo(team);
    stow_input input = {0};
    stow_status status = STOW_CHECK_OUT(spec);
    if (team->rank == 0 && status == STOW_OK) {
        stow_input_open(&input, path, dataset);
        status = stow_input_close(&input);
    }
    status = agree_on_source(team, status, path, dataset);
    if (status == STOW_OK) status = stow_team_broadcast(team, &input.spec, sizeof input.spec, 0);
    if (status == STOW_OK && spec) *spec = input.spec;
    return stow_input_explain(status, path, dataset);
}
