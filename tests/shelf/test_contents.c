/* What a shelf holds from one generation to the next, and looking at it. */
#include "shelf/fixture.h"

#include <stdio.h>
#include <string.h>

#define SMALL plane(6, 5)

SHELF_TEST(unopened_arrays_are_carried_through_a_chain_of_runs) {
    stow_spec mesh = plane(601, 503); /* several blocks, and several writers */
    mesh.order = STOW_COLUMN_MAJOR;
    mesh.axis[1] = (stow_axis)STOW_MIRROR(2);
    save("mesh", mesh, 1);
    save("nothing", plane(0, 3), 2);
    save("scalar", (stow_spec){.dtype = STOW_C128}, 3);
    for (int run = 0; run < 4; run++) save(run % 2 ? "a" : "z", plane(100, 100), 10 + run);
    assert_files("00000006.h5 00000007.h5 latest.h5 linked");
    assert_stored("mesh", 1);
    assert_stored("nothing", 2);
    assert_stored("scalar", 3);
    assert_stored("z", 12);
    assert_stored("a", 13);
    stow_shelf *shelf = open_shelf();
    stow_spec stored = describe(shelf, "mesh").spec;
    assert_true(stored.order == STOW_COLUMN_MAJOR && stored.axis[1].width[0] == 2);
    stow_shelf_discard(shelf);
}

SHELF_TEST(a_destroyed_array_stops_commits_until_it_is_released) {
    stow_shelf *shelf = open_with((stow_shelf_options){.keep = 1});
    stow_array *u = declare(shelf, "u", SMALL);
    stamp(u, 1);
    assert_ok(stow_shelf_commit(shelf));
    stamp(u, 2);
    stow_array_destroy(u);
    stow_array_destroy(declare(shelf, "never committed", SMALL));
    assert_false(describe(shelf, "u").is_declared);
    assert_refused(stow_shelf_commit(shelf), STOW_ERR_STATE, "\"never committed\"", "destroyed");
    assert_ok(stow_shelf_release(shelf, "never committed"));
    assert_refused(stow_shelf_commit(shelf), STOW_ERR_STATE, "\"u\"", "destroyed");
    assert_ok(stow_shelf_release(shelf, "u"));
    assert_names(shelf, "u");
    assert_ok(stow_shelf_commit(shelf));
    assert_ok(stow_shelf_commit(shelf));
    u = declare(shelf, "u", SMALL);
    assert_refused(stow_shelf_commit(shelf), STOW_ERR_STATE, "\"u\"");
    assert_true(restore(shelf) && has_stamp(u, 1));
    finish(shelf, u);
}

SHELF_TEST(afresh_too_a_released_array_leaves_its_last_commit) {
    save("u", SMALL, 1);
    stow_shelf *shelf = open_with((stow_shelf_options){.afresh = true});
    stow_array *u = declare(shelf, "u", SMALL);
    stamp(u, 2);
    assert_ok(stow_shelf_commit(shelf));
    stow_array_destroy(u);
    assert_ok(stow_shelf_release(shelf, "u"));
    assert_ok(stow_shelf_commit(shelf));
    assert_ok(stow_shelf_attach(shelf, "u", NULL, &u, NULL));
    assert_true(has_stamp(u, 2));
    finish(shelf, u);
}

SHELF_TEST(a_name_follows_its_handle_through_a_swap) {
    stow_shelf *shelf = open_shelf();
    stow_array *u = declare(shelf, "u", SMALL), *next = NULL;
    assert_ok(stow_array_like(u, &next));
    stamp(u, 1);
    stamp(next, 2);
    assert_ok(stow_shelf_commit(shelf));
    assert_ok(stow_array_swap(u, next));
    stow_array_destroy(next);
    assert_ok(stow_shelf_commit(shelf));
    finish(shelf, u);
    assert_stored("u", 2);
}

SHELF_TEST(a_removed_name_is_left_out_of_later_generations) {
    save("declared", SMALL, 1);
    save("kept", SMALL, 2);
    save("unopened", SMALL, 3);
    stow_shelf *shelf = open_shelf();
    assert_ok(stow_shelf_remove(shelf, "kept"));
    stow_shelf_discard(shelf); /* without a commit */
    shelf = open_shelf();
    stow_array *declared = declare(shelf, "declared", SMALL);
    assert_ok(stow_shelf_remove(shelf, "declared"));
    assert_ok(stow_shelf_remove(shelf, "/unopened"));
    assert_refused(stow_shelf_remove(shelf, "unopened"), STOW_ERR_NOT_FOUND, "\"unopened\"");
    assert_names(shelf, "kept");
    stamp(declared, 4);
    assert_true(restore(shelf) && has_stamp(declared, 4));
    assert_ok(stow_shelf_commit(shelf));
    finish(shelf, declared);
    shelf = open_shelf();
    assert_names(shelf, "kept");
    stow_shelf_discard(shelf);
}

SHELF_TEST(a_removed_name_can_be_used_for_something_else) {
    save("kept", SMALL, 1);
    save("u", SMALL, 2);
    stow_shelf *shelf = open_shelf();
    assert_ok(stow_shelf_set_kind(shelf, "u", "old"));
    assert_ok(stow_shelf_remove(shelf, "u"));
    stow_array *u = declare(shelf, "u", plane(2, 9));
    stamp(u, 3);
    assert_true(restore(shelf) && has_stamp(u, 3));
    assert_string_equal(describe(shelf, "u").kind, "");
    assert_ok(stow_shelf_commit(shelf));
    finish(shelf, u);
    assert_stored("u", 3);
}

SHELF_TEST(a_shelf_from_which_all_was_removed_is_empty) {
    save("u", SMALL, 1);
    stow_shelf *shelf = open_shelf();
    assert_ok(stow_shelf_remove(shelf, "u"));
    assert_ok(stow_shelf_commit(shelf));
    stow_shelf_discard(shelf);
    shelf = open_shelf();
    stow_array *u = declare(shelf, "u", plane(1, 1));
    assert_false(restore(shelf));
    assert_int_equal(stow_shelf_generation(shelf), 2);
    finish(shelf, u);
}

static void assert_state(const stow_shelf *shelf, const char *name, const char *wanted) {
    stow_shelf_info info = describe(shelf, name);
    char state[64];
    snprintf(state, sizeof state, "%s%s%s", info.is_stored ? "stored " : "",
             info.is_declared ? "declared " : "", info.is_restored ? "restored " : "");
    assert_string_equal(state, wanted);
}

SHELF_TEST(describe_follows_a_name_through_a_run) {
    stow_spec spec = SMALL;
    save("u", spec, 1);
    stow_shelf *shelf = open_shelf();
    assert_state(shelf, "u", "stored ");
    stow_shelf_info info = describe(shelf, "u");
    assert_true(info.spec.dtype == STOW_I64 && info.spec.itemsize == 8 && info.spec.ndim == 2);
    assert_memory_equal(info.spec.shape, spec.shape, sizeof spec.shape);
    spec.axis[0] = (stow_axis)STOW_OPEN(3);
    stow_array *u = declare(shelf, "u", spec);
    assert_state(shelf, "u", "stored declared ");
    assert_int_equal(describe(shelf, "u").spec.axis[0].width[0], 3);
    assert_true(restore(shelf));
    assert_state(shelf, "u", "stored declared restored ");
    stow_array *v = declare(shelf, "v", spec);
    assert_state(shelf, "v", "declared ");
    assert_ok(stow_shelf_commit(shelf));
    assert_state(shelf, "v", "stored declared ");
    assert_refused(stow_shelf_describe(shelf, "w", &info), STOW_ERR_NOT_FOUND, "\"w\"");
    finish(shelf, u, v);
}

SHELF_TEST(looking_is_local) {
    save("u", SMALL, 1);
    stow_shelf *shelf = open_shelf();
    if (world.rank == world.size - 1) {
        stow_attr attr;
        assert_names(shelf, "u");
        assert_state(shelf, "u", "stored ");
        assert_true(stow_shelf_has(shelf, "u") && stow_shelf_has(shelf, "/u"));
        assert_false(stow_shelf_has(shelf, "v") || stow_shelf_has(shelf, NULL));
        assert_null(stow_shelf_name(shelf, -1));
        assert_null(stow_shelf_name(shelf, 1));
        assert_refused(stow_shelf_attr(shelf, "u", "key", &attr), STOW_ERR_NOT_FOUND, "\"key\"");
    }
    stow_shelf_discard(shelf);
}

SHELF_TEST(names_come_back_sorted_bytewise) {
    static const char *const names[] = {"温度", "g/x/y", "/b",   "g.h", "é/ü",    "B",
                                        "g/a",  "g0",    "🌡", "a b", "%s\"'<", "x."};
    static const char sorted[] = "%s\"'< B a b b g.h g/a g/x/y g0 x. é/ü 温度 🌡";
    for (int run = 0; run < 2; run++) {
        int values[COUNT_OF(names)];
        stow_shelf *shelf = open_shelf();
        if (run == 1) assert_names(shelf, sorted);
        for (int i = 0; i < COUNT_OF(names); i++) {
            values[i] = run == 0 ? i : -1;
            assert_ok(stow_shelf_value(shelf, names[i], STOW_I32, &values[i]));
        }
        assert_names(shelf, sorted);
        assert_ok(run == 0 ? stow_shelf_commit(shelf) : stow_shelf_restore(shelf, NULL));
        for (int i = 0; i < COUNT_OF(names); i++) assert_int_equal(values[i], i);
        assert_false(stow_shelf_has(shelf, "g"));
        stow_shelf_discard(shelf);
    }
}

SHELF_TEST(bad_names_are_refused_and_not_echoed) {
    static const char *const malformed[] = {NULL, "",   "/",    "//a",    "a/",         "a//b",
                                            ".a", "..", "a/.b", "a/../b", "/.stowage/x"};
    static const char *const not_text[] = {"a\nb",     "\033[2J",      "\x7f",
                                           "\xc2\x85", "\xff",         "\xc3",
                                           "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80"};
    stow_shelf *shelf = open_shelf();
    int value = 0;
    for (int i = 0; i < COUNT_OF(malformed); i++)
        assert_refused(stow_shelf_value(shelf, malformed[i], STOW_I32, &value), STOW_ERR_ARGUMENT,
                       "name");
    for (int i = 0; i < COUNT_OF(not_text); i++) {
        assert_refused(stow_shelf_value(shelf, not_text[i], STOW_I32, &value), STOW_ERR_ARGUMENT,
                       "UTF-8");
        assert_null(strstr(stow_error_message(), not_text[i]));
    }
    assert_names(shelf, "");
    stow_shelf_discard(shelf);
}

SHELF_TEST(a_name_may_be_as_long_and_as_deep_as_the_limit) {
    char flat[STOW_MAX_NAME + 3] = "/", deep[STOW_MAX_NAME + 1] = "";
    memset(flat + 1, 'n', STOW_MAX_NAME);
    for (int i = 0; i < STOW_MAX_NAME; i++) deep[i] = i % 2 ? '/' : 'd';
    save(flat, SMALL, 1);
    save(deep, SMALL, 2);
    assert_stored(flat + 1, 1);
    assert_stored(deep, 2);
    stow_shelf *shelf = open_shelf();
    int value = 0;
    flat[STOW_MAX_NAME + 1] = 'n';
    assert_refused(stow_shelf_value(shelf, flat, STOW_I32, &value), STOW_ERR_ARGUMENT, "256",
                   "255");
    assert_false(stow_shelf_has(shelf, flat));
    stow_shelf_discard(shelf);
}

SHELF_TEST(a_name_cannot_also_be_a_group) {
    save("a/b", SMALL, 1);
    save("a.b", SMALL, 2); /* sorts between "a" and "a/b" */
    stow_shelf *shelf = open_shelf();
    int value = 0;
    assert_refused(stow_shelf_value(shelf, "a", STOW_I32, &value), STOW_ERR_ARGUMENT, "\"a\"",
                   "\"a/b\"");
    assert_refused(stow_shelf_value(shelf, "a/b/c/d", STOW_I32, &value), STOW_ERR_ARGUMENT,
                   "\"a/b\"", "\"a/b/c/d\"");
    assert_ok(stow_shelf_remove(shelf, "a/b"));
    assert_ok(stow_shelf_value(shelf, "a", STOW_I32, &value));
    assert_ok(stow_shelf_commit(shelf));
    assert_names(shelf, "a a.b");
    stow_shelf_discard(shelf);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unopened_arrays_are_carried_through_a_chain_of_runs),
        cmocka_unit_test(a_destroyed_array_stops_commits_until_it_is_released),
        cmocka_unit_test(afresh_too_a_released_array_leaves_its_last_commit),
        cmocka_unit_test(a_name_follows_its_handle_through_a_swap),
        cmocka_unit_test(a_removed_name_is_left_out_of_later_generations),
        cmocka_unit_test(a_removed_name_can_be_used_for_something_else),
        cmocka_unit_test(a_shelf_from_which_all_was_removed_is_empty),
        cmocka_unit_test(describe_follows_a_name_through_a_run),
        cmocka_unit_test(looking_is_local),
        cmocka_unit_test(names_come_back_sorted_bytewise),
        cmocka_unit_test(bad_names_are_refused_and_not_echoed),
        cmocka_unit_test(a_name_may_be_as_long_and_as_deep_as_the_limit),
        cmocka_unit_test(a_name_cannot_also_be_a_group),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
