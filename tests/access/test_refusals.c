/* Calls that are refused name the cause, give no request, and write neither cells nor views. */
#include "access/boards.h"

#include <math.h>
#include <stdlib.h>

enum { STAMP = 5, OFFERED = 11, LONG_LIST = 5000 };

static stow_array *array;
static board offered;
static stow_view whole;
static stow_request *request;
static stow_access_options options;

static void set_up(stow_spec spec) {
    board model = stamped(STAMP);
    whole = view_of_board(&model);
    array = create_array(world.team, spec);
    load_array(array, &whole);
    assert_ok(stow_array_sync(array));
    offered = stamped(OFFERED);
    whole = view_of_board(&offered);
    options = (stow_access_options){.request = &request};
}

static void assert_nothing_was_written(void) {
    assert_ok(stow_array_sync(array));
    assert_own_stamp(array, STAMP);
    assert_board(&offered, OFFERED);
    stow_array_destroy(array);
}

#define REFUSED(call, ...)                                                                         \
    (request = (stow_request *)&offered, assert_refused(call, __VA_ARGS__), assert_null(request))

#define BOX_WRITES_REFUSED(a, box, view, ...)                                                      \
    (REFUSED(stow_put(a, box, view, &options), __VA_ARGS__),                                       \
     REFUSED(stow_accumulate(a, box, view, STOW_OP_SUM, 1, &options), __VA_ARGS__))
#define BOXES_REFUSED(a, box, view, ...)                                                           \
    (REFUSED(stow_get(a, box, view, &options), __VA_ARGS__),                                       \
     BOX_WRITES_REFUSED(a, box, view, __VA_ARGS__))

#define LIST_WRITES_REFUSED(a, indices, view, ...)                                                 \
    (REFUSED(stow_put_cells(a, indices, view, &options), __VA_ARGS__),                             \
     REFUSED(stow_accumulate_cells(a, indices, view, STOW_OP_SUM, 1, &options), __VA_ARGS__))
#define LISTS_REFUSED(a, indices, view, ...)                                                       \
    (REFUSED(stow_get_cells(a, indices, view, &options), __VA_ARGS__),                             \
     LIST_WRITES_REFUSED(a, indices, view, __VA_ARGS__))

#define ELEMENT_WRITES_REFUSED(a, index, dtype, value, ...)                                        \
    (assert_refused(stow_put_at(a, index, dtype, value), __VA_ARGS__),                             \
     assert_refused(stow_fetch_add(a, index, dtype, value, whole.data), __VA_ARGS__),              \
     assert_refused(stow_compare_swap(a, index, dtype, value, value, whole.data), __VA_ARGS__))
#define ELEMENTS_REFUSED(a, index, dtype, value, ...)                                              \
    (assert_refused(stow_get_at(a, index, dtype, value), __VA_ARGS__),                             \
     ELEMENT_WRITES_REFUSED(a, index, dtype, value, __VA_ARGS__))

static const int64_t corner[2];

static void assert_unusable(stow_array *a, stow_status status, const char *cause) {
    stow_view line = line_of(whole.data, 1);
    BOXES_REFUSED(a, NULL, &whole, status, cause);
    LISTS_REFUSED(a, corner, &line, status, cause);
    ELEMENTS_REFUSED(a, corner, STOW_I64, whole.data, status, cause);
}

TEST(boxes_out_of_range) {
    const stow_box boxes[] = {{{1, 0}, {ROWS + 1, COLUMNS}},
                              {{0, -1}, {ROWS, COLUMNS - 1}},
                              {{3, 0}, {2, COLUMNS}},
                              {{INT64_MIN, 0}, {INT64_MAX, COLUMNS}}};
    set_up(board_spec);
    for (int i = 0; i < COUNT_OF(boxes); i++)
        BOXES_REFUSED(array, &boxes[i], &whole, STOW_ERR_ARGUMENT, "within shape (24, 20)");
    options.wraps[0] = true; /* which helps only the first */
    for (int i = 1; i < COUNT_OF(boxes); i++)
        BOXES_REFUSED(array, &boxes[i], &whole, STOW_ERR_ARGUMENT, "within shape (24, 20)");
    assert_nothing_was_written();
}

TEST(a_put_that_wraps_onto_itself) {
    stow_spec spec = board_spec;
    spec.axis[1].centring = STOW_NODE_CENTRED;
    set_up(spec);
    options.wraps[1] = true;
    REFUSED(stow_put(array, &(stow_box){{0, 1}, {ROWS, COLUMNS + 1}}, &whole, &options),
            STOW_ERR_ARGUMENT, "axis 1", "period is 19");
    assert_nothing_was_written();
}

TEST(indices_out_of_range) {
    const int64_t outside[][2] = {{ROWS, 0}, {0, COLUMNS}, {0, -1}, {0, INT64_MIN}, {0, INT64_MAX}};
    int64_t(*indices)[2] = allocate(LONG_LIST * sizeof *indices);
    set_up(board_spec);
    stow_view line = line_of(whole.data, LONG_LIST);
    line.strides[0] = 0;
    for (int i = 0; i < LONG_LIST; i++) indices[i][0] = i % ROWS, indices[i][1] = i % COLUMNS;
    for (int i = 0; i < COUNT_OF(outside); i++) {
        indices[LONG_LIST - 1][0] = outside[i][0], indices[LONG_LIST - 1][1] = outside[i][1];
        options.wraps[0] = i > 1;
        LISTS_REFUSED(array, *indices, &line, STOW_ERR_ARGUMENT, "entry 4999", "outside shape");
        ELEMENTS_REFUSED(array, outside[i], STOW_I64, whole.data, STOW_ERR_ARGUMENT, "outside");
    }
    assert_nothing_was_written();
    free(indices);
}

TEST(an_empty_axis_has_nothing_to_wrap_to) {
    set_up(board_spec);
    stow_array *empty = create_array(world.team, (stow_spec){STOW_I64, 1, .global_access = true});
    stow_view line = line_of(whole.data, 1);
    options.wraps[0] = true;
    BOXES_REFUSED(empty, (&(stow_box){{0}, {1}}), &line, STOW_ERR_ARGUMENT, "within shape");
    LISTS_REFUSED(empty, corner, &line, STOW_ERR_ARGUMENT, "outside shape");
    ELEMENTS_REFUSED(empty, corner, STOW_I64, whole.data, STOW_ERR_ARGUMENT, "outside shape");
    stow_array_destroy(empty);
    assert_nothing_was_written();
}

TEST(another_shape_or_dtype) {
    set_up(board_spec);
    stow_view view = whole, line = line_of(whole.data, CELLS);
    view.shape[1]--;
    BOXES_REFUSED(array, NULL, &view, STOW_ERR_MISMATCH, "(24, 20)", "(24, 19)");
    BOXES_REFUSED(array, NULL, &line, STOW_ERR_MISMATCH, "(24, 20)", "(480");
    LISTS_REFUSED(array, corner, &whole, STOW_ERR_MISMATCH, "one dimension");
    view = whole;
    view.dtype = line.dtype = STOW_F64;
    BOXES_REFUSED(array, NULL, &view, STOW_ERR_MISMATCH, "int64", "float64");
    LISTS_REFUSED(array, corner, &line, STOW_ERR_MISMATCH, "int64", "float64");
    ELEMENTS_REFUSED(array, corner, STOW_F64, whole.data, STOW_ERR_MISMATCH, "int64", "float64");
    ELEMENTS_REFUSED(array, corner, (stow_dtype)99, whole.data, STOW_ERR_MISMATCH, "int64");
    assert_nothing_was_written();
}

TEST(arrays_without_global_access) {
    stow_spec spec = board_spec;
    spec.global_access = false;
    set_up(spec);
    assert_unusable(array, STOW_ERR_STATE, "global_access");
    stow_array *global = create_array(world.team, board_spec);
    assert_refused(stow_array_swap(array, global), STOW_ERR_MISMATCH, "global access");
    stow_array_destroy(global);
    assert_nothing_was_written();
    spec.global_access = is_last();
    assert_refused(create_refused(spec), STOW_ERR_MISMATCH, "global access");
}

TEST(memory_that_others_cannot_reach) {
    stow_spec spec = board_spec;
    for (spec.memory = STOW_MEMORY_PRIVATE; spec.memory <= STOW_MEMORY_DEVICE; spec.memory++)
        assert_refused(create_refused(spec), STOW_ERR_UNSUPPORTED, "global access",
                       spec.memory == STOW_MEMORY_DEVICE ? "devices" : "private");
    set_up(board_spec);
    stow_array *on_devices = create_array(
        world.team, (stow_spec){STOW_I64, 2, {ROWS, COLUMNS}, .memory = STOW_MEMORY_DEVICE});
    assert_unusable(on_devices, STOW_ERR_UNSUPPORTED, "on devices");
    stow_array_destroy(on_devices);
    assert_nothing_was_written();
}

/* Also where only two ranks have the same box, and the cell is another's. */
TEST(writes_to_clones) {
    stow_box boxes[MOST_PARTS] = {
        {{0}, {9, COLUMNS}}, {{9}, {ROWS, COLUMNS}}, {{9}, {ROWS, COLUMNS}}};
    const stow_splay splays[] = {{.kind = STOW_SPLAY_CLONE}, splay_of_boxes(boxes)};
    for (int i = 0; i < COUNT_OF(splays); i++) {
        stow_spec spec = board_spec;
        spec.splay = splays[i];
        set_up(spec);
        stow_view line = line_of(whole.data, 1);
        BOX_WRITES_REFUSED(array, NULL, &whole, STOW_ERR_UNSUPPORTED, "clones");
        LIST_WRITES_REFUSED(array, corner, &line, STOW_ERR_UNSUPPORTED, "clones");
        ELEMENT_WRITES_REFUSED(array, corner, STOW_I64, whole.data, STOW_ERR_UNSUPPORTED, "clones");
        assert_nothing_was_written();
    }
}

TEST(writes_to_an_array_of_no_dimensions) {
    set_up(board_spec);
    stow_array *scalar = create_array(world.team, (stow_spec){STOW_I64, .global_access = true});
    stow_view view = {whole.data, STOW_I64, .itemsize = 8};
    int64_t value = -1;
    BOX_WRITES_REFUSED(scalar, NULL, &view, STOW_ERR_UNSUPPORTED, "no dimensions", "shape (1)");
    ELEMENT_WRITES_REFUSED(scalar, NULL, STOW_I64, whole.data, STOW_ERR_UNSUPPORTED, "shape (1)");
    assert_ok(stow_get_at(scalar, NULL, STOW_I64, &value));
    assert_int_equal(value, 0);
    stow_array_destroy(scalar);
    assert_nothing_was_written();
}

static void assert_updates_refused(stow_array *a, stow_op op, double scale, stow_status status,
                                   const char *cause) {
    const stow_spec *spec = stow_array_spec(a);
    stow_view view = {whole.data, spec->dtype, 2, spec->itemsize, .shape = {1, 1}}, line = view;
    line.ndim = 1;
    REFUSED(stow_accumulate(a, &(stow_box){{0}, {1, 1}}, &view, op, scale, &options), status,
            cause);
    REFUSED(stow_accumulate_cells(a, corner, &line, op, scale, &options), status, cause);
}

TEST(a_bad_scale_or_op) {
    const double scales[] = {0.5, 0x1p63, NAN, INFINITY};
    set_up(board_spec);
    for (int i = 0; i < COUNT_OF(scales); i++)
        assert_updates_refused(array, STOW_OP_SUM, scales[i], STOW_ERR_ARGUMENT, "cannot hold");
    assert_updates_refused(array, STOW_OP_MIN, 2, STOW_ERR_ARGUMENT, "only a sum");
    assert_updates_refused(array, (stow_op)3, 1, STOW_ERR_ARGUMENT, "3 is not an op");
    assert_updates_refused(array, (stow_op)-1, 1, STOW_ERR_ARGUMENT, "-1 is not an op");
    stow_view one = {
        .data = &(int64_t){1}, .dtype = STOW_I64, .ndim = 1, .itemsize = 8, .shape = {1}};
    const int64_t index[STOW_MAX_DIMS] = {0};
    assert_refused(stow_accumulate_cells_complex(array, index, &one, (double[]){1, 1}, NULL),
                   STOW_ERR_ARGUMENT, "imaginary");
    assert_refused(stow_accumulate_complex(array, NULL, &one, NULL, NULL), STOW_ERR_ARGUMENT,
                   "scale is NULL");
    assert_nothing_was_written();
}

TEST(dtypes_without_the_arithmetic) {
    const stow_dtype dtypes[] = {STOW_BOOL, STOW_F16, STOW_BF16, STOW_C64, STOW_OPAQUE};
    set_up(board_spec);
    for (int i = 0; i < COUNT_OF(dtypes); i++) {
        stow_spec spec = board_spec;
        stow_dtype dtype = spec.dtype = dtypes[i];
        spec.itemsize = dtype == STOW_OPAQUE ? 8 : 0;
        stow_array *a = create_array(world.team, spec);
        const char *name = stow_dtype_name(dtype);
        void *v = whole.data;
        assert_updates_refused(a, STOW_OP_MAX, 1, STOW_ERR_UNSUPPORTED, name);
        if (dtype != STOW_C64)
            assert_updates_refused(a, STOW_OP_SUM, 1, STOW_ERR_UNSUPPORTED, name);
        assert_refused(stow_fetch_add(a, corner, dtype, v, v), STOW_ERR_UNSUPPORTED, name);
        if (dtype == STOW_C64 || dtype == STOW_OPAQUE)
            assert_refused(stow_compare_swap(a, corner, dtype, v, v, v), STOW_ERR_UNSUPPORTED,
                           name);
        stow_array_destroy(a);
    }
    assert_nothing_was_written();
}

TEST(nulls_and_reserved_fields) {
    set_up(board_spec);
    stow_view no_data = whole, line = line_of(whole.data, 1);
    void *v = whole.data;
    no_data.data = NULL;
    assert_unusable(NULL, STOW_ERR_ARGUMENT, "array is NULL");
    BOXES_REFUSED(array, NULL, NULL, STOW_ERR_ARGUMENT, "view is NULL");
    BOXES_REFUSED(array, NULL, &no_data, STOW_ERR_ARGUMENT, "NULL data");
    LISTS_REFUSED(array, corner, NULL, STOW_ERR_ARGUMENT, "view is NULL");
    LISTS_REFUSED(array, NULL, &line, STOW_ERR_ARGUMENT, "indices are NULL");
    ELEMENTS_REFUSED(array, NULL, STOW_I64, v, STOW_ERR_ARGUMENT, "index is NULL");
    ELEMENTS_REFUSED(array, corner, STOW_I64, NULL, STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_compare_swap(array, corner, STOW_I64, &(int64_t){STAMP}, v, NULL),
                   STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_request_wait(NULL), STOW_ERR_ARGUMENT, "NULL");
    options.reserved[7] = 1;
    BOXES_REFUSED(array, NULL, &whole, STOW_ERR_ARGUMENT, "reserved");
    LISTS_REFUSED(array, corner, &line, STOW_ERR_ARGUMENT, "reserved");
    assert_nothing_was_written();
}

TEST(bad_calls_on_a_task_counter) {
    stow_tasks *tasks = NULL;
    int64_t first = -1;
    assert_refused(stow_tasks_create(world.team, is_last() ? NULL : &tasks), STOW_ERR_ARGUMENT,
                   "NULL");
    assert_ok(stow_tasks_create(world.team, &tasks));
    assert_refused(stow_tasks_take(tasks, -1, &first), STOW_ERR_ARGUMENT, "-1 tasks");
    assert_refused(stow_tasks_take(tasks, INT64_MAX, &first), STOW_ERR_ARGUMENT, "at once");
    assert_refused(stow_tasks_take(tasks, 1, NULL), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_tasks_take(NULL, 1, &first), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_tasks_reset(NULL), STOW_ERR_ARGUMENT, "NULL");
    MPI_Barrier(world.comm);
    assert_ok(stow_tasks_take(tasks, 0, &first));
    assert_int_equal(first, 0);
    stow_tasks_destroy(tasks);
    stow_tasks_destroy(NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(boxes_out_of_range),
        cmocka_unit_test(a_put_that_wraps_onto_itself),
        cmocka_unit_test(indices_out_of_range),
        cmocka_unit_test(an_empty_axis_has_nothing_to_wrap_to),
        cmocka_unit_test(another_shape_or_dtype),
        cmocka_unit_test(arrays_without_global_access),
        cmocka_unit_test(memory_that_others_cannot_reach),
        cmocka_unit_test(writes_to_clones),
        cmocka_unit_test(writes_to_an_array_of_no_dimensions),
        cmocka_unit_test(a_bad_scale_or_op),
        cmocka_unit_test(dtypes_without_the_arithmetic),
        cmocka_unit_test(nulls_and_reserved_fields),
        cmocka_unit_test(bad_calls_on_a_task_counter),
    };
    return RUN_ON_ALL_RANKS(tests);
}
