/* One rank's memory, stored with no array in between. */
#include "shelf/fixture.h"

static int64_t cells[2][3] = {{1, 2, 3}, {4, 5, 6}};

static stow_view view_of(void *data, int64_t rows, int64_t columns, stow_order order) {
    stow_view view;
    assert_ok(stow_view_wrap(data, STOW_I64, 0, 2, (int64_t[]){rows, columns}, order, &view));
    return view;
}

static void set(stow_shelf *shelf, stow_view view) {
    assert_ok(stow_shelf_set_view(shelf, "u", world.rank == 0 ? &view : NULL));
}

static void assert_holds_cells(const stow_shelf *shelf, stow_view like) {
    int64_t got[2][3] = {{0}};
    like.data = got;
    assert_ok(stow_shelf_read(shelf, "u", NULL, &like));
    assert_memory_equal(got, cells, sizeof cells);
}

static stow_shelf *open_annotated(stow_shelf_options options) {
    stow_spec spec = plane(2, 3);
    spec.axis[0] = (stow_axis)STOW_PERIODIC(1);
    save("u", spec, 1);
    stow_shelf *shelf = open_shelf();
    assert_ok(stow_shelf_set_text(shelf, "u", "units", "K"));
    assert_ok(stow_shelf_set_kind(shelf, "u", "heat"));
    assert_ok(stow_shelf_set_geometry(shelf, "u", &(stow_geometry){.origin = {1, 2}}));
    commit(shelf);
    assert_ok(stow_shelf_close(shelf));
    return open_with(options);
}

SHELF_TEST(the_spec_and_the_geometry_stay_while_they_fit_and_the_attributes_always) {
    stow_shelf *shelf = open_annotated((stow_shelf_options){0});
    for (int fits = 1; fits >= 0; fits--) {
        stow_view view = view_of(cells, 2, 3, fits ? STOW_ROW_MAJOR : STOW_COLUMN_MAJOR);
        set(shelf, view);
        cells[1][2]++; /* it is borrowed */
        commit(shelf);
        stow_shelf *reader = open_reader(0);
        stow_shelf_info info = describe(reader, "u");
        assert_holds_cells(reader, view);
        assert_int_equal(info.spec.axis[0].width[0], fits);
        assert_int_equal(info.has_geometry, fits);
        assert_int_equal(info.attr_count, 1);
        assert_string_equal(info.kind, "heat");
        assert_ok(stow_shelf_close(reader));
    }
    assert_ok(stow_shelf_close(shelf));
}

SHELF_TEST(afresh_nothing_stays) {
    stow_shelf *shelf = open_annotated((stow_shelf_options){.afresh = true});
    set(shelf, view_of(cells, 2, 3, STOW_ROW_MAJOR));
    assert_int_equal(describe(shelf, "u").attr_count, 0);
    assert_int_equal(describe(shelf, "u").spec.axis[0].width[0], 0);
    assert_ok(stow_shelf_discard(shelf));
}

SHELF_TEST(after_a_refusal_the_shelf_is_as_it_was) {
    stow_shelf *shelf = open_shelf();
    stow_view view = view_of(cells, 3, 2, STOW_ROW_MAJOR);
    stow_array *v = declare(shelf, "v", plane(3, 2));
    set(shelf, view);
    assert_refused(stow_shelf_set_view(shelf, "u", NULL), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_shelf_set_view(shelf, "u/a", &view), STOW_ERR_ARGUMENT, "u/a");
    assert_refused(stow_shelf_set_view(shelf, "v", &view), STOW_ERR_STATE, "declared");
    commit(shelf);
    assert_names(shelf, "u v");
    assert_holds_cells(shelf, view);
    finish(shelf, v);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_spec_and_the_geometry_stay_while_they_fit_and_the_attributes_always),
        cmocka_unit_test(afresh_nothing_stays),
        cmocka_unit_test(after_a_refusal_the_shelf_is_as_it_was),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
