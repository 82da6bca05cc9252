/* Telling a GPU's memory, which the host cannot read, from the host's own. CUDA's driver is asked
 * only if the process has loaded it already, since without it there is no such memory. */
#ifndef STOW_CORE_POINTERS_H
#define STOW_CORE_POINTERS_H

#include "core/error.h"

typedef enum stow_pointer_kind {
    STOW_POINTS_TO_HOST,    /* pinned or not */
    STOW_POINTS_TO_MANAGED, /* which both the host and a GPU can read */
    STOW_POINTS_TO_DEVICE
} stow_pointer_kind;

typedef struct stow_pointer_info {
    stow_pointer_kind kind;
    int ordinal; /* of the CUDA device, unless it is the host's memory */
} stow_pointer_info;

/* Thread-safe. */
stow_pointer_info stow_examine_pointer(const void *pointer);

#endif
