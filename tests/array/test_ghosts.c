/* Ghost updates against a serial model. Nothing but the updates themselves orders the ranks, so
 * each round also tests that a rank may write as soon as ghosts.h says it may. */
#include "support/boundaries.h"
#include "support/random.h"
#include "support/wrapped.h"

#include <stdlib.h>

enum { MOST_FIELDS = 3, ROUNDS = 4 };

typedef struct field {
    stow_view model;
    stow_array *array, *spare; /* the spare is for double buffering */
} field;

/* The spare of a wrapped array is made by drawing the same numbers again. */
static void wrap_field(const crew *c, field *f, bool with_spare) {
    uint64_t seed = random_bits();
    for (int i = 0; i <= with_spare; i++) {
        random_seed(seed);
        *(i ? &f->spare : &f->array) = random_wrapped_array(c, &f->model, random_order());
    }
}

static field random_field(const crew *c) {
    field f = {.model = random_model(random_type(random_cell_limit(c)))};
    bool with_spare = one_in(2);
    if (should_wrap(&f.model)) {
        wrap_field(c, &f, with_spare);
    } else {
        f.array = random_array(c, &f.model);
        if (with_spare) assert_ok(stow_array_like(f.array, &f.spare));
    }
    paint_margin(c, f.array);
    if (f.spare) paint_margin(c, f.spare);
    load_array(f.array, &f.model);
    return f;
}

static void destroy_field(field *f) {
    stow_array_destroy(f->array);
    stow_array_destroy(f->spare);
    free(f->model.data);
}

static void advance_field(field *f) {
    randomise_model(&f->model);
    if (f->spare) {
        load_array(f->spare, &f->model);
        assert_ok(stow_array_swap(f->array, f->spare));
        return;
    }
    if (stow_array_spec(f->array)->grain == STOW_GRAIN_NODE || one_in(2))
        assert_ok(stow_ghosts_release(f->array));
    load_array(f->array, &f->model);
}

static void assert_own_cells_match(const field *f) {
    stow_view local = stow_array_local(f->array);
    assert_cells_equal(&local, &f->model);
}

static void update_one_array(const crew *c) {
    field f = random_field(c);
    for (int round = 0; round < ROUNDS; round++) {
        if (one_in(2)) {
            assert_ok(stow_ghosts_update(f.array));
        } else {
            assert_ok(stow_ghosts_begin(f.array));
            assert_own_cells_match(&f);
            assert_ok(stow_ghosts_end(f.array));
        }
        assert_ghosts_match(f.array, &f.model);
        advance_field(&f);
    }
    destroy_field(&f);
}

/* All are under way at once, and end in another order than they began. */
static void update_separately(int count, stow_array *const *arrays) {
    int order[MOST_FIELDS];
    random_permutation(count, order);
    for (int i = 0; i < count; i++) assert_ok(stow_ghosts_begin(arrays[i]));
    for (int i = 0; i < count; i++) assert_ok(stow_ghosts_end(arrays[order[i]]));
}

static void update_several_arrays(const crew *c) {
    int count = 1 + random_below(MOST_FIELDS);
    field fields[MOST_FIELDS];
    stow_array *arrays[MOST_FIELDS];
    for (int i = 0; i < count; i++) {
        fields[i] = random_field(c);
        arrays[i] = fields[i].array;
    }
    stow_plan *plan = NULL;
    assert_ok(stow_ghosts_plan(count, arrays, &plan));
    for (int round = 0; round < ROUNDS; round++) {
        if (one_in(3))
            update_separately(count, arrays);
        else
            assert_ok(stow_plan_run(plan));
        for (int i = 0; i < count; i++) assert_ghosts_match(arrays[i], &fields[i].model);
        for (int i = 0; i < count; i++) advance_field(&fields[i]);
    }
    stow_plan_destroy(plan);
    for (int i = 0; i < count; i++) destroy_field(&fields[i]);
}

TEST(updates_match_the_model) { check_crew_property(400, update_one_array); }
TEST(joint_updates_match_the_model) { check_crew_property(120, update_several_arrays); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(updates_match_the_model),
        cmocka_unit_test(joint_updates_match_the_model),
    };
    return RUN_ON_ALL_RANKS(tests);
}
