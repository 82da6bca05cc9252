/* Packs on a shelf. Given --write DIRECTORY, it makes the shelf that test_packs_h5py.py reads. */
#include "shelf/harm.h"
#include "shelf/survey.h"
#include "shm/fixture.h"
#include "shm/pack_model.h"
#include "support/property.h"
#include "support/random.h"

static stow_pack *get(const stow_shelf *shelf, const char *name) {
    stow_pack *pack = NULL;
    assert_ok(stow_shelf_get_pack(shelf, name, NULL, NULL, &pack));
    return pack;
}

static void assert_get_refused(const stow_shelf *shelf, const char *name, stow_status status) {
    stow_pack *pack = NULL;
    assert_refused(stow_shelf_get_pack(shelf, name, NULL, KEPT, &pack), status, name);
    assert_null(pack);
}

/* Only rank 0 has a pack, and it closes that at once. */
static void put_and_close(stow_shelf *shelf, const char *name, stow_pack *pack) {
    assert_ok(stow_shelf_set_pack(shelf, name, world.rank == 0 ? pack : NULL));
    stow_pack_close(pack);
}

static stow_pack *backwards(stow_pack *pack, pack_model *model) {
    stow_slice rows = stow_range(STOW_NONE, STOW_NONE, -2);
    stow_pack *loaded = NULL;
    assert_ok(stow_pack_load(pack, &(stow_load_options){.rows = &rows}, &loaded));
    stow_pack_close(pack);
    cut_rows(model, &rows);
    return loaded;
}

static stow_shelf *writer;

/* Each case replaces the pack of the one before. */
static void comes_back(void) {
    pack_model model = random_pack_model(0);
    stow_pack *pack = pack_of(&model, NULL, NULL);
    put_and_close(writer, "/group/p", one_in(3) ? backwards(pack, &model) : pack);
    if (one_in(2))
        start_commit(writer);
    else
        commit(writer);
    assert_ok(stow_shelf_wait(writer));
    assert_int_equal(count_shm_mappings(), 0);
    stow_shelf *reader = open_reader(0);
    pack = get(one_in(2) ? reader : writer, "group/p");
    stow_shelf_discard(reader);
    assert_pack_holds(pack, &model);
    assert_pack_is_tidy(pack);
    stow_pack_close(pack);
    free_pack_model(&model);
}

SHELF_TEST(any_pack_comes_back_on_every_rank) {
    writer = open_shelf();
    check_property(25, comes_back);
    stow_shelf_discard(writer);
}

/* KEY is a list of a column-major (2, 3) that counts up from `first`, and of that as a scalar. */
static stow_pack *counting(const char *key, int32_t first) {
    int32_t numbers[6];
    for (int i = 0; i < 6; i++) numbers[i] = first + i;
    stow_view views[] = {{numbers, STOW_I32, 2, 4, .shape = {2, 3}, .strides = {4, 8}},
                         {numbers, STOW_I32, 0, .itemsize = 4}};
    stow_pack_entry entries[] = {{.key = "none"}, {key, 2, .views = views}};
    stow_pack *pack = NULL;
    assert_ok(stow_pack_create(NULL, 2, entries, NULL, &pack));
    return pack;
}

static void assert_counts_from(const stow_shelf *shelf, const char *name, int32_t first) {
    stow_pack *pack = get(shelf, name);
    stow_view grid = view_in(pack, stow_pack_key(pack, 1), 0);
    assert_true(is_packed_in(&grid, STOW_COLUMN_MAJOR));
    assert_int_equal(STOW_AT(int32_t, grid, 1, 2), first + 5);
    stow_pack_close(pack);
}

SHELF_TEST(replacing_and_removing_touch_that_pack_alone) {
    save("p/note", plane(2, 2), 1);
    stow_shelf *shelf = open_with(KEEPING_ALL);
    put_and_close(shelf, "p", counting("old", 10));
    put_and_close(shelf, "pp", counting("x", 20));
    assert_get_refused(shelf, "pp", STOW_ERR_NOT_FOUND);
    commit(shelf);
    put_and_close(shelf, "p", counting("never", 30));
    put_and_close(shelf, "p", counting("new", 40));
    commit(shelf);
    assert_counts_from(shelf, "pp", 20);
    assert_ok(stow_shelf_remove_pack(shelf, "pp"));
    assert_refused(stow_shelf_remove_pack(shelf, "pp"), STOW_ERR_NOT_FOUND, "pp");
    commit(shelf);
    assert_names(shelf, "p/arrays/new/0 p/arrays/new/1 p/keys p/lengths p/note");
    assert_counts_from(shelf, "p", 40);
    assert_get_refused(shelf, "pp", STOW_ERR_NOT_FOUND);
    stow_shelf_discard(shelf);
    shelf = open_reader(2);
    assert_counts_from(shelf, "p", 10);
    stow_shelf_discard(shelf);
    assert_stored("p/note", 1);
}

SHELF_TEST(a_commit_writes_what_the_pack_holds_during_that_call) {
    stow_shelf *shelf = open_shelf();
    stow_pack *pack = counting("x", 0);
    int32_t *last = (int32_t *)view_in(pack, "x", 0).data + 5;
    assert_ok(stow_shelf_set_pack(shelf, "p", pack));
    *last = 105;
    start_commit(shelf);
    *last = 205;
    assert_ok(stow_shelf_wait(shelf));
    commit(shelf);
    assert_counts_from(shelf, "p", 100);
    put_and_close(shelf, "never committed", pack);
    stow_shelf_discard(shelf);
    assert_int_equal(count_shm_mappings(), 0);
}

SHELF_TEST(after_a_refusal_the_shelf_is_as_it_was) {
    save("u", plane(2, 2), 1);
    save("q/keys", plane(2, 2), 2);
    stow_shelf *shelf = open_shelf();
    stow_pack *pack = counting("x", 0);
    char too_long[200] = "";
    put_and_close(shelf, "p", counting("x", 10));
    assert_refused(stow_shelf_set_pack(shelf, "p", world.rank ? pack : NULL), STOW_ERR_ARGUMENT,
                   "NULL");
    assert_refused(stow_shelf_set_pack(shelf, "q", pack), STOW_ERR_STATE, "q/keys");
    assert_int_not_equal(stow_shelf_set_pack(shelf, "u", pack), STOW_OK);
    assert_refused(stow_shelf_set_pack(shelf, ".p", pack), STOW_ERR_ARGUMENT, "dot");
    assert_refused(stow_shelf_set_pack(shelf, memset(too_long, 'n', 199), pack), STOW_ERR_ARGUMENT,
                   "limit");
    if (world.size > 1)
        assert_refused(stow_shelf_set_pack(shelf, is_last() ? "p" : "r", pack), STOW_ERR_MISMATCH,
                       "rank");
    assert_refused(stow_shelf_remove_pack(shelf, "q"), STOW_ERR_NOT_FOUND, "no such pack");
    assert_get_refused(shelf, "q", STOW_ERR_NOT_FOUND);
    stow_pack_close(pack);
    commit(shelf);
    assert_names(shelf, "p/arrays/x/0 p/arrays/x/1 p/keys p/lengths q/keys u");
    assert_counts_from(shelf, "p", 10);
    stow_shelf_discard(shelf);
}

SHELF_TEST(a_damaged_or_missing_member_is_an_error_that_leaves_no_segment) {
    const char *members[] = {"p/keys", "p/lengths", "p/arrays/x/0", "p/arrays/x/1"};
    for (int i = 0; i < COUNT_OF(members); i++) {
        stow_shelf *shelf = open_with((stow_shelf_options){.trusting = true});
        put_and_close(shelf, "p", counting("x", 0));
        int64_t generation = commit(shelf).generation;
        damage_data(generation, members[i], 1);
        stow_shelf *reader = open_reader(generation);
        assert_get_refused(reader, "p", STOW_ERR_DAMAGED);
        stow_shelf_discard(reader);
        put_and_close(shelf, "p", counting("x", 0));
        commit(shelf);
        assert_ok(stow_shelf_remove(shelf, members[i]));
        assert_get_refused(shelf, "p", STOW_ERR_NOT_FOUND);
        stow_shelf_discard(shelf);
    }
    assert_int_equal(count_shm_files(), 0);
}

static int write_for_h5py(const char *path) {
    stow_shelf *shelf = NULL;
    assert_ok(stow_shelf_open(NULL, path, NULL, &shelf));
    put_and_close(shelf, "plain", counting("é x", 10));
    put_and_close(shelf, "group/odd", counting("a/b", 20));
    assert_ok(stow_shelf_commit(shelf));
    return stow_shelf_close(shelf);
}

int main(int argc, char **argv) {
    if (argc == 3 && strcmp(argv[1], "--write") == 0) return write_for_h5py(argv[2]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_pack_comes_back_on_every_rank),
        cmocka_unit_test(replacing_and_removing_touch_that_pack_alone),
        cmocka_unit_test(a_commit_writes_what_the_pack_holds_during_that_call),
        cmocka_unit_test(after_a_refusal_the_shelf_is_as_it_was),
        cmocka_unit_test(a_damaged_or_missing_member_is_an_error_that_leaves_no_segment),
    };
    make_shm_directory(NULL); /* each rank its own */
    int failed = RUN_SHELF_TESTS(argc, argv, tests);
    return end_shm_directory(NULL) || failed;
}
