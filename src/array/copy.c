/* Copies between two arrays. */
#include "array/route.h"
#include "core/base/hash.h"
#include "core/numerics/dtype.h"
#include "device/failure.h"
#include "team/agree.h"

#include <stowage/enqueue.h>

static stow_status choose_box(const stow_spec *spec, const stow_box *given, stow_box *box) {
    *box = stow_whole_box(spec->ndim, spec->shape);
    if (!given) return STOW_OK;
    STOW_TRY(stow_check_box(spec->ndim, spec->shape, given));
    for (int a = 0; a < spec->ndim; a++) {
        box->lo[a] = given->lo[a];
        box->hi[a] = given->hi[a];
    }
    return STOW_OK;
}

static stow_status check_shapes(int ndim, const stow_box_map *mapping) {
    int64_t to[STOW_MAX_DIMS] = {0}, from[STOW_MAX_DIMS] = {0}, permuted[STOW_MAX_DIMS] = {0};
    stow_box_shape(ndim, &mapping->to, to);
    stow_box_shape(ndim, &mapping->from, from);
    for (int a = 0; a < ndim; a++) permuted[a] = from[mapping->axes[a]];
    if (stow_same_shape(ndim, to, ndim, permuted)) return STOW_OK;
    return STOW_FAIL(STOW_ERR_MISMATCH, "the source has shape %s%s, but the destination has %s",
                     stow_tuple_text(ndim, permuted).text,
                     stow_same_shape(ndim, from, ndim, permuted) ? "" : " once permuted",
                     stow_tuple_text(ndim, to).text);
}

static stow_status make_mapping(const stow_array *to, const stow_array *from,
                                const stow_copy_options *options, stow_box_map *mapping) {
    STOW_TRY(stow_check_teammates(to, from));
    STOW_TRY(STOW_CHECK_RESERVED(options, "the copy's options"));
    int ndim = to->spec.ndim;
    if (!STOW_SAME_DTYPE(&to->spec, &from->spec) || ndim != from->spec.ndim)
        return STOW_FAIL(STOW_ERR_MISMATCH, "the source is %s, but the destination is %s",
                         STOW_TYPE_TEXT(&from->spec), STOW_TYPE_TEXT(&to->spec));
    STOW_TRY(stow_explain(choose_box(&from->spec, options->from, &mapping->from), "source"));
    STOW_TRY(stow_explain(choose_box(&to->spec, options->to, &mapping->to), "destination"));
    for (int a = 0; a < ndim; a++) mapping->axes[a] = options->axes ? options->axes[a] : a;
    STOW_TRY(stow_check_permutation(ndim, mapping->axes));
    STOW_TRY(check_shapes(ndim, mapping));
    if (to == from && stow_box_intersect(ndim, &mapping->to, &mapping->from, NULL))
        return STOW_FAIL(
            STOW_ERR_ARGUMENT, "boxes %s and %s of one array overlap; copy through a second array",
            stow_box_text(ndim, &mapping->from).text, stow_box_text(ndim, &mapping->to).text);
    return STOW_OK;
}

static stow_status describe_copy(stow_plan *plan, const void *context) {
    plan->activity = STOW_COPYING;
    const stow_box_map *mapping = context;
    plan->copied[0] = (stow_copied_box){mapping->to, .is_written = true};
    plan->copied[1] = (stow_copied_box){mapping->from, .is_written = false};
    const stow_array *to = plan->arrays.items[0], *from = plan->arrays.items[1];
    stow_route route = {&plan->exchange, {.array = to}, {.array = from}, .axes = mapping->axes};
    stow_planner planner = stow_route_planner(&route);
    STOW_TRY(stow_moves_copy(&planner, &to->partition, &from->partition, mapping));
    return stow_route_share_tile(&plan->exchange, to);
}

stow_status stow_copy_plan(stow_array *to, stow_array *from, const stow_copy_options *options,
                           stow_plan **out) {
    static const stow_copy_options defaults;
    if (out) *out = NULL;
    STOW_NEED(to);
    STOW_COLLECTIVE_ON_BOTH(to, from, .compares_itself = true);
    STOW_TIME_AS(to->team, STOW_PLANNING, 1);
    stow_box_map mapping = {0};
    stow_status status = STOW_CHECK_OUT(out);
    if (status == STOW_OK) status = make_mapping(to, from, options ? options : &defaults, &mapping);
    stow_digest digests[] = {{"the arrays", STOW_HASH(to->serial, from ? from->serial : 0)},
                             {"the boxes", STOW_HASH(mapping.from, STOW_HASH(mapping.to, 0))},
                             {"the axes", STOW_HASH(mapping.axes, 0)}};
    status = STOW_AGREE_ON(to->team, status, digests);
    stow_plan_recipe recipe = {(stow_array *[]){to, from}, 2, true, describe_copy, &mapping};
    if (status == STOW_OK) status = stow_plan_make(to->team, &recipe, out);
    return stow_explain(status, "cannot copy");
}

static stow_status copy_once(stow_array *to, stow_array *from, const stow_copy_options *options,
                             bool waits) {
    STOW_TIME_AS(to->team, STOW_COPYING, 1);
    stow_plan *plan = NULL;
    STOW_TRY(stow_copy_plan(to, from, options, &plan));
    stow_status status = stow_plan_begin(plan);
    if (status == STOW_OK) status = stow_plan_conclude(plan, waits);
    if (stow_is_on_devices(to) || stow_is_on_devices(from))
        status = waits ? stow_agree(to->team, status) : stow_keep_device_failure(status);
    stow_plan_destroy(plan);
    return status;
}

stow_status stow_copy(stow_array *to, stow_array *from, const stow_copy_options *options) {
    STOW_NEED(to);
    STOW_COLLECTIVE_ON_BOTH(to, from, .compares_itself = true);
    return copy_once(to, from, options, true);
}

stow_status stow_copy_enqueue(stow_array *to, stow_array *from, const stow_copy_options *options) {
    STOW_NEED(to);
    STOW_COLLECTIVE_ON_BOTH(to, from, .compares_itself = true);
    return copy_once(to, from, options, false);
}

stow_status stow_array_align(stow_array *array, const stow_array *model, stow_array **copy) {
    *copy = NULL;
    if (stow_arrays_are_aligned(array, model)) return STOW_OK;
    stow_spec spec = {.dtype = array->spec.dtype,
                      .ndim = model->spec.ndim,
                      .itemsize = array->spec.itemsize,
                      .order = model->spec.order,
                      .grain = model->spec.grain,
                      .memory = model->spec.memory,
                      .splay = model->spec.splay,
                      .uninitialised = true};
    for (int a = 0; a < spec.ndim; a++) spec.shape[a] = model->spec.shape[a];
    STOW_TRY(stow_explain(stow_array_make_beside(model, &spec, copy), "a temporary copy"));
    stow_status status = stow_copy(*copy, array, NULL);
    if (status == STOW_OK) return status;
    stow_array_destroy(*copy);
    *copy = NULL;
    return status;
}
