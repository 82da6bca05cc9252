/* A small tmpfs that fills up. It runs under faults/with_mounts. */
#include "shm/puppet.h"

#include <stdlib.h>
#include <sys/mount.h>

enum { PAGE = 4096, PAGES = 64 };

static int mount_small(void **state) {
    make_shm_directory(state);
    assert_system(mount("tmpfs", shm_directory(), "tmpfs", 0, "size=256k,nr_inodes=8") == 0);
    return 0;
}

static int unmount(void **state) {
    int left = count_shm_files();
    assert_system(umount(shm_directory()) == 0);
    return end_shm_directory(state) || left;
}

/* One more page goes to its header. */
static stow_status take_pages(const char *name, int pages, stow_segment **out) {
    return stow_segment_create(name, (int64_t)pages * PAGE, NULL, out);
}

TEST(what_does_not_fit_is_refused_and_what_just_fits_can_be_written) {
    stow_segment *all = NULL, *more = NULL;
    assert_refused(take_pages("all", PAGES, &all), STOW_ERR_MEMORY, "no room", shm_directory());
    assert_int_equal(count_shm_files(), 0);
    assert_ok(take_pages("all", PAGES - 1, &all));
    assert_refused(take_pages("more", 0, &more), STOW_ERR_MEMORY, "no room");
    assert_int_equal(count_shm_files(), 1);
    memset(stow_segment_data(all), 1, (size_t)stow_segment_bytes(all));
    stow_segment_close(all);
}

TEST(running_out_of_files_is_the_same) {
    stow_segment *segments[8] = {0};
    int made = 0;
    stow_status status = STOW_OK;
    while (made < 8 && (status = take_pages(NULL, 0, &segments[made])) == STOW_OK) made++;
    assert_refused(status, STOW_ERR_MEMORY, "no room");
    while (made > 0) stow_segment_close(segments[--made]);
}

TEST(a_leftover_makes_room) {
    stow_segment *all = NULL;
    peer dead = puppet_after("create dead");
    kill_peer(&dead);
    assert_ok(take_pages("all", PAGES - 1, &all));
    stow_segment_close(all);
}

/* The creator may have seen room that is gone a moment later. */
TEST(room_may_run_out_at_any_moment) {
    peer creator = start_puppet();
    int refusals = 0;
    for (int call = 0; tell_and_hold(&creator, "create a", call); call++) {
        stow_segment *filler = NULL;
        stow_status filled = take_pages("filler", PAGES - 3, &filler);
        release_peer(&creator);
        stow_status status = hear_answer(&creator).status;
        assert_int_equal(status, filled == STOW_OK ? STOW_ERR_MEMORY : STOW_OK);
        refusals += status != STOW_OK;
        stow_segment_close(filler);
        command(&creator, "close");
        assert_int_equal(count_shm_files(), 0);
    }
    assert_true(refusals > 5);
    assert_int_equal(hear_answer(&creator).status, STOW_OK);
    finish_peer(&creator);
}

TEST(a_merge_without_room_releases_nothing) {
    stow_form form = {STOW_U8, 1, .shape = {PAGES / 2 * PAGE}};
    stow_pack *source = NULL, *merged = NULL;
    stow_pack_entry entry = {"x", 1, .forms = &form};
    assert_ok(stow_pack_create("source", 1, &entry, KEPT, &source));
    assert_refused(stow_pack_merge(NULL, 1, &source, true, NULL, &merged), STOW_ERR_MEMORY, "room");
    assert_int_equal(stow_pack_length(source, "x"), 1);
    stow_pack_close(source);
    assert_ok(stow_shm_remove("source", NULL));
}

#define SMALL_TEST(name) cmocka_unit_test_setup_teardown(name, mount_small, unmount)

int main(int argc, char **argv) {
    (void)argc;
    assert_that(getenv("STOW_TEST_OWN_MOUNTS"), "run this under with_mounts");
    const struct CMUnitTest tests[] = {
        SMALL_TEST(what_does_not_fit_is_refused_and_what_just_fits_can_be_written),
        SMALL_TEST(running_out_of_files_is_the_same),
        SMALL_TEST(a_leftover_makes_room),
        SMALL_TEST(room_may_run_out_at_any_moment),
        SMALL_TEST(a_merge_without_room_releases_nothing),
    };
    return RUN_WITH_PUPPETS(argv, tests);
}
