#include "device/reduce.h"

#include "core/numerics/dtype.h"

enum {
    GROUPS_PER_UNIT = 8,
    SUM_WORDS = STOW_EXACT_LIMBS + STOW_SPECIAL_KINDS,
    MOST_GROUP_TERMS = 1 << 26 /* each adds a few times 2^32 to a limb, with no carry */
};

_Static_assert(sizeof(stow_find) == sizeof(int64_t) * STOW_FIND_WORDS, "the kernel writes these");

static int64_t count_groups(const stow_device_view *cells) {
    return stow_max64((int64_t)cells->device->units * GROUPS_PER_UNIT,
                      stow_view_count(&cells->cells) / MOST_GROUP_TERMS);
}

static stow_status open_result(stow_queue *queue, int64_t bytes, int64_t zeroed,
                               stow_device_result *result) {
    stow_device *device = queue->device;
    result->bytes = bytes;
    STOW_TRY(stow_pinned_take(device, bytes, &result->pinned));
    STOW_TRY(stow_scratch_take(queue, bytes, &result->scratch));
    if (zeroed == 0) return STOW_OK;
    return STOW_ON_DEVICE(device, zero(queue->native, result->scratch->native, zeroed));
}

/* Adds to the real part of the result, or to the imaginary one. */
static stow_status add_terms(stow_queue *queue, const stow_device_view *x,
                             const stow_device_view *y, stow_operation operation, bool by_parts,
                             int part, const stow_device_result *result) {
    stow_loops loops = stow_loops_over_numbers(x, y, operation, by_parts);
    loops.walk.operands[0] = (uint64_t)part * SUM_WORDS;
    void *const buffers[] = {x->buffer, y->buffer, result->scratch->native};
    return stow_walk_launch(queue, STOW_SUM_KERNEL, &loops, buffers, &(int64_t){count_groups(x)});
}

static stow_device_view part_of(stow_device_view cells, int part) {
    cells.cells.dtype = stow_dtype_part(cells.cells.dtype);
    cells.cells.itemsize = stow_dtype_size(cells.cells.dtype);
    cells.offset += part * cells.cells.itemsize;
    return cells;
}

stow_status stow_enqueue_sums(stow_queue *queue, const stow_device_view *x,
                              const stow_device_view *y, stow_terms terms,
                              stow_device_result *result) {
    const int64_t bytes = 2 * SUM_WORDS * (int64_t)sizeof(int64_t);
    STOW_TRY(open_result(queue, bytes, bytes, result));
    const bool is_complex = stow_dtype_is_complex(x->cells.dtype);
    const stow_device_view real = part_of(*x, 0), imaginary = part_of(*x, 1);
    switch (terms) {
    case STOW_VALUES:
        if (is_complex)
            STOW_TRY(add_terms(queue, &imaginary, &imaginary, STOW_SUM_VALUES, false, 1, result));
        return add_terms(queue, &real, &real, STOW_SUM_VALUES, false, 0, result);
    case STOW_MAGNITUDES:
        if (!is_complex) return add_terms(queue, x, x, STOW_SUM_ABSOLUTES, false, 0, result);
        return add_terms(queue, &real, &imaginary, STOW_SUM_MAGNITUDES, false, 0, result);
    case STOW_SQUARES: return add_terms(queue, x, x, STOW_SUM_SQUARES, true, 0, result);
    default:
        if (is_complex) STOW_TRY(add_terms(queue, x, y, STOW_SUM_CROSS_PRODUCTS, false, 1, result));
        return add_terms(queue, x, y, STOW_SUM_PRODUCTS, true, 0, result);
    }
}

stow_status stow_enqueue_search(stow_queue *queue, const stow_device_view *cells,
                                const stow_search *search, stow_device_result *result) {
    const int64_t groups = count_groups(cells), mark_bytes = sizeof(int64_t);
    STOW_TRY(open_result(queue, mark_bytes + groups * (int64_t)sizeof(stow_find),
                         search->goal == STOW_MISFIT ? mark_bytes : 0, result));
    const int ndim = cells->cells.ndim;
    stow_device_view places = {
        .offset = stow_ravel(ndim, search->shape, search->order, cells->cells.start)};
    stow_packed_strides(ndim, search->shape, 1, search->order, places.cells.strides);
    stow_loops loops = stow_loops_over_numbers(cells, &places, search->goal, false);
    loops.walk.other_type = stow_number_type_of(search->target);
    loops.is_one_sided = true;
    result->groups = groups;
    void *const buffers[] = {cells->buffer, NULL, result->scratch->native};
    return stow_walk_launch(queue, STOW_SEARCH_KERNEL, &loops, buffers, &result->groups);
}

stow_status stow_result_close(stow_queue *queue, stow_device_result *result, stow_status status) {
    if (status == STOW_OK)
        status = stow_copy_run(queue, result->scratch->native, 0, result->pinned->data,
                               result->bytes, STOW_DOWNLOAD);
    if (status == STOW_OK) status = stow_event_record(&result->arrival, queue);
    if (status != STOW_OK) status = stow_queue_drain(queue, status);
    stow_scratch_give_back(result->scratch, status == STOW_OK ? queue : NULL);
    result->scratch = NULL;
    return status;
}

stow_status stow_result_add_sums(const stow_device_result *result, stow_exact sums[2]) {
    STOW_TRY(stow_event_synchronize(&result->arrival));
    const int64_t *words = result->pinned->data;
    for (stow_exact *sum = sums; sum < sums + 2; sum++) {
        for (int i = 0; i < STOW_EXACT_LIMBS; i++) sum->limbs[i] += *words++;
        for (int i = 0; i < STOW_SPECIAL_KINDS; i++) sum->specials[i] += *words++;
    }
    return STOW_OK;
}

stow_status stow_result_add_find(const stow_device_result *result, stow_find *best) {
    STOW_TRY(stow_event_synchronize(&result->arrival));
    const stow_find *finds = (const stow_find *)((const int64_t *)result->pinned->data + 1);
    for (int64_t i = 0; i < result->groups; i++)
        if (stow_find_is_better(&finds[i], best)) *best = finds[i];
    return STOW_OK;
}

void stow_result_free(stow_device_result *result) {
    bool is_done = false;
    if (stow_event_poll(&result->arrival, &is_done) != STOW_OK || !is_done)
        (void)stow_event_synchronize(&result->arrival);
    stow_event_destroy(&result->arrival);
    stow_pinned_give_back(result->pinned);
    *result = (stow_device_result){0};
}
