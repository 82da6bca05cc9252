/* Global access: any rank reads and updates any cells of an array whose spec has `global_access`,
 * without their owners. All calls here are local. docs/access.md has the memory model; in short:
 *
 * - An operation is complete when its call returns, or else when its request has been waited for.
 *   Whoever learns of that afterwards, by any means, sees what it wrote.
 * - Updates of one element by the same operation are atomic with each other. Sums are one
 *   operation, whether they come from a box, a list or stow_fetch_add().
 *   Any other two accesses to a cell, of which one writes, must not be under way at once.
 * - A collective call on the array's cells, such as stow_array_sync(), comes after every rank's
 *   earlier operations on them and before the later ones.
 * - Between the halves of a ghost update or a plan, a write to a cell that it reads, or any access
 *   to one that it writes, gives STOW_ERR_STATE.
 *
 * Indices are global, and ghosts are never touched. A view has the array's dtype and any strides,
 * and must not overlap the cells that the call reaches. Arrays with clones can only be read. A call
 * that refuses its arguments has written nothing. `options` may always be NULL. */
#ifndef STOWAGE_ACCESS_H
#define STOWAGE_ACCESS_H

#include <stowage/array.h>

typedef struct stow_request stow_request;

/* For integers, float32 and float64; complex numbers can be summed. An integer sum must not
 * overflow, and a minimum or maximum with a NaN may be either number. */
typedef enum stow_op { STOW_OP_SUM = 0, STOW_OP_MIN = 1, STOW_OP_MAX = 2 } stow_op;

typedef struct stow_access_options {
    /* On these axes an index may lie beyond either end, and means the cell that a periodic ghost
     * there would repeat. */
    bool wraps[STOW_MAX_DIMS];
    /* Makes the call non-blocking. It gets a request to wait for, or NULL if the operation is
     * complete already or has failed. Until then the call borrows the view's memory. */
    stow_request **request;
    int64_t reserved[8];
} stow_access_options;

/* Waits until the operation is complete, frees the request and sets it to NULL, which it may be
 * already. Every request must be waited for, even after its array has been destroyed. */
STOW_CHECKED stow_status stow_request_wait(stow_request **request);

/* ---- Boxes. The view has the box's shape, and a NULL box is the whole array. ---- */

STOW_CHECKED stow_status stow_get(const stow_array *array, const stow_box *box, const stow_view *to,
                                  const stow_access_options *options);

/* A box that wraps may be no longer than the period. */
STOW_CHECKED stow_status stow_put(stow_array *array, const stow_box *box, const stow_view *from,
                                  const stow_access_options *options);

/* cell = op(cell, scale * from). `scale` is rounded to a floating-point dtype, and an integer dtype
 * must hold it exactly. For a minimum or a maximum it must be 1. */
STOW_CHECKED stow_status stow_accumulate(stow_array *array, const stow_box *box,
                                         const stow_view *from, stow_op op, double scale,
                                         const stow_access_options *options);

/* A sum whose scale has a real and an imaginary part. */
STOW_CHECKED stow_status stow_accumulate_complex(stow_array *array, const stow_box *box,
                                                 const stow_view *from, const double scale[2],
                                                 const stow_access_options *options);

/* ---- Lists. The view has one dimension, of n values. `indices` holds n indices one after another,
 * each of the array's ndim numbers, in any order and with any repeats. ---- */

STOW_CHECKED stow_status stow_get_cells(const stow_array *array, const int64_t *indices,
                                        const stow_view *to, const stow_access_options *options);

/* Of the values for one cell, the last stays. */
STOW_CHECKED stow_status stow_put_cells(stow_array *array, const int64_t *indices,
                                        const stow_view *from, const stow_access_options *options);

/* Every value counts, as in stow_accumulate(). */
STOW_CHECKED stow_status stow_accumulate_cells(stow_array *array, const int64_t *indices,
                                               const stow_view *from, stow_op op, double scale,
                                               const stow_access_options *options);
STOW_CHECKED stow_status stow_accumulate_cells_complex(stow_array *array, const int64_t *indices,
                                                       const stow_view *from, const double scale[2],
                                                       const stow_access_options *options);

/* ---- Single elements, which are blocking. The pointers are to elements of `dtype`, which must be
 * the array's. ---- */

STOW_CHECKED stow_status stow_get_at(const stow_array *array, const int64_t *index,
                                     stow_dtype dtype, void *value);
STOW_CHECKED stow_status stow_put_at(stow_array *array, const int64_t *index, stow_dtype dtype,
                                     const void *value);

/* Adds `value`, and sets `old`, unless that is NULL, to what the cell held. For integers, float32
 * and float64. Adding 0 is the way to read a cell while others add to it. */
STOW_CHECKED stow_status stow_fetch_add(stow_array *array, const int64_t *index, stow_dtype dtype,
                                        const void *value, void *old);

/* Stores `desired` if the cell has the bits of `expected`, and sets `old` to what it held. For all
 * dtypes but complex numbers and records. */
STOW_CHECKED stow_status stow_compare_swap(stow_array *array, const int64_t *index,
                                           stow_dtype dtype, const void *expected,
                                           const void *desired, void *old);

/* ---- Dealing out tasks ---- */

typedef struct stow_tasks stow_tasks;

/* Collective. A counter at zero, which is an array with global access. The caller destroys it. */
STOW_CHECKED stow_status stow_tasks_create(stow_team *team, stow_tasks **out);
STOW_API void stow_tasks_destroy(stow_tasks *tasks);

/* Takes the next `count` numbers, from `first` on, which no other call gets. */
STOW_CHECKED stow_status stow_tasks_take(stow_tasks *tasks, int64_t count, int64_t *first);

/* Collective. Back to zero. */
STOW_CHECKED stow_status stow_tasks_reset(stow_tasks *tasks);

/* On some networks an operation from another node waits until the owner next calls MPI. A rank that
 * computes for long can call this now and then. On one node it does nothing. */
STOW_API void stow_team_progress(stow_team *team);

#endif
