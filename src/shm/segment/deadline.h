/* Timeouts, and waiting by polling. */
#ifndef STOW_SHM_SEGMENT_DEADLINE_H
#define STOW_SHM_SEGMENT_DEADLINE_H

#include "core/os/system.h"

typedef struct stow_deadline {
    double began, ends;
} stow_deadline;

stow_status stow_check_timeout(double timeout);

stow_deadline stow_deadline_after(double timeout);

/* Sleeps a little, longer as the wait goes on. False, without sleeping, once the time is up. */
bool stow_nap(const stow_deadline *deadline);

#endif
