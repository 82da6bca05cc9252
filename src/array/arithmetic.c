/* Scaling, adding and converting whole arrays. Each rank computes its own cells. */
#include "array/convert_tiles.h"
#include "array/on_devices.h"
#include "core/base/hash.h"
#include "core/copy/combine.h"
#include "core/copy/convert.h"
#include "core/numerics/dtype.h"
#include "core/os/pointers.h"
#include "device/elementwise.h"
#include "team/agree.h"

#include <stowage/arithmetic.h>
#include <stowage/enqueue.h>

static stow_status check_pair(const stow_array *to, const stow_array *from) {
    STOW_TRY(stow_check_teammates(to, from));
    STOW_TRY(stow_array_check_idle(to));
    STOW_TRY(stow_array_check_idle(from));
    if (stow_same_shape(to->spec.ndim, to->spec.shape, from->spec.ndim, from->spec.shape))
        return STOW_OK;
    return STOW_FAIL(STOW_ERR_MISMATCH, "the source is %s, but the destination is %s",
                     STOW_TYPE_TEXT(&from->spec), STOW_TYPE_TEXT(&to->spec));
}

/* As a barrier it also waits for those who read the cells, in place or from afar. */
static stow_status agree_to_start(const stow_array *to, const stow_array *from, uint64_t factors,
                                  stow_status status) {
    stow_array_complete(to);
    if (from) stow_array_complete(from);
    stow_digest digests[] = {{"the arrays", STOW_HASH(to->serial, from ? from->serial : 0)},
                             {"the factors", factors}};
    return STOW_AGREE_ON(to->team, status, digests);
}

static stow_status finish(stow_array *to, const stow_array *from) {
    if (from->access && !to->access) return stow_array_settle(from);
    return to->access || to->partition.by_node ? stow_array_sync(to) : STOW_OK;
}

/* The same on every rank that has the same arguments. */
static bool can_enqueue(const stow_array *to, const stow_array *from) {
    return to->tiles && (!from || from->team != to->team || stow_arrays_are_aligned(to, from));
}

static bool rounds_to_zero(stow_dtype dtype, double factor) {
    double element[2], buffer[2];
    return stow_from_double(dtype, factor, element) &&
           *stow_as_doubles(dtype, element, 1, buffer) == 0;
}

static stow_status check_formula(stow_formula *formula, const stow_array *y, const stow_array *x,
                                 const double *alpha, const double *beta) {
    STOW_TRY(check_pair(y, x));
    if (!alpha || !beta) return STOW_FAIL(STOW_ERR_ARGUMENT, "a factor is NULL");
    STOW_TRY(stow_check_host_memory(alpha, 2 * sizeof *alpha, "a factor"));
    STOW_TRY(stow_check_host_memory(beta, 2 * sizeof *beta, "a factor"));
    formula->dtype = y->spec.dtype;
    bool ignores_y =
        rounds_to_zero(formula->dtype, beta[0]) && rounds_to_zero(formula->dtype, beta[1]);
    formula->rule = ignores_y ? STOW_RULE_SCALE : STOW_RULE_AXPBY;
    if (formula->dtype == STOW_BOOL || formula->dtype == STOW_OPAQUE)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the elements of %s are not numbers",
                         STOW_TYPE_TEXT(&y->spec));
    if (x->spec.dtype == formula->dtype) return stow_formula_set(formula, alpha, beta);
    return STOW_FAIL(STOW_ERR_MISMATCH, "x is %s, but y is %s; stow_convert() changes a dtype",
                     STOW_TYPE_TEXT(&x->spec), STOW_TYPE_TEXT(&y->spec));
}

static stow_status combine_tile(void *formula, stow_queue *queue, const stow_device_view *y,
                                const stow_device_view *x) {
    return stow_enqueue_combine(queue, y, x, formula);
}

static stow_status combine(stow_array *y, const stow_array *x, stow_formula *formula, bool waits) {
    if (y->tiles)
        return stow_conclude_on_tiles(y, stow_for_each_tile(y, x, combine_tile, formula), waits);
    stow_combine_elements(&y->local, &x->local, formula);
    return STOW_OK;
}

static stow_status axpby(stow_array *y, const double *alpha, stow_array *x, const double *beta,
                         bool waits) {
    STOW_NEED(y);
    STOW_TIME_AS(y->team, STOW_COMPUTING, 1);
    stow_profile_bytes(y->team, STOW_COMPUTING, stow_array_own_bytes(y));
    stow_formula formula = {0};
    stow_status status = check_formula(&formula, y, x, alpha, beta);
    if (!waits && can_enqueue(y, x))
        return status == STOW_OK ? combine(y, x, &formula, false) : status;
    STOW_TRY(agree_to_start(y, x, STOW_HASH(formula.alpha, STOW_HASH(formula.beta, 0)), status));
    stow_array *copy = NULL;
    STOW_TRY(stow_array_align(x, y, &copy));
    status = combine(y, copy ? copy : x, &formula, true);
    stow_array_destroy(copy);
    return status == STOW_OK ? finish(y, x) : status;
}

/* For the calls that do not compare the ranks' factors themselves. */
static uint64_t hash_factors(const stow_array *array, const double *alpha, const double *beta) {
    uint64_t hash = 0;
    const double *factors[] = {alpha, beta};
    for (int i = 0; i < 2 && array->team->checks; i++)
        if (factors[i] &&
            stow_check_host_memory(factors[i], 2 * sizeof *alpha, "a factor") == STOW_OK)
            hash = stow_hash(factors[i], 2 * sizeof *alpha, hash);
    return hash;
}

stow_status stow_axpby_complex(stow_array *y, const double alpha[2], stow_array *x,
                               const double beta[2]) {
    STOW_COLLECTIVE_ON_BOTH(y, x, .compares_itself = true);
    return stow_explain(axpby(y, alpha, x, beta, true), "cannot add the arrays");
}

stow_status stow_axpby_complex_enqueue(stow_array *y, const double alpha[2], stow_array *x,
                                       const double beta[2]) {
    STOW_COLLECTIVE_ON_BOTH(y, x, .arguments = hash_factors(y, alpha, beta));
    return stow_explain(axpby(y, alpha, x, beta, false), "cannot add the arrays");
}

stow_status stow_axpby(stow_array *y, double alpha, stow_array *x, double beta) {
    STOW_COLLECTIVE_ON_BOTH(y, x, .compares_itself = true);
    return stow_axpby_complex(y, (double[2]){alpha}, x, (double[2]){beta});
}

stow_status stow_axpby_enqueue(stow_array *y, double alpha, stow_array *x, double beta) {
    STOW_COLLECTIVE_ON_BOTH(y, x,
                            .arguments = hash_factors(y, (double[2]){alpha}, (double[2]){beta}));
    return stow_axpby_complex_enqueue(y, (double[2]){alpha}, x, (double[2]){beta});
}

static stow_status scale(stow_array *x, const double *alpha, bool waits) {
    STOW_NEED(x);
    return axpby(x, alpha, x, (double[2]){0}, waits);
}

stow_status stow_scale_complex(stow_array *x, const double alpha[2]) {
    STOW_COLLECTIVE_ON_BOTH(x, NULL, .compares_itself = true);
    return stow_explain(scale(x, alpha, true), "cannot scale the array");
}

stow_status stow_scale_complex_enqueue(stow_array *x, const double alpha[2]) {
    STOW_COLLECTIVE_ON_BOTH(x, NULL, .arguments = hash_factors(x, alpha, NULL));
    return stow_explain(scale(x, alpha, false), "cannot scale the array");
}

stow_status stow_scale(stow_array *x, double alpha) {
    STOW_COLLECTIVE_ON_BOTH(x, NULL, .compares_itself = true);
    return stow_scale_complex(x, (double[2]){alpha});
}

stow_status stow_scale_enqueue(stow_array *x, double alpha) {
    STOW_COLLECTIVE_ON_BOTH(x, NULL, .arguments = hash_factors(x, (double[2]){alpha}, NULL));
    return stow_scale_complex_enqueue(x, (double[2]){alpha});
}

static stow_status check_values(stow_dtype to, const stow_array *from) {
    if (!stow_conversion_may_fail(to, from->spec.dtype)) return STOW_OK;
    return stow_agree(from->team, from->tiles
                                      ? stow_check_tiles_convertible(to, from)
                                      : stow_check_convertible(to, &from->local, from->spec.order));
}

static stow_status convert(stow_array *to, stow_array *from, bool waits) {
    STOW_NEED(to);
    STOW_TIME_AS(to->team, STOW_COMPUTING, 1);
    stow_profile_bytes(to->team, STOW_COMPUTING, stow_array_own_bytes(to));
    stow_status status = check_pair(to, from);
    bool only_copies = status == STOW_OK && STOW_SAME_DTYPE(&to->spec, &from->spec);
    if (status == STOW_OK && !only_copies && !stow_can_convert(to->spec.dtype, from->spec.dtype))
        status = STOW_FAIL(STOW_ERR_MISMATCH, "%s cannot become %s", STOW_TYPE_TEXT(&from->spec),
                           STOW_TYPE_TEXT(&to->spec));
    waits |= !can_enqueue(to, from);
    STOW_TRY(waits ? agree_to_start(to, from, 0, status) : status);
    if (only_copies)
        return to == from ? STOW_OK : (waits ? stow_copy : stow_copy_enqueue)(to, from, NULL);
    if (!waits) return stow_conclude_on_tiles(to, stow_convert_tiles(to, from, true), false);
    STOW_TRY(check_values(to->spec.dtype, from));
    stow_array *copy = NULL;
    STOW_TRY(stow_array_align(from, to, &copy));
    const stow_array *source = copy ? copy : from;
    if (to->tiles)
        status = stow_conclude_on_tiles(to, stow_convert_tiles(to, source, false), true);
    else
        stow_convert_elements(&to->local, &source->local, to->spec.order);
    stow_array_destroy(copy);
    return status == STOW_OK ? finish(to, from) : status;
}

stow_status stow_convert(stow_array *to, stow_array *from) {
    STOW_COLLECTIVE_ON_BOTH(to, from, .compares_itself = true);
    return stow_explain(convert(to, from, true), "cannot convert the array");
}

stow_status stow_convert_enqueue(stow_array *to, stow_array *from) {
    STOW_COLLECTIVE_ON_BOTH(to, from, .meets = false);
    return stow_explain(convert(to, from, false), "cannot convert the array");
}
