#include "output/progress.h"

#include "base/text.h"

#include <time.h>

#define REFRESH_SECONDS 0.2

static struct {
    bool is_watched, is_showing;
    const char *activity;
    int64_t done, total;
    double due;
} line;

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void progress_allow(bool is_watched) { line.is_watched = is_watched; }

void progress_begin(const char *activity, int64_t total) {
    line.activity = activity;
    line.done = 0;
    line.total = total;
}

void progress_advance(int64_t bytes) {
    line.done += bytes;
    if (!line.is_watched || !line.activity || seconds_now() < line.due) return;
    phrase amount = size_text(line.done);
    if (line.total > 0 && line.done <= line.total)
        extend(&amount, " of %s (%.0f%%)", size_text(line.total).text,
               100.0 * (double)line.done / (double)line.total);
    fprintf(stderr, "\r\033[K%s: %s", line.activity, amount.text);
    line.is_showing = true;
    line.due = seconds_now() + REFRESH_SECONDS;
}

static void advance(void *context, int64_t bytes) {
    (void)context;
    progress_advance(bytes);
}

stow_progress progress_hook(void) { return (stow_progress){.advance = advance}; }

void progress_clear(void) {
    if (line.is_showing) fputs("\r\033[K", stderr);
    line.is_showing = false;
}
