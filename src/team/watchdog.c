#include "team/watchdog.h"

#include "core/base/settings.h"
#include "core/os/task.h"
#include "team/call.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#define VARIABLE "STOW_WATCHDOG"
#define SHORTEST_NAP 0.025 /* seconds; longer than a tick of the coarse clock */

enum { DEFAULT_SECONDS = 300, LOOKS_PER_LIMIT = 16, MOST_NAMED_RANKS = 8 };

struct stow_watch {
    int rank, size;
    double limit;
    _Atomic uint64_t marks; /* odd during a wait */
    /* The call that waits. These texts are static, so they outlive it. */
    const char *_Atomic name, *_Atomic kind;
    _Atomic uint64_t serial;
    double polling_since;    /* infinite once the rank has spoken */
    uint64_t marks_seen;     /* by the thread, */
    double marks_seen_since; /* with the same rule */
    LIST_ENTRY(stow_watch) list;
};

/* One thread serves all teams, and lives while there is one. `lifetime` is held to start or stop
 * it, and `mutex` for the list. A forked child has no thread, and may have inherited them locked.
 */
static struct {
    pthread_mutex_t lifetime, mutex;
    pthread_cond_t news;
    LIST_HEAD(, stow_watch) watches;
    stow_task task;
    bool must_stop;
    _Atomic pid_t process;
} dog = {.lifetime = PTHREAD_MUTEX_INITIALIZER, .mutex = PTHREAD_MUTEX_INITIALIZER};

/* The same scale as CLOCK_MONOTONIC, a few milliseconds behind, and cheaper for a rank that polls.
 */
static double coarse_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void note_call(stow_watch *watch) {
    const stow_call *call = stow_current_call();
    const stow_handle_label *label = call->first;
    atomic_store_explicit(&watch->name, call->name, memory_order_relaxed);
    atomic_store_explicit(&watch->kind, label ? label->kind : NULL, memory_order_relaxed);
    atomic_store_explicit(&watch->serial, label ? label->serial : 0, memory_order_relaxed);
}

/* Not through stdio, whose lock the waiting thread or a fork might hold. */
static void speak(const stow_watch *watch, const char *whom) {
    char handle[64] = "", other[32], line[512];
    const char *kind = watch->kind;
    if (kind) snprintf(handle, sizeof handle, " on %s %" PRIu64, kind, (uint64_t)watch->serial);
    snprintf(other, sizeof other, "rank %d", 1 - watch->rank);
    if (!*whom) whom = watch->size == 2 ? other : "other ranks";
    snprintf(line, sizeof line, "stowage: rank %d of %d has waited %g s in %s%s for %s\n",
             watch->rank, watch->size, watch->limit, (const char *)watch->name, handle, whom);
    const ssize_t unreportable = write(STDERR_FILENO, line, strlen(line));
    (void)unreportable;
}

static void look_at(stow_watch *watch, double now) {
    const uint64_t marks = watch->marks;
    if (marks != watch->marks_seen) {
        watch->marks_seen = marks;
        watch->marks_seen_since = now;
    } else if (marks % 2 == 1 && now - watch->marks_seen_since >= watch->limit) {
        watch->marks_seen_since = INFINITY;
        speak(watch, "");
    }
}

static stow_status keep_watch(void *unused) {
    (void)unused;
    pthread_mutex_lock(&dog.mutex);
    while (!dog.must_stop) {
        double now = coarse_seconds(), limit = DEFAULT_SECONDS;
        for (stow_watch *watch = LIST_FIRST(&dog.watches); watch; watch = LIST_NEXT(watch, list)) {
            look_at(watch, now);
            limit = fmin(limit, watch->limit);
        }
        double whole = 0, part = modf(now + fmax(limit / LOOKS_PER_LIMIT, SHORTEST_NAP), &whole);
        const struct timespec until = {.tv_sec = (time_t)whole, .tv_nsec = (long)(1e9 * part)};
        pthread_cond_timedwait(&dog.news, &dog.mutex, &until);
    }
    pthread_mutex_unlock(&dog.mutex);
    return STOW_OK;
}

/* Without a thread, only the waits that poll are watched. */
static void start_thread(void) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&dog.news, &attributes);
    pthread_condattr_destroy(&attributes);
    dog.must_stop = false;
    dog.task = (stow_task){.work = keep_watch};
    if (stow_task_start(&dog.task)) dog.process = getpid();
}

static void stop_thread(void) {
    if (!dog.process) return;
    pthread_mutex_lock(&dog.mutex);
    dog.must_stop = true;
    pthread_cond_signal(&dog.news);
    pthread_mutex_unlock(&dog.mutex);
    (void)stow_task_finish(&dog.task);
    pthread_cond_destroy(&dog.news);
    dog.process = 0;
}

static bool is_forked(void) { return dog.process && dog.process != getpid(); }

/* After dlclose() the thread would wake in code that is gone. A signal's handler may call exit()
 * while the lock is held. */
__attribute__((destructor)) static void unload(void) {
    if (is_forked() || pthread_mutex_trylock(&dog.lifetime) != 0) return;
    stop_thread();
    pthread_mutex_unlock(&dog.lifetime);
}

static stow_status read_limit(double *limit) {
    *limit = DEFAULT_SECONDS;
    const stow_status status = stow_read_duration(VARIABLE, limit);
    bool is_on = true;
    if (status == STOW_OK) return status;
    if (stow_read_switch(VARIABLE, &is_on) != STOW_OK)
        return stow_read_duration(VARIABLE, limit); /* for its message */
    if (!is_on) *limit = 0;
    return STOW_OK;
}

stow_status stow_watchdog_start(stow_team *team) {
    double limit = 0;
    STOW_TRY(read_limit(&limit));
    if (limit == 0 || team->size == 1 || is_forked()) return STOW_OK;
    stow_watch *watch = team->watch = calloc(1, sizeof *watch);
    if (!watch) return STOW_NO_MEMORY();
    watch->rank = team->rank;
    watch->size = team->size;
    watch->limit = limit;
    team->is_watched = true;
    pthread_mutex_lock(&dog.lifetime);
    pthread_mutex_lock(&dog.mutex);
    LIST_INSERT_HEAD(&dog.watches, watch, list);
    if (dog.process) pthread_cond_signal(&dog.news);
    pthread_mutex_unlock(&dog.mutex);
    if (!dog.process) start_thread();
    pthread_mutex_unlock(&dog.lifetime);
    return STOW_OK;
}

void stow_watchdog_stop(stow_team *team) {
    if (!team->watch || is_forked()) return;
    pthread_mutex_lock(&dog.lifetime);
    pthread_mutex_lock(&dog.mutex);
    LIST_REMOVE(team->watch, list);
    pthread_mutex_unlock(&dog.mutex);
    if (LIST_EMPTY(&dog.watches)) stop_thread();
    pthread_mutex_unlock(&dog.lifetime);
    free(team->watch);
    team->watch = NULL;
}

static uint64_t own_marks(const stow_watch *watch) {
    return atomic_load_explicit(&watch->marks, memory_order_relaxed);
}

stow_watch *stow_watch_enter(stow_watch *watch) {
    if (own_marks(watch) % 2 == 1) return NULL;
    note_call(watch);
    atomic_store_explicit(&watch->marks, own_marks(watch) + 1, memory_order_release);
    return watch;
}

void stow_watch_leave(stow_watch *watch) {
    atomic_store_explicit(&watch->marks, own_marks(watch) + 1, memory_order_release);
}

bool stow_watch_is_overdue(stow_watch *watch, bool is_new_wait) {
    const double now = coarse_seconds();
    if (is_new_wait) watch->polling_since = now;
    if (own_marks(watch) % 2 == 1 || now - watch->polling_since < watch->limit) return false;
    watch->polling_since = INFINITY;
    return true;
}

void stow_watch_speak(stow_watch *watch, const char *whom) {
    note_call(watch);
    speak(watch, whom);
}

stow_text stow_ranks_text(stow_ints *ranks) {
    stow_text out = {""};
    stow_ints_make_set(ranks);
    int used = 0;
    for (int i = 0; i < ranks->count && i < MOST_NAMED_RANKS; i++) {
        const char *first = ranks->count == 1 ? "rank " : "ranks ";
        const char *later = i == ranks->count - 1 ? " and " : ", ";
        used += snprintf(out.text + used, sizeof out.text - (size_t)used, "%s%d",
                         i == 0 ? first : later, ranks->items[i]);
    }
    if (ranks->count > MOST_NAMED_RANKS)
        snprintf(out.text + used, sizeof out.text - (size_t)used, " and %" PRId64 " more",
                 ranks->count - MOST_NAMED_RANKS);
    return out;
}
