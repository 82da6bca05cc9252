/* Local commits. On the test bed each host's /dev/shm is its own. */
#include "shelf/fixture.h"
#include "shelf/harm.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define GRID plane(601, 523) /* several blocks and slices for each rank, of unequal lengths */

static char root[TEXT_BYTES];
static int host, hosts;
static bool leads_host;

static void find_hosts(void) {
    const bool is_spread = getenv("CLUSTER_DIR");
    char name[64] = "";
    gethostname(name, sizeof name - 1);
    host = is_spread ? (int)strtol(name + strlen("node"), NULL, 10) - 1 : 0;
    hosts = host + 1;
    if (world.size > 1) MPI_Allreduce(MPI_IN_PLACE, &hosts, 1, MPI_INT, MPI_MAX, world.comm);
    leads_host = world.rank == host; /* the ranks are dealt out in turn */
    snprintf(root, sizeof root, "%s%s", is_spread ? "/dev/shm/" : "", beside_shelf(""));
    snprintf(root + strlen(root) - is_spread, 16, "local");
}

#define LOCAL_TEST(name)                                                                           \
    static void name##_case(void);                                                                 \
    SHELF_TEST(name) {                                                                             \
        find_hosts();                                                                              \
        name##_case();                                                                             \
        barrier();                                                                                 \
        if (leads_host && access(root, F_OK) == 0) remove_tree(root);                              \
    }                                                                                              \
    static void name##_case(void)

static stow_shelf *open_local(void) { return open_with((stow_shelf_options){.local = root}); }

static stow_commit_way commit_locally(stow_shelf *shelf, int64_t step) {
    return commit_with(shelf, (stow_commit_options){.step = &step, .local = true}).way;
}

/* One generation with stamp 1, and then local commits up to stamp `last`. */
static void run_to(int last) {
    stow_shelf *shelf = open_local();
    int step = 1;
    stow_array *u = declare(shelf, "u", GRID);
    assert_ok(stow_shelf_value(shelf, "step", STOW_I32, &step));
    stamp(u, 1);
    commit(shelf);
    while (step < last) {
        stamp(u, ++step);
        assert_int_equal(commit_locally(shelf, step), STOW_COMMIT_LOCAL);
    }
    finish(shelf, u);
}

static int resumed;

static void resume(void) {
    stow_shelf *shelf = open_local();
    stow_array *u = declare(shelf, "u", GRID);
    assert_ok(stow_shelf_value(shelf, "step", STOW_I32, &resumed));
    assert_true(restore(shelf) && has_stamp(u, resumed));
    stow_local_info info;
    if (resumed > 1) assert_ok(stow_shelf_describe_local(shelf, &info));
    assert_true(describe(shelf, "u").is_local == (resumed > 1));
    assert_true(resumed == 1 || info.step == resumed);
    finish(shelf, u);
}

static void assert_resumes(int step) {
    resume();
    assert_int_equal(resumed, step);
}

static void lose_host(int which) {
    barrier();
    if (leads_host && host == which) remove_tree(root);
    barrier();
}

/* Of the files on this host that match, the first. NULL if there is none. */
static const char *find_file(const char *pattern) {
    static char path[2 * TEXT_BYTES];
    glob_t found;
    snprintf(path, sizeof path, "%s/*/%s", root, pattern);
    const bool exists = glob(path, 0, NULL, &found) == 0;
    if (exists) snprintf(path, sizeof path, "%s", found.gl_pathv[0]);
    globfree(&found);
    return exists ? path : NULL;
}

LOCAL_TEST(the_newest_comes_back_on_any_number_of_ranks) {
    run_to(4);
    assert_files("00000001.h5 latest.h5 local.0 local.1");
    assert_resumes(4);
    for (int ranks = hosts > 1 ? hosts - 1 : 1; ranks < world.size; ranks++) {
        resumed = 0;
        on_ranks(ranks, resume);
        assert_true(world.rank >= ranks || resumed == 4);
    }
    assert_stored("u", 1);
}

LOCAL_TEST(any_one_host_may_be_lost) {
    for (int lost = 0; lost<hosts; lost += hosts> 4 ? 4 : 1) {
        run_to(3);
        lose_host(lost);
        assert_resumes(hosts > 1 ? 3 : 1);
        if (world.rank == 0) remove_tree(shelf_path);
        barrier();
    }
}

/* Beyond eight hosts there are several sets, and the first and the last host are in different ones.
 */
LOCAL_TEST(two_lost_hosts_of_one_set_leave_the_generation) {
    run_to(3);
    lose_host(0);
    if (hosts > 1) lose_host(hosts - 1);
    start_listening();
    assert_resumes(hosts > 8 ? 3 : 1);
    const char *heard = stop_listening();
    if (hosts <= 8 && world.rank == 0)
        assert_non_null(strstr(heard, "passing over the local commit of step 3"));
}

LOCAL_TEST(a_flipped_bit_is_repaired_or_leaves_the_commit_before) {
    run_to(3);
    stow_local_findings findings;
    assert_ok(stow_local_verify(shelf_path, NULL, &findings));
    assert_true(findings.pieces > 0 && (findings.parities > 0) == (hosts > 1));
    barrier();
    flip_bit_in(find_file("1.piece.0"), 5000, 3);
    if (host == 0)
        assert_refused(stow_local_verify(shelf_path, root, &findings), STOW_ERR_DAMAGED,
                       "1.piece.0");
    barrier();
    assert_resumes(hosts > 1 ? 3 : 2);
}

LOCAL_TEST(a_damaged_record_leaves_the_commit_before) {
    run_to(3);
    flip_bit_in(in_shelf("local.1"), 100, 0);
    assert_refused(stow_local_describe(shelf_path, &(stow_local_info){0}), STOW_ERR_DAMAGED,
                   "local.1");
    assert_resumes(2);
}

LOCAL_TEST(a_generation_supersedes_it_and_the_files_go_at_the_end) {
    run_to(3);
    stow_shelf *shelf = open_shelf(); /* the record names the directory */
    stow_array *u = declare(shelf, "u", GRID);
    assert_true(restore(shelf) && has_stamp(u, 3));
    assert_refused(stow_shelf_commit(shelf), STOW_ERR_STATE, "\"step\"", "locally");
    assert_refused(stow_shelf_release(shelf, "u"), STOW_ERR_STATE, "local");
    assert_refused(stow_shelf_verify(shelf, "u", NULL, NULL), STOW_ERR_STATE, "local");
    assert_refused(stow_shelf_commit_with(shelf, &(stow_commit_options){.local = true}),
                   STOW_ERR_STATE, "local directory");
    assert_ok(stow_shelf_remove(shelf, "step"));
    assert_int_equal(commit(shelf).generation, 2);
    finish(shelf, u);
    assert_files("00000001.h5 00000002.h5 latest.h5");
    assert_null(find_file(""));
    assert_stored("u", 3);
}

LOCAL_TEST(what_another_run_left_is_not_taken) {
    char aside[TEXT_BYTES];
    snprintf(aside, sizeof aside, "%s", beside_shelf("aside"));
    run_to(3);
    if (world.rank == 0) assert_int_equal(rename(shelf_path, aside), 0);
    barrier();
    stow_shelf *shelf = open_local();
    stow_array *u = declare(shelf, "u", GRID);
    assert_false(restore(shelf));
    for (int step = 7; step <= 8; step++) {
        stamp(u, step);
        assert_int_equal(commit_locally(shelf, step), STOW_COMMIT_LOCAL);
    }
    finish(shelf, u);
    if (world.rank == 0) {
        remove_tree(shelf_path);
        assert_int_equal(rename(aside, shelf_path), 0);
    }
    barrier();
    assert_resumes(1);
}

LOCAL_TEST(a_commit_that_must_do_more_goes_to_the_shelf) {
    run_to(3);
    const stow_shelf_options ways[] = {{.local = root, .afresh = true, .keep = STOW_KEEP_ALL},
                                       {.local = root, .generation = 1}};
    for (int i = 0; i < COUNT_OF(ways); i++) {
        stow_shelf *shelf = open_with(ways[i]);
        stow_array *u = declare(shelf, "u", GRID);
        assert_true(restore(shelf) == (i == 1) && (i == 0 || has_stamp(u, 1)));
        assert_int_equal(commit_locally(shelf, 5), STOW_COMMIT_FOREGROUND);
        assert_ok(stow_shelf_set_text(shelf, "u", "units", "K"));
        assert_int_equal(commit_locally(shelf, 6), STOW_COMMIT_LOCAL);
        assert_ok(stow_shelf_set_text(shelf, "step", "units", i ? "s" : "h"));
        assert_int_equal(commit_locally(shelf, 7), STOW_COMMIT_FOREGROUND);
        finish(shelf, u);
    }
}

static stow_spec variant(int which) {
    const stow_spec all[] = {
        {STOW_I64, 3, {23, 41, 67}, .axis = {STOW_PERIODIC(1), STOW_PERIODIC(2), STOW_PERIODIC(1)}},
        {STOW_I64, 3, {67, 41, 23}, .order = STOW_COLUMN_MAJOR},
        {STOW_I64, 3, {23, 41, 67}, .splay = {.kind = STOW_SPLAY_CLONE}},
        {STOW_I64, 3, {23, 41, 67}, .grain = STOW_GRAIN_NODE},
        {STOW_I64, 3, {23, 41, 67}, .memory = STOW_MEMORY_PRIVATE, .splay = {.grid = {1, 1, 0}}}};
    return all[which % COUNT_OF(all)];
}

/* Each run takes what the one before left, in another layout, and has lost a host meanwhile. */
LOCAL_TEST(layouts_rows_and_attributes_come_back) {
    save("carried", plane(40, 40), 9);
    for (int run = 0; run <= 5; run++) {
        stow_shelf *shelf = open_local();
        stow_array *u = declare(shelf, "u", variant(run)), *carried = NULL;
        stow_array *rows = declare(shelf, "rows", ragged(0, 3));
        stow_array *empty = declare(shelf, "empty", plane(0, 4));
        int64_t state = 0;
        assert_ok(stow_shelf_rank_state(shelf, "state", &state, sizeof state, STOW_SAME_RANKS));
        if (run > 0) {
            stow_attr attr;
            assert_true(restore(shelf) && has_stamp(u, run) && has_stamp(rows, run));
            assert_int_equal(stow_array_local(rows).shape[0], 9000 * run * (world.rank % 2 == 0));
            assert_int_equal(state, 100 * run + world.rank);
            assert_ok(stow_shelf_attr(shelf, "u", "run", &attr));
            assert_int_equal(*(const int *)attr.data, run);
        }
        const int next = run + 1;
        assert_ok(stow_ragged_resize(rows, 9000L * next * (world.rank % 2 == 0)));
        assert_ok(stow_shelf_set_attr(shelf, "u", "run", STOW_I32, 1, &next));
        stamp(u, next), stamp(rows, next);
        state = 100 * next + world.rank;
        assert_int_equal(commit_locally(shelf, next), STOW_COMMIT_LOCAL);
        assert_ok(stow_shelf_attach(shelf, "carried", NULL, &carried, NULL));
        assert_true(has_stamp(carried, 9));
        finish(shelf, u, rows, empty, carried);
        if (hosts > 1) lose_host(run % hosts);
    }
}

LOCAL_TEST(a_steady_array_is_still_linked_afterwards) {
    stow_shelf *shelf = open_local();
    stow_array *mesh = declare_steady(shelf, "mesh", GRID);
    stamp(mesh, 1);
    commit(shelf), commit(shelf);
    commit_locally(shelf, 1);
    assert_int_equal(commit(shelf).bytes_written, 0);
    stamp(mesh, 2);
    commit_locally(shelf, 2);
    assert_int_equal(commit(shelf).bytes_linked, 0);
    finish(shelf, mesh);
    assert_stored("mesh", 2);
}

LOCAL_TEST(it_does_not_need_a_generation_that_it_replaces_whole) {
    save("u", GRID, 7);
    stow_shelf *shelf = open_local();
    stow_array *u = declare(shelf, "u", GRID);
    assert_true(restore(shelf));
    commit(shelf);
    stamp(u, 8);
    commit_locally(shelf, 8);
    finish(shelf, u);
    damage_metadata(2);
    shelf = open_local();
    u = declare(shelf, "u", GRID);
    assert_true(restore(shelf) && has_stamp(u, 8));
    assert_int_equal(commit_locally(shelf, 9), STOW_COMMIT_FOREGROUND);
    finish(shelf, u);
}

LOCAL_TEST(it_goes_with_a_generation_whose_names_it_needs) {
    save("u", GRID, 1);
    save("carried", plane(40, 40), 2);
    stow_shelf *shelf = open_local();
    stow_array *u = declare(shelf, "u", GRID);
    assert_true(restore(shelf));
    stamp(u, 3);
    commit_locally(shelf, 3);
    finish(shelf, u);
    damage_data(2, "carried", 100);
    shelf = open_local();
    u = declare(shelf, "u", GRID);
    assert_true(restore(shelf) && has_stamp(u, 1) && !stow_shelf_has(shelf, "carried"));
    finish(shelf, u);
}

LOCAL_TEST(a_full_or_missing_directory_costs_nothing) {
    stow_shelf *shelf = NULL;
    assert_refused(stow_shelf_open(world.team, shelf_path,
                                   &(stow_shelf_options){.local = "/no/such/place"}, &shelf),
                   STOW_ERR_IO, "local directory", "/no/such/place");
    run_to(2);
    shelf = open_local();
    stow_array *u = declare(shelf, "u", GRID);
    assert_ok(stow_shelf_value(shelf, "step", STOW_I32, &resumed));
    assert_true(restore(shelf));
    stamp(u, resumed = 3);
    if (is_last()) limit_files(4096);
    assert_int_not_equal(stow_shelf_commit_with(shelf, &(stow_commit_options){.local = true}),
                         STOW_OK);
    if (is_last()) lift_limit();
    assert_null(find_file("1.*"));
    finish(shelf, u);
    assert_resumes(2);
}

LOCAL_TEST(files_that_vanish_between_commits_are_made_again) {
    stow_shelf *shelf = open_local();
    stow_array *u = declare(shelf, "u", GRID);
    assert_ok(stow_shelf_value(shelf, "step", STOW_I32, &resumed));
    for (int step = 1; step <= 3; step++) {
        for (int lost = 0; lost < hosts && step == 3; lost++) lose_host(lost);
        stamp(u, resumed = step);
        commit_locally(shelf, step);
    }
    finish(shelf, u);
    assert_resumes(3);
}

LOCAL_TEST(another_directory_than_last_time_loses_nothing) {
    char former[TEXT_BYTES];
    run_to(3);
    snprintf(former, sizeof former, "%s", root);
    snprintf(root + strlen(root), 2, "2");
    assert_resumes(3);
    stow_shelf *shelf = open_with((stow_shelf_options){.afresh = true});
    stow_array *u = declare(shelf, "u", GRID);
    commit(shelf);
    finish(shelf, u);
    if (leads_host) remove_tree(root);
    snprintf(root, sizeof root, "%s", former);
    assert_null(find_file(""));
}

LOCAL_TEST(a_tool_does_not_give_it_up) {
    run_to(3);
    stow_shelf *shelf = open_with((stow_shelf_options){.only_if_idle = true});
    assert_ok(stow_shelf_set_text(shelf, "u", "units", "K"));
    assert_refused(stow_shelf_commit(shelf), STOW_ERR_STATE, "give up a local commit");
    assert_ok(stow_shelf_discard(shelf));
    assert_resumes(3);
}

LOCAL_TEST(it_outlives_the_only_generation_but_not_its_deletion) {
    run_to(3);
    damage_metadata(1);
    assert_resumes(3);
    if (world.rank == 0) assert_ok(stow_generation_delete(shelf_path, 1));
    barrier();
    assert_refused(stow_local_describe(shelf_path, &(stow_local_info){0}), STOW_ERR_NOT_FOUND,
                   "none");
    barrier();
    stow_shelf *shelf = open_local();
    assert_int_equal(stow_shelf_count(shelf), 0);
    assert_ok(stow_shelf_close(shelf));
    assert_null(find_file(""));
}

LOCAL_TEST(a_step_that_was_asked_for_keeps_a_restore_from_falling_back) {
    save("u", GRID, 1), save("u", GRID, 2);
    damage_data(2, "u", 100);
    stow_shelf *shelf = open_local();
    stow_array *u = declare(shelf, "u", GRID);
    assert_refused(stow_shelf_describe_local(shelf, &(stow_local_info){0}), STOW_ERR_NOT_FOUND,
                   "no local");
    assert_refused(stow_shelf_restore(shelf, NULL), STOW_ERR_DAMAGED, "was read from it");
    finish(shelf, u);
}

LOCAL_TEST(a_fresh_start_over_local_commits_alone_goes_to_the_shelf) {
    for (int afresh = 0; afresh < 2; afresh++) {
        stow_shelf *shelf = open_with((stow_shelf_options){.local = root, .afresh = afresh});
        stow_array *u = declare(shelf, "u", GRID);
        assert_int_equal(commit_locally(shelf, 1),
                         afresh ? STOW_COMMIT_FOREGROUND : STOW_COMMIT_LOCAL);
        finish(shelf, u);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_newest_comes_back_on_any_number_of_ranks),
        cmocka_unit_test(any_one_host_may_be_lost),
        cmocka_unit_test(two_lost_hosts_of_one_set_leave_the_generation),
        cmocka_unit_test(a_flipped_bit_is_repaired_or_leaves_the_commit_before),
        cmocka_unit_test(a_damaged_record_leaves_the_commit_before),
        cmocka_unit_test(a_generation_supersedes_it_and_the_files_go_at_the_end),
        cmocka_unit_test(what_another_run_left_is_not_taken),
        cmocka_unit_test(a_commit_that_must_do_more_goes_to_the_shelf),
        cmocka_unit_test(layouts_rows_and_attributes_come_back),
        cmocka_unit_test(a_steady_array_is_still_linked_afterwards),
        cmocka_unit_test(it_does_not_need_a_generation_that_it_replaces_whole),
        cmocka_unit_test(it_goes_with_a_generation_whose_names_it_needs),
        cmocka_unit_test(a_full_or_missing_directory_costs_nothing),
        cmocka_unit_test(files_that_vanish_between_commits_are_made_again),
        cmocka_unit_test(another_directory_than_last_time_loses_nothing),
        cmocka_unit_test(a_tool_does_not_give_it_up),
        cmocka_unit_test(it_outlives_the_only_generation_but_not_its_deletion),
        cmocka_unit_test(a_step_that_was_asked_for_keeps_a_restore_from_falling_back),
        cmocka_unit_test(a_fresh_start_over_local_commits_alone_goes_to_the_shelf),
    };
    const bool is_wide = argc > 1 && strcmp(argv[1], "--sets") == 0;
    return run_shelf_tests(argc, argv, tests, is_wide ? 3 : COUNT_OF(tests));
}
