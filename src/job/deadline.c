#include "job/deadline.h"

#include "core/base/settings.h"
#include "core/base/text.h"
#include "core/os/system.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define LARGEST_DEFAULT_MARGIN 30.0
#define EARLIEST_DEADLINE 1e9 /* in 2001 */
#define LATEST_DEADLINE 1e10  /* in 2286 */

/* As `date +%s` prints them. "17:30" and "2h" are no moments in 1970. */
static bool read_seconds(const char *text, double *moment) {
    return text[strspn(text, "0123456789.")] == '\0' &&
           stow_duration_parse("the time", text, moment) == STOW_OK;
}

/* ISO 8601, to the minute or the second. With no zone it is local time, as for Slurm's --deadline.
 */
static bool read_date(const char *text, double *moment) {
    struct tm given = {.tm_isdst = -1};
    const char *at = strptime(text, "%Y-%m-%d", &given);
    if (at) at = *at && strchr("Tt ", *at) ? strptime(at + 1, "%H:%M", &given) : NULL;
    if (at && *at == ':') at = strptime(at + 1, "%S", &given);
    const bool has_zone = at && *at;
    if (has_zone) at = strptime(strcmp(at, "z") == 0 ? "Z" : at, "%z", &given);
    if (!at || *at) return false;
    struct tm found = given;
    *moment = (double)(has_zone ? timegm(&found) - given.tm_gmtoff : mktime(&found));
    return found.tm_mday == given.tm_mday && found.tm_hour == given.tm_hour; /* not 30 February */
}

/* Leaves `moment` alone if it is not set. A number out of range is a slip, such as 1700 for five
 * o'clock or milliseconds for seconds, which would stop the job at once or never. */
static stow_status read_deadline(double *moment) {
    const stow_text given = stow_trimmed(getenv("STOW_DEADLINE"));
    if (!*given.text || read_date(given.text, moment)) return STOW_OK;
    const bool is_number = read_seconds(given.text, moment);
    if (is_number && *moment >= EARLIEST_DEADLINE && *moment < LATEST_DEADLINE) return STOW_OK;
    return STOW_FAIL(STOW_ERR_ARGUMENT,
                     "STOW_DEADLINE is \"%s\", %s: give a date and a time, such as "
                     "2027-03-01T17:00, or what `date -d 17:00 +%%s` prints. For a duration there "
                     "is STOW_TIME_LIMIT",
                     stow_printable(given.text).text,
                     !is_number                    ? "which names no one moment"
                     : *moment < EARLIEST_DEADLINE ? "which as seconds since 1970 is decades ago"
                                                   : "which as seconds since 1970 is ages away");
}

static double seconds_since_1970(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* An end that has passed may have been put off since, or be that of the job that submitted this. */
static double slurm_deadline(bool is_the_only_one) {
    const char *job = getenv("SLURM_JOB_ID"), *end = getenv("SLURM_JOB_END_TIME");
    double seconds = 0;
    if (!job || !*job) return INFINITY;
    bool has_end = end && read_seconds(end, &seconds) && seconds > 0;
    double left = has_end ? seconds - seconds_since_1970() : INFINITY;
    if ((!has_end || left <= 0) && stow_slurm_time_left(job, &seconds))
        left = seconds;
    else if (!has_end && is_the_only_one)
        fprintf(stderr,
                "stowage: warning: squeue did not give the time limit of Slurm job %s, so this run "
                "has no deadline; launch it with stowage-run, or set STOW_TIME_LIMIT\n",
                stow_printable(job).text);
    return stow_seconds() + left;
}

static double slurm_limit(void) {
    const char *start = getenv("SLURM_JOB_START_TIME"), *end = getenv("SLURM_JOB_END_TIME");
    double from = 0, to = 0;
    bool is_known = stow_setting("SLURM_JOB_ID") && start && end && read_seconds(start, &from) &&
                    read_seconds(end, &to) && to > from;
    return is_known ? to - from : INFINITY;
}

stow_status stow_deadline_find(const stow_job_options *options, double now,
                               stow_job_deadline *deadline) {
    double limit = INFINITY, end = INFINITY, margin = -1;
    STOW_TRY(stow_read_duration("STOW_TIME_LIMIT", &limit));
    STOW_TRY(stow_read_duration("STOW_MARGIN", &margin));
    STOW_TRY(read_deadline(&end));
    if (options->time_limit > 0) limit = fmin(limit, options->time_limit);
    if (options->margin > 0) margin = options->margin;
    double by_clock = stow_seconds() + end - seconds_since_1970();
    const double own = fmin(now + limit, by_clock);
    deadline->time = fmin(own, slurm_deadline(isinf(own)));
    deadline->best_time = fmax(deadline->time, fmin(own, now + slurm_limit()));
    deadline->margin =
        margin >= 0 ? margin : fmin(fmax(deadline->time - now, 0) / 10, LARGEST_DEFAULT_MARGIN);
    return STOW_OK;
}
