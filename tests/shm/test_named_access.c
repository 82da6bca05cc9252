/* Getting and setting elements, against a model that goes cell by cell. */
#include "shm/fixture.h"
#include "shm/pack_model.h"
#include "support/cells.h"
#include "support/property.h"
#include "support/random.h"

enum { MOST_ROWS = 6 };

static stow_named *array, *twin; /* two handles of one segment */
static stow_view model;

static stow_view kept_buffer(stow_view type) {
    buffer b = random_buffer(type);
    free_after_case(b.memory);
    return b.view;
}

static stow_view kept_copy(const stow_view *view) {
    stow_view copy = kept_buffer(*view);
    copy_cells(&copy, view);
    return copy;
}

static stow_view scalar_like(stow_view type) {
    type.ndim = 0;
    return kept_buffer(type);
}

static stow_view repeated(stow_view scalar, stow_view like) {
    like.data = scalar.data;
    memset(like.strides, 0, sizeof like.strides);
    return like;
}

static int64_t either_way(int64_t index, int64_t extent) {
    return one_in(2) ? index - extent : index;
}

/* Chooses what to select first, and then a subscript that says so. */
static stow_view random_selection(stow_view whole, int count, stow_slice *slices) {
    stow_view part = whole;
    part.ndim = 0;
    for (int a = 0; a < whole.ndim; a++) {
        int64_t extent = whole.shape[a], first = 0, step = 1, length = extent;
        if (a < count) slices[a] = stow_all();
        if (a < count && extent > 0) {
            first = random_between(0, extent - 1);
            step = random_between(1, 3) * (one_in(3) ? -1 : 1);
            length = random_between(1, 1 + (step > 0 ? extent - 1 - first : -first) / step);
            int64_t stop = first + length * step;
            stop = stop < 0 ? STOW_NONE : stop < extent ? either_way(stop, extent) : stop;
            slices[a] = one_in(3) ? stow_index(either_way(first, extent))
                                  : stow_range(either_way(first, extent), stop, step);
        }
        part.data = (char *)part.data + first * whole.strides[a];
        if (a < count && slices[a].is_index) continue;
        part.shape[part.ndim] = length;
        part.strides[part.ndim++] = step * whole.strides[a];
    }
    return part;
}

static void move_a_slice(void) {
    stow_slice slices[STOW_MAX_DIMS];
    int count = random_below(model.ndim + 1);
    stow_view part = random_selection(model, count, slices), got = kept_buffer(part);
    assert_ok(stow_named_get(array, count, slices, &got));
    assert_cells_equal(&got, &part);
    stow_view from = one_in(3) ? scalar_like(part) : kept_buffer(part);
    assert_ok(stow_named_set(array, count, slices, &from));
    if (from.ndim == 0) from = repeated(from, part);
    copy_cells(&part, &from);
}

static stow_view row_of(stow_view view, int64_t row) {
    view.data = (char *)view.data + (row < 0 ? row + view.shape[0] : row) * view.strides[0];
    view.shape[0] = 1;
    return view;
}

static void copy_row(stow_view to, stow_view from) { copy_cells(&to, &from); }

static stow_view random_rows(int64_t *rows) {
    stow_view type = model;
    type.shape[0] = model.shape[0] ? random_below(MOST_ROWS + 1) : 0;
    for (int i = 0; i < type.shape[0]; i++)
        rows[i] = random_between(-model.shape[0], model.shape[0] - 1);
    return type;
}

static void move_rows(void) {
    int64_t rows[MOST_ROWS];
    stow_view got = kept_buffer(random_rows(rows));
    int64_t count = got.shape[0];
    assert_ok(stow_named_get_rows(array, count, rows, &got));
    for (int i = 0; i < count; i++) assert_same_array(row_of(got, i), row_of(model, rows[i]));
    stow_view from = one_in(3) ? scalar_like(got) : kept_buffer(got);
    assert_ok(stow_named_set_rows(array, count, rows, &from));
    if (from.ndim == 0) from = repeated(from, got);
    for (int i = 0; i < count; i++) copy_row(row_of(model, rows[i]), row_of(from, i));
}

/* The other side is the array's own leading rows, which must be read before any is written. */
static void move_rows_within(void) {
    int64_t rows[MOST_ROWS];
    stow_view own = stow_named_view(one_in(2) ? array : twin), before = kept_copy(&model);
    int64_t count = random_rows(rows).shape[0];
    own.shape[0] = count = count < model.shape[0] ? count : model.shape[0];
    bool sets = one_in(2);
    assert_ok(sets ? stow_named_set_rows(array, count, rows, &own)
                   : stow_named_get_rows(array, count, rows, &own));
    for (int i = 0; i < count; i++)
        copy_row(row_of(model, sets ? rows[i] : i), row_of(before, sets ? i : rows[i]));
}

static void reverse_in_place(void) {
    stow_view own = stow_named_view(one_in(2) ? array : twin), before = kept_copy(&model);
    stow_slice backwards = stow_range(STOW_NONE, STOW_NONE, -1);
    assert_ok((one_in(2) ? stow_named_set(array, 1, &backwards, &own)
                         : stow_named_get(array, 1, &backwards, &own)));
    for (int64_t i = 0; i < model.shape[0]; i++) copy_row(row_of(model, i), row_of(before, -1 - i));
}

static void move_an_element(void) {
    int64_t index[STOW_MAX_DIMS], given[STOW_MAX_DIMS];
    for (int a = 0; a < model.ndim; a++)
        given[a] = either_way(index[a] = random_between(0, model.shape[a] - 1), model.shape[a]);
    void *got = scalar_like(model).data, *value = scalar_like(model).data;
    assert_ok(stow_named_get_at(array, given, model.dtype, got));
    assert_memory_equal(got, element_at(&model, index), model.itemsize);
    assert_ok(stow_named_set_at(array, given, model.dtype, value));
    memcpy(element_at(&model, index), value, (size_t)model.itemsize);
}

static void go_out_of_bounds(void) {
    const int64_t beyond[] = {model.shape[0], -model.shape[0] - 1, INT64_MAX, INT64_MIN};
    int64_t rows[MOST_ROWS + 1], bad = RANDOM_ITEM(beyond), index[STOW_MAX_DIMS] = {bad};
    stow_view type = random_rows(rows), scalar = scalar_like(model);
    rows[type.shape[0]++] = bad;
    stow_view other = kept_buffer(type), before = kept_copy(&other);
    stow_slice slice = stow_index(bad);
    int64_t count = type.shape[0];
    assert_refused(stow_named_set_rows(array, count, rows, &other), STOW_ERR_ARGUMENT, "outside");
    assert_refused(stow_named_get_rows(array, count, rows, &other), STOW_ERR_ARGUMENT, "outside");
    assert_refused(stow_named_set(array, 1, &slice, &scalar), STOW_ERR_ARGUMENT, "axis 0");
    assert_refused(stow_named_set_at(array, index, model.dtype, scalar.data), STOW_ERR_ARGUMENT,
                   "axis 0");
    assert_cells_equal(&other, &before);
}

static void follows_the_model(void) {
    model = kept_buffer(random_type(200));
    stow_form form = stow_form_of(&model);
    form.order = random_order();
    assert_ok(stow_named_create(NULL, &form, &model, NULL, &array));
    assert_ok(stow_named_attach(stow_named_name(array), NULL, NULL, &twin));
    void (*const moves[])(void) = {move_rows, move_rows_within, reverse_in_place, go_out_of_bounds};
    stow_view seen = stow_named_view(twin);
    for (int i = 0; i < 10; i++) {
        if (one_in(6) && cells_in(model.ndim, box_of_view(&model)) > 0)
            move_an_element();
        else
            (model.ndim == 0 || one_in(3) ? move_a_slice : RANDOM_ITEM(moves))();
        assert_cells_equal(&seen, &model);
    }
    stow_named_close(array);
    stow_named_close(twin);
}

TEST(every_access_follows_the_model) { check_property(1000, follows_the_model); }

TEST(mismatches_write_nothing_and_a_list_may_lie_in_the_array) {
    int64_t values[] = {2, 0, 1}, other[] = {10, 20, 30};
    stow_view three = {values, STOW_I64, 1, 8, .shape = {3}, .strides = {8}}, two = three;
    stow_view real = {&(double){1}, STOW_F64, 0, .itemsize = 8}, scalar = three;
    two.shape[0] = 2, scalar.ndim = 0;
    assert_ok(stow_named_create("a", NULL, &three, NULL, &array));
    const int64_t *own = stow_named_view(array).data;
    assert_refused(stow_named_set(array, 0, NULL, &two), STOW_ERR_MISMATCH, "\"a\"");
    assert_refused(stow_named_set(array, 0, NULL, &real), STOW_ERR_MISMATCH, "float64");
    assert_refused(stow_named_get(array, 0, NULL, &scalar), STOW_ERR_MISMATCH, "\"a\"");
    assert_refused(stow_named_set_rows(array, 3, own, &two), STOW_ERR_MISMATCH, "\"a\"");
    assert_refused(stow_named_set_rows(array, -1, own, &scalar), STOW_ERR_ARGUMENT, "negative");
    assert_refused(stow_named_set_at(array, own, STOW_F64, real.data), STOW_ERR_MISMATCH,
                   "float64");
    assert_refused(stow_named_get_at(array, NULL, STOW_I64, other), STOW_ERR_ARGUMENT, "NULL");
    assert_memory_equal(own, ((int64_t[]){2, 0, 1}), sizeof values);
    three.data = other;
    assert_ok(stow_named_set_rows(array, 3, own, &three));
    assert_memory_equal(own, ((int64_t[]){20, 30, 10}), sizeof values);
    stow_named_close(array);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SHM_TEST(every_access_follows_the_model),
        SHM_TEST(mismatches_write_nothing_and_a_list_may_lie_in_the_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
