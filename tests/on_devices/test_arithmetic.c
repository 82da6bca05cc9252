/* Arithmetic and conversions on any layouts, and between the host and devices, give the bits or the
 * refusal that they give on the host. test_values.py tries awkward values. */
#include "on_devices/tiles.h"
#include "support/numbers.h"
#include "support/random.h"

#include <stdlib.h>
#include <stowage/stowage.h>
#include <string.h>

typedef struct operand {
    stow_view model;
    stow_array *array, *on_host;
} operand;

static stow_view numbers_of(stow_view type, stow_dtype dtype, int64_t least) {
    type.dtype = dtype;
    type.itemsize = stow_dtype_size(dtype);
    stow_view model = random_model(type);
    FOR_EACH_CELL(c, type.ndim, box_of_view(&type)) {
        const int64_t real = random_between(least, 120);
        if (dtype != STOW_BOOL)
            store_number(dtype, real, random_below(9), element_at(&model, c.index));
    }
    return model;
}

static operand load(const crew *c, stow_array *array, stow_view model) {
    stow_spec spec = {.dtype = model.dtype, .ndim = model.ndim};
    memcpy(spec.shape, model.shape, sizeof spec.shape);
    operand o = {model, array, create_array(NULL, spec)};
    load_array(o.on_host, &model);
    load_cells(c, array, &model);
    return o;
}

static void check_and_destroy(operand *o) {
    const stow_view wanted = stow_array_local(o->on_host);
    assert_ok(stow_array_sync(o->array));
    assert_holds(o->array, &wanted);
    stow_array_destroy(o->array);
    stow_array_destroy(o->on_host);
    free(o->model.data);
}

/* Half the time the two are cut alike, and so need no temporary copy. */
static stow_array *partner_of(const crew *c, const stow_array *first, const stow_view *type) {
    stow_spec spec = *stow_array_spec(first);
    if (spec.memory != STOW_MEMORY_DEVICE || one_in(2))
        return random_array_in(c, type, spec.memory != STOW_MEMORY_DEVICE || one_in(2));
    spec.dtype = type->dtype;
    spec.itemsize = 0;
    memset(spec.strides, 0, sizeof spec.strides);
    memset(spec.axis, 0, sizeof spec.axis);
    if (one_in(3)) spec.order = random_order();
    choose_devices(c);
    return create_array(c->team, spec);
}

static void add_arrays(const crew *c) {
    const stow_view type = random_type(random_cell_limit(c));
    const stow_dtype dtype = (stow_dtype)random_between(STOW_I8, STOW_C128);
    const stow_view xs = numbers_of(type, dtype, -120), ys = numbers_of(type, dtype, -120);
    operand x = load(c, random_array_in(c, &xs, !one_in(5)), xs);
    operand y = load(c, partner_of(c, x.array, &ys), ys);
    const double fraction = dtype >= STOW_F16 ? 0.1 : 0,
                 turn = dtype >= STOW_C64 && one_in(2) ? 0.7 : 0;
    const double alpha[2] = {3 + fraction, turn}, beta[2] = {one_in(4) ? 0 : 7 - fraction, -turn};
    const bool enqueues = one_in(2);
    assert_ok((enqueues ? stow_axpby_complex_enqueue : stow_axpby_complex)(y.array, alpha, x.array,
                                                                           beta));
    assert_ok(stow_axpby_complex(y.on_host, alpha, x.on_host, beta));
    assert_ok((enqueues ? stow_scale_complex_enqueue : stow_scale_complex)(x.array, alpha));
    assert_ok(stow_scale_complex(x.on_host, alpha));
    assert_ok((enqueues ? stow_axpby_enqueue : stow_axpby)(x.array, 2, x.array, 5));
    assert_ok(stow_axpby(x.on_host, 2, x.on_host, 5));
    assert_ok((enqueues ? stow_scale_enqueue : stow_scale)(y.array, alpha[0]));
    assert_ok(stow_scale(y.on_host, alpha[0]));
    check_and_destroy(&x);
    check_and_destroy(&y);
}

static void convert_array(const crew *c) {
    const stow_view type = random_type(random_cell_limit(c));
    const bool enqueues = one_in(3);
    const stow_view xs = numbers_of(type, (stow_dtype)random_between(STOW_BOOL, STOW_C128),
                                    enqueues || one_in(2) ? 0 : -1);
    const stow_view ys = numbers_of(type, (stow_dtype)random_between(STOW_BOOL, STOW_C128), 0);
    operand x = load(c, random_array_in(c, &xs, !one_in(5)), xs);
    operand y = load(c, partner_of(c, x.array, &ys), ys);
    const stow_status wanted = stow_convert(y.on_host, x.on_host);
    assert_int_equal((enqueues ? stow_convert_enqueue : stow_convert)(y.array, x.array), wanted);
    assert_ok(stow_team_finish(c->team));
    check_and_destroy(&x);
    check_and_destroy(&y);
}

TEST(sums_have_the_bits_of_the_host) { check_device_property(60, add_arrays); }
TEST(conversions_do_too) { check_device_property(100, convert_array); }

static double sum_of(const stow_array *array) {
    double sum = 0;
    assert_ok(stow_sum(array, &sum));
    return sum;
}

TEST(a_misfit_is_named_and_an_enqueued_one_is_kept_for_all_ranks) {
    stow_spec spec = {.dtype = STOW_F64, .ndim = 2, .shape = {24, 5}, .memory = STOW_MEMORY_DEVICE};
    spec.splay.kind = STOW_SPLAY_EQUAL;
    stow_array *reals = create_array(world.team, spec);
    spec.dtype = STOW_U8;
    stow_array *bytes = create_array(world.team, spec);
    double cells[24][5] = {[23] = {1, 1, 256.5, 1, -7}};
    stow_view view;
    assert_ok(stow_view_wrap(cells, STOW_F64, 0, 2, spec.shape, STOW_ROW_MAJOR, &view));
    assert_ok(stow_scatter(reals, &view, 0));
    assert_refused(stow_convert(bytes, reals), STOW_ERR_ARGUMENT, "uint8 cannot hold 256.5",
                   "(23, 2)");
    assert_ok(stow_team_finish(world.team));
    assert_ok(stow_convert_enqueue(bytes, reals));
    assert_true(sum_of(bytes) == 0);
    assert_refused(stow_team_finish(world.team), STOW_ERR_ARGUMENT, "enqueued conversion",
                   "uint8 cannot hold 256.5", "(23, 2)");
    assert_ok(stow_team_finish(world.team));
    stow_array_destroy(reals);
    stow_array_destroy(bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_have_the_bits_of_the_host),
        cmocka_unit_test(conversions_do_too),
        cmocka_unit_test(a_misfit_is_named_and_an_enqueued_one_is_kept_for_all_ranks),
    };
    return RUN_ON_ALL_RANKS(tests);
}
