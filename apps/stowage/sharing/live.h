/* Waiting for a live view and for its snapshots. Each wait gives up once the program is stopping.
 */
#ifndef COMMAND_LIVE_H
#define COMMAND_LIVE_H

#include "cells/selection.h"

#include <stowage/viewer.h>

typedef struct live {
    const char *name;
    stow_shm_options options;
    stow_viewer *viewer; /* the caller closes it */
} live;

/* Fails, naming the live views that there are, if this one does not appear in time. */
bool live_attach(live *view, double seconds);

/* Says nothing. STOW_ERR_TIMEOUT means that the program is stopping. */
stow_status live_snapshot(const live *view, int64_t *step);

/* Until that time of seconds_now(), or until the view is no longer live. */
void live_pause(const live *view, double until);

/* The bounding box of the node's tiles, and how many cells they have. */
bool live_bounds(const live *view, selection *bounds, int64_t *cells);

#endif
