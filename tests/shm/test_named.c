/* Creating named arrays, and attaching to them. */
#include "shm/pack_model.h"
#include "shm/puppet.h"
#include "support/cells.h"
#include "support/property.h"
#include "support/random.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

static const stow_form grid = {STOW_I32, 2, .shape = {3, 5}};

/* What both sides know from a seed. */
typedef struct recipe {
    buffer source;
    stow_form form;
    bool has_form, has_source;
} recipe;

static recipe recipe_of(uint64_t seed) {
    random_seed(seed);
    recipe r = {.source = random_buffer(random_type(300)), .has_form = one_in(2)};
    r.has_source = !r.has_form || one_in(2);
    r.form = stow_form_of(&r.source.view);
    if (r.has_form) r.form.order = random_order();
    if (r.form.dtype != STOW_OPAQUE) r.form.itemsize = 0;
    if (!r.has_source) memset(r.source.memory, 0, (size_t)r.source.bytes);
    return r;
}

static void create_from_seeds(char **words) {
    (void)words;
    for (; hear(&parent); tell(&parent, "made")) {
        recipe r = recipe_of(strtoull(parent.line, NULL, 10));
        stow_named *array = NULL;
        assert_ok(stow_named_create("a", r.has_form ? &r.form : NULL,
                                    r.has_source ? &r.source.view : NULL, HANDED_OVER, &array));
        stow_named_close(array);
        free(r.source.memory);
    }
}

static peer maker;

static void arrives_as_made(void) {
    tell(&maker, "%" PRIu64, case_seed());
    assert_heard(&maker, "made");
    recipe r = recipe_of(case_seed());
    stow_named *array = NULL;
    assert_ok(
        stow_named_attach("a", one_in(2) ? &r.form : NULL, WITH(.read_only = one_in(2)), &array));
    stow_view view = stow_named_view(array);
    assert_same_array(view, r.source.view);
    assert_true(is_packed_in(&view, r.form.order));
    assert_int_equal(stow_named_length(array), r.form.ndim ? r.form.shape[0] : 1);
    assert_string_equal(stow_named_name(array), "a");
    stow_named_close(array);
    free(r.source.memory);
}

TEST(any_array_arrives_in_another_process) {
    maker = start_peer("create_from_seeds");
    check_property(400, arrives_as_made);
    finish_peer(&maker);
}

TEST(another_dtype_shape_or_order_is_refused_and_takes_nothing) {
    const stow_form others[] = {{STOW_U32, 2, .shape = {3, 5}},
                                {STOW_I32, 2, .shape = {5, 3}},
                                {STOW_I32, 1, .shape = {15}},
                                {STOW_I32, 3, .shape = {3, 5, 1}},
                                {STOW_OPAQUE, 2, {3, 5}, .itemsize = 4},
                                {STOW_I32, 2, {3, 5}, .order = STOW_COLUMN_MAJOR}};
    stow_named *array = NULL;
    assert_ok(stow_named_create("a", &grid, NULL, HANDED_OVER, &array));
    stow_named_close(array);
    for (const stow_form *form = others; form < others + COUNT_OF(others); form++) {
        const char *why = form->order ? "row-major" : "int32";
        bool created = true;
        assert_refused(stow_named_attach("a", form, NULL, &array), STOW_ERR_MISMATCH, why, "\"a\"");
        assert_refused(stow_named_open("a", form, NULL, NULL, &array, &created), STOW_ERR_MISMATCH,
                       why);
        assert_true(!array && !created);
    }
    assert_ok(stow_named_attach("a", &grid, NULL, &array));
    stow_named_close(array);
}

TEST(impossible_forms_are_refused) {
    const stow_form forms[] = {{STOW_NO_DTYPE, .ndim = 0},
                               {STOW_TEXT, .ndim = 0},
                               {STOW_OPAQUE, .ndim = 0},
                               {STOW_I8, .ndim = -1},
                               {STOW_I8, .ndim = STOW_MAX_DIMS + 1},
                               {STOW_I8, 1, .shape = {-1}},
                               {STOW_I8, 2, .shape = {1L << 40, 1L << 40}},
                               {STOW_I8, .itemsize = 2},
                               {STOW_I8, .order = 2},
                               {STOW_I8, .reserved = {1}}};
    stow_named *array = NULL;
    for (const stow_form *form = forms; form < forms + COUNT_OF(forms); form++) {
        assert_refused(stow_named_create("a", form, NULL, NULL, &array), STOW_ERR_ARGUMENT,
                       "\"a\"");
        assert_refused(stow_named_attach("a", form, NULL, &array), STOW_ERR_ARGUMENT, "\"a\"");
    }
    stow_view scalar = {&(int32_t){1}, STOW_I32, 0, .itemsize = 4};
    assert_refused(stow_named_create("a", NULL, NULL, NULL, &array), STOW_ERR_ARGUMENT, "form");
    assert_refused(stow_named_create("a", &grid, &scalar, NULL, &array), STOW_ERR_MISMATCH,
                   "int32");
}

/* Whether this process created "a", which must then hold `mark`. */
static bool opens_anew(const stow_shm_options *options, int64_t mark) {
    int64_t words[MARKED_WORDS];
    stow_view from = {words, STOW_I64, 1, 8, .shape = {MARKED_WORDS}, .strides = {8}};
    stow_named *array = NULL;
    bool created = false;
    put_mark(words, -1);
    assert_ok(stow_named_open("a", NULL, &from, options, &array, &created));
    assert_int_equal(mark_of(stow_named_view(array).data), created ? -1 : mark);
    stow_named_close(array);
    return created;
}

TEST(opening_attaches_to_what_is_used_or_kept_and_replaces_what_is_dead) {
    peer creator = puppet_after("open a"), user = puppet_after("open a");
    int64_t mark = creator.pid;
    assert_false(opens_anew(NULL, mark));
    kill_peer(&creator);
    assert_false(opens_anew(NULL, mark));
    image leftover = read_image("a");
    kill_peer(&user);
    assert_false(opens_anew(WITH(.salvage = true), mark));
    write_image("a", &leftover);
    assert_true(opens_anew(KEPT, 0));
    assert_false(opens_anew(NULL, -1));
    assert_ok(stow_shm_remove("a", NULL));
}

TEST(opening_gives_up_on_a_rival_after_the_timeout) {
    peer rival = puppet_after("begin a");
    stow_named *array = NULL;
    assert_refused(stow_named_open("a", &grid, NULL, WITH(.timeout = 0.002), &array, NULL),
                   STOW_ERR_NOT_READY, "ready");
    finish_peer(&rival);
}

static void write_through_read_only(char **words) {
    stow_named *array = NULL;
    assert_ok(stow_named_open(words[0], &grid, NULL, WITH(.read_only = true), &array, NULL));
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(SIGSEGV, SIG_DFL);
    *(volatile char *)stow_named_view(array).data = 1;
}

TEST(read_only_holds_for_that_handle_alone) {
    stow_named *reader = NULL, *writer = NULL;
    assert_ok(stow_named_create("a", &grid, NULL, WITH(.read_only = true), &reader));
    assert_ok(stow_named_attach("a", NULL, NULL, &writer));
    int32_t value = 7;
    stow_view scalar = {&value, STOW_I32, 0, .itemsize = 4};
    const int64_t index[] = {0, 0};
    assert_ok(stow_named_set_at(writer, index, STOW_I32, &(int32_t){5}));
    assert_refused(stow_named_set_at(reader, index, STOW_I32, &value), STOW_ERR_STATE, "read-only");
    assert_refused(stow_named_set(reader, 0, NULL, &scalar), STOW_ERR_STATE, "read-only");
    assert_refused(stow_named_set_rows(reader, 1, index, &scalar), STOW_ERR_STATE, "read-only");
    for (int creates = 0; creates < 2; creates++) {
        peer p = start_peer("write_through_read_only %s", creates ? "b" : "a");
        assert_int_equal(wait_for_peer(&p) & 0x7f, SIGSEGV);
    }
    assert_ok(stow_named_get_at(reader, index, STOW_I32, &value));
    assert_int_equal(value, 5);
    assert_ok(stow_shm_remove("b", NULL));
    stow_named_close(reader);
    stow_named_close(writer);
}

int main(int argc, char **argv) {
    (void)argc;
    const peer_role roles[] = {ROLE(puppet), ROLE(create_from_seeds),
                               ROLE(write_through_read_only)};
    PLAY_ROLE_IF_PEER(argv, roles);
    const struct CMUnitTest tests[] = {
        SHM_TEST(any_array_arrives_in_another_process),
        SHM_TEST(another_dtype_shape_or_order_is_refused_and_takes_nothing),
        SHM_TEST(impossible_forms_are_refused),
        SHM_TEST(opening_attaches_to_what_is_used_or_kept_and_replaces_what_is_dead),
        SHM_TEST(opening_gives_up_on_a_rival_after_the_timeout),
        SHM_TEST(read_only_holds_for_that_handle_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
