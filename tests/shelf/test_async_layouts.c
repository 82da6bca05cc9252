/* A snapshot, and the comparison of a steady array, hold for any splay, grain, order and memory. */
#include "shelf/survey.h"
#include "support/arrays.h"
#include "support/property.h"
#include "support/random.h"

#include <stdio.h>

enum { CASES = 24, ARRAYS = 3 };

static const char *const NAMES[ARRAYS] = {"a", "b/c", "b/d"};

/* Now and then large enough for several ranks to write. */
static stow_array *declare_random(const crew *c, stow_shelf *shelf, const char *name) {
    bool is_large = one_in(4) && c->options.max_message_bytes == 0;
    stow_view type = random_type(600);
    if (is_large) randomise_shape(&type, 4 * MIB / (type.itemsize < 8 ? 8 : type.itemsize));
    stow_array *array = random_array(c, &type);
    assert_ok(stow_shelf_add(shelf, name, array));
    return array;
}

static int64_t bytes_of(const stow_array *array) {
    const stow_spec *spec = stow_array_spec(array);
    return spec->itemsize * cells_in(spec->ndim, box_of_shape(spec->ndim, spec->shape));
}

static void commit_and_scribble(stow_shelf *shelf, stow_array **arrays) {
    static const char zeros[256];
    for (int i = 0; i < ARRAYS; i++) stamp(arrays[i], i);
    start_commit(shelf);
    for (int i = 0; i < ARRAYS; i++)
        assert_ok(stow_fill(arrays[i], stow_array_spec(arrays[i])->dtype, zeros));
    for (int i = 0; i < ARRAYS; i++) assert_ok(stow_array_sync(arrays[i]));
}

static void one_case(void) {
    crew c = form_crew(0, random_team_options());
    stow_shelf *shelf = NULL;
    stow_array *arrays[ARRAYS];
    char name[32];
    snprintf(name, sizeof name, "%" PRIu64, case_seed());
    const char *path = beside_shelf(name);
    assert_ok(stow_shelf_open(c.team, path, NULL, &shelf));
    for (int i = 0; i < ARRAYS; i++) arrays[i] = declare_random(&c, shelf, NAMES[i]);
    assert_ok(stow_shelf_set_steady(shelf, NAMES[0]));
    commit_and_scribble(shelf, arrays);
    commit_and_scribble(shelf, arrays);
    stow_shelf_discard(shelf);

    assert_ok(stow_shelf_open(c.team, path, NULL, &shelf));
    for (int i = 0; i < ARRAYS; i++) assert_ok(stow_shelf_add(shelf, NAMES[i], arrays[i]));
    assert_ok(stow_shelf_set_steady(shelf, NAMES[0]));
    assert_true(restore(shelf));
    for (int i = 0; i < ARRAYS; i++) assert_true(has_stamp(arrays[i], i));
    assert_int_equal(commit(shelf).bytes_linked, bytes_of(arrays[0]));
    if (c.rank == 0) assert_true(shows_stamp(shelf, NAMES[0], 0));
    finish(shelf, arrays[0], arrays[1], arrays[2]);
    disband_crew(&c);
}

SHELF_TEST(the_snapshot_is_what_is_stored) { check_property(CASES, one_case); }

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_snapshot_is_what_is_stored),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
