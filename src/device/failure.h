/* A driver's failure that only this process has seen. Its arrays may then hold anything, and so may
 * those that it exchanges cells with, whichever teams they belong to. So the process keeps one
 * record, which each team consults before a commit. */
#ifndef STOW_DEVICE_FAILURE_H
#define STOW_DEVICE_FAILURE_H

#include "core/base/error.h"

/* Records `status`, with the present message, unless it is STOW_OK. Returns it. */
stow_status stow_keep_failure(stow_status status);

/* The same, unless the call was refused, and so did no harm. */
static inline stow_status stow_keep_device_failure(stow_status status) {
    const bool may_harm = status == STOW_ERR_DEVICE || status == STOW_ERR_MEMORY;
    return may_harm ? stow_keep_failure(status) : status;
}

int64_t stow_failure_count(void);

/* Gives the first failure after so many, with its message; STOW_OK if there is none. */
stow_status stow_failure_after(int64_t count);

#endif
