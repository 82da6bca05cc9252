#include "job/deadline.h"

#include "core/base/settings.h"
#include "core/base/text.h"
#include "core/os/system.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define LARGEST_DEFAULT_MARGIN 30.0

/* Leaves `seconds` alone if it is not set. "17:30" and "2h" are no moments in 1970. */
static stow_status read_moment(const char *variable, double *seconds) {
    const stow_text text = stow_trimmed(getenv(variable));
    if (text.text[strspn(text.text, "0123456789.")] == '\0')
        return stow_read_duration(variable, seconds);
    return STOW_FAIL(STOW_ERR_ARGUMENT,
                     "%s is \"%s\", but must be seconds since 1970, as `date +%%s` prints",
                     variable, stow_printable(text.text).text);
}

static double seconds_since_1970(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* An end that has passed may have been put off since, or be that of the job that submitted this. */
static double slurm_deadline(void) {
    const char *job = getenv("SLURM_JOB_ID");
    double seconds = 0;
    if (!job || !*job) return INFINITY;
    bool has_end = read_moment("SLURM_JOB_END_TIME", &seconds) == STOW_OK && seconds > 0;
    double left = has_end ? seconds - seconds_since_1970() : INFINITY;
    if ((!has_end || left <= 0) && stow_slurm_time_left(job, &seconds)) left = seconds;
    return stow_seconds() + left;
}

stow_status stow_deadline_find(const stow_job_options *options, double now,
                               stow_job_deadline *deadline) {
    double limit = INFINITY, end = INFINITY, margin = -1;
    STOW_TRY(stow_read_duration("STOW_TIME_LIMIT", &limit));
    STOW_TRY(stow_read_duration("STOW_MARGIN", &margin));
    STOW_TRY(read_moment("STOW_DEADLINE", &end));
    if (options->time_limit > 0) limit = fmin(limit, options->time_limit);
    if (options->margin > 0) margin = options->margin;
    double by_clock = stow_seconds() + end - seconds_since_1970();
    deadline->time = fmin(fmin(now + limit, by_clock), slurm_deadline());
    deadline->margin =
        margin >= 0 ? margin : fmin(fmax(deadline->time - now, 0) / 10, LARGEST_DEFAULT_MARGIN);
    return STOW_OK;
}
