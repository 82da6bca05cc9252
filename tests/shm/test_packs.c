/* Building packs, attaching to them, and loading them. */
#include "shm/fixture.h"
#include "shm/pack_model.h"
#include "support/cells.h"
#include "support/property.h"
#include "support/random.h"

#include <stdio.h>
#include <stdlib.h>

static const stow_form vector = {STOW_I32, 1, .shape = {4}};

static stow_pack *lay_out_and_fill(const pack_model *model) {
    stow_form forms[MOST_KEYS][LONGEST_LIST];
    stow_pack_entry entries[MOST_KEYS];
    for (int k = 0; k < model->count; k++) {
        const model_list *list = &model->lists[k];
        entries[k] = (stow_pack_entry){list->key, list->count, .forms = forms[k]};
        for (int i = 0; i < list->count; i++) {
            forms[k][i] = stow_form_of(&list->views[i]);
            forms[k][i].order = random_order();
        }
    }
    stow_pack *pack = NULL, *early = NULL;
    assert_ok(stow_pack_lay_out("a", model->count, entries, HANDED_OVER, &pack));
    for (int k = 0; k < model->count; k++)
        for (int i = 0; i < entries[k].count; i++) {
            stow_view view = view_in(pack, entries[k].key, i);
            assert_true(is_packed_in(&view, forms[k][i].order));
            int64_t bytes = view.itemsize * cells_in(view.ndim, box_of_view(&view));
            for (int64_t at = 0; at < bytes; at++)
                assert_that(!((char *)view.data)[at], "not zero");
            copy_cells(&view, &model->lists[k].views[i]);
        }
    assert_refused(stow_pack_attach("a", NULL, &early), STOW_ERR_NOT_READY, "ready");
    assert_ok(stow_pack_ready(pack));
    return pack;
}

static void build_from_seeds(char **words) {
    (void)words;
    for (; hear(&parent); tell(&parent, "built")) {
        random_seed(strtoull(parent.line, NULL, 10));
        pack_model model = random_pack_model(0);
        stow_pack_close(one_in(2) ? pack_of(&model, "a", HANDED_OVER) : lay_out_and_fill(&model));
        free_pack_model(&model);
    }
}

static peer builder;

static void arrives_as_built(void) {
    tell(&builder, "%" PRIu64, case_seed());
    assert_heard(&builder, "built");
    pack_model model = random_pack_model(0);
    stow_pack *pack = NULL;
    assert_ok(stow_pack_attach("a", WITH(.read_only = one_in(2)), &pack));
    assert_string_equal(stow_pack_name(pack), "a");
    assert_pack_holds(pack, &model);
    assert_pack_is_tidy(pack);
    stow_pack_close(pack);
    free_pack_model(&model);
}

TEST(any_pack_arrives_in_another_process) {
    builder = start_peer("build_from_seeds");
    check_property(300, arrives_as_built);
    finish_peer(&builder);
}

static int64_t random_bound(void) { return one_in(2) ? STOW_NONE : random_between(-9, 9); }

/* Loads from what was loaded, closing each source at once. */
static void loads_outlive_their_sources(void) {
    static const int64_t steps[] = {1, 1, STOW_NONE, 2, -1, -3};
    pack_model model = random_pack_model(0);
    stow_pack *pack = pack_of(&model, "a", WITH(.read_only = one_in(2)));
    bool is_shared = true;
    for (int i = 0; i < 3; i++) {
        stow_slice rows = {.start = random_bound()};
        rows.stop = random_bound(), rows.step = RANDOM_ITEM(steps);
        stow_load_options options = {.rows = one_in(3) ? NULL : &rows, .copy = one_in(3)};
        options.sequential = one_in(2);
        stow_pack *loaded = NULL;
        assert_ok(stow_pack_load(pack, &options, &loaded));
        stow_pack_close(pack);
        pack = loaded;
        if (options.rows) cut_rows(&model, &rows);
        assert_pack_holds(pack, &model);
        assert_null(stow_pack_name(pack));
        if (options.copy) assert_pack_is_tidy(pack), is_shared = false;
        assert_int_equal(count_shm_files(), is_shared);
    }
    stow_pack_close(pack);
    free_pack_model(&model);
}

TEST(any_load_follows_the_model) { check_property(600, loads_outlive_their_sources); }

TEST(loaded_views_are_shared_and_copies_are_private_and_writable) {
    stow_pack *pack = NULL, *reader = NULL, *views = NULL, *copy = NULL;
    stow_slice rows = stow_range(1, 3, 1);
    assert_ok(stow_pack_create("a", 1, &(stow_pack_entry){"x", 1, .forms = &vector}, NULL, &pack));
    assert_ok(stow_pack_attach("a", WITH(.read_only = true), &reader));
    assert_ok(stow_pack_load(reader, &(stow_load_options){.rows = &rows}, &views));
    assert_ok(stow_pack_load(reader, &(stow_load_options){.copy = true}, &copy));
    int32_t *shared = view_in(pack, "x", 0).data, *private = view_in(copy, "x", 0).data;
    shared[1] = 5, private[2] = 6;
    assert_true(private[1] == 0 && shared[2] == 0);
    assert_int_equal(*(int32_t *)view_in(views, "x", 0).data, 5);
    stow_pack_close(pack), stow_pack_close(reader), stow_pack_close(views), stow_pack_close(copy);
}

TEST(thousands_of_keys_keep_their_order) {
    enum { KEYS = 3000 };
    static char keys[KEYS][12];
    static stow_form forms[KEYS];
    static stow_pack_entry entries[KEYS];
    for (int k = 0; k < KEYS; k++) {
        snprintf(keys[k], sizeof keys[k], "%d", k * 7 % KEYS);
        forms[k] = (stow_form){STOW_U8, 1, .shape = {k}};
        entries[k] = (stow_pack_entry){keys[k], 1, .forms = &forms[k]};
    }
    stow_pack *pack = NULL;
    assert_ok(stow_pack_create("a", KEYS, entries, HANDED_OVER, &pack));
    stow_pack_close(pack);
    assert_ok(stow_pack_attach("a", NULL, &pack));
    for (int k = 0; k < KEYS; k++) {
        assert_string_equal(stow_pack_key(pack, k), keys[k]);
        assert_int_equal(view_in(pack, keys[k], 0).shape[0], k);
    }
    stow_pack_close(pack);
}

static stow_status build_after_x(stow_pack_entry entry) {
    stow_pack *pack = NULL;
    stow_status status =
        stow_pack_create("a", 2, (stow_pack_entry[]){{.key = "x"}, entry}, NULL, &pack);
    assert_null(pack);
    return status;
}

#define assert_entry_refused(why, ...)                                                             \
    assert_refused(build_after_x((stow_pack_entry){__VA_ARGS__}), STOW_ERR_ARGUMENT, why)

TEST(bad_entries_and_questions_are_refused) {
    char too_long[STOW_MAX_PACK_KEY + 2] = "";
    stow_view view = {0};
    stow_form huge = {STOW_U8, 1, .shape = {1L << 58}};
    assert_entry_refused("twice", .key = "x");
    assert_entry_refused("NULL", .key = NULL);
    assert_entry_refused("empty", .key = "");
    assert_entry_refused("control", .key = "a\nb");
    assert_entry_refused("limit", .key = memset(too_long, 'k', STOW_MAX_PACK_KEY + 1));
    assert_entry_refused("from 0", "y", .count = -1);
    assert_entry_refused("either", "y", .count = 1);
    assert_entry_refused("either", "y", 1, &view, .forms = &vector);
    assert_entry_refused("\"y\"[0]", "y", 1, .views = &view);
    assert_entry_refused("2^58", "y", 2, .forms = (stow_form[]){huge, huge});

    stow_pack *pack = NULL, *loaded = NULL;
    stow_slice index = stow_index(0), still = stow_range(0, 1, 0);
    assert_ok(stow_pack_create("a", 1, &(stow_pack_entry){"x", 1, .forms = &vector}, NULL, &pack));
    assert_true(stow_pack_length(pack, "y") == -1 && !stow_pack_key(pack, -1));
    assert_refused(stow_pack_view(pack, "y", 0, &view), STOW_ERR_NOT_FOUND, "\"y\"");
    assert_refused(stow_pack_view(pack, "x", 1, &view), STOW_ERR_ARGUMENT, "outside");
    assert_refused(stow_pack_view(pack, "x", -2, &view), STOW_ERR_ARGUMENT, "outside");
    assert_refused(stow_pack_load(pack, &(stow_load_options){.rows = &index}, &loaded),
                   STOW_ERR_ARGUMENT, "range");
    assert_refused(stow_pack_load(pack, &(stow_load_options){.rows = &still}, &loaded),
                   STOW_ERR_ARGUMENT, "step");
    stow_pack_close(pack);
}

int main(int argc, char **argv) {
    (void)argc;
    const peer_role roles[] = {ROLE(build_from_seeds)};
    PLAY_ROLE_IF_PEER(argv, roles);
    const struct CMUnitTest tests[] = {
        SHM_TEST(any_pack_arrives_in_another_process),
        SHM_TEST(any_load_follows_the_model),
        SHM_TEST(loaded_views_are_shared_and_copies_are_private_and_writable),
        SHM_TEST(thousands_of_keys_keep_their_order),
        SHM_TEST(bad_entries_and_questions_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
