/* The public reductions. */
#include "array/reduce/reduction.h"
#include "core/numerics/dtype.h"
#include "core/os/pointers.h"
#include "team/agree.h"

#include <stdlib.h>
#include <string.h>

typedef struct request {
    stow_reduction_kind kind;
    const stow_array *a, *b;
    bool takes_complex;
    const char *call;
} request;

static stow_status check_request(const request *q) {
    const stow_array *a = q->a, *b = q->b;
    if (!a) return STOW_FAIL(STOW_ERR_ARGUMENT, "%s: the array is NULL", q->call);
    const stow_dtype dtype = a->spec.dtype;
    if (!stow_dtype_is_real(dtype) && !(q->takes_complex && stow_dtype_is_complex(dtype)))
        return STOW_FAIL(STOW_ERR_ARGUMENT, "%s needs %s numbers, but the array is %s", q->call,
                         q->takes_complex ? "real or complex" : "real", STOW_TYPE_TEXT(&a->spec));
    if (q->kind >= STOW_REDUCE_MIN && stow_shape_count(a->spec.ndim, a->spec.shape) == 0)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "%s: the array of %s is empty", q->call,
                         STOW_TYPE_TEXT(&a->spec));
    if (q->kind != STOW_REDUCE_DOT) return STOW_OK;
    STOW_TRY(stow_check_teammates(a, b));
    if (STOW_SAME_TYPE(&a->spec, &b->spec)) return STOW_OK;
    return STOW_FAIL(STOW_ERR_MISMATCH, "cannot take the dot product of %s and %s",
                     STOW_TYPE_TEXT(&a->spec), STOW_TYPE_TEXT(&b->spec));
}

static stow_status start(const request *q, stow_reduction *r) {
    stow_array *aligned = NULL;
    /* A copy marks its source as in use, but only until it returns. */
    if (q->b) STOW_TRY(stow_array_align((stow_array *)q->b, q->a, &aligned));
    stow_reduction_start(r, q->kind, q->a, aligned ? aligned : q->b);
    stow_array_destroy(aligned);
    return STOW_OK;
}

/* The other ranks are served first. */
static stow_status deliver(const void *found, size_t bytes, void *result) {
    STOW_TRY(STOW_CHECK_OUT(result));
    STOW_TRY(stow_check_host_memory(result, (int64_t)bytes, "the result"));
    memcpy(result, found, bytes);
    return STOW_OK;
}

static stow_status reduce(request q, void *result, size_t bytes) {
    STOW_TRY(check_request(&q));
    STOW_TIME_AS(q.a->team, STOW_REDUCING, 1);
    stow_reduction r;
    stow_reduced found;
    STOW_TRY(start(&q, &r));
    STOW_TRY(stow_reduction_conclude(&r, &found));
    if (q.kind >= STOW_REDUCE_MIN) return deliver(&found.extreme, bytes, result);
    return deliver((double[]){found.value, found.imaginary}, bytes, result);
}

stow_status stow_sum(const stow_array *array, double *sum) {
    return reduce((request){STOW_REDUCE_SUM, array, NULL, false, __func__}, sum, sizeof *sum);
}

stow_status stow_sum_complex(const stow_array *array, double sum[2]) {
    return reduce((request){STOW_REDUCE_SUM, array, NULL, true, __func__}, sum, 2 * sizeof *sum);
}

stow_status stow_dot(const stow_array *a, const stow_array *b, double *dot) {
    return reduce((request){STOW_REDUCE_DOT, a, b, false, __func__}, dot, sizeof *dot);
}

stow_status stow_dot_complex(const stow_array *a, const stow_array *b, double dot[2]) {
    return reduce((request){STOW_REDUCE_DOT, a, b, true, __func__}, dot, 2 * sizeof *dot);
}

stow_status stow_norm(const stow_array *array, stow_norm_kind kind, double *norm) {
    static const stow_reduction_kind kinds[] = {[STOW_NORM_2] = STOW_REDUCE_NORM_2,
                                                [STOW_NORM_1] = STOW_REDUCE_NORM_1,
                                                [STOW_NORM_MAX] = STOW_REDUCE_NORM_MAX};
    if ((unsigned)kind > STOW_NORM_MAX)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "%d is not a kind of norm", (int)kind);
    return reduce((request){kinds[kind], array, NULL, true, __func__}, norm, sizeof *norm);
}

stow_status stow_min(const stow_array *array, stow_extreme *min) {
    return reduce((request){STOW_REDUCE_MIN, array, NULL, false, __func__}, min, sizeof *min);
}

stow_status stow_max(const stow_array *array, stow_extreme *max) {
    return reduce((request){STOW_REDUCE_MAX, array, NULL, false, __func__}, max, sizeof *max);
}

stow_status stow_reduce_enqueue(stow_reduction_kind kind, const stow_array *a, const stow_array *b,
                                stow_reduction **out) {
    STOW_CLEAR_OUT(out);
    if ((unsigned)kind > STOW_REDUCE_MAX)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "%d is not a kind of reduction", (int)kind);
    if (b && kind != STOW_REDUCE_DOT)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "only a dot product takes a second array");
    const request q = {kind, a, b, kind < STOW_REDUCE_MIN, __func__};
    STOW_TRY(check_request(&q));
    STOW_TIME_AS(a->team, STOW_REDUCING, 1);
    stow_reduction *r = malloc(sizeof *r);
    stow_status status = r ? start(&q, r) : STOW_NO_MEMORY();
    if (status == STOW_OK) {
        stow_team_hold(a->team);
        *out = r;
    } else {
        free(r);
    }
    return status;
}

static stow_status end(stow_reduction *reduction, stow_reduced *result) {
    STOW_TIME_AS(reduction->team, STOW_REDUCING, 0);
    stow_reduced found;
    STOW_TRY(stow_reduction_conclude(reduction, &found));
    return deliver(&found, sizeof found, result);
}

stow_status stow_reduction_end(stow_reduction *reduction, stow_reduced *result) {
    STOW_NEED(reduction);
    stow_status status = end(reduction, result);
    stow_team_release(reduction->team);
    free(reduction);
    return status;
}
