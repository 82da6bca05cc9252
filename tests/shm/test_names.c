/* Names, namespaces and directories, and keeping a segment private to its user. */
#include "shm/puppet.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

TEST(a_segment_is_zero_aligned_and_of_the_size_asked_for) {
    static const int64_t sizes[] = {0, 1, 4095, 4096, 4097, 3 * MIB + 1};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        stow_segment *made = NULL, *attached = NULL;
        struct stat about;
        assert_ok(stow_segment_create("a", sizes[i], NULL, &made));
        assert_system(stat(shm_file("a"), &about) == 0);
        assert_true(about.st_blocks * 512 >= about.st_size && about.st_size > sizes[i]);
        assert_ok(stow_segment_ready(made));
        assert_ok(stow_segment_attach("a", NULL, &attached));
        const char *data = stow_segment_data(attached);
        assert_int_equal(stow_segment_bytes(attached), sizes[i]);
        assert_int_equal((uintptr_t)data % 4096, 0);
        for (int64_t at = 0; at < sizes[i]; at++) assert_that(!data[at], "a byte is not zero");
        stow_segment_close(made);
        stow_segment_close(attached);
    }
}

TEST(generated_names_differ_and_others_can_attach_by_them) {
    stow_segment *one = create_marked(NULL, 1, NULL), *two = create_marked(NULL, 2, NULL);
    peer p = start_puppet();
    tell(&p, "attach %s", stow_segment_name(two));
    assert_int_equal(hear_answer(&p).mark, 2);
    assert_int_equal(read_mark(stow_segment_name(one), NULL), 1);
    finish_peer(&p);
    stow_segment_close(one);
    stow_segment_close(two);
}

TEST(odd_names_work_and_a_leading_slash_is_ignored) {
    char name[STOW_MAX_SHM_NAME + 2] = "/", space[STOW_MAX_SHM_SPACE + 1] = "";
    memset(name + 1, 'n', STOW_MAX_SHM_NAME);
    const stow_shm_options *in = WITH(.space = memset(space, 's', STOW_MAX_SHM_SPACE));
    const char *names[] = {name, "/a b", "/a:b:", "/é€😀", "/-", "/a..", "/%s%n"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        stow_segment *segment = create_marked(names[i], 1 + i, in);
        assert_string_equal(stow_segment_name(segment), names[i] + 1);
        assert_int_equal(read_mark(names[i] + 1, in), 1 + i);
        stow_segment_close(segment);
    }
}

TEST(bad_names_are_refused_by_every_call) {
    char too_long[STOW_MAX_SHM_NAME + 2] = "";
    memset(too_long, 'n', STOW_MAX_SHM_NAME + 1);
    const char *names[] = {"", "/", "a/b", "../a", ".a", "/.", "a\n", "\x7f", "\xff", too_long};
    stow_shm_info info;
    for (int i = 0; i < COUNT_OF(names); i++) {
        assert_refused(try_creating(names[i], NULL), STOW_ERR_ARGUMENT, "name");
        assert_refused(try_attaching(names[i], NULL), STOW_ERR_ARGUMENT, "name");
        assert_refused(stow_shm_describe(names[i], NULL, &info), STOW_ERR_ARGUMENT, "name");
        assert_refused(stow_shm_remove(names[i], NULL), STOW_ERR_ARGUMENT, "name");
        assert_refused(stow_shm_set_lifetime(names[i], 0, NULL), STOW_ERR_ARGUMENT, "name");
    }
    assert_refused(try_attaching(NULL, NULL), STOW_ERR_ARGUMENT, "NULL");
}

TEST(bad_options_and_sizes_are_refused) {
    char too_long[STOW_MAX_SHM_SPACE + 2] = "";
    const char *spaces[] = {"a/b", "a:b", "\t", memset(too_long, 's', STOW_MAX_SHM_SPACE + 1)};
    for (int i = 0; i < COUNT_OF(spaces); i++)
        assert_refused(try_creating("a", WITH(.space = spaces[i])), STOW_ERR_ARGUMENT, "namespace");
    assert_refused(try_creating("a", WITH(.lifetime = 3)), STOW_ERR_ARGUMENT, "lifetime");
    assert_refused(try_creating("a", WITH(.reserved[11] = 1)), STOW_ERR_ARGUMENT, "reserved");
    assert_refused(try_attaching("a", WITH(.timeout = __builtin_nan(""))), STOW_ERR_ARGUMENT,
                   "NaN");
    assert_refused(try_creating("a", WITH(.directory = shm_file("none"))), STOW_ERR_IO, "none");
    stow_segment *segment = NULL;
    assert_refused(stow_segment_create("a", -1, NULL, &segment), STOW_ERR_ARGUMENT, "size");
    assert_refused(stow_segment_create("a", INT64_MAX, NULL, &segment), STOW_ERR_ARGUMENT, "size");
    assert_refused(stow_segment_create("a", 1, NULL, NULL), STOW_ERR_ARGUMENT, "NULL");
}

TEST(namespaces_keep_names_apart_and_options_beat_the_environment) {
    stow_segment *plain = create_marked("a", 1, NULL);
    stow_segment *job = create_marked("a", 2, WITH(.space = "job"));
    stow_segment *lookalike = create_marked("job:a", 3, NULL);
    assert_refused(try_attaching("a", WITH(.space = "other")), STOW_ERR_NOT_FOUND, "other:a");
    setenv("STOW_SHM_NAMESPACE", "job", 1);
    peer p = start_puppet();
    assert_int_equal(command(&p, "attach a").mark, 2);
    assert_int_equal(read_mark("a", WITH(.space = "")), 1);
    finish_peer(&p);
    stow_segment_close(plain);
    stow_segment_close(job);
    stow_segment_close(lookalike);
}

TEST(a_directory_may_be_relative_and_beats_the_environment) {
    char before[PATH_MAX];
    assert_system(getcwd(before, sizeof before) && chdir(shm_directory()) == 0);
    assert_system(mkdir("inner", 0700) == 0);
    stow_segment *segment = create_marked("a", 1, WITH(.directory = "inner"));
    assert_state("a", STOW_SHM_ABSENT);
    assert_system(chdir("inner") == 0);
    assert_int_equal(read_mark("a", WITH(.directory = ".")), 1);
    stow_segment_close(segment);
    assert_system(chdir("..") == 0 && rmdir("inner") == 0 && chdir(before) == 0);
}

TEST(the_mode_is_0600_under_any_umask) {
    static const mode_t masks[] = {0, 0022, 0077, 0277, 0777};
    for (int i = 0; i < COUNT_OF(masks); i++) {
        mode_t before = umask(masks[i]);
        stow_segment *segment = create_marked("a", 1, NULL);
        umask(before);
        struct stat about;
        assert_system(stat(shm_file("a"), &about) == 0);
        assert_int_equal(about.st_mode, S_IFREG | 0600);
        stow_segment_close(segment);
    }
}

/* Nothing uses what lies under the name "a", or deletes it. */
static void assert_shunned(const char *why) {
    assert_refused(try_attaching("a", WITH(.timeout = STOW_FOREVER)), STOW_ERR_DENIED, why);
    assert_refused(try_creating("a", NULL), STOW_ERR_DENIED, why);
    assert_refused(stow_shm_remove("a", NULL), STOW_ERR_DENIED, why);
    assert_state("a", STOW_SHM_UNREADABLE);
    assert_ok(stow_shm_clean(true, NULL, NULL, NULL));
    assert_system(remove(shm_file("a")) == 0);
}

TEST(a_file_that_is_open_to_others_is_refused) {
    for (mode_t bit = 1; bit < 0100; bit *= 2) {
        stow_segment_close(create_marked("a", 1, KEPT));
        assert_system(chmod(shm_file("a"), 0600 | bit) == 0);
        assert_shunned("0600");
    }
}

TEST(so_is_what_is_no_regular_file) {
    stow_segment *target = create_marked("target", 1, NULL);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", shm_file("target"));
    assert_system(symlink(path, shm_file("a")) == 0);
    assert_shunned("regular");
    assert_int_equal(read_mark("target", NULL), 1);
    stow_segment_close(target);
    assert_system(symlink("dangling", shm_file("a")) == 0);
    assert_shunned("regular");
    assert_system(mkfifo(shm_file("a"), 0600) == 0);
    assert_shunned("regular");
    assert_system(mkdir(shm_file("a"), 0700) == 0);
    assert_shunned("regular");
}

TEST(and_so_is_the_file_of_another_user) {
    stow_segment_close(create_marked("a", 1, KEPT));
    if (chown(shm_file("a"), geteuid() + 1, (gid_t)-1) != 0) {
        print_message("skipped: this user cannot give a file away\n");
        assert_ok(stow_shm_remove("a", NULL));
        skip();
    }
    assert_shunned("belongs to user");
}

int main(int argc, char **argv) {
    (void)argc;
    const struct CMUnitTest tests[] = {
        SHM_TEST(a_segment_is_zero_aligned_and_of_the_size_asked_for),
        SHM_TEST(generated_names_differ_and_others_can_attach_by_them),
        SHM_TEST(odd_names_work_and_a_leading_slash_is_ignored),
        SHM_TEST(bad_names_are_refused_by_every_call),
        SHM_TEST(bad_options_and_sizes_are_refused),
        SHM_TEST(namespaces_keep_names_apart_and_options_beat_the_environment),
        SHM_TEST(a_directory_may_be_relative_and_beats_the_environment),
        SHM_TEST(the_mode_is_0600_under_any_umask),
        SHM_TEST(a_file_that_is_open_to_others_is_refused),
        SHM_TEST(so_is_what_is_no_regular_file),
        SHM_TEST(and_so_is_the_file_of_another_user),
    };
    return RUN_WITH_PUPPETS(argv, tests);
}
