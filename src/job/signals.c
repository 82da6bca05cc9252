#include "job/signals.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stowage/job.h>

enum { SIGNALS = 3 };
static const int caught[SIGNALS] = {SIGUSR1, SIGUSR2, SIGTERM};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int listeners;
static struct sigaction earlier[SIGNALS];
static atomic_int latest, deferred;
static atomic_uint heard;

static void hear(int number) {
    latest = number;
    heard++;
}

static void defer(int number) { deferred = number; }

/* With SA_RESTART, so that the program's own reads and writes do not fail. */
static struct sigaction action_of(void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    return action;
}

void stow_job_defer_signals(void) {
    const struct sigaction action = action_of(defer);
    pthread_mutex_lock(&mutex);
    for (int i = 0; i < SIGNALS; i++)
        if (listeners > 0)
            earlier[i] = action;
        else
            sigaction(caught[i], &action, NULL);
    pthread_mutex_unlock(&mutex);
}

void stow_listener_start(stow_listener *listener) {
    const struct sigaction action = action_of(hear);
    *listener = (stow_listener){true, heard};
    pthread_mutex_lock(&mutex);
    if (listeners++ == 0)
        for (int i = 0; i < SIGNALS; i++) sigaction(caught[i], &action, &earlier[i]);
    const int early = atomic_exchange(&deferred, 0);
    if (early) hear(early);
    pthread_mutex_unlock(&mutex);
}

void stow_listener_stop(stow_listener *listener) {
    if (!listener->is_listening) return;
    listener->is_listening = false;
    pthread_mutex_lock(&mutex);
    if (--listeners == 0)
        for (int i = 0; i < SIGNALS; i++) sigaction(caught[i], &earlier[i], NULL);
    pthread_mutex_unlock(&mutex);
}

int stow_listener_signal(const stow_listener *listener) {
    return listener->is_listening && heard != listener->heard_before ? latest : 0;
}
