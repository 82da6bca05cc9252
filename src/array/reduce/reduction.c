#include "array/reduce/reduction.h"

#include "array/handle/spec.h"
#include "array/on_devices.h"
#include "array/reduce/host.h"
#include "array/reduce/partial.h"
#include "core/base/text.h"
#include "core/copy/form.h"

#include <fenv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NOWHERE INT64_MAX

static bool is_search(const stow_reduction *r) { return r->kind >= STOW_REDUCE_NORM_MAX; }

static bool is_of_integers(const stow_reduction *r) { return r->form.dtype < STOW_F16; }

/* The 2-norm of integers is the root of a dot product, which is exact and cannot overflow. */
static stow_terms terms_of(const stow_reduction *r) {
    if (r->kind == STOW_REDUCE_NORM_2 && is_of_integers(r)) return STOW_PRODUCTS;
    static const stow_terms terms[] = {[STOW_REDUCE_SUM] = STOW_VALUES,
                                       [STOW_REDUCE_DOT] = STOW_PRODUCTS,
                                       [STOW_REDUCE_NORM_2] = STOW_SQUARES,
                                       [STOW_REDUCE_NORM_1] = STOW_MAGNITUDES};
    return terms[r->kind];
}

static stow_search search_of(const stow_reduction *r) {
    const stow_goal goal = r->kind == STOW_REDUCE_MIN   ? STOW_SMALLEST
                           : r->kind == STOW_REDUCE_MAX ? STOW_LARGEST
                                                        : STOW_LARGEST_MAGNITUDE;
    return (stow_search){goal, r->form.dtype, r->form.shape, STOW_ROW_MAJOR};
}

/* The caller's rounding mode, traps or flushing of subnormals would all break exactness. */
static fenv_t enter_default_environment(void) {
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    return callers;
}

static void reduce_on_host(stow_reduction *r, const stow_view *a, const stow_view *b) {
    const fenv_t callers = enter_default_environment();
    const stow_search search = search_of(r);
    if (is_search(r))
        stow_add_find(a, r->form.order, &search, &r->best);
    else
        stow_add_sums(a, r->kind == STOW_REDUCE_DOT ? b : a, r->form.order, terms_of(r), r->sums);
    fesetenv(&callers);
}

static stow_status download(stow_queue *queue, const stow_device_view *cells, stow_view *copy) {
    const stow_form form = stow_form_of(&cells->cells);
    STOW_TRY(stow_host_view_create(&form, copy));
    for (int a = 0; a < form.ndim; a++) copy->start[a] = cells->cells.start[a];
    return stow_queue_drain(queue, stow_device_transfer(queue, cells, copy, STOW_DOWNLOAD));
}

/* For a device whose arithmetic would not give the host's bits. */
static stow_status reduce_downloaded(stow_reduction *r, stow_queue *queue,
                                     const stow_device_view *a, const stow_device_view *b) {
    stow_view copies[2] = {{0}, {0}};
    stow_status status = download(queue, a, &copies[0]);
    if (status == STOW_OK && r->kind == STOW_REDUCE_DOT) status = download(queue, b, &copies[1]);
    if (status == STOW_OK) reduce_on_host(r, &copies[0], &copies[1]);
    free(copies[0].data);
    free(copies[1].data);
    return status;
}

static stow_status reduce_tile(void *context, stow_queue *queue, const stow_device_view *a,
                               const stow_device_view *b) {
    stow_reduction *r = context;
    if (!a->device->computes) return reduce_downloaded(r, queue, a, b);
    stow_device_result *result = &r->results[r->result_count++];
    const stow_search search = search_of(r);
    return stow_result_close(
        queue, result,
        is_search(r)
            ? stow_enqueue_search(queue, a, &search, result)
            : stow_enqueue_sums(queue, a, r->kind == STOW_REDUCE_DOT ? b : a, terms_of(r), result));
}

/* Of clones, only the first takes part. */
static stow_status start(stow_reduction *r, const stow_array *a, const stow_array *b) {
    STOW_TRY(stow_array_settle(a));
    if (b) STOW_TRY(stow_array_settle(b));
    if (!stow_partition_is_first_clone(&a->partition, a->team->rank)) return STOW_OK;
    if (!a->tiles) {
        reduce_on_host(r, &a->local, b ? &b->local : NULL);
        return STOW_OK;
    }
    r->results = calloc((size_t)a->tiles->count + 1, sizeof *r->results);
    return r->results ? stow_for_each_tile(a, b, reduce_tile, r) : STOW_NO_MEMORY();
}

void stow_reduction_start(stow_reduction *r, stow_reduction_kind kind, const stow_array *a,
                          const stow_array *b, uint64_t digest) {
    *r = (stow_reduction){.team = a->team,
                          .kind = kind,
                          .form = stow_spec_form(&a->spec),
                          .digest = digest,
                          .best = {INT64_MIN, NOWHERE, 0}};
    stow_profile_bytes(a->team, STOW_REDUCING, stow_array_own_bytes(a) * (b ? 2 : 1));
    r->status = start(r, a, b);
    if (r->status != STOW_OK) r->failure = stow_printable(stow_error_message());
}

static stow_status collect_tiles(stow_reduction *r) {
    stow_status status =
        r->status == STOW_OK ? STOW_OK : STOW_FAIL(r->status, "%s", r->failure.text);
    for (stow_device_result *result = r->results; r->result_count-- > 0; result++) {
        if (status == STOW_OK)
            status = is_search(r) ? stow_result_add_find(result, &r->best)
                                  : stow_result_add_sums(result, r->sums);
        stow_result_free(result);
    }
    free(r->results);
    return status;
}

static bool is_zero(const stow_exact *sum) {
    static const stow_exact zero;
    return !memcmp(sum, &zero, STOW_SUM_WORDS * sizeof(int64_t));
}

/* Afterwards `r` has the whole array's sums and find. */
static stow_status combine_ranks(stow_reduction *r, stow_status status) {
    if (r->team->size == 1) return status;
    stow_partial partial = {.digest = r->digest, .best = r->best};
    for (int i = 0; i < STOW_SUM_KINDS; i++) {
        if (is_zero(&r->sums[i])) continue;
        stow_exact_carry(&r->sums[i]);
        partial.has_more |= i > 0;
    }
    memcpy(partial.sum, r->sums, sizeof partial.sum);
    STOW_TRY(stow_partial_combine(r->team, &partial, status));
    r->best = partial.best;
    memcpy(r->sums, partial.sum, sizeof partial.sum);
    if (!partial.has_more) return STOW_OK;
    return stow_team_reduce(r->team, (int64_t *)&r->sums[1],
                            (STOW_SUM_KINDS - 1) * sizeof *r->sums / sizeof(int64_t), MPI_SUM);
}

static void conclude_sums(const stow_reduction *r, stow_reduced *result) {
    if (r->kind == STOW_REDUCE_NORM_2) {
        result->value = stow_exact_root(r->sums);
        return;
    }
    result->value = stow_exact_round(r->sums[STOW_REAL_SUM]);
    if (stow_dtype_is_complex(r->form.dtype))
        result->imaginary = stow_exact_round(r->sums[STOW_IMAGINARY_SUM]);
    if (is_of_integers(r)) stow_exact_integer(r->sums[STOW_REAL_SUM], result->integer);
}

static double value_of(int64_t key) {
    if (key == STOW_NAN_KEY) return NAN;
    const double size = stow_bits_double((uint64_t)stow_abs64(key));
    return key < 0 ? -size : size;
}

static stow_extreme decode(const stow_reduction *r, int64_t key, int64_t place,
                           bool is_minus_zero) {
    const stow_form *form = &r->form;
    const stow_goal goal = search_of(r).goal;
    stow_extreme found = {0};
    stow_unravel(form->ndim, form->shape, STOW_ROW_MAJOR, place, found.index);
    if (stow_dtype_is_wide(form->dtype)) {
        found.exact.i64 = key ^ stow_integer_key_mask(goal, form->dtype == STOW_I64);
        found.value = form->dtype == STOW_U64 ? (double)found.exact.u64 : (double)found.exact.i64;
        return found;
    }
    found.value =
        is_minus_zero ? -0.0 : value_of(goal == STOW_SMALLEST && key != STOW_NAN_KEY ? -key : key);
    if (is_of_integers(r)) found.exact.i64 = (int64_t)found.value;
    return found;
}

/* A key does not tell -0 from +0, so that rides in the place's last bit. */
static void conclude_search(const stow_reduction *r, stow_reduced *result) {
    const stow_find *best = &r->best;
    if (r->kind == STOW_REDUCE_NORM_MAX) {
        result->value = value_of(stow_max64(best->key, 0));
        return;
    }
    result->extreme = decode(r, best->key, best->place,
                             !is_of_integers(r) && best->key == 0 && best->element != 0);
    result->value = result->extreme.value;
}

stow_status stow_reduction_conclude(stow_reduction *r, stow_reduced *result) {
    *result = (stow_reduced){0};
    STOW_TRY(combine_ranks(r, collect_tiles(r)));
    const fenv_t callers = enter_default_environment();
    (is_search(r) ? conclude_search : conclude_sums)(r, result);
    fesetenv(&callers);
    return STOW_OK;
}
