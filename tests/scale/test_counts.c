/* Shelves with a thousand and with ten thousand names, attributes and generations. It prints the
 * CPU time of one of each, which should be about the same at both sizes. */
#include "shelf/fixture.h"

#include <stdio.h>
#include <stowage/generations.h>
#include <time.h>

enum { FEW = 1000, MANY = 10000 };

static clock_t began;

static void lap(const char *what, int count) {
    const clock_t now = clock();
    if (what)
        printf("%6d %-44s %8.1f µs each\n", count, what,
               1e6 * (double)(now - began) / CLOCKS_PER_SEC / count);
    began = clock();
}

static const char *numbered(int number) {
    static char name[32];
    snprintf(name, sizeof name, "n%d", number);
    return name;
}

static void names(int count) {
    static stow_array *arrays[MANY];
    for (int run = 0; run < 2; run++) {
        lap(NULL, 0);
        stow_shelf *shelf = open_shelf();
        if (run) lap("names: open", count);
        for (int i = 0; i < count; i++) {
            assert_ok(stow_shelf_attach(
                shelf, numbered(i), &(stow_spec){STOW_I64, 1, .shape = {64}}, &arrays[i], NULL));
            int64_t *first = stow_array_local(arrays[i]).data;
            assert_int_equal(*first, run * i);
            *first = i;
        }
        if (run) lap("names: attach", count);
        commit(shelf);
        if (run) lap("names: commit", count);
        assert_ok(stow_shelf_close(shelf));
        for (int i = 0; i < count; i++) stow_array_destroy(arrays[i]);
    }
    lap(NULL, 0);
    stow_shelf *shelf = open_reader(0);
    assert_int_equal(describe(shelf, numbered(count / 2)).spec.shape[0], 64);
    assert_ok(stow_shelf_close(shelf));
    lap("names: open to read one", count);
}

static void attributes(int count) {
    int64_t value = 0;
    stow_shelf *shelf = open_shelf();
    const char *const owners[] = {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"};
    lap(NULL, 0);
    for (int64_t i = 0; i < count; i++) {
        if (i % FEW == 0) assert_ok(stow_shelf_value(shelf, owners[i / FEW], STOW_I64, &value));
        assert_ok(stow_shelf_set_attr(shelf, owners[i / FEW], numbered((int)i), STOW_I64, 1, &i));
    }
    commit(shelf);
    assert_ok(stow_shelf_close(shelf));
    lap("attributes: set and commit", count);
    shelf = open_reader(0);
    for (int i = 0; i < count; i++) {
        stow_attr attr;
        assert_ok(stow_shelf_attr_at(shelf, owners[i / FEW], i % FEW, &attr));
        assert_string_equal(attr.key, numbered((int)*(const int64_t *)attr.data));
    }
    assert_ok(stow_shelf_close(shelf));
    lap("attributes: open and read", count);
}

static void count_generation(void *count, int64_t generation) { (void)generation, ++*(int *)count; }

/* All but the last two are pinned, so that each commit has them all to consider. */
static void generations(int count) {
    int64_t step = 0;
    int left = 0;
    stow_shelf *shelf = open_shelf();
    assert_ok(stow_shelf_value(shelf, "step", STOW_I64, &step));
    lap(NULL, 0);
    for (step = 0; step < count; step++)
        assert_ok(
            stow_shelf_commit_with(shelf, &(stow_commit_options){.step = &step, .pinned = true}));
    assert_ok(stow_shelf_close(shelf));
    lap("generations: commit, pinned", count);
    for (int number = 1; number <= count; number++) {
        shelf = open_reader(number);
        assert_ok(stow_shelf_verify(shelf, "step", NULL, NULL));
        assert_ok(stow_shelf_close(shelf));
    }
    lap("generations: open and verify", count);
    for (int number = 1; number <= count; number++)
        assert_ok(stow_generation_pin(shelf_path, number, false));
    lap(NULL, 0);
    assert_ok(stow_generations_prune(shelf_path, NULL));
    lap("generations: prune", count);
    assert_ok(stow_generations_list(shelf_path, count_generation, &left));
    assert_int_equal(left, 2);
}

#define AT_BOTH_SIZES(work)                                                                        \
    SHELF_TEST(few_##work) { work(FEW); }                                                          \
    SHELF_TEST(many_##work) { work(MANY); }
AT_BOTH_SIZES(names)
AT_BOTH_SIZES(attributes)
AT_BOTH_SIZES(generations)

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(few_names),       cmocka_unit_test(many_names),
        cmocka_unit_test(few_attributes),  cmocka_unit_test(many_attributes),
        cmocka_unit_test(few_generations), cmocka_unit_test(many_generations),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
