/* The signals that ask a job to stop. Handlers belong to the process, so its jobs share them. */
#ifndef STOW_JOB_SIGNALS_H
#define STOW_JOB_SIGNALS_H

#include <stdbool.h>

typedef struct stow_listener {
    bool is_listening;
    unsigned heard_before;
} stow_listener;

void stow_listener_start(stow_listener *listener);
void stow_listener_stop(stow_listener *listener);

/* The latest signal since it started, or 0. */
int stow_listener_signal(const stow_listener *listener);

#endif
