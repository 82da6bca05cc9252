/* What makes updates atomic on a team of one node: a lock for each band of a tile's rows. Under a
 * lock a box is added with vector instructions, and one element costs no more than an atomic one.
 * Whoever holds several has taken them upwards, in one tile. */
#ifndef STOW_ARRAY_ACCESS_LOCKS_H
#define STOW_ARRAY_ACCESS_LOCKS_H

#include "team/wait.h"

enum { STOW_LOCKS_PER_RANK = 32 };

typedef struct stow_lock {
    _Alignas(64) atomic_bool is_held;
} stow_lock;

typedef struct stow_bands {
    stow_lock *locks;
    int axis, shift; /* a band has 2^shift rows */
    int64_t first_row;
} stow_bands;

static inline stow_lock *stow_lock_of(const stow_bands *bands, int64_t row) {
    return bands->locks + ((row - bands->first_row) >> bands->shift);
}

void stow_lock_contend(const stow_team *team, stow_lock *lock);

static inline bool stow_lock_try(stow_lock *lock) {
    return !atomic_exchange_explicit(&lock->is_held, true, memory_order_acquire);
}

static inline void stow_lock_take(const stow_team *team, stow_lock *lock) {
    if (!stow_lock_try(lock)) stow_lock_contend(team, lock);
}

static inline void stow_lock_give(stow_lock *lock) {
    atomic_store_explicit(&lock->is_held, false, memory_order_release);
}

/* Shares `count` locks among the rows of a tile. */
stow_bands stow_bands_over(const stow_view *cells, int axis, stow_lock *locks, int count);

#endif
