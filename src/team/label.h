/* What the messages of checked mode and of the watchdog call a handle. */
#ifndef STOW_TEAM_LABEL_H
#define STOW_TEAM_LABEL_H

#include "core/base/error.h"

typedef struct stow_handle_label {
    const char *kind;  /* such as "array" */
    uint64_t serial;   /* the same on every rank */
    int rank;          /* this one */
    bool is_destroyed; /* set in checked mode only */
    char text[160];    /* likewise */
} stow_handle_label;

/* Ends the job. */
_Noreturn void stow_refuse_destroyed(const char *call, const stow_handle_label *label);

static inline void stow_check_alive(const char *call, const stow_handle_label *label) {
    if (label && label->is_destroyed) stow_refuse_destroyed(call, label);
}

/* For any handle with a member `label`, or NULL. */
#define STOW_LABEL_OF(handle) ((handle) ? &(handle)->label : NULL)
#define STOW_CHECK_ALIVE(handle) stow_check_alive(__func__, STOW_LABEL_OF(handle))

/* Frees the handle that has this label. In checked mode it first keeps it for a while, marked as
 * destroyed, so that a later use is noticed. Thread-safe. */
void stow_retire(void *handle, stow_handle_label *label);

#endif
