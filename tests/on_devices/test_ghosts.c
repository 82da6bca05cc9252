/* Ghost updates on devices against a serial model: every tile's ghosts, also those that face
 * another tile of the same rank. */
#include "on_devices/tiles.h"
#include "support/random.h"

#include <stdlib.h>
#include <stowage/enqueue.h>

enum { MOST_FIELDS = 3, ROUNDS = 3 };

typedef struct field {
    stow_view model;
    stow_array *array, *spare; /* the spare is for double buffering */
} field;

static field random_field(const crew *c, bool on_devices) {
    field f = {.model = random_model(random_type(random_cell_limit(c)))};
    f.array = random_array_in(c, &f.model, on_devices);
    if (one_in(2)) f.spare = swappable_with(f.array);
    return f;
}

static void destroy_field(field *f) {
    stow_array_destroy(f->array);
    stow_array_destroy(f->spare);
    free(f->model.data);
}

static void renew_field(const crew *c, field *f) {
    randomise_model(&f->model);
    assert_ok(stow_ghosts_release(f->array));
    load_cells(c, f->spare ? f->spare : f->array, &f->model);
    if (f->spare) assert_ok(stow_array_swap(f->array, f->spare));
}

static void update_one_array(const crew *c) {
    field f = random_field(c, true);
    for (int round = 0; round < ROUNDS; round++) {
        renew_field(c, &f);
        if (one_in(2)) {
            assert_ok((one_in(2) ? stow_ghosts_update : stow_ghosts_update_enqueue)(f.array));
        } else {
            assert_ok(stow_ghosts_begin(f.array));
            assert_ok((one_in(2) ? stow_ghosts_end : stow_ghosts_end_enqueue)(f.array));
        }
        assert_updated(f.array, &f.model);
    }
    destroy_field(&f);
}

/* Some of the arrays are on the host. */
static void update_several_arrays(const crew *c) {
    int count = 2 + random_below(MOST_FIELDS - 1), order[MOST_FIELDS];
    field fields[MOST_FIELDS];
    stow_array *arrays[MOST_FIELDS];
    for (int i = 0; i < count; i++) {
        fields[i] = random_field(c, !one_in(4));
        arrays[i] = fields[i].array;
    }
    stow_plan *plan = NULL;
    assert_ok(stow_ghosts_plan(count, arrays, &plan));
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < count; i++) renew_field(c, &fields[i]);
        random_permutation(count, order);
        if (one_in(3)) {
            for (int i = 0; i < count; i++) assert_ok(stow_ghosts_begin(arrays[i]));
            for (int i = 0; i < count; i++) assert_ok(stow_ghosts_end(arrays[order[i]]));
        } else {
            assert_ok((one_in(2) ? stow_plan_run : stow_plan_run_enqueue)(plan));
        }
        for (int i = 0; i < count; i++) assert_updated(arrays[i], &fields[i].model);
    }
    stow_plan_destroy(plan);
    for (int i = 0; i < count; i++) destroy_field(&fields[i]);
}

TEST(updates_match_the_model) { check_device_property(96, update_one_array); }
TEST(joint_updates_match_the_model) { check_device_property(40, update_several_arrays); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(updates_match_the_model),
        cmocka_unit_test(joint_updates_match_the_model),
    };
    return RUN_ON_ALL_RANKS(tests);
}
