/* Origin, spacing and the component axis. */
#include "shelf/fixture.h"

#include <math.h>

static const stow_spec field = {.dtype = STOW_F32, .ndim = 3, .shape = {5, 4, 2}};
static const stow_geometry placed = {{-1.5, 0.1, 0}, {0.25, -3, 1}, true, 2, {0}};

static void assert_geometry(const stow_shelf *shelf, const stow_geometry *wanted) {
    stow_geometry got;
    assert_ok(stow_shelf_geometry(shelf, "u", &got));
    for (int a = 0; a < field.ndim; a++)
        assert_true(got.origin[a] == wanted->origin[a] && got.spacing[a] == wanted->spacing[a]);
    assert_int_equal(got.has_components, wanted->has_components);
    assert_int_equal(got.component_axis, wanted->component_axis);
}

static void save_geometry(const stow_geometry *geometry) {
    stow_shelf *shelf = open_shelf();
    assert_ok(stow_shelf_set_geometry(shelf, "u", geometry));
    commit(shelf);
    stow_shelf_discard(shelf);
}

SHELF_TEST(each_generation_has_the_geometry_that_was_last_set) {
    const stow_geometry plain = {.spacing = {1, 1, 1}};
    const stow_geometry moved = {.origin = {7}, .spacing = {1, 2, 1}};
    const stow_geometry wanted[] = {plain, placed, placed, moved};
    stow_shelf *shelf = open_with(KEEPING_ALL);
    stow_array *u = declare(shelf, "u", field);
    commit(shelf);
    finish(shelf, u);
    save_geometry(&placed);
    save("u", field, 2);
    save_geometry(&(stow_geometry){.origin = {7}, .spacing = {0, 2}});
    for (int i = 0; i < COUNT_OF(wanted); i++) {
        shelf = open_reader(i + 1);
        assert_geometry(shelf, &wanted[i]);
        assert_int_equal(describe(shelf, "u").has_geometry, i > 0);
        assert_int_equal(describe(shelf, "u").attr_count, 0);
        stow_shelf_discard(shelf);
    }
}

SHELF_TEST(it_follows_its_axes_into_the_other_order) {
    const stow_geometry reversed = {{0, 0.1, -1.5}, {1, -3, 0.25}, true, 0, {0}};
    stow_spec columns = {
        .dtype = STOW_F32, .ndim = 3, .shape = {2, 4, 5}, .order = STOW_COLUMN_MAJOR};
    save("u", field, 1);
    save_geometry(&placed);
    save("u", columns, 2);
    stow_shelf *shelf = open_reader(0);
    assert_geometry(shelf, &reversed);
    stow_array *u = declare(shelf, "u", field);
    assert_geometry(shelf, &placed);
    finish(shelf, u);
}

SHELF_TEST(a_bad_geometry_is_refused_and_changes_nothing) {
    const struct {
        stow_geometry geometry;
        const char *word;
    } bad[] = {{{.origin = {0, NAN}}, "finite"},
               {{.spacing = {0, 0, INFINITY}}, "finite"},
               {{.component_axis = 1}, "has_components"},
               {{.has_components = true, .component_axis = 3}, "3 dimensions"},
               {{.has_components = true, .component_axis = -1}, "-1"},
               {{.reserved = {[6] = 1}}, "reserved"}};
    stow_shelf *shelf = open_shelf();
    stow_array *u = declare(shelf, "u", field);
    stow_array *scalar = declare(shelf, "scalar", (stow_spec){.dtype = STOW_F64});
    assert_ok(stow_shelf_set_geometry(shelf, "u", &placed));
    for (int i = 0; i < COUNT_OF(bad); i++)
        assert_refused(stow_shelf_set_geometry(shelf, "u", is_last() ? &bad[i].geometry : &placed),
                       STOW_ERR_ARGUMENT, bad[i].word);
    assert_refused(stow_shelf_set_geometry(shelf, "u", NULL), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_shelf_set_geometry(shelf, "scalar", &placed), STOW_ERR_ARGUMENT, "no axes");
    assert_refused(stow_shelf_set_geometry(shelf, "v", &placed), STOW_ERR_NOT_FOUND, "\"v\"");
    assert_refused(stow_shelf_set_geometry(shelf, "u", &(stow_geometry){.origin = {world.rank}}),
                   STOW_ERR_MISMATCH, "ranks");
    assert_geometry(shelf, &placed);
    finish(shelf, u, scalar);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_generation_has_the_geometry_that_was_last_set),
        cmocka_unit_test(it_follows_its_axes_into_the_other_order),
        cmocka_unit_test(a_bad_geometry_is_refused_and_changes_nothing),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
