/* Random sequences of calls, against the model of model.h. */
#include "shelf/model.h"
#include "support/property.h"
#include "support/random.h"

enum { CASES = 8, EVENTS = 24, DEFAULT_KEEP = 2 };

static const int64_t keeps[] = {0, 0, 1, 1, 2, 3, STOW_KEEP_ALL};

static history past;
static int last_seed;

static struct run {
    stow_shelf *shelf;
    stow_array *arrays[NAMES];
    int seeds[NAMES]; /* that the arrays hold */
    generation next;  /* but for the arrays' contents */
    bool is_afresh;
} run;

static int random_generation(void) {
    int number = 0;
    while (!past.generations[number].exists) number = (int)random_between(1, past.newest);
    return number;
}

static void open_run(void) {
    stow_shelf_options options = {.keep = RANDOM_ITEM(keeps)};
    options.afresh = one_in(6);
    options.trusting = one_in(3);
    options.max_snapshot_bytes = one_in(5) ? 1000 : 0;
    if (past.newest > 0 && one_in(3)) options.generation = random_generation();
    int opened = options.generation ? (int)options.generation : past.newest;
    run = (struct run){open_with(options), .next = past.generations[opened],
                       .is_afresh = options.afresh};
    run.next.parent = opened;
    if (options.keep) run.next.keep = options.keep;
    assert_int_equal(stow_shelf_generation(run.shelf), opened);
}

static void close_run(void) {
    assert_ok(stow_shelf_discard(run.shelf));
    for (int i = 0; i < NAMES; i++) stow_array_destroy(run.arrays[i]);
}

static void change(int i) {
    if (run.arrays[i]) stamp(run.arrays[i], run.seeds[i] = ++last_seed);
}

static void attach(int i) {
    if (run.arrays[i]) return;
    item *stored = &run.next.items[i];
    if (run.is_afresh || stored->seed == 0) *stored = (item){.form = random_below(FORMS)};
    stow_spec spec = spec_of_form(stored->form);
    bool found = false;
    assert_ok(stow_shelf_attach(run.shelf, model_names[i], &spec, &run.arrays[i], &found));
    assert_int_equal(found, stored->seed != 0);
    run.seeds[i] = stored->seed;
    if (found)
        assert_true(has_stamp(run.arrays[i], stored->seed));
    else
        change(i);
}

static void make_steady(int i) {
    attach(i);
    assert_ok(stow_shelf_set_steady(run.shelf, model_names[i]));
}

static bool has(int i) { return run.arrays[i] || run.next.items[i].seed; }

static void label(int i) {
    if (!has(i)) return;
    int64_t *number = &run.next.items[i].label;
    bool removes = *number && one_in(2);
    *number = removes ? 0 : random_between(1, 2);
    assert_ok(removes
                  ? stow_shelf_remove_attr(run.shelf, model_names[i], "label")
                  : stow_shelf_set_attr(run.shelf, model_names[i], "label", STOW_I64, 1, number));
}

static void drop_array(int i) {
    stow_array_destroy(run.arrays[i]);
    run.arrays[i] = NULL;
}

/* Afresh, declaring a name again depends on which run stored it, which the model does not know. */
static void destroy(int i) {
    if (run.is_afresh || !run.arrays[i]) return;
    drop_array(i);
    assert_ok(stow_shelf_release(run.shelf, model_names[i]));
}

static void remove_name(int i) {
    if (!has(i)) return;
    assert_ok(stow_shelf_remove(run.shelf, model_names[i]));
    drop_array(i);
    run.next.items[i] = (item){0};
}

static void edit(void) {
    static void (*const edits[])(int) = {attach, attach, make_steady, make_steady, change,
                                         change, label,  destroy,     remove_name};
    int i = random_below(NAMES);
    RANDOM_ITEM(edits)(i);
}

static void commit_run(bool is_asynchronous) {
    for (int i = 0; i < NAMES; i++)
        if (run.arrays[i]) run.next.items[i].seed = run.seeds[i];
    run.next.step = random_between(-9, 9);
    run.next.is_pinned = one_in(8);
    stow_commit_options options = {
        .step = &run.next.step, .pinned = run.next.is_pinned, .asynchronous = is_asynchronous};
    assert_ok(stow_shelf_commit_with(run.shelf, &options));
    model_commit(&past, run.next);
    run.next.parent = past.newest;
}

static void commit_in_foreground(void) { commit_run(false); }

static void reopen(void) { close_run(), open_run(); }

/* Whatever comes next meets a commit that is under way. */
static void commit_in_background(void) {
    static void (*const sequels[])(void) = {edit, edit, edit, commit_in_foreground, reopen};
    commit_run(true);
    RANDOM_ITEM(sequels)();
    assert_ok(stow_shelf_wait(run.shelf));
}

static void toggle_pin(void) {
    if (past.newest == 0) return;
    int number = random_generation();
    bool *is_pinned = &past.generations[number].is_pinned;
    *is_pinned = !*is_pinned;
    if (world.rank == 0) assert_ok(stow_generation_pin(shelf_path, number, *is_pinned));
}

static void prune_between_runs(void) {
    close_run();
    stow_prune_options options = {.keep = RANDOM_ITEM(keeps)};
    options.dry_run = one_in(4);
    if (world.rank == 0) assert_ok(stow_generations_prune(shelf_path, &options));
    if (!options.dry_run) model_prune(&past, options.keep);
    open_run();
}

static void run_random_calls(void) {
    static void (*const events[])(void) = {commit_in_foreground, commit_in_foreground,
                                           commit_in_background, commit_in_background,
                                           commit_in_background, reopen,
                                           toggle_pin,           prune_between_runs};
    past = (history){.generations = {{.keep = DEFAULT_KEEP}}};
    last_seed = 0;
    open_run();
    for (int event = 0; event < EVENTS; event++) {
        for (int edits = random_below(4); edits > 0; edits--) edit();
        RANDOM_ITEM(events)();
        assert_shelf_matches(&past);
    }
    close_run();
}

static void run_on_a_new_shelf(void) { run_case(run_random_calls); }

TEST(every_generation_equals_the_model) { check_property(CASES, run_on_a_new_shelf); }

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_generation_equals_the_model),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
