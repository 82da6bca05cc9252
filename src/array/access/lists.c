/* Gathering, scattering and adding by lists of indices. */
#include "array/access/lists.h"

#include "array/access/transit.h"
#include "core/os/pointers.h"

#include <stdlib.h>

typedef struct job {
    const stow_operation *operation;
    const stow_view *values;
    const int64_t *indices;
    int64_t count;
    int64_t *wrapped; /* what `indices` then points to, if any of the caller's lie outside */
} job;

STOW_INLINE bool all_are_inside(int ndim, const job *j) {
    const int64_t *shape = j->operation->array->spec.shape;
    bool is_outside = false;
    for (int64_t i = 0; i < j->count; i++)
        for (int a = 0; a < ndim; a++)
            is_outside |= (uint64_t)j->indices[i * ndim + a] >= (uint64_t)shape[a];
    return !is_outside;
}

static bool is_inside(const job *j) {
    STOW_RETURN_BY_NDIM(j->operation->array->spec.ndim, all_are_inside, j)
}

static stow_status wrap_indices(job *j) {
    const stow_spec *spec = &j->operation->array->spec;
    if (!(j->wrapped = calloc((size_t)j->count, (size_t)spec->ndim * sizeof *j->wrapped)))
        return STOW_NO_MEMORY();
    for (int64_t i = 0; i < j->count; i++) {
        const int64_t *given = j->indices + i * spec->ndim;
        int64_t *index = j->wrapped + i * spec->ndim;
        for (int a = 0; a < spec->ndim; a++)
            index[a] = j->operation->options->wraps[a] && spec->shape[a] > 0
                           ? stow_wrap_index(spec, a, given[a])
                           : given[a];
        if (stow_check_index(spec->ndim, spec->shape, index) != STOW_OK)
            return stow_explain(stow_check_index(spec->ndim, spec->shape, given), "entry %" PRId64,
                                i);
    }
    j->indices = j->wrapped;
    return STOW_OK;
}

/* NULL if it is another node's. */
static const stow_near_tile *search_tile(const stow_array *array, const int64_t *index) {
    int owner = stow_owner_of(array, index);
    return stow_team_shares_node(array->team, owner) ? stow_tile_of_owner(array, owner) : NULL;
}

STOW_INLINE const stow_near_tile *near_tile(const stow_array *array, int ndim,
                                            const int64_t *index) {
    const stow_locator *locator = &array->access->locator;
    return locator->grid ? stow_locate_tile(locator, ndim, index) : search_tile(array, index);
}

/* Cells are found a batch ahead of their copying, so that many cache misses overlap. */
enum { BATCH = 64 };

STOW_INLINE void move_batch(const job *j, int64_t first, char *const *cells, int64_t count,
                            int64_t itemsize) {
    const bool gets = j->operation->action == STOW_GETTING;
    const int64_t stride = j->values->strides[0];
    char *values = stow_value_at(j->values, first);
    for (int64_t i = 0; i < count; i++) {
        char *cell = cells[i], *value = values + i * stride;
        if (cell) stow_copy_item(gets ? value : cell, gets ? cell : value, itemsize);
    }
}

STOW_INLINE stow_status move_near_cells(int ndim, const job *j) {
    const stow_array *array = j->operation->array;
    for (int64_t first = 0; first < j->count; first += BATCH) {
        const int64_t count = stow_min64(BATCH, j->count - first);
        const int64_t *index = j->indices + first * ndim;
        char *cells[BATCH];
        for (int64_t i = 0; i < count; i++, index += ndim) {
            const stow_near_tile *tile = near_tile(array, ndim, index);
            cells[i] = tile ? stow_cell_in(tile, ndim, index) : NULL;
            __builtin_prefetch(cells[i]);
        }
        if (array->spec.itemsize == sizeof(double))
            move_batch(j, first, cells, count, sizeof(double));
        else
            move_batch(j, first, cells, count, array->spec.itemsize);
    }
    return STOW_OK;
}

typedef struct locked_cell {
    stow_lock *lock;
    char *cell;
    const char *value;
} locked_cell;

/* Keeps the order among the cells of each lock. Short lists are not worth it. */
static stow_status group_by_lock(const stow_array *array, locked_cell **cells, int64_t count) {
    const stow_lock *first = (stow_lock *)array->access->locks.pieces[0];
    int locks = STOW_LOCKS_PER_RANK * array->team->node_size;
    if (count < locks) return STOW_OK;
    int64_t *next = calloc((size_t)locks + 1, sizeof *next);
    locked_cell *given = *cells, *sorted = next ? malloc((size_t)count * sizeof *sorted) : NULL;
    if (sorted) {
        for (int64_t i = 0; i < count; i++) next[given[i].lock - first + 1]++;
        for (int lock = 0; lock < locks; lock++) next[lock + 1] += next[lock];
        for (int64_t i = 0; i < count; i++) sorted[next[given[i].lock - first]++] = given[i];
        *cells = sorted;
        free(given);
    }
    free(next);
    return sorted ? STOW_OK : STOW_NO_MEMORY();
}

static stow_status update_near_cells(const job *j) {
    const stow_array *array = j->operation->array;
    const int ndim = array->spec.ndim;
    locked_cell *cells = calloc((size_t)j->count, sizeof *cells);
    if (!cells) return STOW_NO_MEMORY();
    for (int64_t i = 0; i < j->count; i++) {
        const int64_t *index = j->indices + i * ndim;
        const stow_near_tile *tile = near_tile(array, ndim, index);
        cells[i] = (locked_cell){stow_lock_of(&tile->bands, index[tile->bands.axis]),
                                 stow_cell_in(tile, ndim, index), stow_value_at(j->values, i)};
    }
    stow_status status = group_by_lock(array, &cells, j->count);
    stow_strided update;
    stow_combine_singly(&update, &j->operation->update);
    for (int64_t i = 0; i < j->count && status == STOW_OK;) {
        stow_lock *lock = cells[i].lock;
        stow_lock_take(array->team, lock);
        for (; i < j->count && cells[i].lock == lock; i++)
            update.function(&update.plane, cells[i].cell, cells[i].value);
        stow_lock_give(lock);
    }
    free(cells);
    return status;
}

static stow_status send_far_cells(const job *j, stow_request **request) {
    const stow_array *array = j->operation->array;
    stow_far_cells far = {0};
    if (!STOW_RESERVE(&far, j->count)) return STOW_NO_MEMORY();
    for (int64_t i = 0; i < j->count; i++) {
        const int64_t *index = j->indices + i * array->spec.ndim;
        if (j->operation->action != STOW_UPDATING && near_tile(array, array->spec.ndim, index))
            continue;
        int owner = stow_owner_of(array, index);
        far.items[far.count++] =
            (stow_far_cell){owner, stow_window_offset(array, owner, index, NULL), i};
    }
    if (far.count > 0) return stow_far_cells_send(j->operation, far, j->values, request);
    free(far.items);
    return STOW_OK;
}

static stow_status check_not_in_transit(const job *j) {
    const stow_array *array = j->operation->array;
    for (int64_t i = 0; i < j->count; i++) {
        stow_box box = stow_cell_box(array->spec.ndim, j->indices + i * array->spec.ndim);
        STOW_TRY(stow_check_not_in_transit(array, j->operation->action, &box));
    }
    return STOW_OK;
}

static stow_status start(job *j, stow_request **request) {
    const stow_array *array = j->operation->array;
    if (j->values->ndim != 1)
        return STOW_FAIL(STOW_ERR_MISMATCH, "the values need one dimension, but have shape %s",
                         stow_tuple_text(j->values->ndim, j->values->shape).text);
    j->count = j->values->shape[0];
    if (j->count == 0) return STOW_OK;
    if (!j->indices) return STOW_FAIL(STOW_ERR_ARGUMENT, "the indices are NULL");
    STOW_TRY(stow_check_host_list(j->indices, j->count, "the list of indices"));
    if (!is_inside(j)) STOW_TRY(wrap_indices(j));
    if (stow_has_cells_in_transit(array->access)) STOW_TRY(check_not_in_transit(j));
    if (array->access->spans_nodes) STOW_TRY(send_far_cells(j, request));
    if (j->operation->action == STOW_UPDATING)
        return array->access->spans_nodes ? STOW_OK : update_near_cells(j);
    STOW_RETURN_BY_NDIM(array->spec.ndim, move_near_cells, j)
}

static stow_status run(stow_operation operation, const int64_t *indices, const stow_view *values,
                       const double *scale) {
    static const char *const verbs[] = {"get", "put", "accumulate into"};
    STOW_TIME_ACCESS(operation.array, operation.action);
    job j = {&operation, values, .indices = indices};
    stow_request *request = NULL;
    stow_status status = stow_operation_check(&operation, values, scale);
    if (status == STOW_OK) status = start(&j, &request);
    free(j.wrapped);
    return stow_explain(stow_operation_end(&operation, request, status), "cannot %s the cells",
                        verbs[operation.action]);
}

stow_status stow_get_cells(const stow_array *array, const int64_t *indices, const stow_view *to,
                           const stow_access_options *options) {
    return run((stow_operation){array, STOW_GETTING, .options = options}, indices, to, NULL);
}

stow_status stow_put_cells(stow_array *array, const int64_t *indices, const stow_view *from,
                           const stow_access_options *options) {
    return run((stow_operation){array, STOW_PUTTING, .options = options}, indices, from, NULL);
}

stow_status stow_accumulate_cells(stow_array *array, const int64_t *indices, const stow_view *from,
                                  stow_op op, double scale, const stow_access_options *options) {
    return run((stow_operation){array, STOW_UPDATING, options, .op = op}, indices, from,
               (double[2]){scale});
}

stow_status stow_accumulate_cells_complex(stow_array *array, const int64_t *indices,
                                          const stow_view *from, const double scale[2],
                                          const stow_access_options *options) {
    return run((stow_operation){array, STOW_UPDATING, options, .op = STOW_OP_SUM}, indices, from,
               scale);
}
