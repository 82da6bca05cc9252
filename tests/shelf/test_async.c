/* Asynchronous commits that succeed. */
#include "shelf/survey.h"
#include "shelf/usage.h"

#include <malloc.h>
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#define SMALL plane(6, 5)
#define LARGE plane(401, 1000) /* enough for three ranks to write */

enum { SMALL_BYTES = 6 * 5 * 8, LARGE_BYTES = 401 * 1000 * 8 };

SHELF_TEST(arrays_may_be_changed_swapped_resized_or_destroyed_at_once) {
    stow_shelf *shelf = open_shelf();
    stow_array *changed = declare(shelf, "changed", SMALL), *other = NULL;
    stow_array *swapped = declare(shelf, "swapped", LARGE);
    stow_array *resized = declare(shelf, "resized", ragged(10000 + world.rank, 3));
    stow_array *destroyed = declare_steady(shelf, "destroyed", LARGE);
    assert_ok(stow_array_like(swapped, &other));
    stamp(changed, 1), stamp(swapped, 2), stamp(resized, 3), stamp(destroyed, 4);
    start_commit(shelf);
    stow_array_destroy(destroyed);
    assert_ok(stow_array_swap(swapped, other));
    stow_array_destroy(other);
    assert_ok(stow_ragged_resize(resized, 1));
    stamp(changed, 5), stamp(resized, 6);
    assert_names(shelf, "changed destroyed resized swapped");
    assert_ok(stow_shelf_wait(shelf));
    assert_int_equal(describe(shelf, "resized").stored_rows[world.rank], 10000 + world.rank);
    assert_true(describe(shelf, "destroyed").is_stored &&
                !describe(shelf, "destroyed").is_declared);
    assert_ok(stow_shelf_release(shelf, "destroyed"));
    commit(shelf);
    finish(shelf, changed, swapped, resized);
    assert_holds(1, "changed", 1), assert_holds(2, "changed", 5);
    assert_holds(1, "swapped", 2);
    assert_holds(1, "resized", 3), assert_holds(2, "resized", 6);
    assert_holds(1, "destroyed", 4), assert_holds(2, "destroyed", 4);
}

typedef struct variables {
    int value, state, cells[4];
} variables;

static stow_shelf *open_with_variables(variables *v) {
    stow_shelf *shelf = open_shelf();
    stow_buffer buffer = {.data = v->cells, .dtype = STOW_I32, .ndim = 1, .ghosts = {1}};
    buffer.box = (stow_box){{2L * world.rank}, {2L * world.rank + 2}};
    assert_ok(stow_shelf_value(shelf, "value", STOW_I32, &v->value));
    assert_ok(stow_shelf_rank_state(shelf, "state", &v->state, sizeof v->state, STOW_SAME_RANKS));
    assert_ok(stow_shelf_buffer(shelf, "cells", &buffer));
    return shelf;
}

SHELF_TEST(so_may_values_states_and_buffers) {
    const variables committed = {7, 10 + world.rank, {0, world.rank, 5, 0}};
    variables v = committed;
    stow_shelf *shelf = open_with_variables(&v);
    start_commit(shelf);
    v = (variables){0};
    assert_ok(stow_shelf_close(shelf));
    shelf = open_with_variables(&v);
    assert_true(restore(shelf));
    v.cells[0] = v.cells[3] = 0; /* the ghosts */
    assert_memory_equal(&v, &committed, sizeof v);
    stow_shelf_discard(shelf);
}

SHELF_TEST(it_is_published_with_no_further_call_and_counts_once_a_call_has_seen_that) {
    stow_shelf *shelf = open_shelf();
    stow_array *u = declare(shelf, "u", LARGE);
    stamp(u, 1);
    start_commit(shelf);
    while (access(in_shelf("latest.h5"), F_OK) != 0) usleep(1000);
    assert_holds(1, "u", 1);
    stow_commit_info report = report_of(shelf);
    assert_true(report.generation == 1 && report.way == STOW_COMMIT_BACKGROUND);
    assert_true(!report.is_finished && report.total_seconds == 0 && report.stall_seconds > 0);
    assert_int_equal(stow_shelf_generation(shelf), 0);
    assert_refused(stow_shelf_verify(shelf, "u", NULL, NULL), STOW_ERR_STATE, "under way");
    assert_refused(stow_shelf_export(shelf, beside_shelf("u.h5")), STOW_ERR_STATE, "under way");
    for (bool done = false; !done; sched_yield()) assert_ok(stow_shelf_test(shelf, &done));
    assert_int_equal(stow_shelf_generation(shelf), 1);
    assert_true(report_of(shelf).is_finished);
    finish(shelf, u);
}

SHELF_TEST(all_ranks_see_the_end_at_the_same_test) {
    stow_shelf *shelf = open_shelf();
    stow_array *u = declare(shelf, "u", LARGE);
    bool done = false;
    assert_ok(stow_shelf_wait(shelf));
    assert_ok(stow_shelf_test(shelf, &done));
    assert_true(done);
    start_commit(shelf);
    int tests = 0;
    for (done = false; !done; tests++) assert_ok(stow_shelf_test(shelf, &done));
    int theirs = tests;
    if (world.size > 1) MPI_Bcast(&theirs, 1, MPI_INT, 0, world.comm);
    assert_int_equal(tests, theirs);
    assert_files("00000001.h5 latest.h5");
    finish(shelf, u);
}

SHELF_TEST(commits_may_follow_each_other_at_once_and_closing_waits) {
    stow_shelf *shelf = open_with((stow_shelf_options){.keep = 4});
    stow_array *u = declare(shelf, "u", ragged(0, 1000));
    for (int step = 1; step <= 6; step++) {
        assert_ok(stow_ragged_resize(u, step % 3 * 160 / (world.rank + 1)));
        stamp(u, step);
        assert_ok(stow_shelf_commit_with(shelf, &(stow_commit_options){.asynchronous = step != 4}));
    }
    assert_ok(stow_shelf_close(shelf));
    stow_array_destroy(u);
    assert_files("00000003.h5 00000004.h5 00000005.h5 00000006.h5 latest.h5");
    for (int step = 3; step <= 6; step++) assert_holds(step, "u", step);
}

SHELF_TEST(the_report_gives_bytes_and_times) {
    stow_shelf *shelf = open_shelf();
    stow_array *u = declare(shelf, "u", SMALL), *mesh = declare_steady(shelf, "mesh", LARGE);
    assert_int_equal(report_of(shelf).generation, 0);
    for (int n = 1; n <= 4; n++) {
        stow_commit_info r = commit_with(shelf, (stow_commit_options){.asynchronous = n % 2});
        assert_true(r.generation == n && r.is_finished && r.stall_seconds > 0 &&
                    r.total_seconds > 0);
        assert_int_equal(r.way, n % 2 ? STOW_COMMIT_BACKGROUND : STOW_COMMIT_FOREGROUND);
        assert_int_equal(r.bytes_linked, n > 2 ? LARGE_BYTES : 0);
        assert_int_equal(r.bytes_written + r.bytes_linked, LARGE_BYTES + SMALL_BYTES);
        if (n % 2 == 0 && world.rank == 0) assert_true(r.total_seconds <= r.stall_seconds);
    }
    finish(shelf, u, mesh);
}

SHELF_TEST(without_room_it_happens_in_the_foreground_and_says_so) {
    stow_shelf *shelf = open_with((stow_shelf_options){.max_snapshot_bytes = MIB / 2});
    stow_array *u = declare(shelf, "u", ragged(0, 1000));
    for (int n = 1; n <= 3; n++) {
        bool fits = n != 2;
        assert_ok(stow_ragged_resize(u, fits ? 2 : 400 / world.size));
        stamp(u, n);
        start_commit(shelf);
        assert_int_equal(report_of(shelf).way, fits ? STOW_COMMIT_BACKGROUND : STOW_COMMIT_NO_ROOM);
        assert_int_equal(report_of(shelf).is_finished, !fits);
        assert_int_equal(stow_shelf_generation(shelf), n - fits);
    }
    finish(shelf, u);
    assert_holds(2, "u", 2), assert_holds(3, "u", 3);
}

SHELF_TEST(what_is_linked_or_carried_needs_no_room) {
    save("carried", LARGE, 1);
    stow_shelf *shelf = open_with((stow_shelf_options){.max_snapshot_bytes = MIB / 2});
    stow_array *mesh = declare_steady(shelf, "mesh", LARGE);
    stow_commit_options asynchronous = {.asynchronous = true};
    for (int n = 2; n <= 4; n++)
        assert_int_equal(commit_with(shelf, asynchronous).way,
                         n < 4 ? STOW_COMMIT_NO_ROOM : STOW_COMMIT_BACKGROUND);
    finish(shelf, mesh);
    assert_holds(3, "carried", 1), assert_holds(4, "carried", 1);
}

/* Without what malloc keeps of freed blocks, which depends on how the threads took turns. */
static int64_t memory_in_use(void) {
    malloc_trim(0);
    return status_bytes("VmRSS:");
}

/* A thread can linger in /proc for a moment after it has been joined. */
SHELF_TEST(many_commits_need_no_more_memory_threads_or_descriptors_than_a_few) {
    int64_t threads = status_number("Threads:"), memory = 0, descriptors = 0;
    prctl(PR_SET_THP_DISABLE, 1L, 0L, 0L, 0L); /* or the kernel may fill a huge page at any time */
    stow_shelf *shelf = open_shelf();
    stow_array *u = declare(shelf, "u", LARGE), *mesh = declare_steady(shelf, "mesh", SMALL);
    for (int round = 0; round < 2; round++) {
        memory = memory_in_use(), descriptors = count_files("/proc/self/fd/*");
        for (int i = 0; i < (round ? 16 : 4); i++) start_commit(shelf);
        assert_ok(stow_shelf_wait(shelf));
    }
    int64_t growth = memory_in_use() - memory;
    assert_that(is_sanitized() || growth < 4 * MIB, "the process grew by %lld bytes",
                (long long)growth);
    assert_int_equal(count_files("/proc/self/fd/*"), descriptors);
    finish(shelf, u, mesh);
    for (int naps = 0; status_number("Threads:") > threads; naps++, usleep(1000))
        assert_that(naps < 20000, "threads are left over");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_may_be_changed_swapped_resized_or_destroyed_at_once),
        cmocka_unit_test(so_may_values_states_and_buffers),
        cmocka_unit_test(it_is_published_with_no_further_call_and_counts_once_a_call_has_seen_that),
        cmocka_unit_test(all_ranks_see_the_end_at_the_same_test),
        cmocka_unit_test(commits_may_follow_each_other_at_once_and_closing_waits),
        cmocka_unit_test(the_report_gives_bytes_and_times),
        cmocka_unit_test(without_room_it_happens_in_the_foreground_and_says_so),
        cmocka_unit_test(what_is_linked_or_carried_needs_no_room),
        cmocka_unit_test(many_commits_need_no_more_memory_threads_or_descriptors_than_a_few),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
