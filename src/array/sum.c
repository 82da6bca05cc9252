/* Sums, dot products and norms. */
#include "array/batch.h"
#include "core/dtype.h"
#include "team/agree.h"

#include <fenv.h>
#include <math.h>
#include <stowage/copy.h>
#include <stowage/reduce.h>

typedef struct job {
    stow_batches a, b;
    stow_exact sums[2]; /* real, imaginary */
    double terms[STOW_EXACT_BATCH];
} job;

typedef void batch_adder(job *j);

static bool is_wide_integer(stow_dtype dtype) { return dtype == STOW_I64 || dtype == STOW_U64; }

static void add_values(job *j) {
    int64_t count = j->a.count;
    if (is_wide_integer(j->a.dtype)) {
        stow_exact_add_integers(j->sums, j->a.elements, count, j->a.dtype == STOW_I64, false);
    } else if (!stow_dtype_is_complex(j->a.dtype)) {
        stow_exact_add(j->sums, stow_batches_doubles(&j->a), count);
    } else {
        const double *values = stow_batches_doubles(&j->a);
        for (int part = 0; part < 2; part++) {
            for (int64_t i = 0; i < count; i++) j->terms[i] = values[2 * i + part];
            stow_exact_add(&j->sums[part], j->terms, count);
        }
    }
}

static void add_magnitudes(job *j) {
    int64_t count = j->a.count;
    if (is_wide_integer(j->a.dtype)) {
        stow_exact_add_integers(j->sums, j->a.elements, count, j->a.dtype == STOW_I64, true);
        return;
    }
    const double *values = stow_batches_doubles(&j->a);
    if (stow_dtype_is_complex(j->a.dtype))
        for (int64_t i = 0; i < count; i++) j->terms[i] = hypot(values[2 * i], values[2 * i + 1]);
    else
        for (int64_t i = 0; i < count; i++) j->terms[i] = fabs(values[i]);
    stow_exact_add(j->sums, j->terms, count);
}

/* The real part of a complex dot is the dot of all the parts, taken as real numbers. */
static void add_real_products(job *j, const double *a, const double *b) {
    int64_t count = j->a.count;
    for (int half = 0; half <= stow_dtype_is_complex(j->a.dtype); half++, a += count, b += count) {
        for (int64_t i = 0; i < count; i++) j->terms[i] = a[i] * b[i];
        stow_exact_add(j->sums, j->terms, count);
    }
}

static void add_squares(job *j) {
    const double *values = stow_batches_doubles(&j->a);
    add_real_products(j, values, values);
}

static void add_products(job *j) {
    const double *a = stow_batches_doubles(&j->a), *b = stow_batches_doubles(&j->b);
    add_real_products(j, a, b);
    if (!stow_dtype_is_complex(j->a.dtype)) return;
    for (int64_t i = 0; i < j->a.count; i++) j->terms[i] = a[2 * i] * b[2 * i + 1];
    stow_exact_add(&j->sums[1], j->terms, j->a.count);
    for (int64_t i = 0; i < j->a.count; i++) j->terms[i] = -(a[2 * i + 1] * b[2 * i]);
    stow_exact_add(&j->sums[1], j->terms, j->a.count);
}

typedef struct reduction {
    const stow_array *a, *b; /* `b` has the same partition, or is NULL */
    batch_adder *add;
    int parts; /* of the result */
    bool takes_root;
} reduction;

/* The caller's rounding mode, traps or flushing of subnormals would all break exactness. */
static stow_status reduce(reduction r, double *result) {
    STOW_TIME_AS(r.a->team, STOW_REDUCING, 1);
    stow_profile_bytes(r.a->team, STOW_REDUCING, stow_array_own_bytes(r.a) * (r.b ? 2 : 1));
    job j;
    j.sums[0] = j.sums[1] = (stow_exact){0};
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    stow_batches_start(&j.a, r.a, r.a->spec.order);
    if (r.b) stow_batches_start(&j.b, r.b, r.a->spec.order);
    while (stow_batches_next(&j.a) && (!r.b || stow_batches_next(&j.b))) r.add(&j);
    stow_status status = stow_batches_end(&j.a), of_b = r.b ? stow_batches_end(&j.b) : STOW_OK;
    if (of_b != STOW_OK) status = of_b;
    for (int part = 0; part < r.parts; part++) stow_exact_carry(&j.sums[part]);
    if (status == STOW_OK)
        status = stow_team_reduce(r.a->team, (int64_t *)j.sums, r.parts * (int)(sizeof *j.sums / 8),
                                  MPI_SUM);
    if (status == STOW_OK) status = STOW_CHECK_OUT(result);
    for (int part = 0; part < r.parts && status == STOW_OK; part++) {
        double sum = stow_exact_round(j.sums[part]);
        result[part] = r.takes_root ? sqrt(sum) : sum;
    }
    fesetenv(&callers);
    return status;
}

stow_status stow_sum(const stow_array *array, double *sum) {
    STOW_TRY(stow_check_numeric(array, false, __func__));
    return reduce((reduction){array, NULL, add_values, 1, false}, sum);
}

stow_status stow_sum_complex(const stow_array *array, double sum[2]) {
    STOW_TRY(stow_check_numeric(array, true, __func__));
    return reduce((reduction){array, NULL, add_values, 2, false}, sum);
}

static stow_status dot_parts(const stow_array *a, const stow_array *b, int parts, double *dot) {
    STOW_TRY(stow_check_teammates(a, b));
    STOW_TIME_AS(a->team, STOW_REDUCING, 1);
    if (!STOW_SAME_TYPE(&a->spec, &b->spec))
        return STOW_FAIL(STOW_ERR_MISMATCH, "cannot take the dot product of %s and %s",
                         STOW_TYPE_TEXT(&a->spec), STOW_TYPE_TEXT(&b->spec));
    stow_array *aligned = NULL;
    /* A copy marks its source as in use, but only until it returns. */
    STOW_TRY(stow_array_align((stow_array *)b, a, &aligned));
    stow_status status =
        reduce((reduction){a, aligned ? aligned : b, add_products, parts, false}, dot);
    stow_array_destroy(aligned);
    return status;
}

stow_status stow_dot(const stow_array *a, const stow_array *b, double *dot) {
    STOW_TRY(stow_check_numeric(a, false, __func__));
    return dot_parts(a, b, 1, dot);
}

stow_status stow_dot_complex(const stow_array *a, const stow_array *b, double dot[2]) {
    STOW_TRY(stow_check_numeric(a, true, __func__));
    return dot_parts(a, b, 2, dot);
}

stow_status stow_norm(const stow_array *array, stow_norm_kind kind, double *norm) {
    STOW_TRY(stow_check_numeric(array, true, __func__));
    switch (kind) {
    case STOW_NORM_2: return reduce((reduction){array, NULL, add_squares, 1, true}, norm);
    case STOW_NORM_1: return reduce((reduction){array, NULL, add_magnitudes, 1, false}, norm);
    case STOW_NORM_MAX: return stow_largest_magnitude(array, norm);
    default: return STOW_FAIL(STOW_ERR_ARGUMENT, "%d is not a kind of norm", (int)kind);
    }
}
