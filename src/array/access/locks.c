#include "array/access/locks.h"

/* Adding this much takes many times as long as its lock. */
#define LEAST_BAND_BYTES (16 * STOW_KIB)

void stow_lock_contend(const stow_team *team, stow_lock *lock) {
    int64_t polls = 0;
    do stow_pause(team, &polls);
    while (atomic_load_explicit(&lock->is_held, memory_order_relaxed) || !stow_lock_try(lock));
}

stow_bands stow_bands_over(const stow_view *cells, int axis, stow_lock *locks, int count) {
    stow_bands bands = {locks, axis, 0, cells->start[axis]};
    if (cells->ndim == 0 || !cells->data) return bands;
    int64_t rows = cells->shape[axis], row_bytes = stow_view_count(cells) / rows * cells->itemsize;
    while ((rows - 1) >> bands.shift >= count || row_bytes << bands.shift < LEAST_BAND_BYTES)
        bands.shift++;
    return bands;
}
