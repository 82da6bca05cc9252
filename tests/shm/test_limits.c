/* Descriptors, mappings, and more memory than there is. */
#include "shm/fixture.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MANY = 2000 };

static struct rlimit usual;

static void allow_descriptors(int more) {
    int next = open("/", O_PATH);
    close(next);
    assert_system(getrlimit(RLIMIT_NOFILE, &usual) == 0);
    assert_system(setrlimit(RLIMIT_NOFILE, &(struct rlimit){next + more, usual.rlim_max}) == 0);
}

static void lift_limit(void) { assert_system(setrlimit(RLIMIT_NOFILE, &usual) == 0); }

TEST(neither_success_nor_failure_leaks_a_descriptor_or_a_mapping) {
    int before = count_descriptors();
    stow_segment *segment = create_marked("a", 1, KEPT);
    stow_named *array = NULL;
    assert_ok(try_attaching("a", WITH(.read_only = true)));
    assert_refused(try_creating("a", NULL), STOW_ERR_CONFLICT, "in use");
    assert_refused(try_attaching("b", NULL), STOW_ERR_NOT_FOUND, "\"b\"");
    assert_refused(stow_named_attach("a", NULL, NULL, &array), STOW_ERR_MISMATCH, "kind");
    write_image("b", &(image){"junk", 4});
    assert_refused(try_attaching("b", NULL), STOW_ERR_DAMAGED, "damaged");
    assert_ok(stow_shm_clean(true, NULL, NULL, NULL));
    assert_ok(stow_shm_remove("a", NULL));
    assert_int_equal(count_descriptors(), before);
    assert_true(count_shm_mappings() > 0);
    stow_segment_close(segment);
    assert_int_equal(count_shm_mappings(), 0);
}

TEST(running_out_of_descriptors_is_an_error_that_takes_and_leaves_nothing) {
    stow_segment_close(create_marked("a", 1, HANDED_OVER));
    allow_descriptors(0);
    stow_status created = try_creating("b", NULL), attached = try_attaching("a", NULL);
    lift_limit();
    assert_true(created == STOW_ERR_IO && attached == STOW_ERR_IO);
    allow_descriptors(1);
    attached = try_attaching("a", NULL);
    lift_limit();
    assert_refused(attached, STOW_ERR_IO, "open files");
    assert_int_equal(read_mark("a", NULL), 1);
}

TEST(more_than_any_machine_has_is_refused) {
    stow_segment *segment = NULL;
    assert_refused(stow_segment_create("a", (int64_t)1 << 57, KEPT, &segment), STOW_ERR_MEMORY,
                   "\"a\"");
}

TEST(thousands_can_be_held_with_few_descriptors) {
    static stow_segment *made[MANY], *attached[MANY];
    allow_descriptors(4);
    for (int i = 0; i < MANY; i++) {
        assert_ok(stow_segment_create(NULL, sizeof i, NULL, &made[i]));
        *(int *)stow_segment_data(made[i]) = i;
        assert_ok(stow_segment_ready(made[i]));
    }
    for (int i = 0; i < MANY; i++) {
        assert_ok(stow_segment_attach(stow_segment_name(made[i]), NULL, &attached[i]));
        stow_segment_close(made[i]);
    }
    assert_int_equal(count_shm_files(), MANY);

    /* Sweeps are rare among so many, but the name that is wanted is always reclaimed. */
    image leftover = image_of_leftover("a");
    write_image("a", &leftover);
    assert_ok(try_creating("a", NULL));

    for (int i = 0; i < MANY; i++) {
        assert_int_equal(*(int *)stow_segment_data(attached[i]), i);
        stow_segment_close(attached[i]);
    }
    lift_limit();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SHM_TEST(neither_success_nor_failure_leaks_a_descriptor_or_a_mapping),
        SHM_TEST(running_out_of_descriptors_is_an_error_that_takes_and_leaves_nothing),
        SHM_TEST(more_than_any_machine_has_is_refused),
        SHM_TEST(thousands_can_be_held_with_few_descriptors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
