#include "device/reduce.h"

#include "core/numerics/dtype.h"

enum {
    GROUPS_PER_UNIT = 8,
    SLAB_SLOTS = 64,
    SUMS_BYTES = STOW_SUM_KINDS * STOW_SUM_WORDS * sizeof(int64_t),
    MOST_GROUP_TERMS = 1 << 26 /* each adds a few times 2^32 to a limb, with no carry */
};

_Static_assert(sizeof(stow_find) == sizeof(int64_t) * STOW_FIND_WORDS, "the kernel writes these");

static int64_t count_groups(const stow_device *device) {
    return (int64_t)device->units * GROUPS_PER_UNIT;
}

static int64_t search_bytes(const stow_device *device) {
    return (int64_t)sizeof(int64_t) + count_groups(device) * (int64_t)sizeof(stow_find);
}

/* Pinning and unpinning may wait for the device, so results take slots in slabs that are kept. */
static stow_status add_slab(stow_device *device) {
    const int64_t bytes = stow_max64(search_bytes(device), SUMS_BYTES);
    stow_pinned *slab = NULL;
    STOW_TRY(stow_pinned_create(device, SLAB_SLOTS * bytes, &slab));
    pthread_mutex_lock(&device->mutex);
    const bool has_room =
        STOW_RESERVE(&device->vacant_results, (device->result_slabs.count + 1) * SLAB_SLOTS) &&
        STOW_APPEND(&device->result_slabs, slab) == STOW_OK;
    for (int i = 0; i < SLAB_SLOTS && has_room; i++)
        device->vacant_results.items[device->vacant_results.count++] =
            (char *)slab->data + i * bytes;
    pthread_mutex_unlock(&device->mutex);
    if (has_room) return STOW_OK;
    stow_pinned_destroy(slab);
    return STOW_NO_MEMORY();
}

static void *take_slot(stow_device *device) {
    pthread_mutex_lock(&device->mutex);
    const int64_t count = device->vacant_results.count;
    void *slot = count ? device->vacant_results.items[--device->vacant_results.count] : NULL;
    pthread_mutex_unlock(&device->mutex);
    return slot;
}

static void give_slot_back(stow_device *device, void *slot) {
    pthread_mutex_lock(&device->mutex);
    device->vacant_results.items[device->vacant_results.count++] = slot;
    pthread_mutex_unlock(&device->mutex);
}

static stow_status open_result(stow_queue *queue, int64_t bytes, int64_t zeroed,
                               stow_device_result *result) {
    stow_device *device = result->device = queue->device;
    result->bytes = bytes;
    while (!(result->words = take_slot(device))) STOW_TRY(add_slab(device));
    STOW_TRY(stow_scratch_take(queue, bytes, &result->scratch));
    if (zeroed == 0) return STOW_OK;
    return STOW_ON_DEVICE(device, zero(queue->native, result->scratch->native, zeroed));
}

/* Adds to the real part of the result, or to the imaginary one. */
static stow_status add_terms(stow_queue *queue, const stow_device_view *x,
                             const stow_device_view *y, stow_operation operation, bool by_parts,
                             int part, const stow_device_result *result) {
    stow_loops loops = stow_loops_over_numbers(x, y, operation, by_parts);
    loops.walk.operands[0] = (uint64_t)part * STOW_SUM_WORDS;
    void *const buffers[] = {x->buffer, y->buffer, result->scratch->native};
    int64_t groups =
        stow_max64(count_groups(x->device), stow_view_count(&x->cells) / MOST_GROUP_TERMS);
    return stow_walk_launch(queue, STOW_SUM_KERNEL, &loops, buffers, &groups);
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
    STOW_TRY(open_result(queue, SUMS_BYTES, SUMS_BYTES, result));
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
    STOW_TRY(open_result(queue, search_bytes(cells->device),
                         search->goal == STOW_MISFIT ? sizeof(int64_t) : 0, result));
    const int ndim = cells->cells.ndim;
    stow_device_view places = {
        .offset = stow_ravel(ndim, search->shape, search->order, cells->cells.start)};
    stow_packed_strides(ndim, search->shape, 1, search->order, places.cells.strides);
    stow_loops loops = stow_loops_over_numbers(cells, &places, search->goal, false);
    loops.walk.other_type = stow_number_type_of(search->target);
    loops.is_one_sided = true;
    result->groups = count_groups(cells->device);
    void *const buffers[] = {cells->buffer, NULL, result->scratch->native};
    return stow_walk_launch(queue, STOW_SEARCH_KERNEL, &loops, buffers, &result->groups);
}

stow_status stow_result_close(stow_queue *queue, stow_device_result *result, stow_status status) {
    if (status == STOW_OK)
        status = stow_copy_run(queue, result->scratch->native, 0, result->words, result->bytes,
                               STOW_DOWNLOAD);
    if (status == STOW_OK) status = stow_event_record(&result->arrival, queue);
    if (status != STOW_OK) status = stow_queue_drain(queue, status);
    stow_scratch_give_back(result->scratch, status == STOW_OK ? queue : NULL);
    result->scratch = NULL;
    return status;
}

stow_status stow_result_add_sums(const stow_device_result *result,
                                 stow_exact sums[STOW_SUM_KINDS]) {
    STOW_TRY(stow_event_synchronize(&result->arrival));
    const int64_t *words = result->words;
    for (stow_exact *sum = sums; sum < sums + STOW_SUM_KINDS; sum++) {
        for (int i = 0; i < STOW_EXACT_LIMBS; i++) sum->limbs[i] += *words++;
        for (int i = 0; i < STOW_SPECIAL_KINDS; i++) sum->specials[i] += *words++;
    }
    return STOW_OK;
}

stow_status stow_result_add_find(const stow_device_result *result, stow_find *best) {
    STOW_TRY(stow_event_synchronize(&result->arrival));
    const stow_find *finds = (const stow_find *)(result->words + 1);
    for (int64_t i = 0; i < result->groups; i++)
        if (stow_find_is_better(&finds[i], best)) *best = finds[i];
    return STOW_OK;
}

void stow_result_free(stow_device_result *result) {
    bool is_done = false;
    if (stow_event_poll(&result->arrival, &is_done) != STOW_OK || !is_done)
        (void)stow_event_synchronize(&result->arrival);
    stow_event_destroy(&result->arrival);
    if (result->words) give_slot_back(result->device, result->words);
    *result = (stow_device_result){0};
}
