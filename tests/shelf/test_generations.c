/* The directory: opening, numbering, pruning, rival writers and failing writes. */
#include "shelf/fixture.h"
#include "shelf/harm.h"

#include <fcntl.h>
#include <unistd.h>

#define SMALL plane(6, 5)

static void touch(const char *path) {
    if (world.rank == 0) assert_int_equal(close(creat(path, 0666)), 0);
    barrier();
}

static void commit_times(int64_t keep, int times) {
    stow_shelf *shelf = open_with((stow_shelf_options){.keep = keep});
    for (int i = 0; i < times; i++) {
        int64_t before = stow_shelf_generation(shelf);
        assert_ok(stow_shelf_commit(shelf));
        assert_int_equal(stow_shelf_generation(shelf), before + 1);
    }
    stow_shelf_discard(shelf);
}

SHELF_TEST(opening_creates_the_directory_but_not_its_parents) {
    stow_shelf_options must_exist = {.must_exist = true};
    stow_shelf *shelf = NULL;
    assert_refused(stow_shelf_open(world.team, shelf_path, &must_exist, &shelf), STOW_ERR_NOT_FOUND,
                   shelf_path);
    assert_refused(stow_shelf_open(world.team, in_shelf("inner"), NULL, &shelf), STOW_ERR_IO,
                   "inner", "No such file");
    assert_null(shelf);
    assert_int_not_equal(access(shelf_path, F_OK), 0);
    stow_shelf_discard(open_shelf());
    shelf = open_with(must_exist);
    assert_int_equal(stow_shelf_generation(shelf), 0);
    assert_names(shelf, "");
    assert_files("");
    stow_shelf_discard(shelf);
}

SHELF_TEST(bad_paths_and_options_are_refused) {
    stow_shelf_options negative = {.keep = -2}, reserved = {.reserved = {[8] = 1}};
    stow_team *team = world.team;
    stow_shelf *shelf = NULL;
    assert_refused(stow_shelf_open(team, NULL, NULL, &shelf), STOW_ERR_ARGUMENT, "path");
    assert_refused(stow_shelf_open(team, "", NULL, &shelf), STOW_ERR_ARGUMENT, "path");
    assert_refused(stow_shelf_open(team, shelf_path, NULL, NULL), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_shelf_open(team, shelf_path, &negative, &shelf), STOW_ERR_ARGUMENT, "-2");
    assert_refused(stow_shelf_open(team, shelf_path, &reserved, &shelf), STOW_ERR_ARGUMENT,
                   "reserved");
    touch(shelf_path);
    assert_refused(stow_shelf_open(team, shelf_path, NULL, &shelf), STOW_ERR_ARGUMENT, "directory");
}

SHELF_TEST(a_commit_leaves_as_many_generations_as_asked) {
    save("u", SMALL, 1);
    commit_times(0, 2);
    assert_files("00000002.h5 00000003.h5 latest.h5");
    commit_times(3, 2);
    assert_files("00000003.h5 00000004.h5 00000005.h5 latest.h5");
    commit_times(STOW_KEEP_ALL, 1);
    assert_files("00000003.h5 00000004.h5 00000005.h5 00000006.h5 latest.h5");
    commit_times(1, 1);
    assert_files("00000007.h5 latest.h5");
    char target[32] = "";
    assert_true(readlink(in_shelf("latest.h5"), target, sizeof target - 1) > 0);
    assert_string_equal(target, "00000007.h5");
    assert_stored("u", 1);
}

SHELF_TEST(other_files_are_ignored_and_left_alone) {
    save("u", SMALL, 1);
    touch(in_shelf("00000009.h5.bak"));
    touch(in_shelf("9.h5"));
    if (world.rank == 0) assert_int_equal(unlink(in_shelf("latest.h5")), 0);
    assert_stored("u", 1);
    commit_times(1, 1);
    assert_files("00000002.h5 00000009.h5.bak 9.h5 latest.h5");
}

SHELF_TEST(a_shelf_stays_put_when_the_working_directory_changes) {
    stow_shelf *shelf = open_shelf();
    assert_int_equal(chdir(shelf_path), 0);
    assert_ok(stow_shelf_commit(shelf));
    assert_int_equal(chdir("../.."), 0);
    assert_files("00000001.h5 latest.h5");
    stow_shelf_discard(shelf);
}

/* With no lock to stop it. After three commits the rival has pruned the very generation that the
 * loser would write. */
SHELF_TEST(the_slower_of_two_writers_is_refused) {
    for (int rival_commits = 1; rival_commits <= 3; rival_commits += 2) {
        stow_shelf *loser = open_shelf();
        stow_array *mine = declare(loser, "mine", SMALL);
        if (world.rank == 0) assert_int_equal(unlink(in_shelf(".lock")), 0);
        for (int i = 0; i < rival_commits; i++) save("theirs", SMALL, rival_commits);
        for (int attempt = 0; attempt < 2; attempt++)
            assert_refused(stow_shelf_commit(loser), STOW_ERR_CONFLICT, "another program",
                           "run.shelf");
        finish(loser, mine);
        assert_stored("theirs", rival_commits);
    }
    assert_files("00000003.h5 00000004.h5 latest.h5");
}

/* Rank 0 fails while it lays the file out, and the others while they write data. */
SHELF_TEST(a_failing_write_leaves_the_shelf_as_it_was) {
    stow_spec spec = plane(128 * (int64_t)world.size, 1024); /* enough for every rank to write */
    save("u", spec, 1);
    save("removed", SMALL, 2);
    stow_shelf *shelf = open_shelf();
    stow_array *u = declare(shelf, "u", spec);
    assert_true(restore(shelf));
    stamp(u, 3);
    assert_ok(stow_shelf_remove(shelf, "removed"));
    for (int failing = 0; failing < 2; failing++) {
        bool is_limited = world.size == 1 || (world.rank > 0) == failing;
        assert_refused(commit_with_limit(shelf, is_limited, MIB), STOW_ERR_IO, "run.shelf",
                       "File too large");
        assert_files("00000001.h5 00000002.h5 latest.h5 linked");
        assert_int_equal(stow_shelf_generation(shelf), 2);
    }
    assert_stored("u", 1);
    assert_stored("removed", 2);
    assert_ok(stow_shelf_commit(shelf));
    assert_names(shelf, "u");
    finish(shelf, u);
    assert_stored("u", 3);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(opening_creates_the_directory_but_not_its_parents),
        cmocka_unit_test(bad_paths_and_options_are_refused),
        cmocka_unit_test(a_commit_leaves_as_many_generations_as_asked),
        cmocka_unit_test(other_files_are_ignored_and_left_alone),
        cmocka_unit_test(a_shelf_stays_put_when_the_working_directory_changes),
        cmocka_unit_test(the_slower_of_two_writers_is_refused),
        cmocka_unit_test(a_failing_write_leaves_the_shelf_as_it_was),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
