/* Joining the rows of packs. */
#include "shm/fixture.h"
#include "shm/pack_model.h"
#include "support/cells.h"
#include "support/property.h"
#include "support/random.h"

enum { MOST_SOURCES = 5 };

/* The same keys and types, with other numbers of rows. */
static pack_model sibling_of(const pack_model *model, int extra_bytes) {
    pack_model sibling = *model;
    for (model_list *list = sibling.lists; list < sibling.lists + sibling.count; list++)
        for (int i = 0; i < list->count; i++) {
            stow_view *view = &list->views[i];
            view->shape[0] = 1;
            int64_t row_bytes = stow_view_count(view) * view->itemsize;
            view->shape[0] = random_below(5 + (row_bytes ? (int)(extra_bytes / row_bytes) : 0));
            renew_array(list, i, list->views[i]);
        }
    return sibling;
}

static pack_model joined(const pack_model *parts, int count) {
    pack_model whole = parts[0];
    for (int k = 0; k < whole.count; k++)
        for (int i = 0; i < whole.lists[k].count; i++) {
            stow_view *all = &whole.lists[k].views[i];
            for (int s = 1; s < count; s++) all->shape[0] += parts[s].lists[k].views[i].shape[0];
            renew_array(&whole.lists[k], i, *all);
            stow_view rows = *all;
            for (int s = 0; s < count; s++) {
                rows.shape[0] = parts[s].lists[k].views[i].shape[0];
                copy_cells(&rows, &parts[s].lists[k].views[i]);
                rows.data = (char *)rows.data + rows.shape[0] * rows.strides[0];
            }
        }
    return whole;
}

static stow_pack *random_source(const pack_model *model, bool may_shuffle) {
    pack_model shuffled = *model;
    int order[MOST_KEYS];
    random_permutation(model->count, order);
    for (int k = 0; k < model->count && may_shuffle; k++)
        shuffled.lists[k] = model->lists[order[k]];
    if (!one_in(4)) return pack_of(&shuffled, NULL, WITH(.lifetime = random_below(3)));
    stow_pack *pack = pack_of(&shuffled, NULL, NULL), *loaded = NULL;
    assert_ok(stow_pack_load(pack, &(stow_load_options){.copy = one_in(2)}, &loaded));
    stow_pack_close(pack);
    return loaded;
}

static void check_merge(int extra_bytes) {
    int count = 1 + random_below(MOST_SOURCES);
    pack_model parts[MOST_SOURCES] = {random_pack_model(1)};
    stow_pack *sources[MOST_SOURCES], *merged = NULL;
    for (int s = 1; s < count; s++) parts[s] = sibling_of(&parts[0], extra_bytes);
    for (int s = 0; s < count; s++) sources[s] = random_source(&parts[s], s > 0);
    pack_model whole = joined(parts, count);
    bool releases = one_in(2);
    assert_ok(stow_pack_merge("all", count, sources, releases, HANDED_OVER, &merged));
    stow_pack_close(merged);
    assert_ok(stow_pack_attach("all", NULL, &merged));
    assert_pack_holds(merged, &whole);
    assert_pack_is_tidy(merged);
    stow_pack_close(merged);
    if (!releases) assert_pack_holds(sources[0], &parts[0]);
    for (int s = 0; s < count; s++) {
        assert_true(releases == !sources[s]);
        stow_pack_close(sources[s]);
        free_pack_model(&parts[s]);
    }
    if (!releases) assert_ok(stow_shm_clean(true, NULL, NULL, NULL));
    assert_int_equal(count_shm_files(), 0);
    free_pack_model(&whole);
}

static void small_merge(void) { check_merge(0); }
static void merge_of_large_parts(void) { check_merge(1 << 19); }

TEST(any_merge_follows_the_model) {
    check_property(400, small_merge);
    check_property(30, merge_of_large_parts);
}

static const stow_form grid = {STOW_I32, 2, .shape = {3, 5}};

static stow_pack *with_list(const char *key, int count, const stow_form *forms) {
    stow_pack *pack = NULL;
    stow_pack_entry entries[] = {{"fine", 1, .forms = &grid}, {key, count, .forms = forms}};
    assert_ok(stow_pack_create(NULL, key ? 2 : 1, entries, HANDED_OVER, &pack));
    return pack;
}

/* The odd one comes first, in the middle, and last. */
static void assert_refuses(stow_pack *odd) {
    stow_pack *usual = with_list("odd", 1, &grid), *merged = NULL;
    for (int at = 0; at < 3; at++) {
        stow_pack *sources[] = {usual, usual, usual};
        sources[at] = odd;
        assert_refused(stow_pack_merge("all", 3, sources, true, NULL, &merged), STOW_ERR_MISMATCH,
                       "\"odd\"");
        for (int s = 0; s < 3; s++) assert_ptr_equal(sources[s], s == at ? odd : usual);
    }
    stow_pack_close(usual);
    stow_pack_close(odd);
    assert_int_equal(count_shm_files(), 2);
    assert_ok(stow_shm_clean(true, NULL, NULL, NULL));
}

TEST(every_mismatch_names_the_key_and_releases_nothing) {
    const stow_form forms[] = {{STOW_U32, 2, .shape = {3, 5}},
                               {STOW_OPAQUE, 2, {3, 5}, .itemsize = 4},
                               {STOW_I32, 2, .shape = {3, 4}},
                               {STOW_I32, 2, .shape = {0, 4}},
                               {STOW_I32, 3, .shape = {3, 5, 1}},
                               {STOW_I32, 1, .shape = {3}},
                               {STOW_I32, .ndim = 0}};
    for (int i = 0; i < COUNT_OF(forms); i++) assert_refuses(with_list("odd", 1, &forms[i]));
    assert_refuses(with_list(NULL, 0, NULL));
    assert_refuses(with_list("odd", 0, NULL));
    assert_refuses(with_list("odd", 2, (stow_form[]){grid, grid}));
}

TEST(other_failures_release_nothing_either) {
    stow_pack *sources[] = {with_list(NULL, 0, NULL), NULL}, *first = sources[0], *merged = first;
    const char *name = stow_pack_name(first);
    assert_refused(stow_pack_merge(NULL, -1, sources, true, NULL, &merged), STOW_ERR_ARGUMENT,
                   "negative");
    assert_null(merged);
    assert_refused(stow_pack_merge(NULL, 2, sources, true, NULL, &merged), STOW_ERR_ARGUMENT,
                   "source 1");
    assert_refused(stow_pack_merge(name, 1, sources, true, NULL, sources), STOW_ERR_CONFLICT,
                   "in use");
    assert_ptr_equal(sources[0], first);
    assert_int_equal(info_of(name).lifetime, STOW_UNTIL_TAKEN);
    assert_ok(stow_shm_remove(name, NULL));
    stow_pack_close(first);
}

TEST(there_may_be_no_source_or_one_twice_and_the_result_may_replace_one) {
    stow_form columns = {STOW_I32, 2, {3, 5}, .order = STOW_COLUMN_MAJOR};
    stow_pack *twice = with_list("x", 1, &columns), *empty = NULL;
    stow_pack *sources[] = {twice, with_list("x", 1, &grid), twice};
    assert_ok(stow_pack_merge(NULL, 3, sources, true, NULL, &sources[0]));
    stow_view view = view_in(sources[0], "x", 0);
    assert_true(view.shape[0] == 9 && is_packed_in(&view, STOW_COLUMN_MAJOR));
    assert_true(!sources[1] && !sources[2]);
    stow_pack_close(sources[0]);
    assert_ok(stow_pack_merge("empty", 0, NULL, true, NULL, &empty));
    assert_int_equal(stow_pack_count(empty), 0);
    assert_state("empty", STOW_SHM_LIVE);
    stow_pack_close(empty);
}

/* These parts start at odd addresses. */
TEST(a_large_merge_is_exact) {
    pack_model parts[3];
    stow_pack *sources[3], *merged = NULL;
    for (int s = 0; s < 3; s++) {
        parts[s] = (pack_model){1, {{"x", .count = 1}}};
        stow_view type = {NULL, STOW_OPAQUE, 1, 1001, .shape = {12001 + s}};
        parts[s].lists[0].views[0] = random_model(type);
        parts[s].lists[0].memory[0] = parts[s].lists[0].views[0].data;
        sources[s] = pack_of(&parts[s], NULL, NULL);
    }
    assert_ok(stow_pack_merge(NULL, 3, sources, true, NULL, &merged));
    stow_view rows = view_in(merged, "x", 0);
    for (int s = 0; s < 3; s++) {
        rows.shape[0] = 12001 + s;
        assert_same_array(rows, parts[s].lists[0].views[0]);
        rows.data = (char *)rows.data + rows.shape[0] * rows.itemsize;
        free_pack_model(&parts[s]);
    }
    stow_pack_close(merged);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SHM_TEST(any_merge_follows_the_model),
        SHM_TEST(every_mismatch_names_the_key_and_releases_nothing),
        SHM_TEST(other_failures_release_nothing_either),
        SHM_TEST(there_may_be_no_source_or_one_twice_and_the_result_may_replace_one),
        SHM_TEST(a_large_merge_is_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
