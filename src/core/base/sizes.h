/* Arithmetic on counts of bytes and elements. */
#ifndef STOW_CORE_BASE_SIZES_H
#define STOW_CORE_BASE_SIZES_H

#include <stdint.h>

#define STOW_KIB ((int64_t)1 << 10)
#define STOW_MIB ((int64_t)1 << 20)
#define STOW_GIB ((int64_t)1 << 30)

/* No array, tile or stride may be larger, so that sums of a few such sizes cannot overflow. */
#define STOW_MAX_BYTES ((int64_t)1 << 58)

static inline int64_t stow_min64(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t stow_max64(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t stow_abs64(int64_t a) { return a < 0 ? -a : a; }
static inline int64_t stow_divide_up(int64_t a, int64_t unit) { return (a + unit - 1) / unit; }
static inline int64_t stow_round_up(int64_t a, int64_t unit) {
    return stow_divide_up(a, unit) * unit;
}

#endif
