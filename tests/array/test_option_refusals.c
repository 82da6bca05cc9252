/* As test_refusals.c, for kinds of memory, boundaries, additions and ragged arrays. Needs four
 * ranks on one host. Where only one rank errs, it is the last. */
#include "checks/mode.h"
#include "support/arrays.h"

#include <math.h>
#include <stowage/ragged.h>
#include <stowage/wrap.h>

#define assert_bad(call, ...) assert_refused(call, STOW_ERR_ARGUMENT, __VA_ARGS__)
#define assert_mismatch(call, ...) assert_refused(call, STOW_ERR_MISMATCH, __VA_ARGS__)
#define assert_untimely(call, ...) assert_refused(call, STOW_ERR_STATE, __VA_ARGS__)

#define LINE(type, ...) ((stow_spec){.dtype = (type), .ndim = 1, .shape = {8}, __VA_ARGS__})
#define RAGGED(count, ...)                                                                         \
    LINE(STOW_F64, .splay = {.kind = STOW_SPLAY_RAGGED, .rows = (count)}, __VA_ARGS__)

static const stow_spec plain = {.dtype = STOW_F64, .ndim = 1, .shape = {8}};
static const stow_spec ring = {
    .dtype = STOW_F64, .ndim = 1, .shape = {8}, .axis = {STOW_PERIODIC(1)}};

static stow_status create_on_last(stow_spec spec) {
    return create_refused(is_last() ? spec : plain);
}

static stow_status fix(stow_dtype dtype, double value) {
    return create_refused(
        LINE(dtype, .itemsize = dtype == STOW_OPAQUE, .axis = {STOW_FIXED(1, value)}));
}

TEST(boundaries_must_suit_the_dtype_and_agree) {
    assert_bad(fix(STOW_I8, 128), "axis 0", "fixed value 128", "int8 cannot hold");
    assert_bad(fix(STOW_U8, -1), "uint8 cannot hold");
    assert_bad(fix(STOW_I32, 0.5), "0.5", "int32");
    assert_bad(fix(STOW_I64, 0x1p63), "int64 cannot hold");
    assert_bad(fix(STOW_U64, NAN), "uint64 cannot hold");
    assert_bad(fix(STOW_BOOL, 2), "bool cannot hold");
    assert_bad(fix(STOW_OPAQUE, 0), "opaque cannot hold");
    assert_mismatch(fix(STOW_F64, is_last()), "the ghosts");
    assert_bad(create_on_last(LINE(STOW_F64, .axis = {{.centring = (stow_centring)2}})),
               "2 is not a kind of centring", "on rank 3");
    assert_mismatch(create_on_last(LINE(STOW_F64, .axis = {{.centring = STOW_NODE_CENTRED}})),
                    "the ghosts");
}

TEST(private_memory_is_not_shared) {
    assert_bad(create_on_last(LINE(STOW_F64, .memory = (stow_memory)9)),
               "9 is not a kind of memory");
    assert_bad(
        create_refused(LINE(STOW_F64, .memory = STOW_MEMORY_UNTOUCHED, .grain = STOW_GRAIN_NODE)),
        "node grain needs shared memory");
    assert_mismatch(create_on_last(LINE(STOW_F64, .memory = STOW_MEMORY_PRIVATE)),
                    "kind of memory");
    assert_refused(create_refused((stow_spec){.dtype = STOW_U8,
                                              .ndim = 1,
                                              .shape = {65536 * MIB * MIB},
                                              .memory = STOW_MEMORY_PRIVATE}),
                   STOW_ERR_MEMORY, "bytes needed");
    stow_array *own = create_array(world.team, LINE(STOW_F64, .memory = STOW_MEMORY_PRIVATE));
    stow_array *shared = create_array(world.team, plain);
    stow_view view;
    assert_ok(stow_array_peer(own, world.rank, &view));
    assert_bad(stow_array_peer(own, world.rank ^ 1, &view), "private memory");
    assert_mismatch(stow_array_swap(own, shared), "memory or global access");
    stow_array_destroy(own);
    stow_array_destroy(shared);
}

TEST(placements_and_derivations_must_agree) {
    stow_array *parent = create_array(world.team, plain);
    crew singles = form_crew(0, (stow_team_options){.ranks_per_node = 1});
    stow_array *by_node = create_array(singles.team, LINE(STOW_F64, .grain = STOW_GRAIN_NODE));
    stow_spec child =
        LINE(STOW_F64, .splay = {.kind = STOW_SPLAY_DERIVED, .parent = stow_array_layout(by_node)});
    assert_mismatch(create_refused(child), "grain of its parent");
    child.splay.parent = stow_array_layout(parent);
    child.grain = STOW_GRAIN_NODE;
    assert_mismatch(create_refused(child), "4 parts, not 1");
    assert_mismatch(create_on_last(LINE(STOW_F64, .splay = {.parts = (int[]){1, 0, 2, 3}})),
                    "the splay");
    stow_array_destroy(by_node);
    stow_array_destroy(parent);
    disband_crew(&singles);
}

typedef struct wrapping {
    stow_view memory;
    stow_box box;
    stow_wrap_options options;
} wrapping;

static wrapping sound_wrapping(void) {
    static double cells[8];
    wrapping w = {.box = {{2 * world.rank}, {2 * world.rank + 2}},
                  .options = {.axis = {STOW_OPEN(1)}}};
    assert_ok(stow_view_wrap(cells, STOW_F64, 0, 1, (int64_t[]){4}, STOW_ROW_MAJOR, &w.memory));
    return w;
}

static stow_status wrap_on_last(wrapping w) {
    if (!is_last()) w = sound_wrapping();
    stow_array *array = (stow_array *)&w;
    stow_status status = stow_array_wrap(world.team, &w.memory, &w.box, &w.options, &array);
    assert_null(array);
    return status;
}

/* Spoils one member of a sound wrapping `w`. */
#define SPOIL(member, value) (w = sound_wrapping(), w.member = (value), wrap_on_last(w))

TEST(wrapping_refuses_what_does_not_fit) {
    wrapping w = sound_wrapping();
    stow_array *array = NULL;
    assert_bad(
        stow_array_wrap(world.team, is_last() ? NULL : &w.memory, &w.box, &w.options, &array),
        "view is NULL", "on rank 3");
    assert_bad(stow_array_wrap(world.team, &w.memory, NULL, &w.options, &array), "box is NULL");
    assert_bad(stow_array_wrap(world.team, &w.memory, &w.box, &w.options, NULL), "NULL");
    assert_mismatch(SPOIL(memory.shape[0], 3), "shape (3)", "[6:8]", "has (4)", "on rank 3");
    assert_bad(SPOIL(memory.data, (char *)w.memory.data + 4), "misaligned for float64");
    assert_bad(SPOIL(memory.strides[0], 12), "misaligned");
    assert_bad(SPOIL(memory.strides[0], 0), "strides (0)", "overlap");
    assert_bad(SPOIL(box, ((stow_box){{7}, {9}})), "gap", "(6)");
    assert_bad(SPOIL(box, ((stow_box){{5}, {7}})), "overlap", "[4:6]", "[5:7]");
    assert_bad(SPOIL(box, ((stow_box){{4}, {6}})), "ranks 2 and 3", "[4:6]", "`clones`");
    assert_bad(SPOIL(box, ((stow_box){{-1}, {1}})), "[-1:1]");
    assert_bad(SPOIL(options.axis[0].width[1], -1), "width -1");
    assert_bad(SPOIL(options.reserved[0], 1), "reserved");
    assert_mismatch(SPOIL(memory.dtype, STOW_I64), "the dtype");
    assert_mismatch(SPOIL(options.order, STOW_COLUMN_MAJOR), "the order");
    assert_mismatch(SPOIL(options.corners, true), "the ghosts");
    assert_mismatch(SPOIL(options.axis[0].boundary[0], STOW_BOUNDARY_MIRROR), "the ghosts");
    w = sound_wrapping();
    w.memory.ndim = 2;
    assert_mismatch(wrap_on_last(w), "the number of dimensions");
}

TEST(a_wrapped_array_has_no_peers_and_does_not_swap_with_its_like) {
    wrapping w = sound_wrapping();
    stow_array *array = NULL, *like = NULL;
    stow_view view;
    assert_ok(stow_array_wrap(world.team, &w.memory, &w.box, &w.options, &array));
    assert_ok(stow_array_like(array, &like));
    assert_bad(stow_array_peer(array, world.rank ^ 1, &view), "private memory");
    assert_mismatch(stow_array_swap(array, like), "wrap a second buffer");
    stow_array_destroy(array);
    stow_array_destroy(like);
}

static stow_status add(stow_spec spec) {
    spec.axis[0] = ring.axis[0];
    stow_array *array = create_array(world.team, spec);
    stow_status status = stow_ghosts_add(array);
    stow_array_destroy(array);
    return status;
}

TEST(additions_refuse_what_has_no_sum) {
    stow_box halves[] = {{{0}, {4}}, {{4}, {8}}, {{4}, {8}}, {{0}, {0}}};
    stow_array *a = create_array(world.team, ring);
    stow_plan *plan = NULL;
    assert_bad(add(LINE(STOW_BOOL, .itemsize = 1)), "bool (8)", "cannot be added");
    assert_bad(add(LINE(STOW_OPAQUE, .itemsize = 8)), "opaque[8]", "cannot be added");
    assert_bad(add(LINE(STOW_F64, .splay = splay_of_boxes(halves))), "parts 1 and 2", "clones");
    assert_bad(stow_ghosts_add(NULL), "array is NULL");
    assert_bad(stow_ghosts_add_plan(0, &a, &plan), "at least one array");
    assert_bad(stow_ghosts_add_plan(2, (stow_array *[]){a, a}, &plan), "0 and 1 are the same");
    if (!is_checked_mode())
        assert_mismatch((is_last() ? stow_ghosts_plan : stow_ghosts_add_plan)(1, &a, &plan),
                        "disagree");
    assert_ok(stow_ghosts_begin(a));
    assert_untimely(stow_ghosts_add(a), "end it first");
    assert_ok(stow_ghosts_end(a));
    stow_array_destroy(a);
}

TEST(ragged_specs_are_limited) {
    assert_bad(create_refused(RAGGED(1, .axis = {STOW_OPEN(1)})), "ragged", "ghosts");
    assert_bad(create_refused(RAGGED(1, .strides = {8})), "ragged", "strides");
    assert_bad(create_refused(RAGGED(1, .grain = STOW_GRAIN_NODE)), "ragged", "node grain");
    assert_bad(create_refused((stow_spec){.dtype = STOW_F64, .splay = {.kind = STOW_SPLAY_RAGGED}}),
               "at least one dimension");
    assert_bad(create_refused(RAGGED(-is_last(), .itemsize = 8)), "rows", "negative", "on rank 3");
    assert_bad(create_refused(RAGGED((int64_t)1 << 54, .itemsize = 8)), "too large");
    assert_mismatch(create_on_last(RAGGED(2, .itemsize = 8)), "disagree");
}

TEST(a_refused_change_leaves_the_rows) {
    stow_array *a = create_array(world.team, RAGGED(2, .itemsize = 8)), *b = NULL;
    stow_array *regular = create_array(world.team, plain);
    assert_ok(stow_array_like(a, &b));
    assert_ok(stow_fill(a, STOW_F64, &(double){7}));
    stow_view before = stow_array_local(a);
    assert_bad(stow_ragged_resize(NULL, 1), "array is NULL");
    assert_bad(stow_ragged_resize(regular, 1), "not made with STOW_SPLAY_RAGGED");
    assert_bad(stow_ragged_send(regular, (int[]){0, 0}), "not made with STOW_SPLAY_RAGGED");
    assert_bad(stow_ragged_resize(a, -is_last()), "negative", "on rank 3");
    assert_refused(stow_ragged_resize(a, is_last() * 1024 * MIB * MIB), STOW_ERR_MEMORY,
                   "bytes needed");
    assert_bad(stow_ragged_send(a, is_last() ? NULL : (int[]){0, 0}), "are NULL", "on rank 3");
    assert_bad(stow_ragged_send(a, (int[]){0, 3 + is_last()}), "row 1", "no rank 4", "on rank 3");
    assert_bad(stow_ragged_send(a, (int[]){-2, 0}), "row 0", "no rank -2");
    assert_mismatch(stow_ragged_resize(is_last() ? a : b, 1), "disagree on the array");
    assert_mismatch(stow_ragged_send(is_last() ? a : b, (int[]){0, 0}), "disagree on the array");
    stow_view after = stow_array_local(a);
    assert_ptr_equal(after.data, before.data);
    assert_int_equal(after.shape[0], 2);
    assert_true(STOW_AT(double, after, 1) == 7);
    stow_array_destroy(a);
    stow_array_destroy(b);
    stow_array_destroy(regular);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(boundaries_must_suit_the_dtype_and_agree),
        cmocka_unit_test(private_memory_is_not_shared),
        cmocka_unit_test(placements_and_derivations_must_agree),
        cmocka_unit_test(wrapping_refuses_what_does_not_fit),
        cmocka_unit_test(a_wrapped_array_has_no_peers_and_does_not_swap_with_its_like),
        cmocka_unit_test(additions_refuse_what_has_no_sum),
        cmocka_unit_test(ragged_specs_are_limited),
        cmocka_unit_test(a_refused_change_leaves_the_rows),
    };
    return RUN_ON_ALL_RANKS(tests);
}
