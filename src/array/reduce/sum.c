/* The terms of sums, dot products and norms. */
#include "array/reduce/host.h"

#include <math.h>

typedef struct job {
    stow_batches a, b;
    stow_exact *sums; /* real, imaginary */
    double terms[STOW_EXACT_BATCH];
} job;

typedef void batch_adder(job *j);

static void add_values(job *j) {
    int64_t count = j->a.count;
    if (stow_dtype_is_wide(j->a.dtype)) {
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
    if (stow_dtype_is_wide(j->a.dtype)) {
        stow_exact_add_integers(j->sums, j->a.elements, count, j->a.dtype == STOW_I64, true);
        return;
    }
    const double *values = stow_batches_doubles(&j->a);
    if (stow_dtype_is_complex(j->a.dtype))
        for (int64_t i = 0; i < count; i++)
            j->terms[i] = stow_magnitude(values[2 * i], values[2 * i + 1]);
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

void stow_add_sums(const stow_view *x, const stow_view *y, stow_order order, stow_terms terms,
                   stow_exact sums[2]) {
    static batch_adder *const adders[] = {[STOW_VALUES] = add_values,
                                          [STOW_MAGNITUDES] = add_magnitudes,
                                          [STOW_SQUARES] = add_squares,
                                          [STOW_PRODUCTS] = add_products};
    const bool has_two = terms == STOW_PRODUCTS;
    job j;
    j.sums = sums;
    stow_batches_start(&j.a, x, order);
    if (has_two) stow_batches_start(&j.b, y, order);
    while (stow_batches_next(&j.a) && (!has_two || stow_batches_next(&j.b))) adders[terms](&j);
}
