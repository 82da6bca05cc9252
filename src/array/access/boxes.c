/* Getting, putting and accumulating boxes: cut where they wrap, and then by owner. */
#include "array/access/access.h"
#include "array/access/buffers.h"
#include "array/access/transit.h"
#include "core/copy/view.h"
#include "core/numerics/dtype.h"

/* An update holds its locks for about this much, so that others get a turn. */
#define BYTES_PER_TURN (128 * STOW_KIB)

typedef struct walk {
    const stow_operation *operation;
    bool only_checks;
    bool does_in_place; /* or else it prepares the other pieces */
    stow_request *request;
    stow_view values; /* of a box that does not wrap, where they start */
} walk;

static void update_under_locks(const stow_operation *operation, const stow_bands *bands,
                               stow_view cells, stow_view values) {
    const int a = bands->axis;
    const int64_t end = cells.start[a] + cells.shape[a];
    int64_t bytes = stow_view_count(&cells) * cells.itemsize;
    int64_t rows = bytes <= BYTES_PER_TURN ? cells.shape[a]
                                           : stow_divide_up(BYTES_PER_TURN, bytes / cells.shape[a]);
    for (int64_t row = cells.start[a];; row += rows) {
        cells.shape[a] = values.shape[a] = stow_min64(rows, end - row);
        stow_lock *first = stow_lock_of(bands, row),
                  *last = stow_lock_of(bands, row + cells.shape[a] - 1);
        for (stow_lock *lock = first; lock <= last; lock++)
            stow_lock_take(operation->array->team, lock);
        stow_combine_elements(&cells, &values, &operation->update);
        for (stow_lock *lock = first; lock <= last; lock++) stow_lock_give(lock);
        if (row + rows >= end) return;
        cells.data = (char *)cells.data + rows * cells.strides[a];
        values.data = (char *)values.data + rows * values.strides[a];
    }
}

static void do_in_place(const stow_operation *operation, const stow_near_tile *tile,
                        const stow_view *values) {
    stow_box box = stow_view_box(values);
    stow_view cells = stow_view_of_box(&tile->cells, &box);
    switch (operation->action) {
    case STOW_GETTING: stow_copy_elements(values, &cells); break;
    case STOW_PUTTING: stow_copy_elements(&cells, values); break;
    default: update_under_locks(operation, &tile->bands, cells, *values);
    }
}

static stow_status visit_owner(void *context, int owner) {
    walk *w = context;
    const stow_array *array = w->operation->array;
    if (stow_is_done_in_place(w->operation, owner) != w->does_in_place) return STOW_OK;
    stow_box box = stow_view_box(&w->values), theirs = stow_partition_box(&array->partition, owner);
    stow_box_intersect(array->spec.ndim, &box, &theirs, &box);
    stow_view values = stow_view_of_box(&w->values, &box);
    if (!w->does_in_place) return stow_buffer_prepare(w->operation, owner, &values, &w->request);
    do_in_place(w->operation, stow_tile_of_owner(array, owner), &values);
    return STOW_OK;
}

/* The tile that has all the cells, if one has and they can be reached there. */
static const stow_near_tile *sole_tile(const stow_operation *operation, const stow_view *values) {
    const stow_access *access = operation->array->access;
    if (access->spans_nodes && operation->action == STOW_UPDATING) return NULL;
    const stow_near_tile *tile = stow_locate_tile(&access->locator, values->ndim, values->start);
    for (int a = 0; tile && a < values->ndim; a++)
        if (values->start[a] + values->shape[a] > tile->cells.start[a] + tile->cells.shape[a])
            return NULL;
    return tile;
}

/* `values` starts at the box's corner, and may still wrap on `axis` and those after it. */
static stow_status visit_stretches(walk *w, const stow_view *values, int axis) {
    const stow_array *array = w->operation->array;
    if (axis == values->ndim) {
        w->values = *values;
        stow_box box = stow_view_box(values);
        if (w->only_checks) return stow_check_not_in_transit(array, w->operation->action, &box);
        return stow_partition_visit_sources(&array->partition, array->team->rank, &box, visit_owner,
                                            w);
    }
    stow_view part = *values;
    for (int64_t done = 0; done < values->shape[axis]; done += part.shape[axis]) {
        int64_t index = values->start[axis] + done;
        part.start[axis] = stow_wrap_index(&array->spec, axis, index);
        int64_t end =
            part.start[axis] == index ? array->spec.shape[axis] : stow_period(&array->spec, axis);
        part.shape[axis] = stow_min64(values->shape[axis] - done, end - part.start[axis]);
        part.data = (char *)values->data + done * values->strides[axis];
        STOW_TRY(visit_stretches(w, &part, axis + 1));
    }
    return STOW_OK;
}

static stow_status check_axis(const stow_operation *operation, const stow_box *box, int a) {
    const stow_spec *spec = &operation->array->spec;
    int64_t lo = box->lo[a], hi = box->hi[a];
    if (lo >= 0 && lo <= hi && hi <= spec->shape[a]) return STOW_OK;
    if (!operation->options->wraps[a] || spec->shape[a] == 0 || lo > hi || lo < -STOW_MAX_BYTES ||
        hi > STOW_MAX_BYTES)
        return stow_check_box(spec->ndim, spec->shape, box);
    if (operation->action != STOW_PUTTING || hi - lo <= stow_period(spec, a)) return STOW_OK;
    return STOW_FAIL(STOW_ERR_ARGUMENT,
                     "box %s wraps onto itself on axis %d, whose period is %" PRId64,
                     stow_box_text(spec->ndim, box).text, a, stow_period(spec, a));
}

static stow_status place(const stow_operation *operation, const stow_box *box, stow_view *values) {
    const stow_spec *spec = &operation->array->spec;
    int64_t shape[STOW_MAX_DIMS] = {0};
    for (int a = 0; a < spec->ndim; a++) {
        if (box) STOW_TRY(check_axis(operation, box, a));
        values->start[a] = box ? box->lo[a] : 0;
        shape[a] = box ? box->hi[a] - box->lo[a] : spec->shape[a];
    }
    if (stow_same_shape(spec->ndim, shape, values->ndim, values->shape)) return STOW_OK;
    return STOW_FAIL(STOW_ERR_MISMATCH, "the box has shape %s, but the view has %s",
                     stow_tuple_text(spec->ndim, shape).text,
                     stow_tuple_text(values->ndim, values->shape).text);
}

static stow_status start(stow_operation *operation, const stow_box *box, const stow_view *given,
                         const double *scale, stow_request **request) {
    STOW_TRY(stow_operation_check(operation, given, scale));
    stow_view values = *given;
    STOW_TRY(place(operation, box, &values));
    if (stow_view_count(&values) == 0) return STOW_OK;
    if (stow_has_cells_in_transit(operation->array->access))
        STOW_TRY(visit_stretches(&(walk){operation, .only_checks = true}, &values, 0));
    const stow_near_tile *tile = sole_tile(operation, &values);
    if (tile) {
        do_in_place(operation, tile, &values);
        return STOW_OK;
    }
    walk w = {.operation = operation};
    stow_status status =
        operation->array->access->spans_nodes ? visit_stretches(&w, &values, 0) : STOW_OK;
    *request = w.request;
    STOW_TRY(status);
    if (w.request) STOW_TRY(stow_buffers_send(operation, w.request));
    w.does_in_place = true;
    return visit_stretches(&w, &values, 0);
}

static stow_status run(stow_operation operation, const stow_box *box, const stow_view *values,
                       const double *scale) {
    static const char *const verbs[] = {"get", "put", "accumulate"};
    STOW_TIME_ACCESS(operation.array, operation.action);
    stow_request *request = NULL;
    stow_status status = start(&operation, box, values, scale, &request);
    return stow_explain(stow_operation_end(&operation, request, status), "cannot %s",
                        verbs[operation.action]);
}

stow_status stow_get(const stow_array *array, const stow_box *box, const stow_view *to,
                     const stow_access_options *options) {
    return run((stow_operation){array, STOW_GETTING, .options = options}, box, to, NULL);
}

stow_status stow_put(stow_array *array, const stow_box *box, const stow_view *from,
                     const stow_access_options *options) {
    return run((stow_operation){array, STOW_PUTTING, .options = options}, box, from, NULL);
}

stow_status stow_accumulate(stow_array *array, const stow_box *box, const stow_view *from,
                            stow_op op, double scale, const stow_access_options *options) {
    return run((stow_operation){array, STOW_UPDATING, options, .op = op}, box, from,
               (double[2]){scale});
}

stow_status stow_accumulate_complex(stow_array *array, const stow_box *box, const stow_view *from,
                                    const double scale[2], const stow_access_options *options) {
    return run((stow_operation){array, STOW_UPDATING, options, .op = STOW_OP_SUM}, box, from,
               scale);
}
