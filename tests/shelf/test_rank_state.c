/* State that each rank has for itself. Needs four ranks. */
#include "shelf/fixture.h"
#include "shelf/harm.h"

enum { ROOM = 16, UNTOUCHED = 9 };

static uint8_t rng[ROOM];

/* They differ, and rank 1 has nothing. */
static int64_t my_bytes(void) { return (const int64_t[]){5, 0, 12, 3}[world.rank]; }

static uint8_t byte_of(int seed, int at) { return (uint8_t)(64 * world.rank + 7 * seed + at); }

static void set_state(int seed) {
    for (int at = 0; at < ROOM; at++) rng[at] = byte_of(at < my_bytes() ? seed : UNTOUCHED, at);
}

/* Also that nothing was written beyond it. */
static void assert_state(int seed) {
    for (int at = 0; at < ROOM; at++)
        assert_int_equal(rng[at], byte_of(at < my_bytes() ? seed : UNTOUCHED, at));
}

static stow_shelf *open_with_state(stow_rank_policy policy) {
    stow_shelf *shelf = open_shelf();
    set_state(UNTOUCHED);
    assert_ok(stow_shelf_rank_state(shelf, "rng", my_bytes() ? rng : NULL, my_bytes(), policy));
    return shelf;
}

static void commit_state(stow_shelf *shelf, int seed) {
    set_state(seed);
    assert_ok(stow_shelf_commit(shelf));
    assert_state(seed);
}

static void save_state(void) {
    stow_shelf *shelf = open_with_state(STOW_SAME_RANKS);
    assert_false(restore(shelf));
    assert_state(UNTOUCHED);
    commit_state(shelf, 1);
    commit_state(shelf, 2);
    stow_shelf_discard(shelf);
}

static void assert_restores(int seed) {
    stow_shelf *shelf = open_with_state(STOW_SAME_RANKS);
    assert_true(restore(shelf));
    assert_state(seed);
    stow_shelf_info info = describe(shelf, "rng");
    assert_int_equal(info.stored_ranks, world.size);
    assert_int_equal(info.stored_rows[world.rank], my_bytes());
    stow_shelf_discard(shelf);
}

SHELF_TEST(each_rank_gets_its_own_back) {
    save_state();
    assert_restores(2);
    save("carries_it_forward", plane(2, 2), 1);
    assert_restores(2);
}

SHELF_TEST(every_rank_may_have_nothing) {
    for (int run = 0; run < 2; run++) {
        stow_shelf *shelf = open_shelf();
        assert_ok(stow_shelf_rank_state(shelf, "rng", NULL, 0, STOW_SAME_RANKS));
        assert_int_equal(restore(shelf), run);
        assert_ok(stow_shelf_commit(shelf));
        stow_shelf_discard(shelf);
    }
}

static void be_refused(void) {
    stow_shelf *shelf = open_with_state(STOW_SAME_RANKS);
    assert_refused(stow_shelf_restore(shelf, NULL), STOW_ERR_MISMATCH, "\"rng\"", "of 3 ranks",
                   "STOW_ANY_RANKS");
    assert_state(UNTOUCHED);
    assert_refused(stow_shelf_commit(shelf), STOW_ERR_STATE, "never restored");
    stow_shelf_discard(shelf);
}

SHELF_TEST(another_number_of_ranks_is_refused) {
    on_ranks(3, save_state);
    on_ranks(2, be_refused);
    be_refused();
}

static void take_over(void) {
    stow_shelf *shelf = open_with_state(STOW_ANY_RANKS);
    int64_t old_ranks = describe(shelf, "rng").stored_ranks;
    assert_true(restore(shelf));
    assert_state(world.rank < old_ranks ? 2 : UNTOUCHED);
    commit_state(shelf, 2);
    stow_shelf_discard(shelf);
    assert_restores(2);
}

/* On two ranks, the last has no state of its own but reads that of the ranks which are gone. */
SHELF_TEST(any_ranks_takes_fewer_and_more) {
    save_state();
    const int ranks[] = {3, 2, 4, 1, 3};
    for (int i = 0; i < COUNT_OF(ranks); i++) on_ranks(ranks[i], take_over);
}

SHELF_TEST(one_ranks_wrong_size_fails_the_restore_on_all) {
    save_state();
    for (stow_rank_policy policy = STOW_SAME_RANKS; policy <= STOW_ANY_RANKS; policy++) {
        stow_shelf *shelf = open_shelf();
        set_state(UNTOUCHED);
        /* The total is still right. */
        int64_t bytes = my_bytes() + (world.rank == 3) - (world.rank == 2);
        assert_ok(stow_shelf_rank_state(shelf, "rng", rng, bytes, policy));
        assert_refused(stow_shelf_restore(shelf, NULL), STOW_ERR_MISMATCH, "stored 12", "has 11");
        assert_state(UNTOUCHED);
        stow_shelf_discard(shelf);
    }
}

SHELF_TEST(an_ordinary_array_is_not_a_state) {
    save("rng", (stow_spec){.dtype = STOW_U8, .ndim = 1, .shape = {20}}, 1);
    stow_shelf *shelf = open_with_state(STOW_ANY_RANKS);
    assert_refused(stow_shelf_restore(shelf, NULL), STOW_ERR_MISMATCH, "not a per-rank state");
    stow_shelf_discard(shelf);
}

SHELF_TEST(bad_arguments_are_refused_on_all_ranks) {
    stow_shelf *shelf = open_shelf();
    bool odd = world.rank == 3;
    assert_refused(stow_shelf_rank_state(shelf, "s", odd ? NULL : rng, 1, STOW_SAME_RANKS),
                   STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_shelf_rank_state(shelf, "s", rng, odd ? -1 : 1, STOW_SAME_RANKS),
                   STOW_ERR_ARGUMENT, "negative");
    assert_refused(stow_shelf_rank_state(shelf, NULL, rng, 1, STOW_SAME_RANKS), STOW_ERR_ARGUMENT,
                   "name");
    assert_refused(stow_shelf_rank_state(shelf, "s", rng, 1, (stow_rank_policy)odd),
                   STOW_ERR_MISMATCH, "disagree");
    assert_names(shelf, "");
    stow_shelf_discard(shelf);
}

/* In generation g, the state and the array both have seed g. */
static void save_with_an_array(void) {
    stow_shelf *shelf = open_with_state(STOW_SAME_RANKS);
    stow_array *u = declare(shelf, "u", plane(6, 5));
    for (int seed = 1; seed <= 2; seed++) {
        stamp(u, seed);
        commit_state(shelf, seed);
    }
    finish(shelf, u);
}

static void assert_falls_back(void) {
    stow_shelf *shelf = open_with_state(STOW_SAME_RANKS);
    stow_array *u = declare(shelf, "u", plane(6, 5));
    assert_true(restore(shelf));
    assert_state(1);
    assert_true(has_stamp(u, 1));
    finish(shelf, u);
}

SHELF_TEST(it_falls_back_together_with_the_rest) {
    save_with_an_array();
    const char *const victims[] = {"u", "rng", "/.stowage/rows/rng"};
    for (int i = 0; i < COUNT_OF(victims); i++) {
        damage_data(2, victims[i], 17);
        assert_falls_back();
        damage_data(2, victims[i], 17); /* which mends it */
    }
}

SHELF_TEST(a_failed_restore_leaves_it_unchanged) {
    save_with_an_array();
    damage_data(1, "u", 0);
    damage_data(2, "u", 0);
    stow_shelf *shelf = open_with_state(STOW_SAME_RANKS);
    stow_array *u = declare(shelf, "u", plane(6, 5));
    assert_refused(stow_shelf_restore(shelf, NULL), STOW_ERR_DAMAGED, "\"u\"");
    assert_state(UNTOUCHED);
    finish(shelf, u);
}

SHELF_TEST(an_optional_one_is_untouched_by_a_damaged_generation) {
    save("u", plane(6, 5), 1);
    stow_shelf *shelf = open_with_state(STOW_SAME_RANKS);
    commit_state(shelf, 2);
    stow_shelf_discard(shelf);
    damage_data(2, "rng", 19);
    shelf = open_with_state(STOW_SAME_RANKS);
    assert_ok(stow_shelf_set_optional(shelf, "rng"));
    assert_true(restore(shelf));
    assert_state(UNTOUCHED);
    commit_state(shelf, 3);
    stow_shelf_discard(shelf);
    assert_restores(3);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_rank_gets_its_own_back),
        cmocka_unit_test(every_rank_may_have_nothing),
        cmocka_unit_test(another_number_of_ranks_is_refused),
        cmocka_unit_test(any_ranks_takes_fewer_and_more),
        cmocka_unit_test(one_ranks_wrong_size_fails_the_restore_on_all),
        cmocka_unit_test(an_ordinary_array_is_not_a_state),
        cmocka_unit_test(bad_arguments_are_refused_on_all_ranks),
        cmocka_unit_test(it_falls_back_together_with_the_rest),
        cmocka_unit_test(a_failed_restore_leaves_it_unchanged),
        cmocka_unit_test(an_optional_one_is_untouched_by_a_damaged_generation),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
