/* Copies, scatters, gathers and fills against a serial model. */
#include "support/random.h"
#include "support/wrapped.h"

#include <stdlib.h>
#include <stowage/copy.h>
#include <string.h>

enum { ROUNDS = 3 };

typedef struct side {
    stow_view model;
    stow_array *array;
    stow_box box;
    bool is_wrapped;
} side;

static side side_of(const crew *c, stow_view type, stow_array *array) {
    side s = {random_model(type), array, box_of_view(&type), false};
    paint_margin(c, array);
    load_array(array, &s.model);
    return s;
}

/* With `inset`, the array is larger than `type`, which becomes a box somewhere inside it. */
static side random_side(const crew *c, stow_view type, bool inset) {
    stow_box box = box_of_view(&type);
    for (int i = 0; inset && type.ndim > 0 && i < 3; i++) {
        int a = random_below(type.ndim), before = random_below(3);
        box.lo[a] += before;
        box.hi[a] += before;
        type.shape[a] += before + random_below(2);
    }
    bool wraps = should_wrap(&type);
    side s = side_of(
        c, type, wraps ? random_wrapped_array(c, &type, random_order()) : random_array(c, &type));
    s.is_wrapped = wraps;
    s.box = box;
    return s;
}

static void destroy_side(side *s) {
    stow_array_destroy(s->array);
    free(s->model.data);
}

static void copy_in_model(const side *to, const side *from, const int *axes) {
    FOR_EACH_CELL(c, to->model.ndim, to->box) {
        int64_t source[STOW_MAX_DIMS];
        for (int a = 0; a < c.ndim; a++) {
            int s = axes ? axes[a] : a;
            source[s] = from->box.lo[s] + c.index[a] - to->box.lo[a];
        }
        memcpy(element_at(&to->model, c.index), element_at(&from->model, source),
               (size_t)to->model.itemsize);
    }
}

/* New contents, sometimes in new storage, which a plan must follow. */
static void renew_side(const crew *c, side *s) {
    if (!s->is_wrapped && one_in(3)) {
        stow_array *other = NULL;
        assert_ok(stow_array_like(s->array, &other));
        assert_ok(stow_array_swap(s->array, other));
        stow_array_destroy(other);
        paint_margin(c, s->array);
    }
    randomise_model(&s->model);
    load_array(s->array, &s->model);
}

static void check_reused_plan(const crew *c, side *to, side *from, const stow_copy_options *how) {
    stow_plan *plan = NULL;
    assert_ok(stow_copy_plan(to->array, from->array, how, &plan));
    for (int round = 0; round < ROUNDS; round++) {
        assert_ok(stow_plan_begin(plan));
        copy_in_model(to, from, how->axes);
        assert_ok(stow_plan_end(plan));
        if (to->array != from->array) renew_side(c, from);
        assert_array_holds(to->array, &to->model);
        renew_side(c, to);
    }
    stow_plan_destroy(plan);
}

static void check_copy(const crew *c, side *to, side *from, const stow_copy_options *how) {
    if (one_in(3)) check_reused_plan(c, to, from, how);
    assert_ok(stow_copy(to->array, from->array, how->to || how->from || how->axes ? how : NULL));
    copy_in_model(to, from, how->axes);
    assert_array_holds(to->array, &to->model);
    assert_array_holds(from->array, &from->model);
}

static void copy_between_arrays(const crew *c) {
    stow_view type = random_type(random_cell_limit(c));
    int axes[STOW_MAX_DIMS] = {0};
    random_permutation(type.ndim, axes);
    bool permuted = one_in(2), from_inset = one_in(3), to_inset = one_in(3);
    stow_view turned = type;
    for (int a = 0; a < type.ndim && permuted; a++) turned.shape[a] = type.shape[axes[a]];
    side from = random_side(c, type, from_inset), to = random_side(c, turned, to_inset);
    stow_copy_options how = {.from = from_inset ? &from.box : NULL,
                             .to = to_inset ? &to.box : NULL,
                             .axes = permuted ? axes : NULL};
    check_copy(c, &to, &from, &how);
    destroy_side(&to);
    destroy_side(&from);
}

/* The boxes lie on opposite sides of a cut through one axis. */
static void copy_within_array(const crew *c) {
    stow_view type = random_type(random_cell_limit(c));
    while (type.ndim == 0) type = random_type(random_cell_limit(c));
    side to = random_side(c, type, false), from = to;
    int axes[STOW_MAX_DIMS] = {0}, parted = random_below(type.ndim);
    bool forwards = one_in(2);
    to.box.hi[parted] = from.box.lo[parted] = type.shape[parted] / 2;
    random_permutation(type.ndim, axes);
    stow_box *written = forwards ? &from.box : &to.box, *read = forwards ? &to.box : &from.box;
    for (int a = 0; a < type.ndim; a++) {
        int s = axes[a];
        int64_t surplus = (written->hi[a] - written->lo[a]) - (read->hi[s] - read->lo[s]);
        if (surplus > 0)
            written->lo[a] += surplus;
        else
            read->hi[s] += surplus;
    }
    stow_copy_options how = {.from = read, .to = written, .axes = axes};
    check_copy(c, forwards ? &from : &to, forwards ? &to : &from, &how);
    destroy_side(&to);
}

static void scatter_then_gather(const crew *c) {
    side s = random_side(c, random_type(random_cell_limit(c)), false);
    buffer sent = random_buffer(s.model), received = random_buffer(s.model);
    buffer expected = duplicate_buffer(&received);
    int sender = random_below(c->size), receiver = random_below(c->size);
    assert_ok(stow_scatter(s.array, c->rank == sender ? &sent.view : NULL, sender));
    assert_array_holds(s.array, &sent.view);
    assert_ok(stow_gather(s.array, &received.view, receiver));
    if (c->rank == receiver) copy_cells(&expected.view, &sent.view);
    assert_that(!memcmp(received.memory, expected.memory, (size_t)expected.bytes),
                "the gathered memory differs from the model");
    free(sent.memory);
    free(received.memory);
    free(expected.memory);
    destroy_side(&s);
}

static void fill_array(const crew *c) {
    side s = random_side(c, random_type(random_cell_limit(c)), false);
    stow_view constant = {.data = allocate(s.model.itemsize)};
    random_bytes(constant.data, s.model.itemsize);
    assert_ok(stow_fill(s.array, s.model.dtype, constant.data));
    assert_array_holds(s.array, &constant);
    free(constant.data);
    destroy_side(&s);
}

TEST(copies_match_the_model) { check_crew_property(240, copy_between_arrays); }
TEST(copies_within_an_array_match_the_model) { check_crew_property(64, copy_within_array); }
TEST(scatters_and_gathers_match_the_model) { check_crew_property(120, scatter_then_gather); }
TEST(fills_reach_every_cell_and_no_ghost) { check_crew_property(64, fill_array); }

/* Each link carries many chunks, and each rank writes enough to bypass the cache. */
TEST(a_large_transpose_matches_the_model) {
    crew c = form_crew(world.rank < 2 ? 0 : MPI_UNDEFINED, (stow_team_options){0});
    if (c.size == 0) return;
    stow_view type = {.dtype = STOW_F64, .itemsize = 8, .ndim = 2, .shape = {1451, 1451}};
    stow_spec spec = {.dtype = STOW_F64, .ndim = 2, .shape = {1451, 1451}};
    const int axes[STOW_MAX_DIMS] = {1, 0};
    random_seed(1);
    side from = side_of(&c, type, create_array(c.team, spec));
    side to = side_of(&c, type, create_array(c.team, spec));
    assert_ok(stow_copy(to.array, from.array, &(stow_copy_options){.axes = axes}));
    copy_in_model(&to, &from, axes);
    assert_array_holds(to.array, &to.model);
    destroy_side(&to);
    destroy_side(&from);
    disband_crew(&c);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_match_the_model),
        cmocka_unit_test(copies_within_an_array_match_the_model),
        cmocka_unit_test(scatters_and_gathers_match_the_model),
        cmocka_unit_test(fills_reach_every_cell_and_no_ghost),
        cmocka_unit_test(a_large_transpose_matches_the_model),
    };
    return RUN_ON_ALL_RANKS(tests);
}
