/* Ranks that disagree, and reattaching on other numbers of ranks. Needs four. */
#include "shelf/fixture.h"

#include <string.h>

#define SMALL plane(6, 5)
#define assert_disagreement(call, subject)                                                         \
    assert_refused(call, STOW_ERR_MISMATCH, "disagree", subject)

static bool is_odd_one(void) { return world.rank == world.size - 1; }

SHELF_TEST(ranks_must_open_alike) {
    stow_shelf *shelf = NULL;
    const char *path = is_odd_one() ? in_shelf("other") : shelf_path;
    stow_shelf_options options[] = {
        {.keep = is_odd_one()}, {.afresh = is_odd_one()}, {.must_exist = is_odd_one()}};
    assert_disagreement(stow_shelf_open(world.team, path, NULL, &shelf), "path");
    for (int i = 0; i < COUNT_OF(options); i++)
        assert_disagreement(stow_shelf_open(world.team, shelf_path, &options[i], &shelf),
                            "options");
    assert_refused(stow_shelf_open(world.team, is_odd_one() ? NULL : shelf_path, NULL, &shelf),
                   STOW_ERR_ARGUMENT, "rank 3");
}

SHELF_TEST(ranks_must_declare_alike) {
    stow_shelf *shelf = open_shelf();
    stow_array *a = declare(shelf, "a", SMALL), *b = declare(shelf, "b", SMALL), *out = NULL;
    stow_spec spec = SMALL, uneven = plane(6, 5 + is_odd_one());
    int64_t value = 0;
    bool odd = is_odd_one();
    assert_disagreement(stow_shelf_array(shelf, odd ? "c" : "d", &spec, &out), "name");
    assert_disagreement(stow_shelf_attach(shelf, "c", &uneven, &out, NULL), "shape");
    stow_array *spare[2] = {NULL, NULL};
    for (int i = 0; i < 2; i++) assert_ok(stow_array_like(a, &spare[i]));
    assert_disagreement(stow_shelf_add(shelf, "c", spare[odd]), "arguments");
    for (int i = 0; i < 2; i++) stow_array_destroy(spare[i]);
    assert_disagreement(stow_shelf_value(shelf, "c", odd ? STOW_F64 : STOW_I64, &value), "dtype");
    assert_disagreement(stow_shelf_set_optional(shelf, odd ? "a" : "b"), "name");
    assert_disagreement(stow_shelf_remove(shelf, odd ? "a" : "b"), "name");
    assert_disagreement(stow_shelf_set_attr(shelf, "a", "k", STOW_I32, 1, &world.rank),
                        "arguments");
    assert_disagreement(stow_shelf_set_text(shelf, "a", odd ? "k" : "l", ""), "arguments");
    assert_disagreement(stow_shelf_set_kind(shelf, "a", odd ? "x" : "y"), "arguments");
    assert_names(shelf, "a b");
    assert_int_equal(describe(shelf, "a").attr_count, 0);
    assert_ok(stow_shelf_commit(shelf));
    finish(shelf, a, b);
}

SHELF_TEST(one_ranks_mistake_fails_the_call_on_all) {
    stow_shelf *shelf = open_shelf();
    stow_array *u = declare(shelf, "u", SMALL), *out = NULL;
    stow_spec spec = SMALL;
    int64_t value = 0;
    bool odd = is_odd_one();
    assert_refused(stow_shelf_array(shelf, odd ? ".v" : "v", &spec, &out), STOW_ERR_ARGUMENT,
                   "rank 3");
    assert_refused(stow_shelf_attach(shelf, "v", odd ? NULL : &spec, &out, NULL),
                   STOW_ERR_NOT_FOUND, "rank 3");
    stow_array *spare = NULL;
    assert_ok(stow_array_like(u, &spare));
    assert_refused(stow_shelf_add(shelf, "v", odd ? NULL : spare), STOW_ERR_ARGUMENT, "rank 3");
    stow_array_destroy(spare);
    assert_refused(stow_shelf_value(shelf, "v", STOW_I64, odd ? NULL : &value), STOW_ERR_ARGUMENT,
                   "rank 3");
    assert_refused(stow_shelf_remove(shelf, odd ? "v" : "u"), STOW_ERR_NOT_FOUND, "rank 3");
    assert_ok(stow_shelf_set_text(shelf, "u", "k", ""));
    assert_refused(stow_shelf_remove_attr(shelf, "u", odd ? "l" : "k"), STOW_ERR_NOT_FOUND,
                   "rank 3");
    assert_ok(stow_array_create(NULL, &spec, &out));
    assert_refused(stow_shelf_add(shelf, "v", out), STOW_ERR_MISMATCH, "team");
    assert_names(shelf, "u");
    finish(shelf, u, out);
}

SHELF_TEST(a_value_must_have_the_same_bits_on_every_rank) {
    stow_shelf *shelf = open_shelf();
    double same = 1, zero = is_odd_one() ? -0.0 : 0.0;
    assert_ok(stow_shelf_value(shelf, "same", STOW_F64, &same));
    assert_ok(stow_shelf_value(shelf, "zero", STOW_F64, &zero));
    assert_disagreement(stow_shelf_commit(shelf), "\"zero\"");
    assert_files("");
    zero = 0;
    assert_ok(stow_shelf_commit(shelf));
    stow_shelf_discard(shelf);
}

/* Reattaches "u" on the first `ranks` ranks. Returns the array's spec, on every rank. */
static stow_spec reattach(int ranks, const stow_spec *given) {
    crew some = form_crew(world.rank < ranks ? 0 : MPI_UNDEFINED, (stow_team_options){0});
    stow_spec spec = {0};
    if (some.size > 0) {
        stow_shelf *shelf = NULL;
        stow_array *u = NULL;
        assert_ok(stow_shelf_open(some.team, shelf_path, NULL, &shelf));
        stow_spec promised = describe(shelf, "u").spec;
        assert_ok(stow_shelf_attach(shelf, "u", given, &u, NULL));
        assert_true(has_stamp(u, 1));
        spec = *stow_array_spec(u);
        if (!given) {
            assert_memory_equal(spec.strides, promised.strides, sizeof spec.strides);
            assert_memory_equal(spec.splay.grid, promised.splay.grid, sizeof spec.splay.grid);
        }
        finish(shelf, u);
    }
    disband_crew(&some);
    MPI_Bcast(&spec, sizeof spec, MPI_BYTE, 0, world.comm);
    return spec;
}

static stow_spec elaborate_spec(void) {
    return (stow_spec){
        .dtype = STOW_F32,
        .ndim = 3,
        .shape = {9, 4, 7},
        .order = STOW_COLUMN_MAJOR,
        .grain = STOW_GRAIN_NODE,
        .splay = {.kind = STOW_SPLAY_EQUAL},
        .axis = {STOW_PERIODIC(2), {.width = {1, 3}, .boundary = {STOW_BOUNDARY_MIRROR}}},
        .corners = true,
        .alignment = 4096};
}

static void assert_same_cells_and_ghosts(const stow_spec *spec, const stow_spec *stored) {
    assert_true(spec->dtype == stored->dtype && spec->ndim == stored->ndim);
    assert_true(spec->order == stored->order && spec->corners == stored->corners);
    assert_memory_equal(spec->shape, stored->shape, sizeof spec->shape);
    assert_memory_equal(spec->axis, stored->axis, sizeof spec->axis);
}

SHELF_TEST(with_no_spec_an_array_is_as_stored) {
    stow_spec stored = elaborate_spec();
    save("u", stored, 1);
    for (int ranks = 1; ranks <= world.size; ranks++) {
        stow_spec spec = reattach(ranks, NULL);
        assert_same_cells_and_ghosts(&spec, &stored);
        assert_true(spec.grain == STOW_GRAIN_NODE && spec.splay.kind == STOW_SPLAY_EQUAL);
        assert_int_equal(spec.alignment, 4096);
    }
}

SHELF_TEST(a_spec_without_a_type_chooses_splay_grain_and_alignment) {
    stow_spec stored = elaborate_spec(), given = {.splay.grid = {1, 3, 1}, .alignment = 256};
    save("u", stored, 1);
    stow_spec spec = reattach(3, &given);
    assert_same_cells_and_ghosts(&spec, &stored);
    assert_true(spec.grain == STOW_GRAIN_RANK && spec.splay.kind == STOW_SPLAY_GRID);
    assert_true(spec.splay.grid[1] == 3 && spec.alignment == 256);
    stow_shelf *shelf = open_shelf();
    stow_array *u = NULL;
    assert_refused(stow_shelf_attach(shelf, "u", &given, &u, NULL), STOW_ERR_ARGUMENT, "grid");
    stow_shelf_discard(shelf);
}

SHELF_TEST(strides_are_kept_while_they_fit) {
    stow_spec stored = plane(5, 24);
    stored.splay.grid[0] = 1;
    stored.strides[0] = -8 * 9; /* room for the 8 columns of three ranks, but not for more */
    stored.strides[1] = 8;
    save("u", stored, 1);
    for (int ranks = 1; ranks <= world.size; ranks++)
        assert_int_equal(reattach(ranks, NULL).strides[0], ranks >= 3 ? -8 * 9 : 0);
    assert_int_equal(reattach(4, &(stow_spec){.splay.kind = STOW_SPLAY_CLONE}).strides[0], 0);
}

SHELF_TEST(a_grid_for_other_ranks_still_keeps_its_axes_whole) {
    stow_spec stored = {.dtype = STOW_U8, .ndim = 3, .shape = {50, 4, 6}, .splay.grid = {1, 2, 2}};
    save("u", stored, 1);
    assert_memory_equal(reattach(4, NULL).splay.grid, stored.splay.grid, sizeof stored.splay.grid);
    for (int ranks = 1; ranks < world.size; ranks++)
        assert_int_equal(reattach(ranks, NULL).splay.grid[0], 1);
}

static void last_part_takes_all(void *context, int ndim, const int64_t *shape, int parts, int part,
                                stow_box *box) {
    (void)context;
    if (part == parts - 1) memcpy(box->hi, shape, (size_t)ndim * sizeof *shape);
}

SHELF_TEST(cuts_and_boxes_become_the_default_on_other_ranks) {
    static const int64_t cuts[] = {1, 1, 4};
    const stow_splay splays[] = {{.kind = STOW_SPLAY_CUTS, .grid = {4}, .cuts = {cuts}},
                                 {.kind = STOW_SPLAY_CUSTOM, .function = last_part_takes_all},
                                 {.kind = STOW_SPLAY_CLONE}};
    for (int i = 0; i < COUNT_OF(splays); i++) {
        stow_spec stored = SMALL;
        stored.splay = splays[i];
        save("u", stored, 1);
        for (int ranks = 3; ranks <= 4; ranks++)
            assert_int_equal(reattach(ranks, NULL).splay.kind,
                             ranks == 4 || splays[i].kind == STOW_SPLAY_CLONE ? splays[i].kind
                                                                              : STOW_SPLAY_GRID);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_must_open_alike),
        cmocka_unit_test(ranks_must_declare_alike),
        cmocka_unit_test(one_ranks_mistake_fails_the_call_on_all),
        cmocka_unit_test(a_value_must_have_the_same_bits_on_every_rank),
        cmocka_unit_test(with_no_spec_an_array_is_as_stored),
        cmocka_unit_test(a_spec_without_a_type_chooses_splay_grain_and_alignment),
        cmocka_unit_test(strides_are_kept_while_they_fit),
        cmocka_unit_test(a_grid_for_other_ranks_still_keeps_its_axes_whole),
        cmocka_unit_test(cuts_and_boxes_become_the_default_on_other_ranks),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
