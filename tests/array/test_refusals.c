/* Bad calls: every rank must get the same status and the reason, and none may hang. Needs four
 * ranks. Where only one rank errs, it is the last. */
#include "checks/mode.h"
#include "support/arrays.h"

#include <stowage/copy.h>
#include <stowage/reduce.h>

#define assert_bad(call, ...) assert_refused(call, STOW_ERR_ARGUMENT, __VA_ARGS__)
#define assert_mismatch(call, ...) assert_refused(call, STOW_ERR_MISMATCH, __VA_ARGS__)
#define assert_untimely(call, ...) assert_refused(call, STOW_ERR_STATE, __VA_ARGS__)

#define SQUARE(...) ((stow_spec){.dtype = STOW_F64, .ndim = 2, .shape = {8, 8}, __VA_ARGS__})
#define TYPED(type, ...) ((stow_spec){.dtype = (type), .ndim = 2, .shape = {__VA_ARGS__}})

static const stow_spec square = {
    .dtype = STOW_F64, .ndim = 2, .shape = {8, 8}, .axis = {STOW_PERIODIC(1)}};
static const stow_spec plain = {.dtype = STOW_F64, .ndim = 2, .shape = {8, 8}};

static stow_status create_on_last(stow_spec spec) {
    return create_refused(is_last() ? spec : plain);
}

static stow_status form_team_on_last(stow_team_options options) {
    stow_team *team = NULL;
    return stow_team_create(world.comm, is_last() ? &options : NULL, &team);
}

TEST(teams_refuse_bad_options) {
    stow_team *team = NULL;
    assert_bad(stow_team_create(MPI_COMM_NULL, NULL, &team), "communicator is null");
    assert_bad(stow_team_create(world.comm, NULL, is_last() ? NULL : &team), "NULL", "on rank 3");
    assert_bad(form_team_on_last((stow_team_options){.max_message_bytes = -1}), "is -1", "rank 3");
    assert_bad(form_team_on_last((stow_team_options){.max_message_bytes = 2048 * MIB}), "2^30");
    assert_bad(form_team_on_last((stow_team_options){.ranks_per_node = -1}), "ranks_per_node");
    assert_bad(form_team_on_last((stow_team_options){.reserved = {1}}), "reserved");
    assert_mismatch(form_team_on_last((stow_team_options){.ranks_per_node = 2}), "disagree",
                    "ranks_per_node");
    assert_mismatch(form_team_on_last((stow_team_options){.max_message_bytes = 64}),
                    "max_message_bytes");
}

TEST(teams_refuse_an_intercommunicator) {
    crew half = form_crew(world.rank % 2, (stow_team_options){0});
    MPI_Comm bridge;
    stow_team *team = NULL;
    MPI_Intercomm_create(half.comm, 0, world.comm, 1 - world.rank % 2, 0, &bridge);
    assert_bad(stow_team_create(bridge, NULL, &team), "intercommunicator");
    MPI_Comm_free(&bridge);
    disband_crew(&half);
}

TEST(one_ranks_bad_spec_fails_on_all) {
    stow_array *array = NULL;
    stow_axis lopsided = {.boundary = {STOW_BOUNDARY_PERIODIC, STOW_BOUNDARY_MIRROR}};
    assert_bad(stow_array_create(world.team, is_last() ? NULL : &plain, &array), "spec is NULL");
    assert_bad(stow_array_create(world.team, &plain, is_last() ? NULL : &array), "NULL", "rank 3");
    assert_bad(create_on_last(TYPED(STOW_NO_DTYPE, 8, 8)), "dtype 0", "on rank 3");
    assert_bad(create_on_last(TYPED(STOW_OPAQUE, 8, 8)), "itemsize");
    assert_bad(create_on_last(TYPED(STOW_F64, 8, -8)), "(8, -8)", "negative");
    assert_bad(create_on_last(TYPED(STOW_F64, INT64_MAX, 2)), "too large");
    assert_bad(create_on_last((stow_spec){.dtype = STOW_F64, .shape = {8}}), "ndim is 0");
    assert_bad(create_on_last((stow_spec){.dtype = STOW_F64, .ndim = 9}), "9 dimensions");
    assert_bad(create_on_last(SQUARE(.order = (stow_order)2)), "order 2");
    assert_bad(create_on_last(SQUARE(.grain = (stow_grain)2)), "grain 2");
    assert_bad(create_on_last(SQUARE(.alignment = 96)), "alignment 96", "power of two");
    assert_bad(create_on_last(SQUARE(.alignment = 4 * MIB)), "2 MiB");
    assert_bad(create_on_last(SQUARE(.strides = {8, 1})), "(8, 1)", "strides count bytes");
    assert_bad(create_on_last(SQUARE(.strides = {24, 8})), "(24, 8)", "too little room");
    assert_bad(create_on_last(SQUARE(.strides = {0, 8})), "too little room");
    assert_bad(create_on_last(SQUARE(.strides = {INT64_MIN, 8})), "2^58");
    assert_bad(create_on_last(SQUARE(.axis = {STOW_OPEN(-1)})), "axis 0", "width -1");
    assert_bad(create_on_last(SQUARE(.axis = {STOW_OPEN(65536)})), "65535");
    assert_bad(create_on_last(SQUARE(.axis = {lopsided})), "periodic on one side");
    assert_bad(create_on_last(SQUARE(.axis = {{.boundary = {(stow_boundary)4}}})),
               "4 is not a kind of boundary");
    assert_bad(create_on_last(SQUARE(.splay = {.grid = {3, 1}})), "(3, 1)", "4 parts");
    assert_bad(create_on_last(SQUARE(.grain = STOW_GRAIN_NODE, .splay = {.grid = {2, 2}})),
               "nodes");
    assert_bad(create_on_last(SQUARE(.reserved = {1})), "reserved");
}

static stow_spec cut_rows_at(const int64_t *cuts) {
    return SQUARE(.splay = {.kind = STOW_SPLAY_CUTS, .grid = {4}, .cuts = {cuts}});
}

TEST(ranks_that_disagree_on_a_reduction_are_all_told) {
    if (is_checked_mode()) return; /* which ends the job instead */
    stow_array *a = create_array(world.team, SQUARE()), *b = create_array(world.team, SQUARE());
    stow_reduced result;
    for (stow_reduction_kind kind = 0; kind <= STOW_REDUCE_MAX; kind++) {
        const stow_reduction_kind other = is_last() ? (kind + 3) % (STOW_REDUCE_MAX + 1) : kind;
        assert_mismatch(
            stow_reduce(kind, is_last() ? a : b, kind == STOW_REDUCE_DOT ? a : NULL, &result),
            "reduction");
        assert_mismatch(stow_reduce(other, a, other == STOW_REDUCE_DOT ? a : NULL, &result),
                        "reduction");
    }
    assert_mismatch(stow_dot(a, is_last() ? a : b, &result.value), "reduction");
    stow_array *turned = create_array(world.team, SQUARE(.splay = {.grid = {1, 4}}));
    const bool is_one_node = stow_team_node_count(world.team) == 1;
    stow_array *global = create_array(world.team, SQUARE(.global_access = is_one_node));
    assert_mismatch(stow_dot(a, is_last() ? turned : a, &result.value), "reduction");
    assert_mismatch(stow_sum(is_last() ? global : a, &result.value), "reduction");
    assert_refused(stow_norm(a, is_last() ? 9 : 0, &result.value), STOW_ERR_ARGUMENT,
                   "kind of norm");
    assert_refused(stow_dot(a, is_last() ? NULL : a, &result.value), STOW_ERR_ARGUMENT, "NULL");
    stow_array_destroy(turned);
    stow_array_destroy(global);
    assert_refused(stow_sum_integer(a, &(int64_t){0}), STOW_ERR_ARGUMENT, "needs integers");
    assert_ok(stow_sum(a, &result.value));
    stow_array_destroy(a);
    stow_array_destroy(b);
}

TEST(ranks_that_disagree_on_a_spec_are_told_what_on) {
    assert_mismatch(create_on_last(TYPED(STOW_I64, 8, 8)), "disagree on the dtype");
    assert_mismatch(create_on_last(TYPED(STOW_F64, 8, 9)), "the shape");
    assert_mismatch(create_on_last(SQUARE(.order = STOW_COLUMN_MAJOR)), "the order");
    assert_mismatch(create_on_last(SQUARE(.grain = STOW_GRAIN_NODE)), "the grain");
    assert_mismatch(create_on_last(SQUARE(.splay = {.grid = {1, 4}})), "the splay");
    assert_mismatch(create_refused(cut_rows_at((int64_t[]){1, 2, 3 + is_last()})), "the splay");
    assert_mismatch(create_on_last(square), "the ghosts");
    assert_mismatch(create_on_last(SQUARE(.corners = true)), "the ghosts");
    assert_mismatch(create_on_last(SQUARE(.strides = {64, 8})), "the strides");
    assert_mismatch(create_on_last(SQUARE(.alignment = 128)), "the alignment");
    assert_mismatch(create_on_last(SQUARE(.uninitialised = true)), "zero");

    stow_box boxes[4] = {{{0}, {0}}};
    boxes[is_last()] = (stow_box){{0, 0}, {8, 8}};
    assert_mismatch(create_refused(SQUARE(.splay = splay_of_boxes(boxes))), "the splay");
}

TEST(strides_that_only_one_tile_outgrows_fail_on_all) {
    stow_spec spec = cut_rows_at((int64_t[]){1, 2, 7});
    spec.strides[0] = 8;
    spec.strides[1] = 32;
    assert_bad(create_refused(spec), "too little room", "(5, 8)", "on rank 2");
}

TEST(more_than_the_machine_has_is_refused) {
    assert_refused(create_refused(TYPED(STOW_U8, 256 * MIB, 256 * MIB)), STOW_ERR_MEMORY,
                   "bytes needed", "bytes free");
}

TEST(queries_refuse_what_is_outside) {
    stow_array *a = create_array(world.team, plain);
    stow_box box;
    stow_view view = stow_array_local(NULL);
    int rank = 0;
    assert_int_equal(stow_view_count(&view), 0);
    assert_bad(stow_array_box(a, 4, &box), "no rank 4", "team of 4");
    assert_bad(stow_array_box(NULL, 0, &box), "array is NULL");
    assert_bad(stow_array_peer(a, -1, &view), "no rank -1");
    assert_bad(stow_array_owner(a, (int64_t[]){8, 0}, &rank), "(8, 0)", "outside");
    assert_refused(stow_fill(a, STOW_I32, &(int){0}), STOW_ERR_MISMATCH, "value is int32");
    assert_bad(stow_fill(a, STOW_F64, NULL), "value is NULL");
    assert_bad(stow_ghosts_update(NULL), "array is NULL");
    assert_bad(stow_plan_run(NULL), "plan is NULL");
    stow_array_destroy(a);
}

TEST(copies_refuse_bad_options) {
    stow_array *a = create_array(world.team, plain), *b = create_array(world.team, plain);
    stow_box top = {{0, 0}, {4, 8}}, middle = {{3, 0}, {7, 8}}, beyond = {{5, 0}, {9, 8}};
    const int turned[] = {1, 0}, doubled[] = {1, 1};
    assert_bad(stow_copy(a, is_last() ? NULL : b, NULL), "NULL", "on rank 3");
    assert_bad(stow_copy_plan(a, b, NULL, NULL), "NULL");
    assert_bad(
        stow_copy(a, b, &(stow_copy_options){.from = is_last() ? &beyond : &top, .to = &top}),
        "source", "[5:9, 0:8]", "on rank 3");
    assert_bad(stow_copy(a, b, &(stow_copy_options){.axes = doubled}), "permutation");
    assert_bad(stow_copy(a, b, &(stow_copy_options){.reserved = {1}}), "reserved");
    assert_bad(stow_copy(a, a, &(stow_copy_options){.from = &top, .to = &middle}), "overlap");
    assert_mismatch(stow_copy(a, b, &(stow_copy_options){.from = &top}), "(4, 8)", "(8, 8)");
    assert_mismatch(stow_copy(a, b, &(stow_copy_options){.from = &top, .to = &top, .axes = turned}),
                    "(8, 4) once permuted");
    assert_mismatch(stow_copy(a, b, &(stow_copy_options){.axes = is_last() ? turned : NULL}),
                    "disagree on the axes");
    assert_mismatch(
        stow_copy(a, b, &(stow_copy_options){.from = is_last() ? &middle : &top, .to = &top}),
        "disagree on the boxes");
    assert_mismatch(is_last() ? stow_copy(b, a, NULL) : stow_copy(a, b, NULL), "the arrays");
    stow_array_destroy(a);
    stow_array_destroy(b);
}

TEST(unlike_arrays_do_not_mix) {
    stow_array *a = create_array(world.team, plain), *ghosted = create_array(world.team, square);
    stow_array *integers = create_array(world.team, TYPED(STOW_I64, 8, 8));
    stow_array *stranger = create_array(NULL, plain);
    stow_plan *plan = NULL;
    double dot = 0;
    assert_mismatch(stow_copy(a, integers, NULL), "int64 (8, 8)", "float64 (8, 8)");
    assert_mismatch(stow_dot(a, integers, &dot), "int64 (8, 8)", "float64 (8, 8)");
    assert_mismatch(stow_array_swap(a, integers), "int64 (8, 8)", "float64 (8, 8)");
    assert_mismatch(stow_array_swap(a, ghosted), "ghost widths");
    assert_mismatch(stow_array_swap(a, stranger), "different teams");
    assert_mismatch(stow_copy(a, stranger, NULL), "different teams");
    assert_mismatch(stow_ghosts_plan(2, (stow_array *[]){a, stranger}, &plan), "different teams");
    assert_mismatch(stow_ghosts_plan(1, is_last() ? &a : &ghosted, &plan), "disagree");
    assert_bad(stow_ghosts_plan(0, &a, &plan), "at least one array");
    stow_array_destroy(a);
    stow_array_destroy(ghosted);
    stow_array_destroy(integers);
    stow_array_destroy(stranger);
}

TEST(the_roots_bad_view_fails_on_all) {
    stow_array *a = create_array(world.team, plain);
    double numbers[64] = {0};
    stow_view flat, whole;
    assert_ok(stow_view_wrap(numbers, STOW_F64, 0, 1, (int64_t[]){64}, STOW_ROW_MAJOR, &flat));
    assert_ok(stow_view_wrap(numbers, STOW_F64, 0, 2, plain.shape, STOW_ROW_MAJOR, &whole));
    assert_bad(stow_scatter(a, NULL, 2), "view is NULL", "on rank 2");
    assert_bad(stow_gather(a, &whole, 4), "no rank 4");
    assert_mismatch(stow_gather(a, &flat, 1), "(8, 8)", "(64)", "on rank 1");
    assert_mismatch(stow_scatter(a, &whole, world.rank), "disagree on the root");
    stow_array_destroy(a);
}

TEST(reductions_refuse_what_has_no_answer) {
    stow_array *complex = create_array(world.team, TYPED(STOW_C64, 8, 8));
    stow_array *empty = create_array(world.team, TYPED(STOW_F32, 8, 0));
    stow_array *records =
        create_array(world.team, (stow_spec){.dtype = STOW_OPAQUE, .itemsize = 3});
    double answer[2];
    stow_extreme extreme;
    assert_bad(stow_sum(complex, answer), "stow_sum needs real numbers", "complex64");
    assert_bad(stow_dot(complex, complex, answer), "needs real numbers");
    assert_bad(stow_max(complex, &extreme), "needs real numbers");
    assert_bad(stow_sum_complex(records, answer), "opaque[3]");
    assert_bad(stow_norm(records, STOW_NORM_2, answer), "opaque[3]");
    assert_bad(stow_norm(complex, (stow_norm_kind)3, answer), "not a kind of norm");
    assert_bad(stow_min(empty, &extreme), "empty");
    assert_bad(stow_sum(empty, NULL), "NULL");
    assert_bad(stow_sum(NULL, answer), "NULL");
    stow_array_destroy(complex);
    stow_array_destroy(empty);
    stow_array_destroy(records);
}

TEST(plans_refuse_calls_out_of_turn) {
    stow_array *a = create_array(world.team, square), *b = create_array(world.team, square);
    stow_plan *copy = NULL;
    assert_ok(stow_copy_plan(a, b, NULL, &copy));
    assert_untimely(stow_plan_end(copy), "not begun");
    assert_untimely(stow_ghosts_end(a), "not begun");

    assert_ok(stow_ghosts_begin(a));
    assert_untimely(stow_ghosts_begin(a), "begun already");
    assert_untimely(stow_ghosts_update(a), "begun already");
    assert_untimely(stow_ghosts_release(a), "end it first");
    assert_untimely(stow_array_swap(b, a), "end it first");
    assert_untimely(stow_fill(a, STOW_F64, &(double){1}), "end it first");
    assert_untimely(stow_scatter(a, NULL, 0), "end it first");
    assert_ok(stow_ghosts_end(a));

    assert_ok(stow_plan_run(copy));
    stow_array_destroy(b);
    assert_untimely(stow_plan_run(copy), "destroyed");
    stow_plan_destroy(copy);
    stow_array_destroy(a);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(teams_refuse_bad_options),
        cmocka_unit_test(teams_refuse_an_intercommunicator),
        cmocka_unit_test(one_ranks_bad_spec_fails_on_all),
        cmocka_unit_test(ranks_that_disagree_on_a_reduction_are_all_told),
        cmocka_unit_test(ranks_that_disagree_on_a_spec_are_told_what_on),
        cmocka_unit_test(strides_that_only_one_tile_outgrows_fail_on_all),
        cmocka_unit_test(more_than_the_machine_has_is_refused),
        cmocka_unit_test(queries_refuse_what_is_outside),
        cmocka_unit_test(copies_refuse_bad_options),
        cmocka_unit_test(unlike_arrays_do_not_mix),
        cmocka_unit_test(the_roots_bad_view_fails_on_all),
        cmocka_unit_test(reductions_refuse_what_has_no_answer),
        cmocka_unit_test(plans_refuse_calls_out_of_turn),
    };
    return RUN_ON_ALL_RANKS(tests);
}
