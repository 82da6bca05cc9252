/* The public reductions. */
#include "array/reduce/partial.h"
#include "array/reduce/reduction.h"
#include "core/base/hash.h"
#include "core/numerics/dtype.h"
#include "core/os/pointers.h"
#include "team/agree.h"

#include <stdlib.h>
#include <string.h>

typedef enum field { REAL, COMPLEX, INTEGER } field;

typedef struct request {
    stow_reduction_kind kind;
    const stow_array *a, *b;
    field takes;
    const char *call;
    bool wants_all; /* of stow_reduced */
} request;

static stow_status check_request(const request *q) {
    const stow_array *a = q->a, *b = q->b;
    if ((unsigned)q->kind > STOW_REDUCE_MAX)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "%d is not a kind of reduction", (int)q->kind);
    if (b && q->kind != STOW_REDUCE_DOT)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "only a dot product takes a second array");
    if (!a) return STOW_FAIL(STOW_ERR_ARGUMENT, "%s: the array is NULL", q->call);
    const stow_dtype dtype = a->spec.dtype;
    static const char *const needs[] = {"real numbers", "real or complex numbers", "integers"};
    if (stow_dtype_is_real(dtype) ? q->takes == INTEGER && dtype >= STOW_F16
                                  : q->takes != COMPLEX || !stow_dtype_is_complex(dtype))
        return STOW_FAIL(STOW_ERR_ARGUMENT, "%s needs %s, but the array is %s", q->call,
                         needs[q->takes], STOW_TYPE_TEXT(&a->spec));
    if (q->kind >= STOW_REDUCE_MIN && stow_shape_count(a->spec.ndim, a->spec.shape) == 0)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "%s: the array of %s is empty", q->call,
                         STOW_TYPE_TEXT(&a->spec));
    if (q->kind != STOW_REDUCE_DOT) return STOW_OK;
    if (!b) return STOW_FAIL(STOW_ERR_ARGUMENT, "an array is NULL");
    STOW_TRY(stow_check_teammates(a, b));
    if (STOW_SAME_TYPE(&a->spec, &b->spec)) return STOW_OK;
    return STOW_FAIL(STOW_ERR_MISMATCH, "cannot take the dot product of %s and %s",
                     STOW_TYPE_TEXT(&a->spec), STOW_TYPE_TEXT(&b->spec));
}

static uint64_t digest_of(const request *q) {
    const uint64_t second = q->b ? q->b->serial : 0;
    return STOW_HASH(q->a->serial, STOW_HASH(second, q->kind));
}

/* With the message of any reduction, which is what a rank that disagrees is waiting for. */
static stow_status agree(const request *q, stow_status status) {
    return stow_partial_combine(q->a->team, &(stow_partial){.digest = digest_of(q)}, status);
}

static stow_status start(const request *q, stow_reduction *r) {
    stow_array *aligned = NULL;
    if (q->a->access || (q->b && (q->b->access || !stow_arrays_are_aligned(q->a, q->b))))
        STOW_TRY(agree(q, STOW_OK)); /* since other collective calls come first */
    /* A copy marks its source as in use, but only until it returns. */
    if (q->b) STOW_TRY(stow_array_align((stow_array *)q->b, q->a, &aligned));
    stow_reduction_start(r, q->kind, q->a, aligned ? aligned : q->b, digest_of(q));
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

static stow_status deliver_integer(const stow_reduced *found, const char *call, void *result) {
    const uint64_t sign = -(found->integer[0] >> 63);
    if (found->integer[1] == sign && found->integer[2] == sign)
        return deliver(found->integer, sizeof(int64_t), result);
    return STOW_FAIL(STOW_ERR_ARGUMENT, "%s: the result, about %g, is beyond int64", call,
                     found->value);
}

static stow_status reduce(request q, void *result, size_t bytes) {
    STOW_COLLECTIVE(q.a ? q.a->team : NULL, q.call, .first = &q.a->label,
                    .second = STOW_LABEL_OF(q.b), .arguments = q.kind, .meets = true);
    const stow_status status = check_request(&q);
    if (status != STOW_OK) return q.a ? agree(&q, status) : status;
    STOW_TIME_AS(q.a->team, STOW_REDUCING, 1);
    stow_reduction r;
    stow_reduced found;
    STOW_TRY(start(&q, &r));
    STOW_TRY(stow_reduction_conclude(&r, &found));
    if (q.wants_all) return deliver(&found, bytes, result);
    if (q.takes == INTEGER) return deliver_integer(&found, q.call, result);
    if (q.kind >= STOW_REDUCE_MIN) return deliver(&found.extreme, bytes, result);
    return deliver((double[]){found.value, found.imaginary}, bytes, result);
}

stow_status stow_sum(const stow_array *array, double *sum) {
    return reduce((request){STOW_REDUCE_SUM, array, NULL, REAL, __func__, false}, sum, sizeof *sum);
}

stow_status stow_sum_complex(const stow_array *array, double sum[2]) {
    return reduce((request){STOW_REDUCE_SUM, array, NULL, COMPLEX, __func__, false}, sum,
                  2 * sizeof *sum);
}

stow_status stow_sum_integer(const stow_array *array, int64_t *sum) {
    return reduce((request){STOW_REDUCE_SUM, array, NULL, INTEGER, __func__, false}, sum,
                  sizeof *sum);
}

stow_status stow_dot(const stow_array *a, const stow_array *b, double *dot) {
    return reduce((request){STOW_REDUCE_DOT, a, b, REAL, __func__, false}, dot, sizeof *dot);
}

stow_status stow_dot_complex(const stow_array *a, const stow_array *b, double dot[2]) {
    return reduce((request){STOW_REDUCE_DOT, a, b, COMPLEX, __func__, false}, dot, 2 * sizeof *dot);
}

stow_status stow_dot_integer(const stow_array *a, const stow_array *b, int64_t *dot) {
    return reduce((request){STOW_REDUCE_DOT, a, b, INTEGER, __func__, false}, dot, sizeof *dot);
}

stow_status stow_norm(const stow_array *array, stow_norm_kind kind, double *norm) {
    static const stow_reduction_kind kinds[] = {[STOW_NORM_2] = STOW_REDUCE_NORM_2,
                                                [STOW_NORM_1] = STOW_REDUCE_NORM_1,
                                                [STOW_NORM_MAX] = STOW_REDUCE_NORM_MAX};
    if ((unsigned)kind > STOW_NORM_MAX) {
        const stow_status status =
            STOW_FAIL(STOW_ERR_ARGUMENT, "%d is not a kind of norm", (int)kind);
        return array ? agree(&(request){.a = array}, status) : status;
    }
    return reduce((request){kinds[kind], array, NULL, COMPLEX, __func__, false}, norm,
                  sizeof *norm);
}

stow_status stow_min(const stow_array *array, stow_extreme *min) {
    return reduce((request){STOW_REDUCE_MIN, array, NULL, REAL, __func__, false}, min, sizeof *min);
}

stow_status stow_max(const stow_array *array, stow_extreme *max) {
    return reduce((request){STOW_REDUCE_MAX, array, NULL, REAL, __func__, false}, max, sizeof *max);
}

static request any_request(stow_reduction_kind kind, const stow_array *a, const stow_array *b,
                           const char *call) {
    return (request){kind, a, b, kind < STOW_REDUCE_MIN ? COMPLEX : REAL, call, true};
}

stow_status stow_reduce(stow_reduction_kind kind, const stow_array *a, const stow_array *b,
                        stow_reduced *result) {
    return reduce(any_request(kind, a, b, __func__), result, sizeof *result);
}

stow_status stow_reduce_enqueue(stow_reduction_kind kind, const stow_array *a, const stow_array *b,
                                stow_reduction **out) {
    STOW_CLEAR_OUT(out);
    STOW_COLLECTIVE_ON_BOTH(a, b, .arguments = kind);
    const request q = any_request(kind, a, b, __func__);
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
    STOW_COLLECTIVE(reduction->team, __func__, .meets = true);
    stow_status status = end(reduction, result);
    stow_team_release(reduction->team);
    free(reduction);
    return status;
}
