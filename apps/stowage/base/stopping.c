#include "base/stopping.h"

#include <signal.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 1 };

static volatile sig_atomic_t noted;

static void note_signal(int number) {
    if (noted) return;
    noted = number;
    alarm(PATIENCE_SECONDS);
}

/* The alarm interrupts writes that nobody reads, which would put off the end for ever. */
static void ring_again(int number) {
    if (!noted) noted = number;
    alarm(PATIENCE_SECONDS);
}

void defer_stopping(void) {
    static const int stops[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};
    struct sigaction before, action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ring_again}, NULL);
    for (size_t i = 0; i < sizeof stops / sizeof *stops; i++)
        if (sigaction(stops[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(stops[i], &action, NULL);
}

bool is_stopping(void) { return noted != 0; }

void stop_if_asked(void) {
    if (!noted) return;
    signal(noted, SIG_DFL);
    raise(noted);
}
