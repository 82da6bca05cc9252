/* Describing, listing, cleaning and removing segments, and changing their lifetimes. */
#include "shm/puppet.h"

#include <fcntl.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static char heard[1024];

static void note(void *context, const stow_shm_info *info) {
    static const char *const states[] = {"absent", "starting", "live", "dead", "left", "bad"};
    assert_ptr_equal(context, heard);
    size_t used = strlen(heard);
    snprintf(heard + used, sizeof heard - used, "%s%s:%s=%s", used ? " " : "", info->space,
             info->name, states[info->state]);
}

static const char *listed(const stow_shm_options *options) {
    *heard = '\0';
    assert_ok(stow_shm_list(options, note, heard));
    return heard;
}

static const char *cleaned(const stow_shm_options *options, bool everything) {
    *heard = '\0';
    assert_ok(stow_shm_clean(everything, options, note, heard));
    return heard;
}

TEST(a_description_says_what_it_is_and_takes_nothing) {
    stow_form form = {STOW_F32, 2, {3, 5}, .order = STOW_COLUMN_MAJOR};
    const stow_shm_options *options = WITH(.space = "job", .lifetime = STOW_UNTIL_TAKEN);
    stow_named *array = NULL;
    stow_shm_info info;
    time_t before = time(NULL);
    assert_ok(stow_named_create("a", &form, NULL, options, &array));
    assert_ok(stow_shm_describe("/a", options, &info));
    assert_string_equal(info.name, "a");
    assert_string_equal(info.space, "job");
    assert_true(info.state == STOW_SHM_LIVE && info.kind == STOW_SHM_ARRAY && info.is_in_use);
    assert_int_equal(info.bytes, 4096 + 3 * 5 * 4);
    assert_int_equal(info.creator, getpid());
    assert_in_range(info.made, before, time(NULL));
    assert_true(info.form.dtype == STOW_F32 && info.form.itemsize == 4 && info.form.ndim == 2);
    assert_true(info.form.shape[1] == 5 && info.form.order == STOW_COLUMN_MAJOR);
    stow_named_close(array);
    assert_ok(stow_shm_describe("a", options, &info));
    assert_true(info.lifetime == STOW_UNTIL_TAKEN && !info.is_in_use);
    assert_ok(stow_shm_remove("a", options));
}

TEST(listing_and_cleaning_go_by_state_and_namespace) {
    peer dead = puppet_after("create dead"), user = start_puppet();
    stow_segment *live = create_marked("live", 1, NULL), *left = create_marked("left", 2, NULL);
    stow_segment *starting = NULL;
    assert_ok(stow_segment_create("starting", 1, NULL, &starting));
    stow_segment_close(create_marked("kept", 3, KEPT));
    stow_segment_close(create_marked("z", 4, WITH(.space = "j", .lifetime = STOW_UNTIL_TAKEN)));
    stow_segment_close(create_marked("a", 5, WITH(.space = "j-2", .lifetime = STOW_UNTIL_TAKEN)));
    command(&user, "attach left");
    stow_segment_close(left);
    kill_peer(&user);
    kill_peer(&dead);
    write_image("bad", &(image){"junk", 4});
    assert_string_equal(listed(NULL), ":bad=bad :dead=dead :kept=live :left=left :live=live "
                                      ":starting=starting j:z=live j-2:a=live");
    assert_string_equal(listed(WITH(.space = "j")), "j:z=live");
    assert_string_equal(cleaned(WITH(.space = "j"), false), "");
    assert_string_equal(cleaned(NULL, false), ":bad=bad :dead=dead :left=left");
    assert_string_equal(cleaned(WITH(.space = ""), true), ":kept=live");
    assert_string_equal(cleaned(NULL, true), "j:z=live j-2:a=live");
    assert_string_equal(listed(NULL), ":live=live :starting=starting");
    stow_segment_close(live);
    stow_segment_close(starting);
}

TEST(files_that_are_not_this_users_segments_are_passed_over) {
    const char *names[] = {"other", "stowage-", "stowage-4000000000-:a"};
    int directory = open(shm_directory(), O_PATH);
    for (int i = 0; i < COUNT_OF(names); i++) close(openat(directory, names[i], O_CREAT, 0600));
    assert_ok(try_creating("a", NULL));
    assert_string_equal(listed(NULL), "");
    assert_string_equal(cleaned(NULL, true), "");
    for (int i = 0; i < COUNT_OF(names); i++) assert_system(unlinkat(directory, names[i], 0) == 0);
    close(directory);
}

TEST(any_lifetime_can_become_any_other) {
    for (stow_lifetime from = STOW_WHILE_USED; from <= STOW_UNTIL_REMOVED; from++)
        for (stow_lifetime to = STOW_WHILE_USED; to <= STOW_UNTIL_REMOVED; to++) {
            stow_segment *segment = create_marked("a", 1, WITH(.lifetime = from));
            assert_ok(stow_shm_set_lifetime("a", to, NULL));
            assert_int_equal(info_of("a").lifetime, to);
            stow_segment_close(segment);
            assert_int_equal(count_shm_files(), to != STOW_WHILE_USED);
            if (to != STOW_WHILE_USED) assert_ok(stow_shm_set_lifetime("a", STOW_WHILE_USED, NULL));
            assert_int_equal(count_shm_files(), 0);
        }
    assert_refused(stow_shm_set_lifetime("a", 2, NULL), STOW_ERR_NOT_FOUND, "\"a\"");
    assert_refused(stow_shm_set_lifetime("a", 3, NULL), STOW_ERR_ARGUMENT, "lifetime");
}

TEST(what_a_dead_creator_left_is_kept_only_by_salvaging_it) {
    image leftover = image_of_leftover("a");
    write_image("a", &leftover);
    assert_refused(stow_shm_set_lifetime("a", STOW_UNTIL_REMOVED, NULL), STOW_ERR_PEER_DIED,
                   "died");
    assert_ok(stow_shm_set_lifetime("a", STOW_UNTIL_REMOVED, WITH(.salvage = true)));
    assert_int_equal(read_mark("a", NULL), -1);
    assert_ok(stow_shm_remove("a", NULL));
}

TEST(one_that_is_removed_in_use_goes_with_its_last_user) {
    const char *orders[] = {"create a 0", "create a 1", "create a 2", "begin a 0", "begin a 2"};
    peer creator = start_puppet();
    for (int i = 0; i < COUNT_OF(orders); i++) {
        command(&creator, orders[i]);
        assert_ok(stow_shm_remove("a", NULL));
        command(&creator, "ready");
        assert_int_equal(read_mark("a", NULL), creator.pid);
        command(&creator, "close");
        assert_int_equal(count_shm_files(), 0);
    }
    finish_peer(&creator);
}

TEST(one_that_is_dead_or_damaged_is_removed_at_once) {
    const image images[] = {image_of_leftover("a"), {"junk", 4}, {"", 0}};
    for (int i = 0; i < COUNT_OF(images); i++) {
        write_image("a", &images[i]);
        assert_ok(stow_shm_remove("a", NULL));
        assert_int_equal(count_shm_files(), 0);
    }
}

int main(int argc, char **argv) {
    (void)argc;
    const struct CMUnitTest tests[] = {
        SHM_TEST(a_description_says_what_it_is_and_takes_nothing),
        SHM_TEST(listing_and_cleaning_go_by_state_and_namespace),
        SHM_TEST(files_that_are_not_this_users_segments_are_passed_over),
        SHM_TEST(any_lifetime_can_become_any_other),
        SHM_TEST(what_a_dead_creator_left_is_kept_only_by_salvaging_it),
        SHM_TEST(one_that_is_removed_in_use_goes_with_its_last_user),
        SHM_TEST(one_that_is_dead_or_damaged_is_removed_at_once),
    };
    return RUN_WITH_PUPPETS(argv, tests);
}
