/* What boxes, lists and elements have in common: checking, and finding cells. */
#include "array/access/access.h"
#include "array/access/request.h"
#include "core/copy/view.h"
#include "core/numerics/dtype.h"
#include "core/os/pointers.h"

stow_status stow_access_check(const stow_array *array, stow_action action) {
    stow_check_alive("global access", STOW_LABEL_OF(array));
    if (!array) return STOW_FAIL(STOW_ERR_ARGUMENT, "the array is NULL");
    if (stow_is_on_devices(array))
        return STOW_FAIL(
            STOW_ERR_UNSUPPORTED,
            "the array is on devices, which have no global access; copy it to the host");
    if (!array->access)
        return STOW_FAIL(STOW_ERR_STATE,
                         "the array of %s was not made with `global_access` in its spec",
                         STOW_TYPE_TEXT(&array->spec));
    if (action == STOW_GETTING || array->access->is_writable) return STOW_OK;
    if (array->spec.ndim == 0)
        return STOW_FAIL(STOW_ERR_UNSUPPORTED,
                         "an array of no dimensions is cloned on every rank, and so can only be "
                         "read; give it shape (1)");
    return STOW_FAIL(STOW_ERR_UNSUPPORTED,
                     "the array of %s has clones, of which a write would reach only one",
                     STOW_TYPE_TEXT(&array->spec));
}

/* MPI has no arithmetic on the other dtypes, and a program must not work on one node only. */
static stow_status check_op(stow_dtype dtype, stow_op op) {
    if ((unsigned)op > STOW_OP_MAX) return STOW_FAIL(STOW_ERR_ARGUMENT, "%d is not an op", (int)op);
    if (stow_dtype_is_native(dtype) || (op == STOW_OP_SUM && stow_dtype_is_complex(dtype)))
        return STOW_OK;
    return STOW_FAIL(STOW_ERR_UNSUPPORTED, "a %s needs integers, float32%s, but the array has %s",
                     op == STOW_OP_SUM ? "sum" : "minimum or maximum",
                     op == STOW_OP_SUM ? ", float64 or complex numbers" : " or float64",
                     stow_dtype_name(dtype));
}

static stow_status check_update(stow_operation *o, const double *alpha) {
    static const stow_rule rules[] = {STOW_RULE_SUM, STOW_RULE_MIN, STOW_RULE_MAX};
    if (!alpha) return STOW_FAIL(STOW_ERR_ARGUMENT, "the scale is NULL");
    STOW_TRY(stow_check_host_memory(alpha, 2 * sizeof *alpha, "the scale"));
    STOW_TRY(check_op(o->array->spec.dtype, o->op));
    o->update = (stow_formula){.rule = rules[o->op], .dtype = o->array->spec.dtype};
    o->is_scaled = alpha[0] != 1 || alpha[1] != 0;
    if (!o->is_scaled) return STOW_OK;
    if (o->op != STOW_OP_SUM)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "only a sum can have a scale other than 1");
    STOW_TRY(stow_formula_set(&o->update, alpha, (double[2]){1}));
    o->scaling = o->update;
    o->scaling.rule = STOW_RULE_SCALE;
    o->update.rule = STOW_RULE_AXPBY;
    return STOW_OK;
}

stow_status stow_operation_check(stow_operation *operation, const stow_view *values,
                                 const double *scale) {
    static const stow_access_options defaults;
    if (!operation->options) operation->options = &defaults;
    STOW_TRY(stow_access_check(operation->array, operation->action));
    STOW_TRY(STOW_CHECK_RESERVED(operation->options, "the options"));
    STOW_TRY(stow_check_view(values));
    if (!STOW_SAME_DTYPE(values, &operation->array->spec))
        return STOW_FAIL(STOW_ERR_MISMATCH, "the array is %s, but the view is %s",
                         STOW_TYPE_TEXT(&operation->array->spec), STOW_TYPE_TEXT(values));
    if (operation->array->team->profile)
        stow_profile_bytes(operation->array->team, stow_activity_of(operation->action),
                           stow_view_count(values) * values->itemsize);
    return operation->action == STOW_UPDATING ? check_update(operation, scale) : STOW_OK;
}

stow_status stow_operation_end(const stow_operation *operation, stow_request *request,
                               stow_status status) {
    stow_request **callers = operation->options->request;
    if (request && status != STOW_OK) stow_request_fail(request, status);
    if (request && (status != STOW_OK || !callers)) status = stow_request_wait(&request);
    if (callers) *callers = request;
    return status;
}

int stow_owner_of(const stow_array *array, const int64_t *index) {
    stow_box cell = stow_cell_box(array->spec.ndim, index);
    int owner = 0;
    (void)stow_partition_visit_sources(&array->partition, array->team->rank, &cell,
                                       stow_remember_member, &owner);
    return owner;
}

int64_t stow_window_offset(const stow_array *array, int owner, const int64_t *index,
                           int64_t *strides) {
    stow_box box = stow_partition_tile(&array->partition, owner);
    stow_tile tile = stow_tile_of(&array->spec, &box);
    int64_t offset = tile.first;
    for (int a = 0; a < array->spec.ndim; a++) {
        offset += (index[a] - box.lo[a]) * tile.strides[a];
        if (strides) strides[a] = tile.strides[a];
    }
    return offset;
}

int64_t stow_period(const stow_spec *spec, int axis) {
    return spec->shape[axis] -
           (spec->axis[axis].centring == STOW_NODE_CENTRED && spec->shape[axis] > 1);
}

int64_t stow_wrap_index(const stow_spec *spec, int axis, int64_t index) {
    if (index >= 0 && index < spec->shape[axis]) return index;
    int64_t period = stow_period(spec, axis), rest = index % period;
    return rest < 0 ? rest + period : rest;
}
