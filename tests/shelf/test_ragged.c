/* Ragged arrays on a shelf. Needs four ranks. */
#include "shelf/fixture.h"
#include "shelf/harm.h"

#include <string.h>

enum { RANKS = 4, COLUMNS = 3 };

#define NAME "swarm/x"
#define COUNTS "/.stowage/rows/" NAME

/* Contents with stamp s have the rows of split s. The first two have the same total. */
static const int64_t SPLITS[][RANKS] = {
    {0, 0, 0, 0}, {5, 0, 8, 1}, {0, 11, 1, 2}, {9, 20000, 0, 0}};

static int64_t total_of(int split) {
    return SPLITS[split][0] + SPLITS[split][1] + SPLITS[split][2] + SPLITS[split][3];
}

static void set_split(stow_array *x, int split) {
    assert_ok(stow_ragged_resize(x, SPLITS[split][world.rank]));
    stamp(x, split);
}

static void assert_split(const stow_array *x, int split) {
    assert_int_equal(stow_array_local(x).shape[0], SPLITS[split][world.rank]);
    assert_int_equal(stow_array_spec(x)->shape[0], total_of(split));
    assert_true(has_stamp(x, split));
}

static void assert_even(const stow_array *x, int split) {
    int64_t total = total_of(split);
    assert_int_equal(stow_array_local(x).shape[0],
                     total / world.size + (world.rank < total % world.size));
    assert_true(has_stamp(x, split));
}

static void assert_counts(const stow_shelf *shelf, int split) {
    stow_shelf_info info = describe(shelf, NAME);
    assert_int_equal(info.stored_ranks, RANKS);
    assert_memory_equal(info.stored_rows, SPLITS[split], sizeof SPLITS[split]);
    assert_int_equal(info.attr_count, 0);
}

static void assert_no_counts(const stow_shelf *shelf) {
    assert_int_equal(describe(shelf, NAME).stored_ranks, 0);
    assert_null(describe(shelf, NAME).stored_rows);
}

static stow_array *attach(stow_shelf *shelf, stow_spec spec) {
    stow_array *x = NULL;
    assert_ok(stow_shelf_attach(shelf, NAME, &spec, &x, NULL));
    return x;
}

static void save_split(int split) {
    stow_shelf *shelf = open_shelf();
    stow_array *x = attach(shelf, ragged(1, COLUMNS));
    set_split(x, split);
    assert_ok(stow_shelf_commit(shelf));
    finish(shelf, x);
}

static void assert_comes_back(int split) {
    stow_shelf *shelf = open_reader(0);
    assert_counts(shelf, split);
    stow_array *x = attach(shelf, ragged(2, COLUMNS));
    assert_split(x, split);
    finish(shelf, x);
}

SHELF_TEST(the_counts_may_change_between_commits) {
    stow_shelf *shelf = open_shelf();
    stow_array *x = declare(shelf, NAME, ragged(1, COLUMNS));
    assert_no_counts(shelf);
    for (int split = COUNT_OF(SPLITS) - 1; split >= 0; split--) {
        set_split(x, split);
        if (stow_shelf_generation(shelf) > 0) assert_counts(shelf, split + 1);
        assert_ok(stow_shelf_commit(shelf));
        assert_counts(shelf, split);
        assert_comes_back(split);
    }
    finish(shelf, x);
}

static void restore_evenly_and_commit(void) {
    stow_shelf *shelf = open_shelf();
    stow_array *x = attach(shelf, ragged(0, COLUMNS));
    assert_even(x, 1);
    assert_counts(shelf, 1);
    assert_ok(stow_shelf_commit(shelf));
    assert_int_equal(describe(shelf, NAME).stored_ranks, world.size);
    finish(shelf, x);
}

SHELF_TEST(another_number_of_ranks_gets_an_even_split_and_the_old_counts) {
    save_split(1);
    on_ranks(3, restore_evenly_and_commit);
    stow_shelf *shelf = open_shelf();
    stow_array *x = attach(shelf, ragged(0, COLUMNS));
    assert_even(x, 1);
    stow_shelf_info info = describe(shelf, NAME);
    assert_int_equal(info.stored_ranks, 3);
    assert_memory_equal(info.stored_rows, ((int64_t[]){5, 5, 4}), 3 * sizeof(int64_t));
    finish(shelf, x);
}

SHELF_TEST(with_no_spec_it_is_ragged_again) {
    save_split(1);
    stow_shelf *shelf = open_shelf();
    assert_int_equal(describe(shelf, NAME).spec.shape[0], total_of(1));
    stow_array *x = NULL;
    assert_ok(stow_shelf_attach(shelf, NAME, NULL, &x, NULL));
    assert_split(x, 1);
    set_split(x, 2);
    stow_array_destroy(x);
    x = attach(shelf, (stow_spec){.memory = STOW_MEMORY_PRIVATE});
    assert_split(x, 1);
    finish(shelf, x);
}

SHELF_TEST(only_the_number_of_rows_may_differ) {
    save_split(1);
    stow_shelf *shelf = open_shelf();
    stow_array *x = NULL;
    stow_spec spec = ragged(1, COLUMNS + 1);
    assert_refused(stow_shelf_array(shelf, NAME, &spec, &x), STOW_ERR_MISMATCH, NAME);
    spec.ndim = 1, spec.shape[1] = 0;
    assert_refused(stow_shelf_array(shelf, NAME, &spec, &x), STOW_ERR_MISMATCH, NAME);
    spec = plane(total_of(1) + 1, COLUMNS);
    assert_refused(stow_shelf_array(shelf, NAME, &spec, &x), STOW_ERR_MISMATCH, NAME);
    spec = ragged(1, 0);
    spec.order = STOW_COLUMN_MAJOR, spec.shape[0] = COLUMNS;
    x = attach(shelf, spec);
    assert_int_equal(stow_array_local(x).shape[1], SPLITS[1][world.rank]);
    assert_true(has_stamp(x, 1));
    finish(shelf, x);
}

static void save_another(void) { save("u", plane(2, 2), 1); }

SHELF_TEST(unopened_it_is_carried_forward_with_its_counts) {
    save_split(1);
    on_ranks(2, save_another);
    save_another();
    assert_comes_back(1);
}

SHELF_TEST(it_can_become_an_ordinary_array_and_ragged_again) {
    save_split(1);
    stow_shelf *shelf = open_shelf();
    stow_array *x = attach(shelf, plane(total_of(1), COLUMNS));
    assert_true(has_stamp(x, 1));
    assert_counts(shelf, 1);
    assert_ok(stow_shelf_commit(shelf));
    assert_no_counts(shelf);
    finish(shelf, x);
    shelf = open_shelf();
    assert_no_counts(shelf);
    x = attach(shelf, ragged(0, COLUMNS));
    assert_even(x, 1);
    finish(shelf, x);
}

SHELF_TEST(falling_back_brings_the_older_counts) {
    save_split(1);
    save_split(3);
    damage_data(2, NAME, 100);
    stow_shelf *shelf = open_shelf();
    stow_array *x = attach(shelf, ragged(0, COLUMNS));
    assert_split(x, 1);
    assert_counts(shelf, 1);
    finish(shelf, x);
}

SHELF_TEST(an_optional_one_is_untouched_by_a_damaged_generation) {
    save_another();
    save_split(1);
    damage_data(2, NAME, 100);
    stow_shelf *shelf = open_shelf();
    stow_array *x = declare(shelf, NAME, ragged(0, COLUMNS));
    set_split(x, 2);
    assert_ok(stow_shelf_set_optional(shelf, NAME));
    assert_true(restore(shelf));
    assert_split(x, 2);
    assert_no_counts(shelf);
    finish(shelf, x);
}

SHELF_TEST(a_failed_commit_leaves_the_counts_that_go_with_the_data) {
    save_split(1);
    stow_shelf *shelf = open_shelf();
    stow_array *x = attach(shelf, ragged(0, COLUMNS));
    set_split(x, 3);
    assert_refused(commit_with_limit(shelf, true, MIB / 4), STOW_ERR_IO, "File too large");
    assert_counts(shelf, 1);
    stow_array_destroy(x);
    assert_ok(stow_shelf_release(shelf, "swarm/x"));
    assert_ok(stow_shelf_commit(shelf));
    stow_shelf_discard(shelf);
    assert_comes_back(1);
}

static void sweep_the_counts(void) {
    int64_t offset = dataset_offset(2, COUNTS);
    for (int bit = 0; bit < 64 * RANKS; bit++) {
        flip_bit(2, offset + bit / 8, bit % 8);
        start_listening();
        stow_shelf *shelf = open_shelf();
        assert_that(strstr(stop_listening(), "rows/swarm/x"), "no warning of bit %d", bit);
        assert_counts(shelf, 1);
        stow_shelf_discard(shelf);
        flip_bit(2, offset + bit / 8, bit % 8);
    }
}

SHELF_TEST(every_flipped_bit_in_the_counts_is_noticed) {
    save_split(1);
    save_split(2);
    on_ranks(1, sweep_the_counts);
    /* 0 and 11 become 1 and 10, which the total does not give away. */
    int64_t offset = dataset_offset(2, COUNTS);
    flip_bit(2, offset, 0);
    flip_bit(2, offset + 8, 0);
    assert_comes_back(1);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_counts_may_change_between_commits),
        cmocka_unit_test(another_number_of_ranks_gets_an_even_split_and_the_old_counts),
        cmocka_unit_test(with_no_spec_it_is_ragged_again),
        cmocka_unit_test(only_the_number_of_rows_may_differ),
        cmocka_unit_test(unopened_it_is_carried_forward_with_its_counts),
        cmocka_unit_test(it_can_become_an_ordinary_array_and_ragged_again),
        cmocka_unit_test(falling_back_brings_the_older_counts),
        cmocka_unit_test(an_optional_one_is_untouched_by_a_damaged_generation),
        cmocka_unit_test(a_failed_commit_leaves_the_counts_that_go_with_the_data),
        cmocka_unit_test(every_flipped_bit_in_the_counts_is_noticed),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
