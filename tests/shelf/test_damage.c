/* Falling back from damaged generations, and refusing to. */
#include "shelf/fixture.h"
#include "shelf/harm.h"

#include <sys/stat.h>
#include <unistd.h>

#define SMALL plane(6, 5)
#define LARGE plane(301, 1000) /* several blocks, and several readers */

enum { LAST_LARGE_BYTE = 301 * 1000 * 8 - 1 };

typedef struct run {
    stow_shelf *shelf;
    stow_array *small, *large;
    int step;
} run;

static void start(run *r, stow_shelf *shelf) {
    *r = (run){shelf, declare(shelf, "small", SMALL), declare(shelf, "large", LARGE), -1};
    assert_ok(stow_shelf_value(shelf, "step", STOW_I32, &r->step));
}

static void stop(run *r) { finish(r->shelf, r->small, r->large); }

static void commit_step(run *r, int step) {
    r->step = step;
    stamp(r->small, step);
    stamp(r->large, step);
    assert_ok(stow_shelf_set_attr(r->shelf, "small", "step", STOW_I32, 1, &step));
    assert_ok(stow_shelf_commit(r->shelf));
}

/* Generation n holds step n. */
static void make_generations(int count) {
    run r;
    start(&r, open_with((stow_shelf_options){.keep = STOW_KEEP_ALL}));
    for (int step = 1; step <= count; step++) commit_step(&r, step);
    stop(&r);
}

static void resume_at(run *r, int step, const char *warning) {
    stow_attr attr;
    start_listening();
    start(r, open_with((stow_shelf_options){.keep = 2}));
    stow_status status = stow_shelf_restore(r->shelf, NULL);
    const char *heard = stop_listening();
    assert_ok(status);
    assert_one_rank_warned(heard, warning);
    assert_int_equal(r->step, step);
    assert_true(has_stamp(r->small, step) && has_stamp(r->large, step));
    assert_int_equal(stow_shelf_generation(r->shelf), step);
    assert_ok(stow_shelf_attr(r->shelf, "small", "step", &attr));
    assert_int_equal(*(const int *)attr.data, step);
}

static void assert_falls_back_to(int step, const char *warning) {
    run r;
    resume_at(&r, step, warning);
    stop(&r);
}

SHELF_TEST(any_damage_takes_everything_back_one_generation) {
    static const struct {
        const char *dataset;
        int64_t byte;
        const char *warning;
    } flips[] = {{"small", 0, "\"small\""},
                 {"step", 3, "\"step\""},
                 {"large", LAST_LARGE_BYTE, "block 9 of \"large\""},
                 {CHECKSUM_TABLE, 0, "checksum"},
                 {CHECKSUM_TABLE, 12 * 16 - 1, "checksum"}};
    make_generations(2);
    for (int i = 0; i < COUNT_OF(flips); i++) {
        damage_data(2, flips[i].dataset, flips[i].byte);
        assert_falls_back_to(1, flips[i].warning);
        damage_data(2, flips[i].dataset, flips[i].byte); /* flips it back */
    }
    damage_metadata(2);
    assert_falls_back_to(1, "00000002.h5");
}

SHELF_TEST(a_truncated_generation_is_passed_over) {
    make_generations(2);
    const int64_t lengths[] = {file_bytes(2) - 1, MIB, 1000, 7, 0};
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        truncate_generation(2, lengths[i]);
        assert_falls_back_to(1, "00000002.h5");
    }
}

SHELF_TEST(damaged_generations_are_neither_pruned_nor_counted) {
    run r;
    make_generations(4);
    damage_data(4, "large", 0);
    damage_metadata(3);
    resume_at(&r, 2, "00000003.h5");
    commit_step(&r, 5);
    assert_files(
        "00000002.h5 00000003.h5 00000004.h5 00000005.after-00000002 00000005.h5 latest.h5");
    commit_step(&r, 6);
    commit_step(&r, 7);
    assert_files(
        "00000003.h5 00000004.h5 00000005.after-00000002 00000006.h5 00000007.h5 latest.h5");
    stop(&r);
    assert_stored("large", 7);
}

SHELF_TEST(with_no_whole_data_nothing_is_restored_or_committed) {
    run r;
    bool resumed = true;
    make_generations(2);
    damage_data(2, "large", LAST_LARGE_BYTE);
    damage_data(1, "large", 0);
    start(&r, open_shelf());
    for (int attempt = 0; attempt < 2; attempt++)
        assert_refused(stow_shelf_restore(r.shelf, &resumed), STOW_ERR_DAMAGED, "no generation",
                       "afresh");
    assert_true(!resumed && r.step == -1);
    assert_int_equal(stow_shelf_generation(r.shelf), 2);
    assert_refused(stow_shelf_commit(r.shelf), STOW_ERR_STATE, "never restored");
    stop(&r);
}

SHELF_TEST(with_no_whole_metadata_a_shelf_opens_only_afresh) {
    run r;
    stow_shelf *shelf = NULL;
    make_generations(2);
    damage_metadata(1);
    truncate_generation(2, 0);
    assert_refused(stow_shelf_open(world.team, shelf_path, NULL, &shelf), STOW_ERR_DAMAGED,
                   "no generation", "afresh");
    start(&r, open_with((stow_shelf_options){.afresh = true, .keep = 1}));
    assert_false(restore(r.shelf));
    commit_step(&r, 3);
    stop(&r);
    assert_files("00000001.h5 00000002.h5 00000003.after-00000000 00000003.h5 latest.h5");
    assert_stored("large", 3);
}

SHELF_TEST(an_empty_generation_is_no_refuge) {
    stow_shelf *shelf = open_shelf();
    assert_ok(stow_shelf_commit(shelf));
    stow_shelf_discard(shelf);
    save("u", SMALL, 1);
    damage_metadata(2);
    assert_refused(stow_shelf_open(world.team, shelf_path, NULL, &shelf), STOW_ERR_DAMAGED,
                   "no generation");
}

SHELF_TEST(there_is_no_falling_back_once_something_is_restored) {
    make_generations(2);
    damage_data(2, "large", 0);
    stow_shelf *shelf = open_reader(0);
    stow_array *small = NULL, *large = NULL;
    bool found = true;
    assert_ok(stow_shelf_attach(shelf, "small", NULL, &small, NULL));
    assert_refused(stow_shelf_attach(shelf, "large", NULL, &large, &found), STOW_ERR_DAMAGED,
                   "00000002.h5", "\"large\"");
    assert_true(!found && !large && has_stamp(small, 2));
    finish(shelf, small);
}

SHELF_TEST(later_arrays_come_from_the_generation_that_was_restored) {
    make_generations(2);
    damage_data(2, "small", 0);
    stow_shelf *shelf = open_shelf();
    stow_array *small = NULL, *large = NULL;
    assert_ok(stow_shelf_attach(shelf, "small", NULL, &small, NULL));
    assert_ok(stow_shelf_attach(shelf, "large", NULL, &large, NULL));
    assert_true(has_stamp(small, 1) && has_stamp(large, 1));
    finish(shelf, small, large);
}

SHELF_TEST(damage_is_not_carried_forward) {
    make_generations(1);
    damage_data(1, "large", LAST_LARGE_BYTE);
    stow_shelf *shelf = open_shelf();
    assert_refused(stow_shelf_commit(shelf), STOW_ERR_DAMAGED, "\"large\"", "removing it");
    assert_files("00000001.h5 latest.h5 linked");
    assert_ok(stow_shelf_remove(shelf, "large"));
    assert_ok(stow_shelf_commit(shelf));
    stow_shelf_discard(shelf);
    assert_stored("small", 1);
}

/* Only the damaged generation has "a" and "b". */
SHELF_TEST(a_damaged_generation_never_touches_optional_arrays) {
    static const char *const damaged[] = {"a", "b", "u"};
    save("u", SMALL, 1);
    stow_shelf *shelf = open_shelf();
    stow_array *a = declare(shelf, "a", SMALL), *b = declare(shelf, "b", SMALL);
    assert_ok(stow_shelf_commit(shelf));
    stow_shelf_discard(shelf);
    stamp(a, 2);
    stamp(b, 3);
    for (int i = 0; i < COUNT_OF(damaged); i++) {
        damage_data(2, damaged[i], 0);
        shelf = open_shelf();
        stow_array *u = declare(shelf, "u", SMALL);
        assert_ok(stow_shelf_add(shelf, "a", a));
        assert_ok(stow_shelf_add(shelf, "b", b));
        assert_ok(stow_shelf_set_optional(shelf, "a"));
        assert_ok(stow_shelf_set_optional(shelf, "b"));
        assert_true(restore(shelf) && has_stamp(u, 1) && has_stamp(a, 2) && has_stamp(b, 3));
        assert_false(describe(shelf, "a").is_restored);
        finish(shelf, u);
        damage_data(2, damaged[i], 0);
    }
    finish(NULL, a, b);
}

SHELF_TEST(this_runs_changes_survive_falling_back) {
    make_generations(2);
    damage_data(2, "small", 0);
    stow_shelf *shelf = open_shelf();
    stow_array *small = declare(shelf, "small", SMALL);
    assert_ok(stow_shelf_remove(shelf, "large"));
    assert_ok(stow_shelf_remove_attr(shelf, "small", "step"));
    assert_ok(stow_shelf_set_kind(shelf, "small", "edited"));
    assert_true(restore(shelf) && has_stamp(small, 1));
    assert_names(shelf, "small step");
    assert_int_equal(describe(shelf, "small").attr_count, 0);
    assert_string_equal(describe(shelf, "small").kind, "edited");
    finish(shelf, small);
}

SHELF_TEST(a_newer_format_is_not_damage) {
    make_generations(2);
    set_format_version(2, 3);
    for (int afresh = 0; afresh < 2; afresh++) {
        stow_shelf *shelf = NULL;
        stow_shelf_options options = {.afresh = afresh};
        assert_refused(stow_shelf_open(world.team, shelf_path, &options, &shelf),
                       STOW_ERR_UNSUPPORTED, "00000002.h5", "version 3", "newer");
    }
}

SHELF_TEST(an_io_error_is_not_damage) {
    run r;
    make_generations(2);
    start(&r, open_shelf());
    if (world.rank == 0) assert_int_equal(unlink(generation_path(2)), 0);
    assert_refused(stow_shelf_restore(r.shelf, NULL), STOW_ERR_IO, "00000002.h5");
    assert_int_equal(r.step, -1);
    stop(&r);
    if (world.rank == 0) assert_int_equal(mkdir(generation_path(2), 0777), 0);
    assert_refused(stow_shelf_open(world.team, shelf_path, NULL, &r.shelf), STOW_ERR_IO,
                   "00000002.h5");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_damage_takes_everything_back_one_generation),
        cmocka_unit_test(a_truncated_generation_is_passed_over),
        cmocka_unit_test(damaged_generations_are_neither_pruned_nor_counted),
        cmocka_unit_test(with_no_whole_data_nothing_is_restored_or_committed),
        cmocka_unit_test(with_no_whole_metadata_a_shelf_opens_only_afresh),
        cmocka_unit_test(an_empty_generation_is_no_refuge),
        cmocka_unit_test(there_is_no_falling_back_once_something_is_restored),
        cmocka_unit_test(later_arrays_come_from_the_generation_that_was_restored),
        cmocka_unit_test(damage_is_not_carried_forward),
        cmocka_unit_test(a_damaged_generation_never_touches_optional_arrays),
        cmocka_unit_test(this_runs_changes_survive_falling_back),
        cmocka_unit_test(a_newer_format_is_not_damage),
        cmocka_unit_test(an_io_error_is_not_damage),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
