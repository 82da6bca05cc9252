/* Single elements. Each call first tries the case that needs no search and no MPI. */
#include "array/access/lists.h"
#include "array/access/swaps.h"
#include "array/access/transit.h"
#include "core/numerics/dtype.h"
#include "core/os/pointers.h"

typedef struct spot {
    char *cell; /* NULL: not found */
    const stow_near_tile *tile;
} spot;

/* The quick way is for arrays that have 8- or 4-byte elements and up to three dimensions. It calls
 * nothing, and so has few registers to save. */
STOW_INLINE spot spot_of(int ndim, const stow_access *access, const int64_t *index) {
    const stow_near_tile *tile = stow_locate_tile(&access->locator, ndim, index);
    return (spot){tile ? stow_cell_in(tile, ndim, index) : NULL, tile};
}

STOW_INLINE spot find_quickly(const stow_array *array, const int64_t *index, stow_dtype dtype,
                              stow_action action) {
    const stow_access *access = array ? array->access : NULL;
    if (!access || !index || dtype != array->spec.dtype) return (spot){0};
    const int ndim = access->quick_ndim[action];
    if (ndim == 2) return spot_of(2, access, index);
    if (ndim == 1) return spot_of(1, access, index);
    return ndim == 3 ? spot_of(3, access, index) : (spot){0};
}

STOW_INLINE void copy_quickly(void *to, const void *from, int64_t itemsize) {
    if (itemsize == 8)
        memcpy(to, from, 8);
    else
        memcpy(to, from, 4);
}

STOW_INLINE bool is_at_hand(const void *element) {
    return element && stow_is_in_host_region(element);
}

static stow_status check_element(const stow_array *array, const void *element, const char *what) {
    return stow_check_host_memory(element, array->spec.itemsize, what);
}

static stow_status check(const stow_array *array, const int64_t *index, stow_dtype dtype,
                         stow_action action, bool has_values) {
    STOW_TRY(stow_access_check(array, action));
    if (!has_values) return STOW_FAIL(STOW_ERR_ARGUMENT, "a pointer to an element is NULL");
    if (dtype != array->spec.dtype)
        return STOW_FAIL(STOW_ERR_MISMATCH, "the array is %s, but the element is %s",
                         STOW_TYPE_TEXT(&array->spec), stow_dtype_name(dtype));
    STOW_TRY(stow_check_index(array->spec.ndim, array->spec.shape, index));
    if (!stow_has_cells_in_transit(array->access)) return STOW_OK;
    stow_box box = stow_cell_box(array->spec.ndim, index);
    return stow_check_not_in_transit(array, action, &box);
}

__attribute__((noinline)) static stow_status move_slowly(const stow_array *array,
                                                         const int64_t *index, stow_dtype dtype,
                                                         stow_action action, void *value) {
    stow_status status = check(array, index, dtype, action, value);
    if (status == STOW_OK) status = check_element(array, value, "the value");
    STOW_TRY(stow_explain(status, "cannot %s an element", action == STOW_GETTING ? "get" : "put"));
    STOW_TIME_ACCESS(array, action);
    const stow_near_tile *tile = stow_locate_tile(&array->access->locator, array->spec.ndim, index);
    if (tile && value) {
        char *cell = stow_cell_in(tile, array->spec.ndim, index);
        stow_profile_bytes(array->team, stow_activity_of(action), array->spec.itemsize);
        const bool gets = action == STOW_GETTING;
        memcpy(gets ? value : cell, gets ? cell : value, (size_t)array->spec.itemsize);
        return STOW_OK;
    }
    stow_box box = stow_cell_box(array->spec.ndim, index);
    stow_view view = {value, dtype, array->spec.ndim, .itemsize = array->spec.itemsize};
    stow_box_shape(view.ndim, &box, view.shape);
    return action == STOW_GETTING ? stow_get(array, &box, &view, NULL)
                                  : stow_put((stow_array *)array, &box, &view, NULL);
}

stow_status stow_get_at(const stow_array *array, const int64_t *index, stow_dtype dtype,
                        void *value) {
    const char *cell = find_quickly(array, index, dtype, STOW_GETTING).cell;
    if (!cell || !is_at_hand(value)) return move_slowly(array, index, dtype, STOW_GETTING, value);
    copy_quickly(value, cell, array->spec.itemsize);
    return STOW_OK;
}

stow_status stow_put_at(stow_array *array, const int64_t *index, stow_dtype dtype,
                        const void *value) {
    char *cell = find_quickly(array, index, dtype, STOW_PUTTING).cell;
    if (!cell || !is_at_hand(value))
        return move_slowly(array, index, dtype, STOW_PUTTING, (void *)value);
    copy_quickly(cell, value, array->spec.itemsize);
    return STOW_OK;
}

/* ---- Atomic updates. The caller's pointers may all be the same. ---- */

static spot search(const stow_array *array, const int64_t *index) {
    const stow_near_tile *tile = stow_locate_tile(&array->access->locator, array->spec.ndim, index);
    if (!tile) tile = stow_tile_of_owner(array, stow_owner_of(array, index));
    return (spot){stow_cell_in(tile, array->spec.ndim, index), tile};
}

STOW_INLINE stow_lock *lock_spot(const stow_array *array, spot s, const int64_t *index) {
    stow_lock *lock = stow_lock_of(&s.tile->bands, index[s.tile->bands.axis]);
    stow_lock_take(array->team, lock);
    return lock;
}

typedef union word {
    uint64_t bits; /* a shorter element lies in the low bytes */
    double f64;
    float f32;
} word;

STOW_INLINE word load_word(const void *element, int64_t itemsize) {
    word w = {0};
    stow_copy_item(&w, element, itemsize);
    return w;
}

STOW_INLINE void add_and_unlock(stow_lock *lock, stow_dtype dtype, int64_t itemsize, char *cell,
                                const void *value, void *old) {
    word sum = load_word(value, itemsize), before = load_word(cell, itemsize);
    if (dtype == STOW_F64)
        sum.f64 += before.f64;
    else if (dtype == STOW_F32)
        sum.f32 += before.f32;
    else
        sum.bits += before.bits;
    stow_copy_item(cell, &sum, itemsize);
    stow_lock_give(lock);
    if (old) stow_copy_item(old, &before, itemsize);
}

/* `expected` is NULL for a sum. A rank that polls its own cell must let others' writes in. */
static stow_status update_through_mpi(const stow_array *array, const int64_t *index,
                                      const void *value, const void *expected, void *old) {
    const int64_t itemsize = array->spec.itemsize;
    word given = load_word(value, itemsize),
         wanted = load_word(expected ? expected : value, itemsize), before = {0};
    int owner = stow_owner_of(array, index);
    MPI_Aint offset = (MPI_Aint)stow_window_offset(array, owner, index, NULL);
    STOW_TIME_AS_WAITING(array->team);
    atomic_thread_fence(memory_order_seq_cst);
    STOW_TRY(expected ? stow_swap_through_mpi(array, owner, offset, &given.bits, &wanted.bits,
                                              &before.bits)
                      : stow_add_through_mpi(array, owner, offset, &given.bits, &before.bits));
    if (owner == array->team->rank) stow_team_progress(array->team);
    atomic_thread_fence(memory_order_seq_cst);
    if (old) stow_copy_item(old, &before, itemsize);
    return STOW_OK;
}

static stow_status add(stow_array *array, const int64_t *index, stow_dtype dtype, const void *value,
                       void *old) {
    STOW_TRY(check(array, index, dtype, STOW_UPDATING, value));
    STOW_TRY(check_element(array, value, "the value"));
    STOW_TRY(check_element(array, old, "the place for the old value"));
    STOW_TIME_ACCESS(array, STOW_UPDATING);
    stow_profile_bytes(array->team, STOW_UPDATING_CELLS, array->spec.itemsize);
    if (!stow_dtype_is_native(dtype))
        return STOW_FAIL(STOW_ERR_UNSUPPORTED,
                         "that needs integers, float32 or float64, but the array has %s",
                         stow_dtype_name(dtype));
    if (array->access->spans_nodes) return update_through_mpi(array, index, value, NULL, old);
    spot s = search(array, index);
    add_and_unlock(lock_spot(array, s, index), dtype, array->spec.itemsize, s.cell, value, old);
    return STOW_OK;
}

__attribute__((noinline)) static stow_status add_slowly(stow_array *array, const int64_t *index,
                                                        stow_dtype dtype, const void *value,
                                                        void *old) {
    return stow_explain(add(array, index, dtype, value, old), "cannot fetch and add");
}

stow_status stow_fetch_add(stow_array *array, const int64_t *index, stow_dtype dtype,
                           const void *value, void *old) {
    spot s = find_quickly(array, index, dtype, STOW_UPDATING);
    if (!s.cell || !is_at_hand(value) || !stow_is_in_host_region(old))
        return add_slowly(array, index, dtype, value, old);
    stow_lock *lock = stow_lock_of(&s.tile->bands, index[s.tile->bands.axis]);
    if (!stow_lock_try(lock)) return add_slowly(array, index, dtype, value, old);
    if (array->spec.itemsize == 8)
        add_and_unlock(lock, dtype, 8, s.cell, value, old);
    else
        add_and_unlock(lock, dtype, 4, s.cell, value, old);
    return STOW_OK;
}

static stow_status compare_swap(stow_array *array, const int64_t *index, stow_dtype dtype,
                                const void *expected, const void *desired, void *old) {
    STOW_TRY(check(array, index, dtype, STOW_UPDATING, expected && desired && old));
    STOW_TRY(check_element(array, expected, "the expected value"));
    STOW_TRY(check_element(array, desired, "the desired value"));
    STOW_TRY(check_element(array, old, "the place for the old value"));
    STOW_TIME_ACCESS(array, STOW_UPDATING);
    stow_profile_bytes(array->team, STOW_UPDATING_CELLS, array->spec.itemsize);
    if (!stow_dtype_is_real(dtype))
        return STOW_FAIL(STOW_ERR_UNSUPPORTED,
                         "that needs real numbers or bools, but the array has %s",
                         stow_dtype_name(dtype));
    const int64_t itemsize = array->spec.itemsize;
    if (array->access->spans_nodes) return update_through_mpi(array, index, desired, expected, old);
    spot s = search(array, index);
    stow_lock *lock = lock_spot(array, s, index);
    word before = load_word(s.cell, itemsize);
    if (before.bits == load_word(expected, itemsize).bits)
        stow_copy_item(s.cell, desired, itemsize);
    stow_lock_give(lock);
    stow_copy_item(old, &before, itemsize);
    return STOW_OK;
}

stow_status stow_compare_swap(stow_array *array, const int64_t *index, stow_dtype dtype,
                              const void *expected, const void *desired, void *old) {
    return stow_explain(compare_swap(array, index, dtype, expected, desired, old),
                        "cannot compare and swap");
}
