/* A ghost update and a sum of a small array on a team's devices. */
#ifndef DOCTOR_TRIAL_H
#define DOCTOR_TRIAL_H

#include "base/text.h"

#include <stowage/on_devices.h>

/* As this rank saw it. */
typedef struct trial {
    phrase trouble; /* the first; "" if all went well */
    stow_traffic traffic;
    bool is_cuda;
} trial;

/* Collective over the team, which is NULL for a process on its own. */
trial try_devices(stow_team *team);

#endif
