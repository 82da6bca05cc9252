#include "shelf/model.h"

const char *const model_names[NAMES] = {"a", "group/b", "group/inner/c", "z"};

stow_spec spec_of_form(int form) {
    stow_spec spec = form < 2 ? plane(6, 5) : plane(91, 91);
    spec.order = form % 2 ? STOW_COLUMN_MAJOR : STOW_ROW_MAJOR;
    return spec;
}

static void keep_or_delete(generation *g, int64_t keep, int64_t *kept) {
    if (!g->exists || keep == STOW_KEEP_ALL) return;
    if (++*kept > keep && !g->is_pinned) g->exists = false;
}

void model_commit(history *h, generation next) {
    assert_true(++h->newest < MOST_GENERATIONS);
    next.exists = true;
    h->generations[h->newest] = next;
    int64_t kept = 0;
    for (int n = h->newest; n > 0; n = h->generations[n].parent)
        keep_or_delete(&h->generations[n], next.keep, &kept);
}

void model_prune(history *h, int64_t keep) {
    if (keep == 0) keep = h->generations[h->newest].keep;
    int64_t kept = 0;
    bool is_ancestor[MOST_GENERATIONS] = {false};
    for (int n = h->newest; n > 0; n = h->generations[n].parent) {
        is_ancestor[n] = true;
        keep_or_delete(&h->generations[n], keep, &kept);
    }
    for (int n = h->newest; n > 0; n--)
        if (!is_ancestor[n]) keep_or_delete(&h->generations[n], keep, &kept);
}

static void assert_item(const stow_shelf *shelf, const char *name, const item *wanted) {
    stow_shelf_info info = describe(shelf, name);
    stow_spec spec = spec_of_form(wanted->form);
    assert_true(info.spec.order == spec.order && info.spec.shape[0] == spec.shape[0]);
    assert_that(shows_stamp(shelf, name, wanted->seed), "\"%s\" of generation %" PRId64 " is wrong",
                name, stow_shelf_generation(shelf));
    assert_int_equal(info.attr_count, wanted->label != 0);
    if (wanted->label == 0) return;
    stow_attr attr;
    assert_ok(stow_shelf_attr(shelf, name, "label", &attr));
    assert_int_equal(*(const int64_t *)attr.data, wanted->label);
}

static void assert_generation(int number, const generation *wanted) {
    stow_generation_info info = record_of(number);
    assert_int_equal(info.parent, wanted->parent);
    assert_int_equal(info.keep, wanted->keep);
    assert_int_equal(info.step, wanted->step);
    assert_int_equal(info.is_pinned, wanted->is_pinned);
    stow_shelf *shelf = NULL;
    stow_shelf_options options = {.generation = number, .read_only = true};
    assert_ok(stow_shelf_open(NULL, shelf_path, &options, &shelf));
    char names[TEXT_BYTES] = "";
    for (int i = 0; i < NAMES; i++) {
        if (wanted->items[i].seed == 0) continue;
        append_word(names, model_names[i]);
        assert_item(shelf, model_names[i], &wanted->items[i]);
    }
    assert_names(shelf, names);
    stow_shelf_discard(shelf);
}

static void assert_directory(const history *h) {
    int files = count_files(in_shelf("linked")) + (h->newest > 0); /* latest.h5 */
    files += count_files(in_shelf("*.after-*")) + count_files(in_shelf("*.deleted-*"));
    for (int n = 1; n <= h->newest; n++) {
        const generation *g = &h->generations[n];
        assert_that(count_files(generation_path(n)) == g->exists, "generation %d should %s", n,
                    g->exists ? "exist" : "be gone");
        if (g->exists) assert_generation(n, g), files += 1 + g->is_pinned;
    }
    assert_int_equal(count_files(in_shelf("*")), files);
    assert_int_equal(count_files(in_shelf(".[!.]*")), count_files(in_shelf(".lock")));
    assert_int_equal(count_files(in_shelf("linked/.[!.]*")), 0);
}

void assert_shelf_matches(const history *h) {
    barrier();
    if (world.rank == 0) assert_directory(h);
    assert_no_orphans();
}
