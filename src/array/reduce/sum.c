/* The terms of sums, dot products and norms. */
#include "array/reduce/host.h"

#include <math.h>
#include <string.h>

typedef struct job {
    stow_batches a, b;
    stow_exact *sums;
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

static void add_scaled_squares(job *j, const double *values, int kind) {
    const int64_t count = j->a.count;
    for (int half = 0; half <= stow_dtype_is_complex(j->a.dtype); half++, values += count) {
        static const double zeros[STOW_EXACT_BATCH];
        if (!memcmp(values, zeros, (size_t)count * sizeof *zeros)) continue;
        for (int64_t i = 0; i < count; i++) j->terms[i] = stow_scaled_square(values[i], kind);
        stow_exact_add(&j->sums[kind], j->terms, count);
    }
}

static bool is_tiny(const stow_exact *sum) {
    for (int i = STOW_TINY_LIMBS; i < STOW_EXACT_LIMBS; i++)
        if (sum->limbs[i] != 0) return false;
    return true;
}

static void add_squares(job *j) {
    const double *values = stow_batches_doubles(&j->a);
    const int64_t *infinities = &j->sums->specials[STOW_POSITIVE_INFINITIES];
    add_real_products(j, values, values);
    if (*infinities > 0)
        add_scaled_squares(j, values, STOW_HUGE_SQUARES);
    else if (is_tiny(j->sums))
        add_scaled_squares(j, values, STOW_TINY_SQUARES);
}

static const int64_t *widened(const stow_batches *batches, int64_t *room) {
    if (stow_dtype_is_wide(batches->dtype)) return batches->elements;
    const int32_t *narrow = batches->elements;
    const int64_t mask = batches->dtype == STOW_I32 ? -1 : STOW_LIMB_MASK;
    for (int64_t i = 0; i < batches->count; i++) room[i] = narrow[i] & mask;
    return room;
}

/* For integers whose products float64 may not hold. */
static void add_integer_products(job *j) {
    int64_t room[2][STOW_EXACT_BATCH];
    stow_exact_add_products(j->sums, widened(&j->a, room[0]), widened(&j->b, room[1]), j->a.count,
                            j->a.dtype != STOW_U64);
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
                   stow_exact sums[STOW_SUM_KINDS]) {
    static batch_adder *const adders[] = {[STOW_VALUES] = add_values,
                                          [STOW_MAGNITUDES] = add_magnitudes,
                                          [STOW_SQUARES] = add_squares,
                                          [STOW_PRODUCTS] = add_products};
    const bool has_two = terms == STOW_PRODUCTS;
    batch_adder *add =
        has_two && x->dtype < STOW_F16 && x->itemsize >= 4 ? add_integer_products : adders[terms];
    job j;
    j.sums = sums;
    stow_batches_start(&j.a, x, order);
    if (has_two) stow_batches_start(&j.b, y, order);
    while (stow_batches_next(&j.a) && (!has_two || stow_batches_next(&j.b))) add(&j);
}
