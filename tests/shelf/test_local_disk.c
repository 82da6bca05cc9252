/* Shelves on a host's own small /dev/shm. Needs the cluster testbed, with one rank on each host. */
#include "shelf/fixture.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define FILLER "/dev/shm/filler"
#define LARGE plane(512, 1024) /* 4 MiB, so that every host has some to read */

static void use_local_directory(const char *name) {
    assert_that(getenv("CLUSTER_DIR"), "this would fill the machine's real /dev/shm");
    sprintf(shelf_path, "/dev/shm/%s", name);
}

SHELF_TEST(a_directory_that_one_host_sees_takes_no_commit) {
    use_local_directory("unshared");
    stow_shelf *shelf = open_shelf();
    int step = 0;
    assert_ok(stow_shelf_value(shelf, "step", STOW_I32, &step));
    assert_refused(stow_shelf_commit(shelf), STOW_ERR_IO, "host node2", "all nodes share");
    assert_int_equal(stow_shelf_generation(shelf), 0);
    stow_shelf_discard(shelf);
    if (world.rank == 0) assert_int_equal(rmdir(shelf_path), 0); /* so it is empty */
}

SHELF_TEST(a_file_that_one_host_sees_is_an_error_and_not_damage) {
    use_local_directory("one-sided");
    crew all = world;
    world = (crew){.size = 1};
    if (all.rank == 0) save("u", LARGE, 1);
    world = all;
    stow_shelf *shelf = open_shelf();
    stow_array *u = declare(shelf, "u", LARGE);
    assert_refused(stow_shelf_restore(shelf, NULL), STOW_ERR_IO, "host node2", "all nodes share");
    assert_refused(stow_import(u, generation_path(1), "u"), STOW_ERR_NOT_FOUND, "rank 1");
    finish(shelf, u);
}

SHELF_TEST(each_hosts_own_shelf_of_one_name_is_not_mixed) {
    use_local_directory("one-each");
    crew all = world;
    world = (crew){.size = 1};
    save("u", LARGE, 1 + all.rank);
    world = all;
    stow_shelf *shelf = open_shelf();
    stow_array *u = declare(shelf, "u", LARGE);
    assert_refused(stow_shelf_restore(shelf, NULL), STOW_ERR_IO, "host node2", "not the file");
    finish(shelf, u);
}

static void leave_room(int64_t bytes) {
    struct statvfs room;
    int filler = creat(FILLER, 0666);
    assert_int_equal(fstatvfs(filler, &room), 0);
    assert_int_equal(posix_fallocate(filler, 0, (off_t)(room.f_bavail * room.f_frsize) - bytes), 0);
    close(filler);
}

static void commit_to_a_full_disk(void) {
    static const int64_t rooms[] = {0, 4096, MIB, 4 * MIB - 4096};
    save("u", LARGE, 1);
    stow_shelf *shelf = open_shelf();
    stow_array *u = declare(shelf, "u", LARGE);
    assert_true(restore(shelf));
    stamp(u, 2);
    for (int i = 0; i < COUNT_OF(rooms); i++) {
        leave_room(rooms[i]);
        assert_refused(stow_shelf_commit(shelf), STOW_ERR_IO, shelf_path, "No space left");
        assert_files("00000001.h5 latest.h5");
        assert_stored("u", 1);
    }
    assert_int_equal(unlink(FILLER), 0);
    assert_ok(stow_shelf_commit(shelf));
    finish(shelf, u);
    assert_stored("u", 2);
}

SHELF_TEST(a_full_disk_leaves_the_shelf_as_it_was) {
    use_local_directory("full");
    crew all = world;
    world = (crew){.size = 1};
    if (all.rank == 0) commit_to_a_full_disk();
    world = all;
}

static void commit_locally_or_resume(bool resumes) {
    stow_shelf *shelf = open_with((stow_shelf_options){.local = "/dev/shm/local"});
    stow_spec spec = plane(3072, 1024);
    spec.memory = STOW_MEMORY_PRIVATE;
    stow_array *u = declare(shelf, "u", spec);
    assert_true(restore(shelf) == resumes && (!resumes || has_stamp(u, 2)));
    for (int step = 1; step <= 2 && !resumes; step++) {
        stamp(u, step);
        commit_with(shelf, (stow_commit_options){.local = true});
    }
    if (resumes) commit(shelf);
    finish(shelf, u);
}

static void resume_locally(void) { commit_locally_or_resume(true); }

SHELF_TEST(a_lost_hosts_pieces_take_the_room_of_the_older_local_commit) {
    commit_locally_or_resume(false);
    leave_room(MIB);
    on_ranks(2, resume_locally);
    assert_int_equal(unlink(FILLER), 0);
    assert_stored("u", 2);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_directory_that_one_host_sees_takes_no_commit),
        cmocka_unit_test(a_file_that_one_host_sees_is_an_error_and_not_damage),
        cmocka_unit_test(each_hosts_own_shelf_of_one_name_is_not_mixed),
        cmocka_unit_test(a_lost_hosts_pieces_take_the_room_of_the_older_local_commit),
        cmocka_unit_test(a_full_disk_leaves_the_shelf_as_it_was),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
