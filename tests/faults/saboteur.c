/* The listening thread must not allocate or use a FILE: a stopped caller may hold their locks. */
#include "faults/saboteur.h"

#include "faults/calls.h"
#include "support/check.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_RULES = 8, POLL_MILLISECONDS = 1, DIRECT_BYTES = 4096 };

typedef struct rule {
    char action[32], call[32], file[256];
    long nth, seen;
} rule;

typedef struct stopped_call {
    struct seccomp_notif request;
    file_call call;
} stopped_call;

static struct {
    pthread_mutex_t mutex; /* over the directory and the rules */
    char directory[PATH_MAX];
    rule rules[MOST_RULES];
    int rule_count;
    int rank, listener, trace;
    sem_t may_listen;
    char gate[PATH_MAX];
    bool is_holding;
    stopped_call held;
} my = {.mutex = PTHREAD_MUTEX_INITIALIZER, .listener = -1};

/* Relative to the directory, or NULL for a file outside it. */
static const char *member_of(const char *path) {
    size_t length = strlen(my.directory);
    if (length == 0 || strncmp(path, my.directory, length) != 0) return NULL;
    return path[length] == '\0' ? "." : path[length] == '/' ? path + length + 1 : NULL;
}

static void log_line(const char *call, const char *file, long result, const char *action) {
    char line[2 * PATH_MAX];
    int length =
        snprintf(line, sizeof line, "%d\t%s\t%s\t%ld\t%s\n", my.rank, call, file, result, action);
    if (write(my.trace, line, (size_t)length) != length) abort();
}

static const char *choose_action(const char *call, const char *file) {
    const char *action = "";
    for (rule *r = my.rules; r < my.rules + my.rule_count; r++) {
        if (fnmatch(r->call, call, 0) != 0 || fnmatch(r->file, file, 0) != 0) continue;
        if ((++r->seen == r->nth || r->nth == 0) && !action[0]) action = r->action;
    }
    return action;
}

/* Gives the result as the kernel does, with errors negative. */
static long perform(const stopped_call *stopped, const char *action) {
    struct seccomp_data call = stopped->request.data;
    const char *error = strchr(action, '=');
    __u64 *a = call.args;
    bool is_skipped = strncmp(action, "fail=", 5) == 0 && call.nr != SYS_close; /* as in Linux */
    __u64 unit = strstr(stopped->call.name, "-direct") ? DIRECT_BYTES : 1;
    if (strcmp(action, "short") == 0 && a[2] >= 2 * unit) a[2] = a[2] / 2 / unit * unit;
    long result = is_skipped ? 0 : syscall(call.nr, a[0], a[1], a[2], a[3], a[4], a[5]);
    return error ? -strtol(error + 1, NULL, 10) : result == -1 ? -errno : result;
}

static void respond(struct seccomp_notif_resp response) {
    if (ioctl(my.listener, SECCOMP_IOCTL_NOTIF_SEND, &response) != 0 && errno != ENOENT) abort();
}

static void finish(const stopped_call *stopped, const char *action) {
    long result = perform(stopped, action);
    const char *file = member_of(stopped->call.path);
    log_line(stopped->call.name, file ? file : stopped->call.path, result, action);
    respond((struct seccomp_notif_resp){
        .id = stopped->request.id, .val = result, .error = result < 0 ? (int)result : 0});
}

static void handle(stopped_call *stopped) {
    describe_call(&stopped->request.data, &stopped->call);
    const char *file = member_of(stopped->call.path);
    const char *action = file ? choose_action(stopped->call.name, file) : NULL;
    if (!action) {
        respond((struct seccomp_notif_resp){.id = stopped->request.id,
                                            .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE});
    } else if (strcmp(action, "kill") == 0) {
        log_line(stopped->call.name, file, -EINTR, action);
        kill(getpid(), SIGKILL);
    } else if (strcmp(action, "hold") == 0) {
        my.held = *stopped;
        my.is_holding = true;
        close(creat(my.gate, 0666));
    } else {
        finish(stopped, action);
    }
}

static void *listen_for_calls(void *unused) {
    sem_wait(&my.may_listen);
    struct pollfd listener = {.fd = my.listener, .events = POLLIN};
    stopped_call stopped;
    while (my.listener >= 0 && !(listener.revents & POLLHUP)) {
        poll(&listener, 1, my.is_holding ? POLL_MILLISECONDS : -1);
        stopped.request = (struct seccomp_notif){0};
        pthread_mutex_lock(&my.mutex);
        if (listener.revents & POLLIN &&
            ioctl(my.listener, SECCOMP_IOCTL_NOTIF_RECV, &stopped.request) == 0)
            handle(&stopped);
        if (my.is_holding && access(my.gate, F_OK) != 0) {
            my.is_holding = false;
            finish(&my.held, "hold");
        }
        pthread_mutex_unlock(&my.mutex);
    }
    return unused;
}

bool saboteur_start(const char *office, int rank) {
    if (my.listener >= 0) return true;
    char trace[PATH_MAX];
    snprintf(trace, sizeof trace, "%s/trace", office);
    snprintf(my.gate, sizeof my.gate, "%s/held.%d", office, rank);
    my.rank = rank;
    my.trace = open(trace, O_WRONLY | O_CREAT | O_APPEND, 0666);
    assert_that(my.trace >= 0, "cannot create %s", trace);

    pthread_t thread; /* started first, so that its own calls are not trapped */
    sem_init(&my.may_listen, 0, 0);
    assert_int_equal(pthread_create(&thread, NULL, listen_for_calls, NULL), 0);
    pthread_detach(thread);
    my.listener = trap_file_calls();
    sem_post(&my.may_listen);
    return my.listener >= 0;
}

static rule parse_rule(const char *text) {
    rule parsed = {0};
    int used = 0;
    assert_that(
        sscanf(text, "%31s %31s %255s %n", parsed.action, parsed.call, parsed.file, &used) == 3,
        "\"%s\" is not a rule", text);
    parsed.nth = strtol(text + used, NULL, 10);
    return parsed;
}

void saboteur_aim(const char *directory, char *const *rules, int count) {
    rule parsed[MOST_RULES] = {0};
    assert_true(count <= MOST_RULES);
    for (int i = 0; i < count; i++) parsed[i] = parse_rule(rules[i]);
    pthread_mutex_lock(&my.mutex);
    snprintf(my.directory, sizeof my.directory, "%s", directory);
    memcpy(my.rules, parsed, sizeof parsed);
    my.rule_count = count;
    pthread_mutex_unlock(&my.mutex);
}

void saboteur_note(const char *event) {
    if (my.listener >= 0) log_line(event, "", 0, "");
}
