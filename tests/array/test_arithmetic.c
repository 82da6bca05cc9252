/* Scaling, adding and converting between any two layouts, against a serial model. The numbers are
 * small, positive and whole, so every dtype is exact; test_arithmetic_values.py has the others. */
#include "support/numbers.h"
#include "support/property.h"
#include "support/random.h"
#include "support/wrapped.h"

#include <fenv.h>
#include <math.h>
#include <stowage/stowage.h>
#include <string.h>
#include <unistd.h>

typedef struct number {
    int64_t re, im;
} number;

typedef struct operand {
    stow_array *array;
    stow_view model;
    number *numbers; /* the model's, in its order */
} operand;

static bool is_complex(stow_dtype dtype) { return dtype == STOW_C64 || dtype == STOW_C128; }

static number random_number(stow_dtype dtype, int most) {
    if (dtype == STOW_BOOL) return (number){random_below(2), 0};
    return (number){random_between(1, most), is_complex(dtype) ? random_below(most) : 0};
}

static number times(number a, number b) {
    return (number){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static stow_view with_dtype(stow_view type, stow_dtype least, stow_dtype most) {
    type.dtype = (stow_dtype)random_between(least, most);
    type.itemsize = stow_dtype_size(type.dtype);
    return type;
}

static stow_spec plain_spec(const stow_view *type) {
    stow_spec spec = {.dtype = type->dtype, .ndim = type->ndim, .order = random_order()};
    memcpy(spec.shape, type->shape, sizeof spec.shape);
    return spec;
}

/* Resized, so that its spec is no longer the one that made it. */
static stow_array *ragged_array(const crew *c, const stow_view *type) {
    stow_spec spec = plain_spec(type);
    spec.splay = (stow_splay){.kind = STOW_SPLAY_RAGGED, .rows = 1};
    stow_array *array = create_array(c->team, spec);
    int64_t left = type->shape[spec.order == STOW_ROW_MAJOR ? 0 : type->ndim - 1], mine = 0;
    for (int rank = 0; rank < c->size; rank++) {
        int64_t rows = rank == c->size - 1 ? left : random_between(0, left);
        if (rank == c->rank) mine = rows;
        left -= rows;
    }
    assert_ok(stow_ragged_resize(array, mine));
    return array;
}

/* With the owners of `parent`, but an order and ghosts of its own. */
static stow_array *derived_array(const crew *c, const stow_view *type, const stow_array *parent) {
    stow_spec spec = plain_spec(type);
    spec.grain = stow_array_spec(parent)->grain;
    spec.splay = (stow_splay){.kind = STOW_SPLAY_DERIVED, .parent = stow_array_layout(parent)};
    choose_ghosts(&spec);
    return create_array(c->team, spec);
}

static stow_array *any_array(const crew *c, const stow_view *type, const stow_array *other) {
    if (other && type->ndim > 0 && one_in(3)) return derived_array(c, type, other);
    if (type->ndim > 0 && one_in(10)) return ragged_array(c, type);
    if (should_wrap(type)) return random_wrapped_array(c, type, random_order());
    splay_tables tables;
    stow_spec spec = random_spec(c, type, &tables);
    /* Open MPI 4 now and then fails when two teams on one host make windows at the same time. */
    bool may_be_global = c->size == world.size || stow_team_node_count(c->team) == 1;
    spec.global_access = spec.memory == STOW_MEMORY_SHARED && one_in(2) && may_be_global;
    return create_array(c->team, spec);
}

static void set_number(const operand *o, int64_t i, number n) {
    o->numbers[i] = n;
    store_number(o->model.dtype, n.re, n.im, (char *)o->model.data + i * o->model.itemsize);
}

static operand random_operand(const crew *c, stow_view type, const stow_array *other) {
    int64_t count = stow_view_count(&type);
    operand o = {any_array(c, &type, other), random_model(type),
                 allocate(count * (int64_t)sizeof(number))};
    free_after_case(o.model.data);
    free_after_case(o.numbers);
    for (int64_t i = 0; i < count; i++) set_number(&o, i, random_number(type.dtype, 7));
    paint_margin(c, o.array);
    load_array(o.array, &o.model);
    return o;
}

static void check_and_destroy(const operand *y, const operand *x) {
    assert_array_holds(y->array, &y->model);
    assert_array_holds(x->array, &x->model);
    if (x->array != y->array) stow_array_destroy(x->array);
    stow_array_destroy(y->array);
}

static void add_arrays(const crew *c) {
    stow_view type = with_dtype(random_type(random_cell_limit(c)), STOW_I8, STOW_C128);
    operand x = random_operand(c, type, NULL), y = one_in(4) ? x : random_operand(c, type, x.array);
    number alpha = random_number(type.dtype, 3);
    number beta = one_in(3) ? (number){0, 0} : random_number(type.dtype, 3);
    const double a[2] = {(double)alpha.re, (double)alpha.im},
                 b[2] = {(double)beta.re, (double)beta.im};
    bool is_real = alpha.im == 0 && beta.im == 0 && one_in(2);
    if (x.array == y.array && beta.re == 0)
        assert_ok(is_real ? stow_scale(y.array, a[0]) : stow_scale_complex(y.array, a));
    else
        assert_ok(is_real ? stow_axpby(y.array, a[0], x.array, b[0])
                          : stow_axpby_complex(y.array, a, x.array, b));
    for (int64_t i = 0; i < stow_view_count(&type); i++) {
        number ax = times(alpha, x.numbers[i]), by = times(beta, y.numbers[i]);
        set_number(&y, i, (number){ax.re + by.re, ax.im + by.im});
    }
    check_and_destroy(&y, &x);
}

static void convert_array(const crew *c) {
    int64_t cells = one_in(4) ? 6000 : random_cell_limit(c); /* several batches on a rank */
    stow_view source = with_dtype(random_type(cells), STOW_BOOL, STOW_C128);
    stow_view target =
        with_dtype(source, is_complex(source.dtype) ? STOW_C64 : STOW_BOOL, STOW_C128);
    operand from = random_operand(c, source, NULL);
    operand to = one_in(20) ? from : random_operand(c, target, from.array);
    assert_ok(stow_convert(to.array, from.array));
    for (int64_t i = 0; i < stow_view_count(&source); i++)
        set_number(&to, i,
                   to.model.dtype == STOW_BOOL ? (number){from.numbers[i].re != 0, 0}
                                               : from.numbers[i]);
    check_and_destroy(&to, &from);
}

TEST(sums_match_the_model) { check_crew_property(160, add_arrays); }
TEST(conversions_match_the_model) { check_crew_property(120, convert_array); }

enum { CELLS = 1 << 18, LATE_MICROSECONDS = 5000 };

/* All on rank 0, so that the others have nothing to compute and run ahead. */
static stow_array *lopsided_array(stow_dtype dtype, bool is_global) {
    stow_box boxes[MOST_PARTS] = {{.hi = {CELLS}}};
    stow_spec spec = {.dtype = dtype, .ndim = 1, .shape = {CELLS}, .global_access = is_global};
    spec.splay = splay_of_boxes(boxes);
    return create_array(world.team, spec);
}

/* The last rank updates the last cell of x late, and is at both arrays again at once. */
static void check_order_of_access(stow_dtype x_dtype, bool y_is_global) {
    const int64_t last = CELLS - 1;
    stow_array *x = lopsided_array(x_dtype, true), *y = lopsided_array(STOW_F64, y_is_global);
    double five[2], nine[2], got = 0;
    stow_request *request = NULL;
    stow_view value;
    store_number(x_dtype, 5, 0, five);
    store_number(x_dtype, 9, 0, nine);
    assert_ok(stow_view_wrap(five, x_dtype, 0, 1, (int64_t[]){1}, STOW_ROW_MAJOR, &value));
    if (is_last()) {
        usleep(LATE_MICROSECONDS);
        assert_ok(stow_accumulate_cells(x, &last, &value, STOW_OP_SUM, 1,
                                        &(stow_access_options){.request = &request}));
    }
    assert_ok(x_dtype == STOW_F64 ? stow_axpby(y, 1, x, 1) : stow_convert(y, x));
    if (is_last()) assert_ok(stow_put_at(x, &last, x_dtype, nine));
    if (y_is_global)
        assert_ok(stow_get_at(y, &last, STOW_F64, &got));
    else
        assert_ok(stow_sum(y, &got));
    assert_that(got == 5, "the cell holds %g", got);
    assert_ok(stow_request_wait(&request));
    stow_array_destroy(x);
    stow_array_destroy(y);
}

TEST(calls_come_between_earlier_and_later_global_operations) {
    for (int i = 0; i < 8; i++) check_order_of_access(i & 1 ? STOW_F64 : STOW_I32, i & 2);
}

/* A debug build traps invalid operations, and none of these is one. */
TEST(converting_infinities_and_nans_raises_no_invalid_operation) {
    const double values[] = {INFINITY, -INFINITY, NAN, 0};
    stow_spec spec = {.dtype = STOW_F64, .ndim = 1, .shape = {400}};
    stow_array *wide = create_array(NULL, spec);
    for (int i = 0; i < 400; i++) STOW_AT(double, stow_array_local(wide), i) = values[i % 4];
    for (spec.dtype = STOW_F16; spec.dtype <= STOW_F32; spec.dtype++) {
        stow_array *narrow = create_array(NULL, spec);
        feclearexcept(FE_INVALID);
        assert_ok(stow_convert(narrow, wide));
        assert_ok(stow_convert(wide, narrow));
        assert_false(fetestexcept(FE_INVALID));
        assert_true(STOW_AT(double, stow_array_local(wide), 1) == -INFINITY);
        stow_array_destroy(narrow);
    }
    stow_array_destroy(wide);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_match_the_model),
        cmocka_unit_test(converting_infinities_and_nans_raises_no_invalid_operation),
        cmocka_unit_test(conversions_match_the_model),
        cmocka_unit_test(calls_come_between_earlier_and_later_global_operations),
    };
    return RUN_ON_ALL_RANKS(tests);
}
