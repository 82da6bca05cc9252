#include "core/os/task.h"

#include <signal.h>
#include <stdio.h>

static void *run(void *argument) {
    stow_task *task = argument;
    task->status = task->work(task->context);
    if (task->status != STOW_OK)
        snprintf(task->message, sizeof task->message, "%s", stow_error_message());
    atomic_store(&task->is_done, true);
    return NULL;
}

/* The thread inherits a full mask, so the program's signal handlers never run on it. */
bool stow_task_start(stow_task *task) {
    if (!task->work) return true;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    task->has_thread = pthread_create(&task->thread, NULL, run, task) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return task->has_thread;
}

stow_status stow_task_finish(stow_task *task) {
    if (task->has_thread) pthread_join(task->thread, NULL);
    task->has_thread = false;
    if (!stow_task_is_done(task)) run(task);
    return task->status == STOW_OK ? STOW_OK : STOW_FAIL(task->status, "%s", task->message);
}
