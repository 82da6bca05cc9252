#include "job/clock.h"

#include <dlfcn.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { MOST_THREADS = 64 };

static _Atomic double origin, now, date, releases[MOST_THREADS];
static _Atomic int threads_held, threads_seen;
static double jump, tick;

void start_clock(double new_origin) {
    origin = new_origin;
    now = date = jump = tick = 0;
    threads_held = threads_seen = 0;
}

double elapsed(void) { return now; }

void pass(double seconds) { now = now + seconds; }

void pass_in_next_call(double seconds) { jump = seconds; }

void pass_at_each_reading(double seconds) { tick = seconds; }

void hold_next_thread_until(double end) { releases[threads_held++ % MOST_THREADS] = end; }

void set_date(double new_date) { date = new_date; }

static bool is_in_library(const void *code) {
    Dl_info place;
    return dladdr(code, &place) && strstr(place.dli_fname, "/libstowage.");
}

static double take_reading(void) {
    static _Thread_local double end;
    const double reading = now;
    if (syscall(SYS_gettid) != getpid()) {
        if (end == 0) end = releases[threads_seen++ % MOST_THREADS];
        while (now < end) usleep(200);
        return origin + end;
    }
    pass(jump + tick);
    jump = 0;
    return origin + reading;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *time) {
    bool is_made_up = clock == CLOCK_MONOTONIC || (clock == CLOCK_REALTIME && date > 0);
    if (!is_made_up || !is_in_library(__builtin_return_address(0)))
        return (int)syscall(SYS_clock_gettime, clock, time);
    double whole = 0, part = modf(clock == CLOCK_REALTIME ? date : take_reading(), &whole);
    *time = (struct timespec){.tv_sec = (time_t)whole, .tv_nsec = (long)(1e9 * part)};
    return 0;
}
