/* usage: puppet OFFICE CELLS alone|mpi
 *
 * Runs the simulation as puppets.py orders. Each rank has its own connection to OFFICE/socket, and
 * between orders it sleeps there, outside MPI and the library. An order is words between tabs. The
 * answer is a status, a space, and the error's message or what the order has to tell. */
#include "faults/calls.h"
#include "faults/saboteur.h"
#include "faults/simulation.h"
#include "support/check.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MOST_WORDS = 16, TEXT_BYTES = 2 * PATH_MAX };

static simulation run;
static const char *office;
static int connection;
static char *words[MOST_WORDS], told[TEXT_BYTES];
static int word_count;
static stow_mapping *mapping;

static int64_t number(int word) { return strtoll(words[word], NULL, 10); }

static bool has_word(const char *word) {
    for (int i = 1; i < word_count; i++)
        if (strcmp(words[i], word) == 0) return true;
    return false;
}

static stow_status tell(const char *key, uint64_t value) {
    size_t used = strlen(told);
    snprintf(told + used, sizeof told - used, "%s=%" PRIu64 " ", key, value);
    return STOW_OK;
}

/* watch DIRECTORY RULE... */
static stow_status obey_watch(void) {
    bool is_watching = saboteur_start(office, stow_team_rank(run.team));
    saboteur_aim(words[1], words + 2, word_count - 2);
    return tell("watching", is_watching);
}

/* skip [syncs] [sleeps] */
static stow_status obey_skip(void) {
    if (has_word("syncs")) skip_syncs();
    if (has_word("sleeps")) skip_sleeps();
    return STOW_OK;
}

/* open SHELF KEEP GENERATION [read_only] [local]: the local directory is "local" in the shelf,
 * where the saboteur sees it */
static stow_status obey_open(void) {
    stow_shelf_options options = {
        .keep = number(2), .generation = number(3), .read_only = has_word("read_only")};
    char local[TEXT_BYTES];
    snprintf(local, sizeof local, "%s/local", words[1]);
    if (has_word("local")) options.local = local;
    return stow_shelf_open(run.team, words[1], &options, &run.shelf);
}

static stow_status obey_restore(void) {
    stow_status status = simulation_restore(&run);
    if (status != STOW_OK) return status;
    tell("step", run.step);
    tell("field", digest_of(stow_array_local(run.arrays[FIELD])));
    tell("mesh", digest_of(stow_array_local(run.arrays[MESH])));
    return tell("table", digest_of(stow_array_local(run.arrays[TABLE])));
}

static stow_status obey_advance(void) {
    simulation_advance(&run);
    return STOW_OK;
}

/* commit [background] [local] [pinned] [spoil] [leave]: it waits for the commit, unless told to
 * leave it */
static stow_status obey_commit(void) {
    stow_commit_options options = {.asynchronous = has_word("background"),
                                   .pinned = has_word("pinned"),
                                   .local = has_word("local")};
    stow_status status = stow_shelf_commit_with(run.shelf, &options);
    if (has_word("spoil")) simulation_spoil(&run);
    if (status == STOW_OK && !has_word("leave")) status = stow_shelf_wait(run.shelf);
    saboteur_note("return");
    if (status != STOW_OK) return status;
    stow_commit_info report;
    assert_ok(stow_shelf_describe_commit(run.shelf, &report));
    /* One that had to begin again before its snapshot ends in the foreground. */
    const bool is_asynchronous =
        report.way == STOW_COMMIT_BACKGROUND || report.way == STOW_COMMIT_NO_ROOM;
    assert_true(is_asynchronous == options.asynchronous &&
                (report.way == STOW_COMMIT_LOCAL) == options.local);
    return tell("generation", report.generation);
}

static stow_status obey_wait(void) { return stow_shelf_wait(run.shelf); }

static stow_status obey_close(void) { return simulation_close(&run); }

static stow_status inspect(const char *name) {
    stow_mapping *mapped = NULL;
    stow_status status = stow_shelf_verify(run.shelf, name, NULL, NULL);
    if (status == STOW_OK) status = stow_shelf_map(run.shelf, name, NULL, &mapped);
    if (status != STOW_OK) return status;
    stow_view view = stow_mapping_view(mapped), copy = view;
    int64_t bytes = stow_view_count(&view) * view.itemsize;
    copy.data = allocate(bytes);
    status = stow_shelf_read(run.shelf, name, NULL, &copy);
    if (status == STOW_OK) {
        assert_that(memcmp(view.data, copy.data, bytes) == 0, "%s maps and reads differently",
                    name);
        tell(name, digest_of(copy));
    }
    free(copy.data);
    stow_mapping_destroy(mapped);
    return status;
}

/* Verifies, maps and reads all that is stored, and tells the digests. */
static stow_status obey_inspect(void) {
    stow_status status = STOW_OK;
    for (int64_t i = 0; i < stow_shelf_count(run.shelf) && status == STOW_OK; i++)
        status = inspect(stow_shelf_name(run.shelf, i));
    return status;
}

/* map NAME */
static stow_status obey_map(void) { return stow_shelf_map(run.shelf, words[1], NULL, &mapping); }

static stow_status obey_unmap(void) {
    tell("digest", digest_of(stow_mapping_view(mapping)));
    stow_mapping_destroy(mapping);
    return STOW_OK;
}

/* The child lives until the test hangs up. */
static stow_status obey_fork(void) {
    int started[2];
    char byte;
    assert_int_equal(pipe(started), 0);
    pid_t child = fork();
    close(started[1]);
    if (child == 0) _exit((int)recv(connection, &byte, 1, MSG_PEEK));
    assert_int_equal(read(started[0], &byte, 1), 0);
    close(started[0]);
    return tell("child", child);
}

/* A copy of this process takes the orders until it is killed, and this one then answers for it.
 * That is quicker than starting another. */
static stow_status obey_understudy(void) {
    int ending;
    pid_t child = fork();
    if (child == 0) return STOW_OK;
    assert_int_equal(waitpid(child, &ending, 0), child);
    assert_true(WIFSIGNALED(ending));
    return tell("signal", WTERMSIG(ending));
}

/* doom MICROSECONDS */
static stow_status obey_doom(void) {
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    struct itimerspec when = {.it_value = {number(1) / 1000000, number(1) % 1000000 * 1000}};
    timer_t timer;
    assert_int_equal(timer_create(CLOCK_MONOTONIC, &event, &timer), 0);
    assert_int_equal(timer_settime(timer, 0, &when, NULL), 0);
    return STOW_OK;
}

static const struct {
    const char *name;
    stow_status (*obey)(void);
} orders[] = {
    {"watch", obey_watch},     {"open", obey_open},
    {"restore", obey_restore}, {"advance", obey_advance},
    {"commit", obey_commit},   {"wait", obey_wait},
    {"close", obey_close},     {"inspect", obey_inspect},
    {"map", obey_map},         {"unmap", obey_unmap},
    {"fork", obey_fork},       {"doom", obey_doom},
    {"skip", obey_skip},       {"understudy", obey_understudy},
};

static stow_status obey(char *order) {
    word_count = 0;
    while (order && word_count < MOST_WORDS) words[word_count++] = strsep(&order, "\t");
    for (int i = 0; i < COUNT_OF(orders); i++)
        if (strcmp(words[0], orders[i].name) == 0) return orders[i].obey();
    fail_at(__FILE__, __LINE__, "\"%s\" is not an order", words[0]);
}

static void answer(stow_status status) {
    char text[2 * TEXT_BYTES];
    int length = snprintf(text, sizeof text, "%d %s", status,
                          status == STOW_OK ? told : stow_error_message());
    send(connection, text, (size_t)length, MSG_NOSIGNAL);
    told[0] = '\0';
}

/* Warnings go to a file, where the test finds them sooner than mpiexec would pass them on. */
static void report_to_office(void) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/stderr", office);
    assert_that(freopen(path, "a", stderr), "cannot open %s", path);
    setbuf(stderr, NULL);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", office);
    connection = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    assert_int_equal(connect(connection, (struct sockaddr *)&address, sizeof address), 0);
    answer(tell("rank", stow_team_rank(run.team)));
}

static void *serve(void *mode) {
    int level;
    if (strcmp(mode, "mpi") == 0) {
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
        assert_ok(stow_team_create(MPI_COMM_WORLD, NULL, &run.team));
    }
    report_to_office();
    char order[TEXT_BYTES];
    for (ssize_t length; (length = recv(connection, order, sizeof order - 1, 0)) > 0;) {
        order[length] = '\0';
        answer(obey(order));
    }
    simulation_close(&run);
    if (run.team) {
        stow_team_destroy(run.team);
        MPI_Finalize();
    }
    return NULL;
}

/* The first thread stays free of the saboteur, which the leak checker suspends at the exit. */
int main(int argc, char **argv) {
    assert_that(argc == 4, "usage: puppet OFFICE CELLS alone|mpi");
    office = argv[1];
    run.cells = strtoll(argv[2], NULL, 10);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, serve, argv[3]), 0);
    return pthread_join(thread, NULL);
}
