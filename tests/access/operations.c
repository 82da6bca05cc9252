#include "access/operations.h"

#include "support/boundaries.h"
#include "support/random.h"

#include <stdlib.h>
#include <string.h>

enum { ROOM_TO_WRAP = 2000 };

static int64_t cell_count(const stow_view *view) { return cells_in(view->ndim, box_of_view(view)); }

bool can_do(const subject *s, action verb, stow_op op) {
    stow_dtype dtype = s->model.dtype;
    if (verb == UPDATING) return is_ordered(dtype) || (is_complex(dtype) && op == STOW_OP_SUM);
    return verb != SWAPPING ||
           (!is_complex(dtype) && dtype != STOW_OPAQUE && cell_count(&s->model) > 0);
}

/* Only a put is limited to one period. */
static void choose_box(const stow_spec *spec, operation *o, stow_view *type) {
    int64_t room = ROOM_TO_WRAP / (cell_count(type) + 1) + 1;
    o->is_whole = one_in(8);
    for (int a = 0; a < spec->ndim && !o->is_whole; a++) {
        int64_t extent = spec->shape[a], longest = room >= 3 ? 3 * extent : extent;
        if (o->options.wraps[a] && extent > 0) {
            if (o->verb == WRITING)
                longest = extent - (extent > 1 && spec->axis[a].centring == STOW_NODE_CENTRED);
            type->start[a] = random_between(-2 * extent, 2 * extent);
            type->shape[a] = random_between(1, longest);
            if (type->shape[a] > extent) room /= 3;
        } else if (!one_in(4)) {
            type->shape[a] = random_between(extent > 0 && !one_in(30), extent);
            type->start[a] = random_between(0, extent - type->shape[a]);
        }
    }
}

static void choose_indices(const stow_spec *spec, operation *o, int64_t count) {
    int64_t *index = o->indices = allocate(count * spec->ndim * (int64_t)sizeof *index);
    for (int64_t i = 0; i < count; i++, index += spec->ndim) {
        for (int a = 0; a < spec->ndim; a++) {
            int64_t beyond = o->options.wraps[a] ? 3 * spec->shape[a] : 0;
            index[a] = random_between(-beyond, spec->shape[a] - 1 + beyond);
        }
        if (i > 0 && one_in(4))
            memcpy(index, o->indices + random_below((int)i) * spec->ndim,
                   (size_t)spec->ndim * sizeof *index);
    }
}

/* A packed and aligned view goes to MPI without a copy. */
static buffer random_values(stow_view type, bool is_element) {
    if (!is_element && one_in(2)) return random_buffer(type);
    stow_view packed = random_model(type);
    return (buffer){packed, packed.data, cell_count(&packed) * packed.itemsize};
}

static reach random_reach(const subject *s, action verb, stow_op op) {
    if (verb == SWAPPING) return BY_ELEMENT;
    bool has_element_call = verb != UPDATING || (op == STOW_OP_SUM && is_ordered(s->model.dtype));
    if (has_element_call && cell_count(&s->model) > 0 && one_in(5)) return BY_ELEMENT;
    return one_in(3) ? BY_LIST : BY_BOX;
}

operation random_operation(const subject *s, action verb, stow_op op) {
    const stow_spec *spec = stow_array_spec(s->array);
    operation o = {verb, random_reach(s, verb, op), op, {1, 0}, .is_blocking = one_in(2)};
    stow_view type = s->model;
    if (o.reach != BY_ELEMENT && one_in(3))
        for (int a = 0; a < spec->ndim; a++) o.options.wraps[a] = !one_in(3);
    if (o.reach != BY_ELEMENT && verb == UPDATING && op == STOW_OP_SUM && one_in(2))
        random_scale(spec->dtype, o.scale);
    if (o.reach == BY_BOX) {
        choose_box(spec, &o, &type);
    } else {
        int64_t count = cell_count(&type) == 0 ? 0 : random_below(one_in(6) ? 900 : 12);
        type.ndim = 1;
        type.shape[0] = o.reach == BY_ELEMENT ? 1 : count;
        choose_indices(spec, &o, type.shape[0]);
    }
    o.values = random_values(type, o.reach == BY_ELEMENT);
    randomise_elements(&o.values.view);
    return o;
}

/* A value that could make a sum inexact in some order becomes zero. */
static void update_model(subject *s, const operation *o, char *element, char *value) {
    const stow_view *model = &s->model;
    long double *spent = &s->spent[(element - (char *)model->data) / model->itemsize];
    long double cost = o->op == STOW_OP_SUM ? magnitude(model->dtype, value, o->scale) : 0;
    if (cost > 0 && cost > exact_range(model->dtype) - *spent)
        memset(value, 0, (size_t)model->itemsize);
    else
        *spent += cost;
    update_element(model->dtype, o->op, o->scale, element, value);
}

static void swap_in_model(operation *o, char *element, const char *value, size_t bytes) {
    o->expected = one_in(2) ? o->old : o->old ^ (uint64_t)1 << random_below(8 * (int)bytes);
    if (o->expected == o->old) memcpy(element, value, bytes);
}

void apply_to_model(subject *s, operation *o) {
    stow_spec periodic = *stow_array_spec(s->array);
    for (int a = 0; a < periodic.ndim; a++)
        periodic.axis[a].boundary[0] = periodic.axis[a].boundary[1] = STOW_BOUNDARY_PERIODIC;
    const size_t bytes = (size_t)periodic.itemsize;
    o->values_after = duplicate_buffer(&o->values);
    const stow_view *values = &o->values_after.view;
    FOR_EACH_CELL(at, values->ndim, box_of_view(values)) {
        int64_t index[STOW_MAX_DIMS] = {0};
        memcpy(index, o->indices ? o->indices + at.index[0] * periodic.ndim : at.index,
               (size_t)periodic.ndim * sizeof *index);
        char *element = element_at(&s->model, follow_boundaries(&periodic, index).index);
        char *value = element_at(values, at.index);
        if (bytes <= sizeof o->old) memcpy(&o->old, element, bytes);
        switch (o->verb) {
        case READING: memcpy(value, element, bytes); break;
        case WRITING: memcpy(element, value, bytes); break;
        case UPDATING: update_model(s, o, element, value); break;
        default: swap_in_model(o, element, value, bytes);
        }
    }
    if (o->verb == UPDATING) copy_cells(&o->values.view, values);
}

static void do_element(stow_array *array, const operation *o) {
    const stow_view *v = &o->values.view;
    uint64_t old = 0;
    if (o->verb == READING) assert_ok(stow_get_at(array, o->indices, v->dtype, v->data));
    if (o->verb == WRITING) assert_ok(stow_put_at(array, o->indices, v->dtype, v->data));
    if (o->verb == UPDATING)
        assert_ok(
            stow_fetch_add(array, o->indices, v->dtype, v->data, o->checks_old ? &old : NULL));
    if (o->verb == SWAPPING)
        assert_ok(stow_compare_swap(array, o->indices, v->dtype, &o->expected, v->data, &old));
    if (o->verb >= UPDATING && o->checks_old) assert_int_equal(old, o->old);
}

static stow_status start_box(stow_array *array, const operation *o) {
    stow_view view = o->values.view;
    stow_box cells = box_of_view(&view), *box = o->is_whole ? NULL : &cells;
    for (int a = 0; a < STOW_MAX_DIMS; a++) view.start[a] = 7; /* means nothing here */
    if (o->verb == READING) return stow_get(array, box, &view, &o->options);
    if (o->verb == WRITING) return stow_put(array, box, &view, &o->options);
    if (o->scale[1] != 0) return stow_accumulate_complex(array, box, &view, o->scale, &o->options);
    return stow_accumulate(array, box, &view, o->op, o->scale[0], &o->options);
}

static stow_status start_list(stow_array *array, const operation *o) {
    const stow_view *view = &o->values.view;
    if (o->verb == READING) return stow_get_cells(array, o->indices, view, &o->options);
    if (o->verb == WRITING) return stow_put_cells(array, o->indices, view, &o->options);
    if (o->scale[1] != 0)
        return stow_accumulate_cells_complex(array, o->indices, view, o->scale, &o->options);
    return stow_accumulate_cells(array, o->indices, view, o->op, o->scale[0], &o->options);
}

void start_operation(stow_array *array, operation *o) {
    o->options.request = o->is_blocking ? NULL : &o->request;
    if (o->reach == BY_ELEMENT)
        do_element(array, o);
    else
        assert_ok(o->reach == BY_BOX ? start_box(array, o) : start_list(array, o));
    free(o->indices); /* only the values are borrowed */
    o->indices = NULL;
}

void finish_operation(operation *o) {
    assert_ok(stow_request_wait(&o->request));
    assert_null(o->request);
    assert_cells_equal(&o->values.view, &o->values_after.view);
    assert_that(!memcmp(o->values.memory, o->values_after.memory, (size_t)o->values.bytes),
                "memory around the view was written");
}

void free_operation(operation *o) {
    free(o->indices);
    free(o->values.memory);
    free(o->values_after.memory);
}
