/* Asynchronous commits that are refused, or fail in the background. */
#include "shelf/harm.h"
#include "shelf/survey.h"

#include <math.h>

#define SMALL plane(6, 5)
#define LARGE plane(401, 1000) /* enough for three ranks to write */

typedef struct fault {
    stow_status status;
    const char *cause;
    void (*set)(bool is_on);
} fault;

static void damage_carried_array(bool is_on) { (void)is_on, damage_data(1, "carried", 0); }

/* Not rank 0, which would fail during the call, as it lays the file out. */
static void limit_last_rank(bool is_on) {
    if (is_on && is_last()) limit_files(MIB);
    if (!is_on) lift_limit();
}

static const fault FAULTS[] = {{STOW_ERR_DAMAGED, "\"carried\"", damage_carried_array},
                               {STOW_ERR_IO, "File too large", limit_last_rank}};

static const fault *usual_fault(void) { return &FAULTS[world.size > 1]; }

static stow_shelf *open_with_u(stow_array **u) {
    save("carried", SMALL, 1);
    stow_shelf *shelf = open_shelf();
    *u = declare(shelf, "u", LARGE);
    stamp(*u, 2);
    return shelf;
}

static void assert_failed(stow_status status, const fault *f) {
    assert_refused(status, f->status, "asynchronous", "generation 2", "run.shelf", f->cause);
    f->set(false);
}

static stow_status test_until_done(stow_shelf *shelf) {
    stow_status status = STOW_OK;
    for (bool done = false; !done;) status = stow_shelf_test(shelf, &done);
    return status;
}

enum { CALLS = 19 };

/* Every collective call but closing. Most of them would succeed, and leave a trace. */
static stow_status make_call(int which, stow_shelf *shelf, stow_array *spare) {
    static int value;
    stow_array *made = NULL;
    stow_spec spec = SMALL;
    stow_buffer buffer = {.data = &value, .dtype = STOW_I32};
    switch (which) {
    case 0: return stow_shelf_wait(shelf);
    case 1: return test_until_done(shelf);
    case 2: return stow_shelf_commit(shelf);
    case 3: return stow_shelf_commit_with(shelf, &(stow_commit_options){.asynchronous = true});
    case 4: return stow_shelf_array(shelf, "new", &spec, &made);
    case 5: return stow_shelf_add(shelf, "new", spare);
    case 6: return stow_shelf_buffer(shelf, "new", &buffer);
    case 7: return stow_shelf_value(shelf, "new", STOW_I32, &value);
    case 8: return stow_shelf_rank_state(shelf, "new", &value, sizeof value, STOW_SAME_RANKS);
    case 9: return stow_shelf_attach(shelf, "new", &spec, &made, NULL);
    case 10: return stow_shelf_import(shelf, "new", generation_path(1), "carried", NULL, NULL);
    case 11: return stow_shelf_set_optional(shelf, "u");
    case 12: return stow_shelf_set_steady(shelf, "u");
    case 13: return stow_shelf_restore(shelf, NULL);
    case 14: return stow_shelf_remove(shelf, "u");
    case 15: return stow_shelf_set_attr(shelf, "u", "key", STOW_I32, 1, &value);
    case 16: return stow_shelf_set_text(shelf, "u", "key", "text");
    case 17: return stow_shelf_set_kind(shelf, "u", "kind");
    default: return stow_shelf_set_geometry(shelf, "u", &(stow_geometry){0});
    }
}

SHELF_TEST(the_next_call_gives_the_failure_once_and_does_nothing_else) {
    stow_array *u = NULL, *spare = NULL;
    stow_shelf *shelf = open_with_u(&u);
    assert_ok(stow_array_like(u, &spare));
    for (int which = 0; which < CALLS; which++) {
        usual_fault()->set(true);
        start_commit(shelf);
        assert_failed(make_call(which, shelf, spare), usual_fault());
        assert_ok(stow_shelf_wait(shelf));
        assert_names(shelf, "carried u");
        stow_shelf_info info = describe(shelf, "u");
        assert_true(!info.is_stored && !info.has_geometry && !info.attr_count && !*info.kind);
        assert_true(stow_shelf_generation(shelf) == 1 && report_of(shelf).generation == 0);
        assert_files("00000001.h5 latest.h5");
    }
    start_commit(shelf);
    assert_ok(stow_shelf_close(shelf));
    finish(NULL, u, spare);
    assert_files("00000001.h5 00000002.h5 latest.h5");
    assert_holds(2, "u", 2), assert_holds(2, "carried", 1);
}

SHELF_TEST(closing_gives_the_failure_and_lets_go_of_the_shelf) {
    stow_array *u = NULL;
    stow_shelf_discard(open_with_u(&u));
    for (const fault *f = FAULTS; f <= usual_fault(); f++) {
        stow_shelf *shelf = open_shelf();
        assert_ok(stow_shelf_add(shelf, "u", u));
        assert_ok(stow_shelf_set_steady(shelf, "u"));
        f->set(true);
        stow_commit_options options = {.asynchronous = true, .pinned = true};
        assert_ok(stow_shelf_commit_with(shelf, &options));
        assert_failed(stow_shelf_close(shelf), f);
        assert_files("00000001.h5 latest.h5 linked");
        assert_linked_files(0);
    }
    stow_array_destroy(u);
}

SHELF_TEST(an_array_that_was_destroyed_during_a_failed_commit_must_be_given_up) {
    stow_array *u = NULL;
    stow_shelf *shelf = open_with_u(&u);
    usual_fault()->set(true);
    start_commit(shelf);
    stow_array_destroy(u);
    assert_names(shelf, "carried u");
    assert_failed(stow_shelf_remove_attr(shelf, "u", "key"), usual_fault());
    assert_refused(stow_shelf_commit(shelf), STOW_ERR_STATE, "\"u\"", "destroyed");
    assert_ok(stow_shelf_release(shelf, "u"));
    assert_names(shelf, "carried");
    assert_int_equal(commit(shelf).generation, 2);
    stow_shelf_discard(shelf);
}

SHELF_TEST(bad_arguments_are_refused) {
    stow_shelf *shelf = open_shelf(), *other = NULL;
    stow_commit_options endless = {.time = &(double){INFINITY}},
                        reserved = {.reserved = {[12] = 1}};
    assert_refused(stow_shelf_commit_with(shelf, &endless), STOW_ERR_ARGUMENT, "finite");
    assert_refused(stow_shelf_commit_with(shelf, &reserved), STOW_ERR_ARGUMENT, "reserved");
    assert_refused(stow_shelf_commit_with(NULL, NULL), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_shelf_wait(NULL), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_shelf_test(shelf, NULL), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_shelf_describe_commit(shelf, NULL), STOW_ERR_ARGUMENT, "NULL");
    stow_shelf_options negative = {.max_snapshot_bytes = -1};
    assert_refused(stow_shelf_open(world.team, shelf_path, &negative, &other), STOW_ERR_ARGUMENT,
                   "max_snapshot_bytes");
    assert_files("");
    stow_shelf_discard(shelf);
}

SHELF_TEST(ranks_that_disagree_on_options_are_refused) {
    if (world.size == 1) skip();
    const stow_commit_options commits[] = {
        {.asynchronous = true}, {.pinned = true}, {.step = &(int64_t){0}}, {.time = &(double){0}}};
    const char *const subjects[] = {"options", "options", "step", "time"};
    stow_shelf *shelf = open_shelf();
    for (int i = 0; i < COUNT_OF(commits); i++)
        assert_refused(stow_shelf_commit_with(shelf, is_last() ? &commits[i] : NULL),
                       STOW_ERR_MISMATCH, subjects[i]);
    assert_files("");
    stow_shelf_discard(shelf);
    const stow_shelf_options openings[] = {
        {.generation = 1}, {.read_only = true}, {.trusting = true}, {.max_snapshot_bytes = 1}};
    for (int i = 0; i < COUNT_OF(openings); i++)
        assert_refused(
            stow_shelf_open(world.team, shelf_path, is_last() ? &openings[i] : NULL, &shelf),
            STOW_ERR_MISMATCH, "options");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_next_call_gives_the_failure_once_and_does_nothing_else),
        cmocka_unit_test(closing_gives_the_failure_and_lets_go_of_the_shelf),
        cmocka_unit_test(an_array_that_was_destroyed_during_a_failed_commit_must_be_given_up),
        cmocka_unit_test(bad_arguments_are_refused),
        cmocka_unit_test(ranks_that_disagree_on_options_are_refused),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
