/* Work that runs on a thread of its own or, if it was never started, when its result is wanted. */
#ifndef STOW_CORE_OS_TASK_H
#define STOW_CORE_OS_TASK_H

#include "core/base/error.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct stow_task {
    stow_status (*work)(void *context); /* NULL: there is nothing to do */
    void *context;
    bool has_thread;
    pthread_t thread;
    atomic_bool is_done;
    stow_status status; /* once it is done */
    char message[STOW_MESSAGE_BYTES];
} stow_task;

/* False if there is work, but no thread could be had. */
bool stow_task_start(stow_task *task);

static inline bool stow_task_is_done(stow_task *task) {
    return !task->work || atomic_load(&task->is_done);
}

/* Gives its status and its message, as often as it is asked. */
stow_status stow_task_finish(stow_task *task);

#endif
