/* Copies to, from and between arrays on devices, against a serial model. */
#include "on_devices/tiles.h"
#include "support/property.h"
#include "support/random.h"
#include "support/wrapped.h"

#include <stdlib.h>
#include <stowage/enqueue.h>
#include <string.h>

typedef struct side {
    stow_view model;
    stow_array *array;
    stow_box box;
} side;

/* Now and then the array is larger than `type`, which becomes a box somewhere inside it. */
static side random_side(const crew *c, stow_view type, bool on_devices) {
    side s = {.box = box_of_view(&type)};
    while (type.ndim > 0 && one_in(2)) {
        int a = random_below(type.ndim), before = random_below(3);
        s.box.lo[a] += before;
        s.box.hi[a] += before;
        type.shape[a] += before + random_below(2);
    }
    s.model = random_model(type);
    s.array = !on_devices && should_wrap(&type) ? random_wrapped_array(c, &type, random_order())
                                                : random_array_in(c, &type, on_devices);
    load_cells(c, s.array, &s.model);
    return s;
}

static void destroy_side(side *s) {
    stow_array_destroy(s->array);
    free(s->model.data);
}

static void assert_copied(const side *to, const side *from, const int *axes) {
    assert_ok(stow_array_sync(to->array));
    if (from->array != to->array) assert_holds(from->array, &from->model);
    stow_view expected = random_model(to->model);
    copy_cells(&expected, &to->model);
    FOR_EACH_CELL(c, expected.ndim, to->box) {
        int64_t source[STOW_MAX_DIMS];
        for (int a = 0; a < c.ndim; a++)
            source[axes[a]] = from->box.lo[axes[a]] + c.index[a] - to->box.lo[a];
        memcpy(element_at(&expected, c.index), element_at(&from->model, source),
               (size_t)expected.itemsize);
    }
    assert_holds(to->array, &expected);
    free(expected.data);
}

/* New contents in new storage, which a plan must follow. */
static void renew_side(const crew *c, side *s) {
    stow_array_destroy(swappable_with(s->array));
    randomise_model(&s->model);
    load_cells(c, s->array, &s->model);
}

static void check_copy(const crew *c, side *to, side *from, const int *axes) {
    stow_copy_options how = {.from = &from->box, .to = &to->box, .axes = axes};
    assert_ok((one_in(2) ? stow_copy : stow_copy_enqueue)(to->array, from->array, &how));
    assert_copied(to, from, axes);
    if (one_in(2)) return;
    stow_plan *plan = NULL;
    assert_ok(stow_copy_plan(to->array, from->array, &how, &plan));
    for (int round = 0; round < 2; round++) {
        renew_side(c, to);
        if (from->array != to->array) renew_side(c, from);
        assert_ok(stow_plan_begin(plan));
        assert_ok((one_in(2) ? stow_plan_end : stow_plan_end_enqueue)(plan));
        assert_copied(to, from, axes);
    }
    stow_plan_destroy(plan);
}

static void copy_between_arrays(const crew *c) {
    stow_view type = random_type(random_cell_limit(c)), turned = type;
    int axes[STOW_MAX_DIMS] = {0, 1, 2, 3, 4, 5, 6, 7}, on_host = random_below(3);
    if (one_in(2)) random_permutation(type.ndim, axes);
    for (int a = 0; a < type.ndim; a++) turned.shape[a] = type.shape[axes[a]];
    side from = random_side(c, type, on_host != 0), to = random_side(c, turned, on_host != 1);
    check_copy(c, &to, &from, axes);
    destroy_side(&to);
    destroy_side(&from);
}

static void copy_within_array(const crew *c) {
    static const int axes[STOW_MAX_DIMS] = {0, 1, 2, 3, 4, 5, 6, 7};
    stow_view type = random_type(random_cell_limit(c));
    while (type.ndim == 0) type = random_type(random_cell_limit(c));
    side to = random_side(c, type, true), from = to;
    int a = random_below(type.ndim);
    to.box.hi[a] = to.box.lo[a] + type.shape[a] / 2;
    from.box.lo[a] = from.box.hi[a] - type.shape[a] / 2;
    check_copy(c, &to, &from, axes);
    destroy_side(&to);
}

static void gather_scatter_and_fill(const crew *c) {
    side s = random_side(c, random_type(random_cell_limit(c)), true);
    buffer sent = random_buffer(s.model), received = random_buffer(s.model);
    buffer expected = duplicate_buffer(&received);
    int sender = random_below(c->size), receiver = random_below(c->size);
    assert_ok(stow_gather(s.array, &received.view, receiver));
    if (c->rank == receiver) copy_cells(&expected.view, &s.model);
    assert_memory_equal(received.memory, expected.memory, expected.bytes);

    assert_ok(stow_scatter(s.array, c->rank == sender ? &sent.view : NULL, sender));
    assert_holds(s.array, &sent.view);

    stow_view constant = {.data = sent.memory};
    assert_ok((one_in(2) ? stow_fill : stow_fill_enqueue)(s.array, s.model.dtype, constant.data));
    assert_holds(s.array, &constant);
    free(sent.memory);
    free(received.memory);
    free(expected.memory);
    destroy_side(&s);
}

/* Large enough for many patches of every shape, and for chunks to follow each other. */
static void transpose_large_array(const crew *c) {
    static const stow_dtype dtypes[] = {STOW_U8, STOW_F16, STOW_F32, STOW_F64, STOW_C128};
    stow_view type = {.dtype = RANDOM_ITEM(dtypes), .ndim = 1 + random_below(3)};
    type.itemsize = stow_dtype_size(type.dtype);
    randomise_shape(&type, 150000);
    stow_view turned = type;
    int axes[STOW_MAX_DIMS];
    random_permutation(type.ndim, axes);
    for (int a = 0; a < type.ndim; a++) turned.shape[a] = type.shape[axes[a]];
    side from = random_side(c, type, true), to = random_side(c, turned, true);
    check_copy(c, &to, &from, axes);
    destroy_side(&to);
    destroy_side(&from);
}

static void transpose_on_all_ranks(void) {
    transpose_large_array(&world);
    release_own_buffers();
}

static void fill_records(void) {
    static const int sizes[] = {17, 1024, 1025, 5000};
    stow_view type = {
        .dtype = STOW_OPAQUE, .itemsize = sizes[case_seed() % 4], .ndim = 1, .shape = {23}};
    side s = random_side(&world, type, true);
    stow_view value = random_model(type), kept = random_model(type);
    copy_cells(&kept, &value);
    assert_ok(stow_fill_enqueue(s.array, STOW_OPAQUE, value.data));
    randomise_model(&value);
    assert_holds(s.array, &(stow_view){.data = kept.data});
    free(value.data);
    free(kept.data);
    destroy_side(&s);
    release_own_buffers();
}

TEST(large_transposes_do_too) { check_property(5, transpose_on_all_ranks); }
TEST(a_fill_has_read_its_record_when_it_returns) { check_property(4, fill_records); }
TEST(copies_match_the_model) { check_device_property(64, copy_between_arrays); }
TEST(copies_within_an_array_match_the_model) { check_device_property(16, copy_within_array); }
TEST(gathers_scatters_and_fills_do_too) { check_device_property(40, gather_scatter_and_fill); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_match_the_model),
        cmocka_unit_test(large_transposes_do_too),
        cmocka_unit_test(a_fill_has_read_its_record_when_it_returns),
        cmocka_unit_test(copies_within_an_array_match_the_model),
        cmocka_unit_test(gathers_scatters_and_fills_do_too),
    };
    return RUN_ON_ALL_RANKS(tests);
}
