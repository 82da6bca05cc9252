/* Telling a GPU's memory, which the host cannot read, from the host's own. CUDA's driver is asked
 * only if the process has loaded it already, since without it there is no such memory. */
#ifndef STOW_CORE_OS_POINTERS_H
#define STOW_CORE_OS_POINTERS_H

#include "core/base/cpu.h"
#include "core/base/error.h"

#include <stdatomic.h>

typedef enum stow_pointer_kind {
    STOW_POINTS_TO_HOST,    /* pinned or not */
    STOW_POINTS_TO_MANAGED, /* which both the host and a GPU can read */
    STOW_POINTS_TO_DEVICE
} stow_pointer_kind;

typedef struct stow_pointer_info {
    stow_pointer_kind kind;
    int ordinal; /* of the CUDA device, unless it is the host's memory */
} stow_pointer_info;

/* Always asks the driver. Thread-safe, as is all that follows. */
stow_pointer_info stow_examine_pointer(const void *pointer);

/* Asking takes longer than a small access does, so a direct-mapped table remembers the regions in
 * which the host could read an address. CUDA reserves addresses in whole regions, so none is shared
 * with ordinary memory. An entry goes stale if its region is unmapped and then given to a device,
 * and stays so until a large access or stow_examine_pointer() looks there. */
enum { STOW_REGION_BITS = 21, STOW_HOST_REGIONS = 4096 };

extern __attribute__((visibility("hidden"))) _Atomic uintptr_t stow_host_regions[STOW_HOST_REGIONS];

STOW_INLINE uintptr_t stow_region_of(const void *pointer) {
    return (uintptr_t)pointer >> STOW_REGION_BITS;
}

/* For quick paths, which call nothing. False means that stow_check_host_memory() must decide. */
STOW_INLINE bool stow_is_in_host_region(const void *pointer) {
    const uintptr_t region = stow_region_of(pointer);
    return atomic_load_explicit(&stow_host_regions[region % STOW_HOST_REGIONS],
                                memory_order_relaxed) == region;
}

STOW_INLINE bool stow_needs_no_asking(const void *pointer, int64_t bytes) {
    return bytes < STOW_LONG_BYTES && stow_is_in_host_region(pointer);
}

/* stow_check_host_memory() without the table, for a pointer that is kept and used later. */
stow_status stow_check_pointer_afresh(const void *pointer, const char *what);

/* Refuses a CUDA device's memory, of which the host is about to read or write `bytes`. `what` is a
 * singular subject, such as "the value". NULL passes, and so does any pointer to no bytes. */
STOW_INLINE stow_status stow_check_host_memory(const void *pointer, int64_t bytes,
                                               const char *what) {
    if (stow_needs_no_asking(pointer, bytes) || bytes == 0) return STOW_OK;
    return stow_check_pointer_afresh(pointer, what);
}

/* The same for a list of numbers, whose `count` may be too large to multiply. */
STOW_INLINE stow_status stow_check_host_list(const void *list, int64_t count, const char *what) {
    const int64_t counted = count < STOW_LONG_BYTES ? count : STOW_LONG_BYTES;
    return stow_check_host_memory(list, counted * (int64_t)sizeof(int64_t), what);
}

#endif
