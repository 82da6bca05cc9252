/* usage: reducer CASES RESULTS [devices]
 *
 * Reduces arrays for test_reduce.py. A case is a header of int64 (dtype, ndim and eight extents)
 * and the elements of two row-major arrays. Every case is reduced on every number of ranks, with
 * random splays and floating-point modes, and must give the same bits each time and on each rank.
 * RESULTS gets one line of name=value for each case. */
#include "support/property.h"
#include "support/random.h"
#include "support/wrapped.h"

#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <stowage/copy.h>
#include <stowage/reduce.h>
#include <string.h>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

enum { FLUSH_SUBNORMALS = 0x8040 }; /* in x86's MXCSR, as -ffast-math leaves it */

static const char *cases_path, *results_path;
static bool on_devices;

typedef struct results {
    double sum, dot, sum_complex[2], dot_complex[2], norms[3];
    stow_extreme min, max;
    uint64_t integers[2][3]; /* the sum and the dot product */
} results;

static bool is_real(const stow_view *type) { return type->dtype < STOW_C64; }

static bool has_extremes(const stow_view *type) {
    return is_real(type) && stow_view_count(type) > 0;
}

static bool read_case(FILE *file, stow_view *a, stow_view *b) {
    int64_t header[2 + STOW_MAX_DIMS];
    if (fread(header, sizeof header, 1, file) != 1) return false;
    stow_view type = {.dtype = (stow_dtype)header[0], .ndim = (int)header[1]};
    type.itemsize = stow_dtype_size(type.dtype);
    memcpy(type.shape, header + 2, sizeof type.shape);
    size_t count = (size_t)stow_view_count(&type);
    *a = random_model(type);
    *b = random_model(type);
    assert_int_equal(fread(a->data, (size_t)type.itemsize, count, file), count);
    assert_int_equal(fread(b->data, (size_t)type.itemsize, count, file), count);
    return true;
}

static int enter_random_mode(void) {
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    int mode = RANDOM_ITEM(modes);
    fesetround(mode);
#ifdef __SSE2__
    if (one_in(2)) _mm_setcsr(_mm_getcsr() | FLUSH_SUBNORMALS);
#endif
    return mode;
}

/* The narrow result is the wide one, or an error. */
static void reduce_integers(stow_array *a, stow_array *b, uint64_t *words) {
    stow_reduced wide;
    int64_t narrow = 0;
    assert_ok(stow_reduce(b ? STOW_REDUCE_DOT : STOW_REDUCE_SUM, a, b, &wide));
    memcpy(words, wide.integer, sizeof wide.integer);
    const stow_status status = b ? stow_dot_integer(a, b, &narrow) : stow_sum_integer(a, &narrow);
    if (words[1] == words[2] && words[1] == ((int64_t)words[0] < 0 ? UINT64_MAX : 0))
        assert_true(status == STOW_OK && narrow == (int64_t)words[0]);
    else
        assert_refused(status, STOW_ERR_ARGUMENT, "beyond int64");
}

static results reduce_arrays(const stow_view *type, stow_array *a, stow_array *b) {
    results r = {0};
    int mode = enter_random_mode();
    assert_ok(stow_sum_complex(a, r.sum_complex));
    assert_ok(stow_dot_complex(a, b, r.dot_complex));
    for (int kind = 0; kind < COUNT_OF(r.norms); kind++)
        assert_ok(stow_norm(a, (stow_norm_kind)kind, &r.norms[kind]));
    if (is_real(type)) {
        assert_ok(stow_sum(a, &r.sum));
        assert_ok(stow_dot(a, b, &r.dot));
    }
    for (int i = 0; i < 2 && type->dtype < STOW_F16; i++)
        reduce_integers(a, i ? b : NULL, r.integers[i]);
    if (has_extremes(type)) {
        assert_ok(stow_min(a, &r.min));
        assert_ok(stow_max(a, &r.max));
    }
    assert_int_equal(fegetround(), mode);
    fesetenv(FE_DFL_ENV);
    return r;
}

static stow_array *scatter_to_devices(const crew *c, const stow_view *model) {
    splay_tables tables;
    stow_spec spec = random_spec(c, model, &tables);
    while (spec.grain != STOW_GRAIN_RANK) spec = random_spec(c, model, &tables);
    spec.memory = STOW_MEMORY_DEVICE;
    stow_array *array = create_array(c->team, spec);
    assert_ok(stow_scatter(array, model, 0));
    return array;
}

static results reduce_on_crew(const crew *c, const stow_view *first, const stow_view *second) {
    stow_array *a =
        on_devices ? scatter_to_devices(c, first) : random_array_in_any_memory(c, first);
    stow_array *b = NULL;
    if (on_devices) {
        b = scatter_to_devices(c, second);
    } else {
        if (one_in(2))
            b = random_array_in_any_memory(c, second);
        else
            assert_ok(stow_array_like(a, &b));
        paint_margin(c, a);
        load_array(a, first);
        load_array(b, second);
    }
    results r = reduce_arrays(first, a, b);
    stow_array_destroy(a);
    stow_array_destroy(b);
    free_case_memory();
    return r;
}

static void print_extreme(FILE *out, const char *name, const stow_view *type, stow_extreme found) {
    int64_t position = 0;
    for (int a = 0; a < type->ndim; a++) position = position * type->shape[a] + found.index[a];
    fprintf(out, " %s=%a arg%s=%" PRId64, name, found.value, name, position);
    if (type->dtype >= STOW_I8 && type->dtype <= STOW_I64)
        fprintf(out, " exact_%s=%" PRId64, name, found.exact.i64);
    else if (type->dtype <= STOW_U64)
        fprintf(out, " exact_%s=%" PRIu64, name, found.exact.u64);
}

static void print_results(FILE *out, const stow_view *type, const results *r) {
    fprintf(out, "sum_re=%a sum_im=%a dot_re=%a dot_im=%a norm_2=%a norm_1=%a norm_max=%a",
            r->sum_complex[0], r->sum_complex[1], r->dot_complex[0], r->dot_complex[1],
            r->norms[STOW_NORM_2], r->norms[STOW_NORM_1], r->norms[STOW_NORM_MAX]);
    if (is_real(type)) fprintf(out, " sum=%a dot=%a", r->sum, r->dot);
    for (int i = 0; i < 6 && type->dtype < STOW_F16; i++)
        fprintf(out, " %s_word%d=%" PRIu64, i < 3 ? "sum" : "dot", i % 3,
                r->integers[i / 3][i % 3]);
    if (has_extremes(type)) {
        print_extreme(out, "min", type, r->min);
        print_extreme(out, "max", type, r->max);
    }
    fputc('\n', out);
}

/* crews[n] splits the ranks into the first n and the rest. */
static results reduce_on_every_crew(const crew *crews, int number, const stow_view *a,
                                    const stow_view *b) {
    results first = {0};
    for (int n = 0; n <= world.size / 2; n++) {
        random_seed((uint64_t)number * MOST_PARTS + (uint64_t)n);
        results r = reduce_on_crew(&crews[n], a, b);
        if (n == 0) first = r;
        if (n == 0) MPI_Bcast(&first, sizeof first, MPI_BYTE, 0, world.comm);
        assert_that(!memcmp((char *)&r, (char *)&first, sizeof r),
                    "case %d gives other bits on rank %d of %d", number, crews[n].rank,
                    crews[n].size);
    }
    return first;
}

TEST(every_rank_count_gives_the_same_bits) {
    FILE *in = fopen(cases_path, "rb"), *out = world.rank == 0 ? fopen(results_path, "w") : NULL;
    assert_that(in && (out || world.rank > 0), "cannot open the files");
    crew crews[MOST_PARTS] = {0};
    for (int n = 0; n <= world.size / 2; n++)
        crews[n] = form_crew(world.rank < n, (stow_team_options){.ranks_per_node = n % 2 ? 2 : 0});
    stow_view a, b;
    for (int number = 0; read_case(in, &a, &b); number++) {
        results r = reduce_on_every_crew(crews, number, &a, &b);
        if (out) print_results(out, &a, &r);
        free(a.data);
        free(b.data);
    }
    for (int n = 0; n <= world.size / 2; n++) disband_crew(&crews[n]);
    fclose(in);
    if (out) fclose(out);
}

int main(int argc, char **argv) {
    if (argc < 3) return EXIT_FAILURE;
    on_devices = argc > 3;
    cases_path = argv[1];
    results_path = argv[2];
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_rank_count_gives_the_same_bits)};
    return RUN_ON_ALL_RANKS(tests);
}
