/* Processes that are short of something, or that end without ceremony. Most cases run in a child.
 */
#include "shelf/harm.h"
#include "shelf/mocks.h"
#include "shelf/survey.h"
#include "shelf/usage.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MANY_NAMES = 200, HAD_NO_MEANS = 40, WAS_WRONG };

static int64_t argument;
static const char *heard;

/* Gives the exit status, or minus the signal. */
static int in_child(int (*program)(void), int64_t given) {
    int ending = 0;
    argument = given;
    fflush(NULL);
    start_listening();
    const pid_t child = fork();
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        signal(SIGSEGV, SIG_DFL);
        exit(program());
    }
    waitpid(child, &ending, 0);
    heard = stop_listening();
    return WIFEXITED(ending) ? WEXITSTATUS(ending) : -WTERMSIG(ending);
}

#define assert_exit(program, given, wanted)                                                        \
    assert_that(in_child(program, given) == (wanted), "another exit status, after: %s", heard)

static void set_limit(int resource, int64_t most) {
    struct rlimit limit;
    assert_int_equal(getrlimit(resource, &limit), 0);
    limit.rlim_cur = most < 0 ? limit.rlim_max : (rlim_t)most;
    assert_int_equal(setrlimit(resource, &limit), 0);
}

static bool can_limit_memory(void) {
    const char *emulator = getenv("STOW_TEST_EMULATOR");
    return !is_sanitized() && !(emulator && *emulator);
}

static stow_shelf *shelf;
static int64_t step;

/* A large run, with an array that is linked. */
static int make_two_generations(void) {
    static int64_t ballast;
    shelf = open_shelf();
    stow_array *mesh = declare_steady(shelf, "mesh", plane(9, 7));
    stamp(mesh, STEADY_STAMP);
    for (int i = 0; i < argument; i++) {
        char name[32];
        snprintf(name, sizeof name, "ballast%d", i);
        assert_ok(stow_shelf_value(shelf, name, STOW_I64, &ballast));
    }
    assert_ok(stow_shelf_value(shelf, "step", STOW_I64, &step));
    for (step = 1; step <= 2; step++) commit(shelf);
    finish(shelf, mesh);
    return 0;
}

static stow_status restart_and_commit(void) {
    stow_status status = stow_shelf_open(NULL, shelf_path, NULL, &shelf);
    if (status == STOW_OK) status = stow_shelf_value(shelf, "step", STOW_I64, &step);
    if (status == STOW_OK) status = stow_shelf_restore(shelf, NULL);
    if (status == STOW_OK && step != 2) _exit(WAS_WRONG);
    if (status == STOW_OK) status = stow_shelf_verify(shelf, "mesh", NULL, NULL);
    return status == STOW_OK ? stow_shelf_commit(shelf) : status;
}

static int judge(stow_status status) {
    if (status != STOW_OK) fprintf(stderr, "%s\n", stow_error_message());
    (void)stow_shelf_discard(shelf);
    _exit(status == STOW_OK                                    ? 0
          : status == STOW_ERR_MEMORY || status == STOW_ERR_IO ? HAD_NO_MEANS
                                                               : WAS_WRONG);
}

static int run_with_little_memory(void) {
    set_limit(RLIMIT_AS, status_bytes("VmSize:") + argument * MIB / 4);
    return judge(restart_and_commit());
}

static int run_with_few_descriptors(void) {
    const int lowest = dup(0);
    close(lowest);
    set_limit(RLIMIT_NOFILE, lowest + argument);
    return judge(restart_and_commit());
}

static int prune_with_few_descriptors(void) {
    const int lowest = dup(0);
    close(lowest);
    shelf = NULL;
    set_limit(RLIMIT_NOFILE, lowest + argument);
    return judge(stow_generations_prune(shelf_path, &(stow_prune_options){.keep = 1}));
}

/* From nothing to spare up to enough. */
static void check_shortage(int (*program)(void), int64_t names) {
    assert_exit(make_two_generations, names, 0);
    int spare = 0;
    for (int ending = -1; ending != 0; spare++) {
        ending = in_child(program, spare);
        /* HDF5 itself crashes if it gets no memory at all, which at least passes no verdict. */
        const bool has_crashed = ending == -SIGSEGV && program == run_with_little_memory;
        assert_that((ending == 0 || ending == HAD_NO_MEANS || has_crashed) &&
                        !strstr(heard, "damaged") && spare < 400,
                    "with %d to spare it ended with %d: %s", spare, ending, heard);
    }
    assert_true(spare > 1);
    assert_holds(2, "mesh", STEADY_STAMP), assert_stored("mesh", STEADY_STAMP);
    remove_tree(shelf_path);
}

/* It comes first, while this process has no freed memory that a child could use. */
SHELF_TEST(a_shortage_of_memory_is_no_damage) {
    if (can_limit_memory()) check_shortage(run_with_little_memory, MANY_NAMES);
}

SHELF_TEST(a_shortage_of_descriptors_is_no_damage) {
    check_shortage(run_with_few_descriptors, 0);
    check_shortage(run_with_few_descriptors, 64);
    check_shortage(prune_with_few_descriptors, 0);
}

static int watch_the_snapshot(void) {
    const stow_spec spec = {
        .dtype = STOW_U8, .ndim = 1, .shape = {8 * MIB}, .memory = STOW_MEMORY_UNTOUCHED};
    shelf = open_shelf();
    stow_array *u = declare(shelf, "u", spec);
    set_limit(RLIMIT_AS, status_bytes("VmSize:") + 1024 * MIB);
    assert_int_equal(commit_with(shelf, (stow_commit_options){.asynchronous = true}).way,
                     STOW_COMMIT_BACKGROUND);
    const int64_t before = status_bytes("VmSize:");
    assert_ok(stow_shelf_close(shelf));
    assert_that(before - status_bytes("VmSize:") < spec.shape[0] / 2,
                "the snapshot was kept until the close");
    stow_array_destroy(u);
    return 0;
}

SHELF_TEST(under_a_limit_on_addresses_the_snapshot_goes_with_its_commit) {
    if (can_limit_memory()) assert_exit(watch_the_snapshot, 0, 0);
}

/* There is room for the snapshot or for the second array, and not for both. */
static int allocate_beside_the_snapshot(void) {
    stow_spec spec = plane(12288, 1024);
    spec.memory = STOW_MEMORY_PRIVATE;
    shelf = open_shelf();
    stow_array *u = declare(shelf, "u", spec), *second = NULL;
    stamp(u, 1);
    commit(shelf);
    set_limit(RLIMIT_AS, status_bytes("VmSize:") + 180 * MIB);
    stamp(u, 2);
    start_commit(shelf);
    assert_int_equal(report_of(shelf).way, STOW_COMMIT_BACKGROUND);
    assert_ok(stow_array_create(NULL, &spec, &second));
    stow_array_destroy(second);
    assert_ok(stow_shelf_close(shelf));
    stow_array_destroy(u);
    return 0;
}

SHELF_TEST(a_new_array_waits_for_the_room_that_the_snapshot_has) {
    if (!can_limit_memory()) return;
    assert_exit(allocate_beside_the_snapshot, 0, 0);
    assert_stored("u", 2);
}

/* The argument has a bit for each descriptor to close. */
static int print_without_streams(void) {
    for (int descriptor = 0; descriptor < 3; descriptor++)
        if (argument & 1 << descriptor) close(descriptor);
    shelf = open_with((stow_shelf_options){.afresh = true});
    stow_array *u = declare(shelf, "u", plane(64, 1024));
    stamp(u, (int)argument);
    start_commit(shelf);
    for (bool done = false; !done;) {
        for (int descriptor = 0; descriptor < 3; descriptor++) {
            if (argument & 1 << descriptor && write(descriptor, "log\n", 4) > 0) _exit(WAS_WRONG);
        }
        assert_ok(stow_shelf_test(shelf, &done));
    }
    finish(shelf, u);
    return 0;
}

SHELF_TEST(no_file_takes_the_place_of_a_closed_standard_stream) {
    for (int closed = 2; closed < 8; closed++) {
        assert_exit(print_without_streams, closed, 0);
        assert_holds(closed - 1, "u", closed);
    }
}

static int end_while_committing(void) {
    shelf = open_shelf();
    stamp(declare(shelf, "u", plane(64, 1024)), 1);
    start_commit(shelf);
    return (int)argument;
}

static int end_on_a_full_disk(void) {
    is_disk_full_for_threads = true;
    return end_while_committing();
}

static int hear_of_it_and_end(void) {
    (void)end_on_a_full_disk();
    return stow_shelf_wait(shelf) == STOW_ERR_IO ? 0 : WAS_WRONG;
}

SHELF_TEST(the_exit_status_tells_of_a_last_commit_that_failed_unheard) {
    assert_exit(end_on_a_full_disk, 0, EXIT_FAILURE);
    assert_non_null(strstr(heard, "generation 1"));
    assert_exit(end_on_a_full_disk, 7, 7);
    assert_exit(hear_of_it_and_end, 0, 0);
    assert_files("");
    assert_exit(end_while_committing, 0, 0);
    assert_stored("u", 1);
}

static int commit_and_end(void) {
    shelf = open_shelf();
    assert_ok(stow_shelf_value(shelf, "step", STOW_I64, &step));
    restore(shelf);
    if (argument) damage_data(stow_shelf_generation(shelf), "step", 0);
    start_commit(shelf);
    return 0;
}

SHELF_TEST(a_large_run_that_ends_without_closing_still_reads_back_and_prunes) {
    assert_exit(make_two_generations, 64, 0);
    assert_exit(commit_and_end, false, 0);
    assert_files("00000002.h5 00000003.h5 latest.h5 linked");
    assert_exit(commit_and_end, true, 0);
    assert_non_null(strstr(heard, "00000003.h5"));
    assert_files("00000002.h5 00000003.h5 00000004.h5 latest.h5 linked");
}

static void die(void *context, int64_t bytes) {
    (void)context, (void)bytes;
    raise(SIGKILL);
}

static int die_exporting(void) {
    shelf = open_with((stow_shelf_options){.read_only = true, .progress.advance = die});
    return stow_shelf_export(shelf, beside_shelf("all.h5"));
}

SHELF_TEST(an_export_that_is_killed_leaves_nothing) {
    const int probe = open(beside_shelf(""), O_WRONLY | O_TMPFILE, 0666);
    if (probe < 0) return; /* then a draft needs a name */
    close(probe);
    save("u", plane(64, 1024), 1);
    assert_exit(die_exporting, 0, -SIGKILL);
    assert_int_equal(count_files(beside_shelf(".[!.]*")) + count_files(beside_shelf("*.h5")), 0);
}

static int end_unclosed(void) {
    shelf = open_shelf();
    _exit(0);
}

SHELF_TEST(without_locks_a_shelf_that_was_not_closed_is_left_alone_until_unlocked) {
    run_series(KEEPING_ALL, 3);
    lacks_locks = true;
    assert_ok(stow_generation_delete(shelf_path, 1));
    assert_exit(end_unclosed, 0, 0);
    const stow_prune_options one = {.keep = 1};
    assert_refused(stow_generations_prune(shelf_path, &one), STOW_ERR_CONFLICT,
                   "may still be writing");
    assert_refused(stow_generation_delete(shelf_path, 2), STOW_ERR_CONFLICT,
                   "may still be writing");
    assert_refused(
        stow_shelf_open(NULL, shelf_path, &(stow_shelf_options){.only_if_idle = true}, &shelf),
        STOW_ERR_CONFLICT, "may still be writing");
    assert_ok(
        stow_generations_prune(shelf_path, &(stow_prune_options){.keep = 1, .dry_run = true}));
    assert_generations("2 3");
    assert_ok(stow_generations_unlock(shelf_path));
    assert_ok(stow_generations_prune(shelf_path, &one));
    assert_generations("3");
    assert_exit(end_unclosed, 0, 0);
    run_series(KEEPING_ALL, 1); /* a job that is requeued must not need a person */
    lacks_locks = false;
}

static void *count_on_own_shelf(void *path) {
    for (int64_t i = 0; i < 5; i++) {
        stow_shelf *own = NULL;
        int64_t count = 0;
        assert_ok(stow_shelf_open(NULL, path, NULL, &own));
        assert_ok(stow_shelf_value(own, "count", STOW_I64, &count));
        restore(own);
        assert_int_equal(count++, i);
        start_commit(own);
        assert_ok(stow_shelf_close(own));
    }
    return path;
}

static int count_on_threads(void) {
    pthread_t threads[4];
    pathname paths[4];
    for (int i = 0; i < 4; i++) {
        snprintf(paths[i].text, sizeof paths[i].text, "%s%d", shelf_path, i);
        assert_int_equal(pthread_create(&threads[i], NULL, count_on_own_shelf, paths[i].text), 0);
    }
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    return 0;
}

SHELF_TEST(threads_may_each_have_a_shelf) {
    assert_exit(count_on_threads, 0, 0);
    assert_int_equal(count_files(beside_shelf("*/00000005.h5")), 4);
}

static double time_attributes(int count) {
    static char text[30000];
    memset(text, 'a', sizeof text - 1);
    shelf = open_with((stow_shelf_options){.afresh = true, .trusting = true, .keep = 1});
    assert_ok(stow_shelf_value(shelf, "step", STOW_I64, &step));
    const clock_t began = clock();
    for (int i = 0; i < count; i++) {
        char key[32];
        snprintf(key, sizeof key, "key%d", i);
        assert_ok(stow_shelf_set_text(shelf, "step", key, text));
    }
    commit(shelf);
    const double took = (double)(clock() - began);
    assert_ok(stow_shelf_close(shelf));
    remove_tree(shelf_path);
    return took;
}

/* Only the attaching is timed, once all the names are there. */
static double time_attaching(int count) {
    enum { TIMED = 200 };
    stow_array *arrays[TIMED];
    argument = count;
    make_two_generations();
    shelf = open_with((stow_shelf_options){.trusting = true});
    const clock_t began = clock();
    for (int i = 0; i < TIMED; i++) {
        char name[32];
        snprintf(name, sizeof name, "ballast%d", i);
        assert_ok(stow_shelf_attach(shelf, name, NULL, &arrays[i], NULL));
    }
    const double took = (double)(clock() - began);
    assert_ok(stow_shelf_close(shelf));
    for (int i = 0; i < TIMED; i++) stow_array_destroy(arrays[i]);
    remove_tree(shelf_path);
    return took;
}

/* No count shows this work, so it goes by the processor's time. Noise gets five tries. */
static void assert_grows_less(double (*cost)(int), int few, int many, double factor) {
    for (int tries = 1; cost(many) > factor * cost(few); tries++)
        assert_that(tries < 5, "%d cost over %g times as much as %d", many, factor, few);
}

SHELF_TEST(the_cost_of_an_attribute_or_an_attach_does_not_grow_with_the_others) {
    if (is_sanitized()) return; /* their allocator has costs of its own */
    assert_grows_less(time_attributes, 20, 320, 5 * 16);
    assert_grows_less(time_attaching, 200, 4000, 3);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shortage_of_memory_is_no_damage),
        cmocka_unit_test(a_shortage_of_descriptors_is_no_damage),
        cmocka_unit_test(a_new_array_waits_for_the_room_that_the_snapshot_has),
        cmocka_unit_test(under_a_limit_on_addresses_the_snapshot_goes_with_its_commit),
        cmocka_unit_test(no_file_takes_the_place_of_a_closed_standard_stream),
        cmocka_unit_test(the_exit_status_tells_of_a_last_commit_that_failed_unheard),
        cmocka_unit_test(a_large_run_that_ends_without_closing_still_reads_back_and_prunes),
        cmocka_unit_test(an_export_that_is_killed_leaves_nothing),
        cmocka_unit_test(without_locks_a_shelf_that_was_not_closed_is_left_alone_until_unlocked),
        cmocka_unit_test(threads_may_each_have_a_shelf),
        cmocka_unit_test(the_cost_of_an_attribute_or_an_attach_does_not_grow_with_the_others),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
