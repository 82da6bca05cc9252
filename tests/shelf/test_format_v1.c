/* The shelf in format-v1/ must open for ever. */
#include "shelf/format_v1.h"
#include "shelf/harm.h"
#include "shelf/survey.h"

static void copy_kept_shelf(void) {
    if (world.rank == 0) copy_tree(KEPT_SHELF, shelf_path);
    barrier();
}

static void assert_array(stow_shelf *shelf, int i, int generation) {
    const v1_array *wanted = &v1_arrays[i];
    stow_array *array = NULL;
    assert_ok(stow_shelf_attach(shelf, wanted->name, NULL, &array, NULL));
    const stow_spec *spec = stow_array_spec(array);
    stow_shelf_info info = describe(shelf, wanted->name);
    assert_true(spec->dtype == wanted->spec.dtype && spec->ndim == wanted->spec.ndim);
    assert_true(spec->order == wanted->spec.order && info.is_linked == wanted->is_steady);
    bool is_ragged = wanted->spec.splay.kind == STOW_SPLAY_RAGGED;
    assert_int_equal(info.stored_ranks, is_ragged ? V1_RANKS : 0);
    for (int rank = 0; rank < info.stored_ranks; rank++)
        assert_int_equal(info.stored_rows[rank], v1_rows(rank, generation));
    for (int a = is_ragged; a < spec->ndim; a++) {
        assert_int_equal(spec->shape[a], wanted->spec.shape[a]);
        assert_same_axis(&spec->axis[a], &wanted->spec.axis[a]);
    }
    assert_that(has_stamp(array, v1_stamp(i, generation)), "\"%s\" is wrong", wanted->name);
    stow_array_destroy(array);
}

static void assert_annotations(const stow_shelf *shelf) {
    stow_geometry geometry;
    assert_ok(stow_shelf_geometry(shelf, "fields/u", &geometry));
    assert_memory_equal(geometry.origin, v1_geometry.origin, 3 * sizeof(double));
    assert_memory_equal(geometry.spacing, v1_geometry.spacing, 3 * sizeof(double));
    assert_true(geometry.has_components && geometry.component_axis == v1_geometry.component_axis);
    assert_string_equal(describe(shelf, "fields/u").kind, "velocity");
    stow_attr attr;
    assert_ok(stow_shelf_attr(shelf, "fields/u", "range", &attr));
    assert_true(attr.dtype == STOW_I32 && attr.count == 2);
    assert_memory_equal(attr.data, v1_range, sizeof v1_range);
    assert_ok(stow_shelf_attr(shelf, "mesh", "units", &attr));
    assert_string_equal(attr.data, "µm");
}

/* Generation `number` holds what the writer put in `generation`. */
static void assert_contents(int number, int generation) {
    stow_shelf *shelf = open_reader(number);
    assert_names(shelf,
                 "empty fields/psi fields/u mask mesh particles records state step time weights");
    for (int i = 0; i < V1_ARRAYS; i++) assert_array(shelf, i, generation);
    assert_annotations(shelf);
    int64_t step = 0;
    double time = 0;
    uint8_t state = 0;
    assert_ok(stow_shelf_value(shelf, "step", STOW_I64, &step));
    assert_ok(stow_shelf_value(shelf, "time", STOW_F64, &time));
    assert_ok(stow_shelf_rank_state(shelf, "state", &state, 1, STOW_ANY_RANKS));
    assert_true(restore(shelf) && step == v1_step(generation) && time == v1_time(generation));
    assert_int_equal(state, v1_state(world.rank, generation));
    stow_shelf_discard(shelf);
}

SHELF_TEST(it_opens_whole) {
    copy_kept_shelf();
    assert_generations("1 2");
    for (int n = 1; n <= V1_GENERATIONS; n++) {
        stow_generation_info info = record_of(n);
        assert_true(info.parent == n - 1 && info.ranks == V1_RANKS && info.keep == 2);
        assert_true(info.step == v1_step(n) && info.time == v1_time(n) &&
                    info.is_pinned == (n == 1));
        assert_contents(n, n);
    }
}

SHELF_TEST(it_takes_commits_that_link_its_files_and_honour_its_pin) {
    copy_kept_shelf();
    stow_shelf *shelf = open_shelf();
    stow_array *mesh = NULL;
    assert_ok(stow_shelf_attach(shelf, "mesh", NULL, &mesh, NULL));
    assert_ok(stow_shelf_set_steady(shelf, "mesh"));
    commit(shelf), commit_with(shelf, (stow_commit_options){.asynchronous = true});
    finish(shelf, mesh);
    assert_generations("1 3 4"), assert_linked_files(2);
    assert_true(share_file(1, 3, "mesh"));
    assert_contents(1, 1), assert_contents(3, 2), assert_contents(4, 2);
}

SHELF_TEST(its_checksums_still_find_damage) {
    copy_kept_shelf();
    damage_data(2, "mesh", 0);
    stow_shelf *shelf = open_reader(2);
    assert_refused(stow_shelf_verify(shelf, "mesh", NULL, NULL), STOW_ERR_DAMAGED, "block 0");
    stow_shelf_discard(shelf);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_opens_whole),
        cmocka_unit_test(it_takes_commits_that_link_its_files_and_honour_its_pin),
        cmocka_unit_test(its_checksums_still_find_damage),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
