/* Bad arguments to views and layouts: the status, and the words that tell the caller why. */
#include "support/check.h"
#include "support/generate.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define assert_bad(call, ...) assert_refused(call, STOW_ERR_ARGUMENT, __VA_ARGS__)

static double numbers[12];
static const int64_t shape[] = {3, 4};

static stow_view matrix(void) {
    stow_view view;
    assert_ok(stow_view_wrap(numbers, STOW_F64, 0, 2, shape, STOW_ROW_MAJOR, &view));
    return view;
}

static stow_status wrap(stow_dtype dtype, int64_t itemsize, int ndim, const int64_t *extents) {
    stow_view view;
    return stow_view_wrap(numbers, dtype, itemsize, ndim, extents, STOW_ROW_MAJOR, &view);
}

TEST(wrapping_refuses_bad_types) {
    assert_bad(wrap(STOW_NO_DTYPE, 0, 2, shape), "dtype 0", "STOW_F64");
    assert_bad(wrap(STOW_TEXT, 0, 2, shape), "dtype 17");
    assert_bad(wrap(STOW_OPAQUE, 0, 2, shape), "opaque", "itemsize", "not 0");
    assert_bad(wrap(STOW_OPAQUE, 1024 * MIB + 1, 2, shape), "itemsize", "2^30");
    assert_bad(wrap(STOW_F64, 4, 2, shape), "itemsize is 4", "float64 has 8");
    assert_bad(wrap(STOW_F64, 0, -1, shape), "-1 dimensions");
    assert_bad(wrap(STOW_F64, 0, 9, shape), "9 dimensions", "0 to 8");
    assert_bad(wrap(STOW_F64, 0, 2, NULL), "shape is NULL");
    assert_bad(wrap(STOW_F64, 0, 2, (int64_t[]){3, -4}), "(3, -4)", "negative");
    assert_bad(wrap(STOW_F64, 0, 2, (int64_t[]){INT64_MAX, INT64_MAX}), "too large");
    assert_bad(wrap(STOW_F64, 0, 3, (int64_t[]){0, MIB * MIB, MIB}), "too large");
}

TEST(wrapping_refuses_bad_memory) {
    stow_view view;
    assert_bad(stow_view_wrap(NULL, STOW_F64, 0, 2, shape, STOW_ROW_MAJOR, &view), "NULL data");
    assert_ok(stow_view_wrap(NULL, STOW_F64, 0, 1, (int64_t[]){0}, STOW_ROW_MAJOR, &view));
    assert_bad(stow_view_wrap(numbers, STOW_F64, 0, 2, shape, (stow_order)2, &view), "order 2");
    assert_bad(stow_view_wrap(numbers, STOW_F64, 0, 2, shape, STOW_ROW_MAJOR, NULL), "out is NULL");
}

TEST(slicing_refuses_bad_subscripts) {
    stow_view view = matrix(), out;
    stow_slice slices[] = {stow_all(), stow_index(4), stow_index(-4), stow_range(0, 1, 0)};
    assert_bad(stow_view_slice(&view, 2, slices, &out), "index 4", "axis 1", "extent 4");
    assert_bad(stow_view_slice(&view, 1, slices + 2, &out), "index -4", "axis 0", "extent 3");
    assert_bad(stow_view_slice(&view, 1, slices + 3, &out), "step", "zero");
    assert_bad(stow_view_slice(&view, 3, slices, &out), "3 subscripts", "2 dimensions");
    assert_bad(stow_view_slice(&view, -1, slices, &out), "-1 subscripts");
    assert_bad(stow_view_slice(&view, 1, NULL, &out), "slices is NULL");
    assert_bad(stow_view_slice(NULL, 1, slices, &out), "view is NULL");
    assert_bad(stow_view_slice(&view, 1, slices, NULL), "out is NULL");
}

TEST(transposing_refuses_what_is_no_permutation) {
    stow_view view = matrix(), out;
    assert_bad(stow_view_transpose(&view, (int[]){1, 1}, &out), "axes[1] is 1", "permutation");
    assert_bad(stow_view_transpose(&view, (int[]){0, 2}, &out), "axes[1] is 2");
    assert_bad(stow_view_transpose(&view, (int[]){-1, 0}, &out), "axes[0] is -1");
    assert_bad(stow_view_transpose(&view, NULL, NULL), "out is NULL");
}

TEST(copying_refuses_unlike_views) {
    stow_view view = matrix(), other = view;
    other.dtype = STOW_I64;
    assert_refused(stow_view_copy(&view, &other), STOW_ERR_MISMATCH, "int64 (3, 4)",
                   "float64 (3, 4)");
    assert_ok(stow_view_transpose(&view, NULL, &other));
    assert_refused(stow_view_copy(&view, &other), STOW_ERR_MISMATCH, "(4, 3)", "(3, 4)");
    view.dtype = STOW_OPAQUE;
    other = view;
    other.itemsize = 7;
    assert_refused(stow_view_copy(&view, &other), STOW_ERR_MISMATCH, "opaque[7]", "opaque[8]");
    assert_bad(stow_view_copy(&view, NULL), "view is NULL");
    assert_bad(stow_view_copy(NULL, &view), "view is NULL");
}

TEST(handmade_views_are_checked) {
    stow_view unsized = matrix(), sprawling = matrix(), newer = matrix(), sound = matrix();
    unsized.itemsize = 0;
    sprawling.strides[0] = INT64_MIN;
    newer.reserved[3] = 1;
    assert_bad(stow_view_fill(&unsized, unsized.dtype, numbers), "itemsize is not set");
    assert_bad(stow_view_fill(&sprawling, sprawling.dtype, numbers), "strides", "2^58");
    assert_bad(stow_view_fill(&newer, newer.dtype, numbers), "reserved");
    assert_refused(stow_view_fill(&sound, STOW_I8, (void *)numbers), STOW_ERR_MISMATCH,
                   "value is int8");
    assert_bad(stow_view_fill(&sound, STOW_F64, NULL), "value is NULL");
}

/* For splays that must be refused. */
static stow_status cut(stow_splay splay, int parts) {
    stow_layout *layout = (stow_layout *)numbers;
    stow_status status = stow_layout_create(&splay, 2, shape, STOW_ROW_MAJOR, parts, &layout);
    assert_null(layout);
    return status;
}

static stow_splay cuts_of_columns(const int64_t *cuts) {
    return (stow_splay){.kind = STOW_SPLAY_CUTS, .grid = {0, 3}, .cuts = {NULL, cuts}};
}

TEST(layouts_refuse_bad_grids_and_cuts) {
    assert_bad(cut((stow_splay){0}, 0), "0 parts");
    assert_bad(cut((stow_splay){.grid = {2, 2}}, 6), "(2, 2)", "6 parts");
    assert_bad(cut((stow_splay){.grid = {4, 0}}, 6), "(4, 0)", "6 parts");
    assert_bad(cut((stow_splay){.grid = {INT32_MAX, INT32_MAX}}, 1), "cannot make 1 parts");
    assert_bad(cut((stow_splay){.grid = {0, -2}}, 2), "-2 parts on axis 1");
    assert_bad(cut(cuts_of_columns(NULL), 3), "axis 1", "cuts are NULL");
    assert_bad(cut(cuts_of_columns((int64_t[]){1, 2}), 6), "(0, 3)", "6 parts");
    assert_bad(cut(cuts_of_columns((int64_t[]){3, 2}), 3), "cut 1 of axis 1 is 2", "3 to 4");
    assert_bad(cut(cuts_of_columns((int64_t[]){1, 5}), 3), "cut 1 of axis 1 is 5");
    assert_bad(cut(cuts_of_columns((int64_t[]){-1, 2}), 3), "cut 0 of axis 1 is -1");
}

TEST(layouts_refuse_members_that_the_kind_ignores) {
    stow_splay forgotten = splay_of_boxes(NULL);
    forgotten.kind = STOW_SPLAY_GRID;
    assert_bad(cut(forgotten, 2), "needs STOW_SPLAY_CUSTOM");
    assert_bad(cut((stow_splay){.cuts = {shape}}, 2), "needs STOW_SPLAY_CUTS");
    assert_bad(cut((stow_splay){.kind = STOW_SPLAY_EQUAL, .grid = {2}}, 2),
               "needs STOW_SPLAY_GRID");
    assert_bad(cut((stow_splay){.kind = (stow_splay_kind)7}, 2), "7 is not a kind of splay");
    assert_bad(cut((stow_splay){.reserved = {1}}, 2), "reserved");
}

static stow_status cut_below_first_row(stow_box second) {
    return cut(splay_of_boxes((stow_box[]){{{0, 0}, {1, 4}}, second}), 2);
}

TEST(layouts_refuse_bad_boxes) {
    assert_bad(cut((stow_splay){.kind = STOW_SPLAY_CUSTOM}, 2), "no function");
    assert_bad(cut_below_first_row((stow_box){{1, 0}, {3, 3}}), "gap", "(1, 3)");
    assert_bad(cut_below_first_row((stow_box){{0, 0}, {3, 4}}), "overlap", "[0:1, 0:4]",
               "[0:3, 0:4]");
    assert_bad(cut_below_first_row((stow_box){{1, 0}, {4, 4}}), "part 1", "[1:4, 0:4]", "(3, 4)");
    assert_bad(cut_below_first_row((stow_box){{3, 0}, {1, 4}}), "part 1", "[3:1, 0:4]");
}

TEST(layouts_refuse_bad_placements) {
    stow_layout *clones = NULL;
    assert_bad(cut((stow_splay){.placement = (stow_placement)4}, 2), "4 is not a placement");
    assert_bad(cut((stow_splay){.parts = (int[]){1, 1}}, 2), "parts[1] is 1", "permutation");
    assert_bad(cut((stow_splay){.parts = (int[]){2, 0}}, 2), "parts[0] is 2", "0 to 1");
    assert_bad(cut((stow_splay){.parts = (int[]){0, -1}}, 2), "parts[1] is -1");
    assert_bad(cut((stow_splay){.placement = STOW_PLACE_BY_NODE, .parts = (int[]){0, 1}}, 2),
               "not both");
    assert_bad(cut((stow_splay){.kind = STOW_SPLAY_CLONE, .placement = STOW_PLACE_BY_NODE}, 2),
               "only if it is a grid");
    assert_ok(stow_layout_create(&(stow_splay){.kind = STOW_SPLAY_CLONE}, 2, shape, STOW_ROW_MAJOR,
                                 2, &clones));
    assert_bad(stow_layout_grid(clones, 0, NULL, NULL), "do not form a grid");
    assert_bad(stow_layout_grid(clones, 2, NULL, NULL), "no part 2");
    assert_bad(stow_layout_grid(NULL, 0, NULL, NULL), "layout is NULL");
    stow_layout_destroy(clones);
}

/* From a parent of two parts that has three rows. */
static stow_status derive_columns(int64_t columns, stow_derivation rule, int parts) {
    stow_layout *parent = NULL;
    assert_ok(stow_layout_create(NULL, 2, (int64_t[]){3, columns}, STOW_ROW_MAJOR, 2, &parent));
    stow_status status = cut(
        (stow_splay){.kind = STOW_SPLAY_DERIVED, .parent = parent, .derive = {{0}, rule}}, parts);
    stow_layout_destroy(parent);
    return status;
}

#define DERIVE(columns, ...) derive_columns(columns, (stow_derivation){__VA_ARGS__}, 2)

TEST(layouts_refuse_bad_derivations) {
    assert_bad(cut((stow_splay){.kind = STOW_SPLAY_DERIVED}, 2), "no parent");
    assert_bad(cut((stow_splay){.parent = (stow_layout *)numbers}, 2), "needs STOW_SPLAY_DERIVED");
    assert_bad(cut((stow_splay){.derive = {{.refine = 2}}}, 2), "needs STOW_SPLAY_DERIVED");
    assert_bad(cut((stow_splay){.rows = 1}, 2), "needs STOW_SPLAY_RAGGED");
    assert_bad(cut((stow_splay){.kind = STOW_SPLAY_RAGGED}, 2), "only an array");
    assert_bad(DERIVE(4, .coarsen = 2, .refine = 2), "axis 1", "not both");
    assert_bad(DERIVE(4, .coarsen = -1), "positive factor");
    assert_bad(DERIVE(4, .refine = -1), "positive factor");
    assert_bad(DERIVE(4, .lengthen = INT64_MAX), "too long");
    assert_bad(DERIVE(MIB * MIB, .refine = INT32_MAX), "too long");
    assert_bad(DERIVE(0, .lengthen = 4), "no cell");
    assert_bad(DERIVE(4, .is_new = true, .lengthen = 1), "axis 1 is new");
    assert_bad(DERIVE(4, .reserved = {1}), "reserved");
    assert_refused(DERIVE(9, .coarsen = 2), STOW_ERR_MISMATCH, "4 cells on axis 1", "9 become 5");
    assert_refused(DERIVE(4, .is_new = true), STOW_ERR_MISMATCH, "not marked as new", "has 2");
    assert_refused(derive_columns(4, (stow_derivation){0}, 3), STOW_ERR_MISMATCH, "2 parts, not 3");
}

TEST(layout_queries_refuse_what_is_outside) {
    stow_layout *layout = NULL;
    stow_box box;
    int part = 0;
    assert_bad(stow_layout_create(NULL, 2, shape, STOW_ROW_MAJOR, 2, NULL), "out is NULL");
    assert_ok(stow_layout_create(NULL, 2, shape, STOW_ROW_MAJOR, 2, &layout));
    assert_bad(stow_layout_box(layout, 2, &box), "no part 2 among 2");
    assert_bad(stow_layout_box(layout, -1, &box), "no part -1");
    assert_bad(stow_layout_box(layout, 0, NULL), "box is NULL");
    assert_bad(stow_layout_box(NULL, 0, &box), "layout is NULL");
    assert_bad(stow_layout_owner(layout, (int64_t[]){2, 4}, &part), "(2, 4)", "outside", "(3, 4)");
    assert_bad(stow_layout_owner(layout, (int64_t[]){-1, 0}, &part), "(-1, 0)");
    assert_bad(stow_layout_owner(layout, NULL, &part), "index is NULL");
    stow_layout_destroy(layout);
    stow_layout_destroy(NULL);
}

static void assert_abort_prints(const char *file, int line, const char *wanted) {
    int ends[2], status = 0;
    char printed[256] = "";
    assert_bad(wrap(STOW_F64, 0, 2, NULL), "shape");
    assert_int_equal(pipe(ends), 0);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0 && dup2(ends[1], STDERR_FILENO) >= 0) stow_abort(file, line);
    close(ends[1]);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(read(ends[0], printed, sizeof printed - 1) > 0);
    close(ends[0]);
    assert_int_equal(WEXITSTATUS(status), 1);
    assert_string_equal(printed, wanted);
}

TEST(an_abort_names_only_the_place_that_it_is_given) {
    assert_abort_prints("a.c", 7, "a.c:7: stowage: the shape is NULL\n");
    assert_abort_prints("a.c", 0, "a.c: stowage: the shape is NULL\n");
    assert_abort_prints(NULL, 0, "stowage: the shape is NULL\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrapping_refuses_bad_types),
        cmocka_unit_test(wrapping_refuses_bad_memory),
        cmocka_unit_test(slicing_refuses_bad_subscripts),
        cmocka_unit_test(transposing_refuses_what_is_no_permutation),
        cmocka_unit_test(copying_refuses_unlike_views),
        cmocka_unit_test(handmade_views_are_checked),
        cmocka_unit_test(layouts_refuse_bad_grids_and_cuts),
        cmocka_unit_test(layouts_refuse_members_that_the_kind_ignores),
        cmocka_unit_test(layouts_refuse_bad_boxes),
        cmocka_unit_test(layouts_refuse_bad_placements),
        cmocka_unit_test(layouts_refuse_bad_derivations),
        cmocka_unit_test(layout_queries_refuse_what_is_outside),
        cmocka_unit_test(an_abort_names_only_the_place_that_it_is_given),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
