#include "job/deadline.h"

#include "core/base/text.h"
#include "core/os/system.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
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

/* "17:30" is no moment in 1970. */
static bool read_moment(const char *text, double *seconds) {
    return !strchr(text, ':') && stow_read_duration(text, seconds);
}

/* Leaves `seconds` alone if it is not set. */
static stow_status read_setting(const char *name, bool (*read)(const char *, double *),
                                double *seconds) {
    const char *text = getenv(name);
    if (!text || !*text || read(text, seconds)) return STOW_OK;
    const char *form = read == read_moment ? "seconds since 1970, as `date +%s` prints"
                                           : "seconds, MM:SS, HH:MM:SS or D-HH:MM:SS";
    return STOW_FAIL(STOW_ERR_ARGUMENT, "%s is \"%s\", but must be %s", name,
                     stow_printable(text).text, form);
}

static double seconds_since_1970(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* An end that has passed may have been put off since, or be that of the job that submitted this. */
static double slurm_deadline(void) {
    const char *job = getenv("SLURM_JOB_ID"), *end = getenv("SLURM_JOB_END_TIME");
    double seconds = 0;
    if (!job || !*job) return INFINITY;
    bool has_end = end && read_moment(end, &seconds) && seconds > 0;
    double left = has_end ? seconds - seconds_since_1970() : INFINITY;
    if ((!has_end || left <= 0) && stow_slurm_time_left(job, &seconds)) left = seconds;
    return stow_seconds() + left;
}

stow_status stow_deadline_find(const stow_job_options *options, double now,
                               stow_job_deadline *deadline) {
    double limit = INFINITY, end = INFINITY, margin = -1;
    STOW_TRY(read_setting("STOW_TIME_LIMIT", stow_read_duration, &limit));
    STOW_TRY(read_setting("STOW_MARGIN", stow_read_duration, &margin));
    STOW_TRY(read_setting("STOW_DEADLINE", read_moment, &end));
    if (options->time_limit > 0) limit = fmin(limit, options->time_limit);
    if (options->margin > 0) margin = options->margin;
    double by_clock = stow_seconds() + end - seconds_since_1970();
    deadline->time = fmin(fmin(now + limit, by_clock), slurm_deadline());
    deadline->margin =
        margin >= 0 ? margin : fmin(fmax(deadline->time - now, 0) / 10, LARGEST_DEFAULT_MARGIN);
    return STOW_OK;
}
