/* Atomic updates of one element through MPI, and the ways round the faults of Open MPI's one-sided
 * components. A team of several nodes on one host gets rdma by default, and InfiniBand gets ucx. */
#include "array/access/swaps.h"

#include "array/access/lists.h"
#include "team/wait.h"

enum { BATCH = 256 };

bool stow_window_is_served_by(MPI_Win window, const char *component) {
    char name[MPI_MAX_OBJECT_NAME] = "";
    int length = 0;
    MPI_Win_get_name(window, name, &length);
    return strstr(name, component) == name && strstr(name, " window") == name + strlen(component);
}

/* On one host, Open MPI 4 crashes if a rank swaps 8 bytes of its own. The owner's CPU also does the
 * other ranks' swaps there, so this one is atomic with them. */
static bool swaps_in_place(const stow_array *array, int owner) {
#if defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION < 5
    return array->access->uses_rdma && owner == array->team->rank && array->spec.itemsize == 8 &&
           array->team->host_size == array->team->size;
#else
    (void)array, (void)owner;
    return false;
#endif
}

/* Complete once the owner has been flushed. */
static stow_status start_swap(const stow_array *array, int owner, MPI_Aint offset,
                              const uint64_t *desired, const uint64_t *expected, uint64_t *found) {
    static const stow_dtype of_size[] = {
        [1] = STOW_U8, [2] = STOW_U16, [4] = STOW_U32, [8] = STOW_U64};
    if (!swaps_in_place(array, owner))
        return STOW_MPI(MPI_Compare_and_swap, desired, expected, found,
                        stow_mpi_type(of_size[array->spec.itemsize]), owner, offset,
                        array->access->window);
    char *cell = array->storage.pieces[stow_array_piece(array, owner)] + offset;
    *found = *expected;
    atomic_compare_exchange_strong((_Atomic uint64_t *)cell, found, *desired);
    return STOW_OK;
}

/* The component ucx ignores a swap of 1 or 2 bytes. One of the whole word around it could undo a
 * put to the neighbours. But swaps need be atomic only with each other, so a lock will do. */
bool stow_swaps_need_lock(const stow_array *array) {
    return array->access->uses_ucx && array->access->is_writable && array->spec.itemsize < 4;
}

static stow_status set_swap_lock(const stow_array *array, int owner, uint64_t is_held) {
    MPI_Win window = array->access->swap_window;
    const uint64_t expected = !is_held;
    for (int64_t polls = 0;; stow_pause(array->team, &polls)) {
        uint64_t found = is_held;
        STOW_TRY(STOW_MPI(MPI_Compare_and_swap, &is_held, &expected, &found, MPI_UINT64_T, owner, 0,
                          window));
        STOW_TRY(STOW_MPI(MPI_Win_flush, owner, window));
        if (found == expected) return STOW_OK;
    }
}

static stow_status swap_under_lock(const stow_array *array, int owner, MPI_Aint offset,
                                   const uint64_t *desired, const uint64_t *expected,
                                   uint64_t *found) {
    MPI_Win window = array->access->window;
    const int bytes = (int)array->spec.itemsize;
    STOW_TRY(STOW_MPI(MPI_Get, found, bytes, MPI_BYTE, owner, offset, bytes, MPI_BYTE, window));
    STOW_TRY(STOW_MPI(MPI_Win_flush, owner, window));
    if (memcmp(found, expected, (size_t)bytes) != 0) return STOW_OK;
    STOW_TRY(STOW_MPI(MPI_Put, desired, bytes, MPI_BYTE, owner, offset, bytes, MPI_BYTE, window));
    return STOW_MPI(MPI_Win_flush, owner, window);
}

stow_status stow_swap_through_mpi(const stow_array *array, int owner, MPI_Aint offset,
                                  const uint64_t *desired, const uint64_t *expected,
                                  uint64_t *found) {
    if (!stow_swaps_need_lock(array)) {
        STOW_TRY(start_swap(array, owner, offset, desired, expected, found));
        return STOW_MPI(MPI_Win_flush, owner, array->access->window);
    }
    STOW_TRY(set_swap_lock(array, owner, true));
    stow_status status = swap_under_lock(array, owner, offset, desired, expected, found);
    stow_status released = set_swap_lock(array, owner, false);
    return status == STOW_OK ? released : status;
}

/* In the component ucx, MPI_Fetch_and_op() adds any 4 or 8 bytes as an integer and ignores fewer.
 * The general call goes the way of MPI_Accumulate(), and so is also atomic with that. */
stow_status stow_add_through_mpi(const stow_array *array, int owner, MPI_Aint offset,
                                 const uint64_t *value, uint64_t *found) {
    MPI_Win window = array->access->window;
    MPI_Datatype type = stow_mpi_type(array->spec.dtype);
    STOW_TRY(array->access->uses_ucx
                 ? STOW_MPI(MPI_Get_accumulate, value, 1, type, found, 1, type, owner, offset, 1,
                            type, MPI_SUM, window)
                 : STOW_MPI(MPI_Fetch_and_op, value, found, type, owner, offset, MPI_SUM, window));
    return STOW_MPI(MPI_Win_flush, owner, window);
}

/* ---- Minima and maxima of uint32 and uint64, which rdma compares as signed. ---- */

typedef struct attempt {
    MPI_Aint offset;
    uint64_t value, expected, found;
} attempt;

static stow_status settle_batch(const stow_runs *runs, attempt *batch, int count) {
    MPI_Win window = runs->request->access->window;
    while (count > 0) {
        const attempt *end = batch + count;
        for (attempt *a = batch; a < end; a++)
            STOW_TRY(start_swap(runs->operation->array, runs->owner, a->offset, &a->value,
                                &a->expected, &a->found));
        STOW_TRY(STOW_MPI(MPI_Win_flush, runs->owner, window));
        count = 0;
        for (const attempt *a = batch; a < end; a++) {
            bool wins =
                runs->operation->op == STOW_OP_MIN ? a->value < a->found : a->value > a->found;
            if (wins && a->found != a->expected)
                batch[count++] = (attempt){a->offset, a->value, .expected = a->found};
        }
    }
    return STOW_OK;
}

/* The first attempt swaps a value for itself, and so only reads the cell. */
stow_status stow_runs_swap_in_extremes(const stow_runs *runs) {
    const int64_t itemsize = runs->operation->array->spec.itemsize;
    const char *next = runs->buffer;
    attempt batch[BATCH];
    int count = 0;
    for (int i = 0; i < runs->count; i++) {
        for (int64_t at = 0; at < runs->lengths[i]; at += itemsize, next += itemsize) {
            uint64_t value = 0;
            stow_copy_item(&value, next, itemsize);
            batch[count++] = (attempt){runs->offsets[i] + (MPI_Aint)at, value, .expected = value};
            if (count < BATCH) continue;
            STOW_TRY(settle_batch(runs, batch, count));
            count = 0;
        }
    }
    return settle_batch(runs, batch, count);
}
