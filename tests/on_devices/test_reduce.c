/* Reductions on devices give the bits, or the refusal, that they give for one rank's array on the
 * host. */
#include "on_devices/tiles.h"
#include "support/numbers.h"
#include "support/random.h"

#include <stdlib.h>
#include <stowage/enqueue.h>
#include <string.h>

typedef struct results {
    int64_t statuses[9];
    double sum, complex_sum[2], dot, complex_dot[2], norms[3];
    stow_extreme min, max;
} results;

static results reduce(const stow_array *a, const stow_array *b) {
    results r = {0};
    r.statuses[0] = stow_sum(a, &r.sum);
    r.statuses[1] = stow_sum_complex(a, r.complex_sum);
    r.statuses[2] = stow_dot(a, b, &r.dot);
    r.statuses[3] = stow_dot_complex(b, a, r.complex_dot);
    r.statuses[4] = stow_min(a, &r.min);
    r.statuses[5] = stow_max(a, &r.max);
    for (int kind = 0; kind < COUNT_OF(r.norms); kind++)
        r.statuses[6 + kind] = stow_norm(a, (stow_norm_kind)kind, &r.norms[kind]);
    return r;
}

/* All are enqueued, and then the cells are overwritten, before any is ended. */
static void assert_enqueued_match(stow_array *a, stow_array *b, const results *r) {
    const double wanted[][2] = {{r->complex_sum[0], r->complex_sum[1]},
                                {r->complex_dot[0], r->complex_dot[1]},
                                {r->norms[0]},
                                {r->norms[1]},
                                {r->norms[2]},
                                {r->min.value},
                                {r->max.value}};
    const int64_t statuses[] = {r->statuses[1], r->statuses[3], r->statuses[6], r->statuses[7],
                                r->statuses[8], r->statuses[4], r->statuses[5]};
    stow_reduction *under_way[COUNT_OF(statuses)];
    for (stow_reduction_kind kind = 0; kind <= STOW_REDUCE_MAX; kind++) {
        const bool is_dot = kind == STOW_REDUCE_DOT;
        assert_int_equal(
            stow_reduce_enqueue(kind, is_dot ? b : a, is_dot ? a : NULL, &under_way[kind]),
            statuses[kind]);
    }
    if (stow_array_spec(a)->dtype != STOW_OPAQUE)
        assert_ok(stow_fill_enqueue(a, stow_array_spec(a)->dtype, (double[2]){0}));
    for (int kind = STOW_REDUCE_MAX; kind >= 0; kind--) {
        stow_reduced got;
        if (!under_way[kind]) continue;
        assert_ok(stow_reduction_end(under_way[kind], &got));
        assert_memory_equal(((double[]){got.value, got.imaginary}), wanted[kind],
                            sizeof wanted[kind]);
        if (kind >= STOW_REDUCE_MIN)
            assert_memory_equal(&got.extreme, kind == STOW_REDUCE_MIN ? &r->min : &r->max,
                                sizeof r->min);
    }
}

/* Random bits are mostly ruled by one huge value or a NaN, so most models have small numbers. */
static stow_view random_numbers(stow_view type) {
    stow_view model = random_model(type);
    if (type.dtype == STOW_OPAQUE || type.dtype == STOW_BOOL || one_in(4)) return model;
    FOR_EACH_CELL(c, type.ndim, box_of_view(&type)) {
        int64_t real = random_between(-120, 120);
        store_number(type.dtype, real, random_below(9), element_at(&model, c.index));
    }
    return model;
}

static stow_array *alone_on_host(const stow_view *model) {
    stow_spec spec = {.dtype = model->dtype, .ndim = model->ndim, .itemsize = model->itemsize};
    memcpy(spec.shape, model->shape, sizeof spec.shape);
    stow_array *array = create_array(NULL, spec);
    load_array(array, model);
    return array;
}

/* It destroys the arrays. */
static void compare_with_host(const crew *c, const stow_view *type, stow_array *a, stow_array *b) {
    stow_view first = random_numbers(*type), second = random_numbers(*type);
    stow_array *host_a = alone_on_host(&first), *host_b = alone_on_host(&second);
    load_cells(c, a, &first);
    load_cells(c, b, &second);
    results got = reduce(a, b), wanted = reduce(host_a, host_b);
    assert_int_equal(got.statuses[1], type->dtype == STOW_OPAQUE ? STOW_ERR_ARGUMENT : STOW_OK);
    assert_memory_equal(&got, &wanted, sizeof got);
    assert_enqueued_match(a, b, &wanted);
    stow_array_destroy(a);
    stow_array_destroy(b);
    stow_array_destroy(host_a);
    stow_array_destroy(host_b);
    free(first.data);
    free(second.data);
}

static void reduce_random_arrays(const crew *c) {
    stow_view type = random_type(random_cell_limit(c));
    stow_array *a = random_array_in(c, &type, true), *b = NULL;
    if (one_in(3))
        assert_ok(stow_array_like(a, &b));
    else
        b = random_array_in(c, &type, one_in(2));
    compare_with_host(c, &type, a, b);
}

TEST(reductions_have_the_bits_of_the_host) { check_device_property(56, reduce_random_arrays); }

/* Each thread takes many terms, and the two arrays differ in order. */
TEST(so_do_those_of_many_patches) {
    crew c = form_crew(world.rank == 0 ? 0 : MPI_UNDEFINED, (stow_team_options){0});
    if (c.size == 0) return;
    stow_view type = {.dtype = STOW_F32, .itemsize = 4, .ndim = 3, .shape = {7, 61, 503}};
    stow_spec spec = {.dtype = STOW_F32, .ndim = 3, .shape = {7, 61, 503}};
    spec.memory = STOW_MEMORY_DEVICE;
    spec.axis[2] = (stow_axis)STOW_PERIODIC(1);
    stow_array *a = create_array(c.team, spec);
    spec.order = STOW_COLUMN_MAJOR;
    random_seed(1);
    compare_with_host(&c, &type, a, create_array(c.team, spec));
    disband_crew(&c);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reductions_have_the_bits_of_the_host),
        cmocka_unit_test(so_do_those_of_many_patches),
    };
    return RUN_ON_ALL_RANKS(tests);
}
