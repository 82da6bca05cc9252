/* A progress line on stderr, for a person at a terminal; logs never see it. */
#ifndef HEAT_PROGRESS_H
#define HEAT_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct progress {
    bool is_watched, is_showing;
    int64_t first_step, last_step;
    double started, shown;
} progress;

progress progress_start(bool speaks, int64_t first_step, int64_t last_step);
void progress_show(progress *p, int64_t step);
void progress_clear(progress *p);

#endif
