#include "job/deadline.h"

#include "core/system.h"
#include "core/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

#define LARGEST_DEFAULT_MARGIN 30.0

/* Not strtod(), which goes by the locale and takes signs, exponents and "inf". */
static bool read_digits(const char **text, double *number) {
    const char *first = *text;
    for (*number = 0; isdigit((unsigned char)**text); ++*text)
        *number = *number * 10 + (**text - '0');
    return *text > first && *text - first <= 15;
}

static bool skip(const char **text, char mark) {
    bool is_there = **text == mark;
    *text += is_there;
    return is_there;
}

bool stow_read_duration(const char *text, double *seconds) {
    double days = 0, part = 0;
    if (!read_digits(&text, seconds)) return false;
    bool has_days = skip(&text, '-');
    if (has_days) days = *seconds;
    if (has_days && !read_digits(&text, seconds)) return false;
    int colons = 0;
    for (; skip(&text, ':'); colons++) {
        if (!read_digits(&text, &part) || part >= 60) return false;
        *seconds = *seconds * 60 + part;
    }
    if (skip(&text, '.')) {
        const char *first = text;
        if (!read_digits(&text, &part)) return false;
        *seconds += part / pow(10, (double)(text - first));
    }
    *seconds += days * 86400;
    return *text == '\0' && (has_days ? colons == 2 : colons <= 2);
}

/* Leaves `seconds` alone if it is not set. */
static stow_status read_setting(const char *name, const char *form, double *seconds) {
    const char *text = getenv(name);
    if (!text || !*text || stow_read_duration(text, seconds)) return STOW_OK;
    return STOW_FAIL(STOW_ERR_ARGUMENT, "%s is \"%s\", but must be %s", name,
                     stow_printable(text).text, form);
}

static double seconds_since_1970(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double slurm_deadline(void) {
    const char *job = getenv("SLURM_JOB_ID"), *end = getenv("SLURM_JOB_END_TIME");
    double seconds = 0;
    if (!job || !*job) return INFINITY;
    if (end && stow_read_duration(end, &seconds) && seconds > 0)
        return stow_seconds() + seconds - seconds_since_1970();
    return stow_slurm_time_left(job, &seconds) ? stow_seconds() + seconds : INFINITY;
}

stow_status stow_deadline_find(const stow_job_options *options, double now,
                               stow_deadline *deadline) {
    static const char duration[] = "seconds, MM:SS, HH:MM:SS or D-HH:MM:SS";
    double limit = INFINITY, end = INFINITY, margin = -1;
    STOW_TRY(read_setting("STOW_TIME_LIMIT", duration, &limit));
    STOW_TRY(read_setting("STOW_MARGIN", duration, &margin));
    STOW_TRY(read_setting("STOW_DEADLINE", "seconds since 1970, as `date +%s` prints", &end));
    if (options->time_limit > 0) limit = fmin(limit, options->time_limit);
    if (options->margin > 0) margin = options->margin;
    double by_clock = stow_seconds() + end - seconds_since_1970();
    deadline->time = fmin(fmin(now + limit, by_clock), slurm_deadline());
    deadline->margin =
        margin >= 0 ? margin : fmin(fmax(deadline->time - now, 0) / 10, LARGEST_DEFAULT_MARGIN);
    return STOW_OK;
}
