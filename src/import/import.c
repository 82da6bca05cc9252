/* Reading a dataset into an array. Each rank reads its own cells, a bounded slab at a time. */
#include "array/array.h"
#include "array/handle/spec.h"
#include "core/base/hash.h"
#include "core/copy/view.h"
#include "hdf5/shape.h"
#include "import/recast.h"
#include "team/agree.h"

#include <string.h>

enum { PIECE = 1 << 18 }; /* elements that are recast at a time, however large a chunk is */

/* The cells of a dataset that the options choose. */
typedef struct choice {
    stow_box box;   /* on the dataset's axes */
    int first_axis; /* of those, the first that the array has too: 1 for a record */
    stow_spec spec; /* with those axes only */
} choice;

typedef struct importer {
    const stow_array *array;
    choice chosen;
    stow_order slab_order;
    stow_recaster recaster;
} importer;

static stow_status choose_record(const stow_spec *whole, int64_t record, choice *out) {
    if (whole->ndim == 0) return STOW_FAIL(STOW_ERR_MISMATCH, "a scalar has no records");
    if (record < 0 || record >= whole->shape[0])
        return STOW_FAIL(STOW_ERR_ARGUMENT, "it has %" PRId64 " records, and so no record %" PRId64,
                         whole->shape[0], record);
    out->box.lo[0] = record;
    out->box.hi[0] = record + 1;
    out->first_axis = 1;
    return STOW_OK;
}

/* `order` is the array's, whose axes the box has. */
static stow_status choose(const stow_spec *whole, const stow_import_options *options,
                          stow_order order, choice *out) {
    STOW_TRY(STOW_CHECK_RESERVED(options, "the import's options"));
    *out = (choice){.box = stow_whole_box(whole->ndim, whole->shape)};
    if (options->record) STOW_TRY(choose_record(whole, *options->record, out));
    int ndim = whole->ndim - out->first_axis;
    stow_spec part = {.dtype = whole->dtype, .itemsize = whole->itemsize, .ndim = ndim};
    int64_t *lo = out->box.lo + out->first_axis, *hi = out->box.hi + out->first_axis;
    int64_t shape[STOW_MAX_DIMS] = {0};
    for (int depth = 0; depth < ndim; depth++)
        shape[stow_nested_axis(order, ndim, depth)] = hi[depth];
    if (options->box) STOW_TRY(stow_check_box(ndim, shape, options->box));
    for (int depth = 0; depth < ndim; depth++) {
        if (options->box) {
            lo[depth] = options->box->lo[stow_nested_axis(order, ndim, depth)];
            hi[depth] = options->box->hi[stow_nested_axis(order, ndim, depth)];
        }
        part.shape[depth] = hi[depth] - lo[depth];
    }
    return stow_spec_resolve(&part, &out->spec);
}

static stow_status check_shape(const choice *chosen, const stow_import_options *options,
                               const stow_spec *wanted) {
    stow_spec comparable = *wanted;
    comparable.dtype = chosen->spec.dtype;
    comparable.itemsize = chosen->spec.itemsize;
    if (stow_check_same_in_file(&chosen->spec, &comparable) == STOW_OK) return STOW_OK;
    stow_status status = stow_check_same_in_file(&chosen->spec, wanted);
    if (!options->box && !options->record) return status;
    return stow_explain(status, options->box ? "the box" : "a record");
}

static stow_status write_piece(const importer *im, const stow_view *piece) {
    const choice *chosen = &im->chosen;
    stow_view cells = {piece->data, piece->dtype, chosen->spec.ndim, .itemsize = piece->itemsize};
    for (int depth = 0; depth < cells.ndim; depth++) {
        int a = stow_nested_axis(im->array->spec.order, cells.ndim, depth);
        int in_file = chosen->first_axis + depth;
        cells.shape[a] = piece->shape[in_file];
        cells.strides[a] = piece->strides[in_file];
        cells.start[a] = piece->start[in_file] - chosen->box.lo[in_file];
    }
    return stow_array_write_cells(im->array, &cells);
}

static stow_status take_slab(void *context, const stow_view *slab) {
    importer *im = context;
    stow_view within = *slab;
    memset(within.start, 0, sizeof within.start);
    for (int64_t first = 0, count = 0; first < stow_view_count(slab); first += count) {
        stow_box box = stow_leading_box(slab->ndim, slab->shape, im->slab_order, first, PIECE);
        stow_view piece = stow_view_of_box(&within, &box);
        for (int a = 0; a < slab->ndim; a++) piece.start[a] += slab->start[a];
        count = stow_view_count(&piece);
        STOW_TRY(stow_recast(&im->recaster, &piece, im->slab_order));
        STOW_TRY(write_piece(im, &piece));
    }
    return STOW_OK;
}

static stow_status read_cells(stow_input *input, importer *im) {
    const stow_view *cells = &im->array->local;
    if (stow_view_count(cells) == 0) return STOW_OK;
    stow_box box = im->chosen.box;
    for (int depth = 0; depth < cells->ndim; depth++) {
        int a = stow_nested_axis(im->array->spec.order, cells->ndim, depth);
        int in_file = im->chosen.first_axis + depth;
        box.lo[in_file] += cells->start[a];
        box.hi[in_file] = box.lo[in_file] + cells->shape[a];
    }
    im->slab_order = input->npy.form.order;
    return stow_input_scan(input, &box, take_slab, im);
}

static uint64_t hash_options(const stow_import_options *options, int ndim) {
    uint64_t hash = options->convert + 2U * options->as_stored;
    if (options->record) hash = stow_hash(options->record, sizeof(int64_t), hash + 4);
    if (options->missing) hash = stow_hash(options->missing, sizeof(double), hash + 8);
    if (!options->box) return hash;
    size_t bytes = (size_t)ndim * sizeof(int64_t);
    return stow_hash(options->box->hi, bytes, stow_hash(options->box->lo, bytes, hash));
}

static stow_status agree_on_source(const stow_team *team, stow_status status, const char *path,
                                   const char *dataset, uint64_t options) {
    stow_digest digests[] = {{"the path", stow_hash_text(path)},
                             {"the dataset", stow_hash_text(dataset)},
                             {"the options", options}};
    return STOW_AGREE_ON(team, status, digests);
}

static const stow_import_options defaults;

static stow_status import(stow_array *array, const char *path, const char *dataset,
                          const stow_import_options *options) {
    importer im = {.array = array};
    stow_input input;
    stow_h5 *h5 = &input.h5;
    stow_input_open(&input, path, dataset);
    STOW_H5_TRY(h5, choose(&input.spec, options, array->spec.order, &im.chosen));
    STOW_H5_TRY(h5, check_shape(&im.chosen, options, &array->spec));
    STOW_H5_TRY(h5, stow_recaster_prepare(&input, &array->spec, options, &im.recaster));
    stow_array_complete(array);
    STOW_H5_TRY(h5, stow_array_check_idle(array));
    stow_status ready = h5->status = agree_on_source(array->team, h5->status, path, dataset,
                                                     hash_options(options, array->spec.ndim));
    if (ready == STOW_OK && array->team->rank == 0)
        stow_warn_of_ignored(&im.recaster.meaning, path, dataset);
    STOW_H5_TRY(h5, read_cells(&input, &im));
    stow_recaster_free(&im.recaster);
    stow_status status = stow_input_close(&input);
    return stow_input_explain(ready == STOW_OK ? stow_agree(array->team, status) : ready, path,
                              dataset);
}

stow_status stow_import(stow_array *array, const char *path, const char *dataset) {
    STOW_NEED(array);
    STOW_COLLECTIVE_ON_BOTH(array, NULL, .meets = true);
    return import(array, path, dataset, &defaults);
}

stow_status stow_import_with(stow_array *array, const char *path, const char *dataset,
                             const stow_import_options *options) {
    STOW_NEED(array);
    STOW_COLLECTIVE_ON_BOTH(array, NULL, .meets = true);
    return import(array, path, dataset, options ? options : &defaults);
}

static stow_status describe(const char *path, const char *dataset,
                            const stow_import_options *options, stow_spec *spec) {
    stow_input input;
    stow_meaning meaning = {0};
    choice chosen = {0};
    stow_input_open(&input, path, dataset);
    if (!options->box && !options->record) stow_input_check(&input);
    STOW_H5_TRY(&input.h5, choose(&input.spec, options, STOW_ROW_MAJOR, &chosen));
    STOW_H5_TRY(&input.h5, stow_read_meaning(&input, options->as_stored, &meaning));
    STOW_TRY(stow_input_close(&input));
    stow_spec meant = {.dtype = meaning.meant, .ndim = chosen.spec.ndim};
    if (meant.dtype == STOW_OPAQUE) meant.itemsize = chosen.spec.itemsize;
    memcpy(meant.shape, chosen.spec.shape, sizeof meant.shape);
    return stow_spec_resolve(&meant, spec);
}

static stow_status share_spec(stow_team *team, const char *path, const char *dataset,
                              const stow_import_options *options, stow_spec *spec) {
    stow_spec found = {0};
    stow_status status = STOW_CHECK_OUT(spec);
    if (team->rank == 0 && status == STOW_OK) status = describe(path, dataset, options, &found);
    status = agree_on_source(team, status, path, dataset, hash_options(options, 0));
    if (status == STOW_OK) status = stow_team_broadcast(team, &found, sizeof found, 0);
    if (status == STOW_OK && spec) *spec = found;
    return stow_input_explain(status, path, dataset);
}

stow_status stow_import_spec(stow_team *team, const char *path, const char *dataset,
                             stow_spec *spec) {
    STOW_COLLECTIVE(team, __func__);
    return share_spec(stow_team_or_solo(team), path, dataset, &defaults, spec);
}

stow_status stow_import_spec_with(stow_team *team, const char *path, const char *dataset,
                                  const stow_import_options *options, stow_spec *spec) {
    STOW_COLLECTIVE(team, __func__);
    return share_spec(stow_team_or_solo(team), path, dataset, options ? options : &defaults, spec);
}
