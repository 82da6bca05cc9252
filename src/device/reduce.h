/* Reductions of views on a device. Kernels leave their results in device memory, from where they
 * go to pinned memory; only reading them waits. */
#ifndef STOW_DEVICE_REDUCE_H
#define STOW_DEVICE_REDUCE_H

#include "core/numerics/exact.h"
#include "device/scratch.h"
#include "device/walk.h"

/* A zeroed one is empty. Free it whatever the status. */
typedef struct stow_device_result {
    stow_scratch *scratch; /* until it is closed */
    stow_device *device;
    int64_t *words; /* in pinned memory */
    stow_event arrival;
    int64_t bytes, groups;
} stow_device_result;

/* The terms of the real and the imaginary part of a sum, from `x` and perhaps `y`. */
typedef enum stow_terms { STOW_VALUES, STOW_MAGNITUDES, STOW_SQUARES, STOW_PRODUCTS } stow_terms;

stow_status stow_enqueue_sums(stow_queue *queue, const stow_device_view *x,
                              const stow_device_view *y, stow_terms terms,
                              stow_device_result *result);

/* What is looked for, and how places are counted: as positions in an array of this shape. */
typedef struct stow_search {
    stow_goal goal;
    stow_dtype target; /* of a conversion, for STOW_MISFIT */
    const int64_t *shape;
    stow_order order;
} stow_search;

stow_status stow_enqueue_search(stow_queue *queue, const stow_device_view *cells,
                                const stow_search *search, stow_device_result *result);

/* Call it once the kernels that use the results are enqueued, whatever `status` is. Returns that,
 * or its own failure. */
stow_status stow_result_close(stow_queue *queue, stow_device_result *result, stow_status status);

/* The first element with the largest key. */
typedef struct stow_find {
    int64_t key, place;
    uint64_t element; /* its bytes, or those of its real part */
} stow_find;

static inline bool stow_find_is_better(const stow_find *find, const stow_find *other) {
    return find->key > other->key || (find->key == other->key && find->place < other->place);
}

/* These wait for the result, and add it to what the caller has. */
stow_status stow_result_add_sums(const stow_device_result *result, stow_exact sums[STOW_SUM_KINDS]);
stow_status stow_result_add_find(const stow_device_result *result, stow_find *best);

void stow_result_free(stow_device_result *result);

#endif
