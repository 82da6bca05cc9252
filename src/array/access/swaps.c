/* Compare-and-swap through MPI, and the ways round two faults of Open MPI's one-sided component
 * rdma. That is the component which a team of several nodes on one host gets by default. */
#include "array/access/swaps.h"

#include "array/access/lists.h"

enum { BATCH = 256 };

bool stow_is_rdma_window(MPI_Win window) {
    char name[MPI_MAX_OBJECT_NAME] = "";
    int length = 0;
    MPI_Win_get_name(window, name, &length);
    return strstr(name, "rdma window") == name;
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

stow_status stow_start_swap(const stow_array *array, int owner, MPI_Aint offset,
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

/* ---- Minima and maxima of uint32 and uint64, which the component compares as signed. ---- */

typedef struct attempt {
    MPI_Aint offset;
    uint64_t value, expected, found;
} attempt;

static stow_status settle_batch(const stow_runs *runs, attempt *batch, int count) {
    MPI_Win window = runs->request->access->window;
    while (count > 0) {
        const attempt *end = batch + count;
        for (attempt *a = batch; a < end; a++)
            STOW_TRY(stow_start_swap(runs->operation->array, runs->owner, a->offset, &a->value,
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
