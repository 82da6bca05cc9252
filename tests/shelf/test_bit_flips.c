/* A flipped bit anywhere in a small generation is harmless or noticed. Runs alone.
 * STOW_TEST_CASES sets how many bits are tried in each file; from 8 per byte on, that is all. */
#include "shelf/fixture.h"
#include "shelf/harm.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEFAULT_FLIPS = 1500, VALUES = 10, DAMAGED = 0 };

static const char WARNING[] = "stowage: warning: ";

static stow_spec ghostly_spec(void) {
    stow_spec spec = plane(7, 5);
    spec.axis[1] = (stow_axis)STOW_MIRROR(2);
    return spec;
}

/* There are enough for HDF5 to index their group with a B-tree and a heap. */
static void declare_values(stow_shelf *shelf, int *values) {
    for (int i = 0; i < VALUES; i++) {
        char name[32];
        snprintf(name, sizeof name, "values/%d", i);
        assert_ok(stow_shelf_value(shelf, name, STOW_I32, &values[i]));
    }
}

static void make_generations(void) {
    stow_shelf *shelf = open_shelf();
    stow_array *u = declare(shelf, "u", ghostly_spec());
    stow_array *swarm = declare(shelf, "some/particles", ragged(0, 2));
    int values[VALUES];
    declare_values(shelf, values);
    for (int step = 1; step <= 2; step++) {
        for (int i = 0; i < VALUES; i++) values[i] = 100 * step + i;
        stamp(u, step);
        assert_ok(stow_ragged_resize(swarm, step));
        assert_ok(stow_shelf_set_attr(shelf, "u", "step", STOW_I32, 1, &step));
        assert_ok(stow_shelf_set_kind(shelf, "u", "temperature"));
        assert_ok(stow_shelf_commit(shelf));
    }
    finish(shelf, u, swarm);
}

static bool is_whole(const stow_shelf *shelf, const stow_array *u, const int *values, int step) {
    stow_spec spec = ghostly_spec();
    stow_attr attr;
    for (int i = 0; i < VALUES; i++)
        if (values[i] != 100 * step + i) return false;
    stow_shelf_info swarm = describe(shelf, "some/particles");
    if (swarm.stored_ranks != 1 || swarm.stored_rows[0] != step) return false;
    return has_stamp(u, step) && stow_shelf_count(shelf) == VALUES + 2 &&
           stow_array_spec(u)->axis[1].width[1] == spec.axis[1].width[1] &&
           strcmp(describe(shelf, "u").kind, "temperature") == 0 &&
           stow_shelf_attr(shelf, "u", "step", &attr) == STOW_OK && *(const int *)attr.data == step;
}

/* Gives the generation that came back whole, DAMAGED, or -1 for any other outcome. */
static int try_to_restore(void) {
    stow_shelf *shelf = NULL;
    stow_array *u = NULL;
    int values[VALUES] = {0};
    stow_status status = stow_shelf_open(NULL, shelf_path, NULL, &shelf);
    if (status == STOW_OK) status = stow_shelf_array(shelf, "u", NULL, &u);
    if (status == STOW_OK) {
        declare_values(shelf, values);
        status = stow_shelf_restore(shelf, NULL);
    }
    int outcome = status == STOW_ERR_DAMAGED ? DAMAGED : -1;
    int generation = (int)stow_shelf_generation(shelf);
    if (status == STOW_OK && is_whole(shelf, u, values, generation)) outcome = generation;
    finish(shelf, u);
    return outcome;
}

static bool is_one_warning(const char *heard) {
    return strncmp(heard, WARNING, strlen(WARNING)) == 0 && strchr(heard, '\n')[1] == '\0';
}

/* Generation 2 comes back in silence, or else the outcome is `if_noticed`. */
static void sweep(int if_noticed) {
    const char *setting = getenv("STOW_TEST_CASES");
    int64_t flips = setting && *setting ? strtoll(setting, NULL, 10) : DEFAULT_FLIPS;
    int64_t bits = 8 * file_bytes(2), noticed = 0;
    for (int64_t bit = 0; bit < bits; bit += (bits / flips) | 1) {
        flip_bit(2, bit / 8, (int)(bit % 8));
        start_listening();
        int outcome = try_to_restore();
        const char *heard = stop_listening();
        assert_that((outcome == 2 || outcome == if_noticed) &&
                        (outcome == 1 ? is_one_warning(heard) : *heard == '\0'),
                    "bit %" PRId64 ": outcome %d, stderr \"%s\", message \"%s\"", bit, outcome,
                    heard, stow_error_message());
        noticed += outcome != 2;
        flip_bit(2, bit / 8, (int)(bit % 8));
    }
    assert_true(noticed > 0);
    assert_int_equal(try_to_restore(), 2);
}

SHELF_TEST(with_an_older_generation_that_one_comes_back_whole) {
    make_generations();
    sweep(1);
}

SHELF_TEST(with_no_older_generation_the_shelf_is_damaged) {
    make_generations();
    assert_int_equal(unlink(generation_path(1)), 0);
    sweep(DAMAGED);
}

/* Left to itself, HDF5 moves many attributes to a heap, whose large objects have no checksum. */
SHELF_TEST(a_large_attribute_among_many_is_checked_too) {
    static char text[STOW_MAX_ATTR_BYTES] = "the needle";
    memset(text + strlen(text), '.', sizeof text / 2);
    save("u", plane(1, 1), 1);
    stow_shelf *shelf = open_shelf();
    assert_ok(stow_shelf_set_text(shelf, "u", "large", text));
    for (int i = 0; i < 200; i++) {
        char key[32];
        snprintf(key, sizeof key, "%d", i);
        assert_ok(stow_shelf_set_text(shelf, "u", key, ""));
    }
    assert_ok(stow_shelf_commit(shelf));
    stow_shelf_discard(shelf);
    flip_bit(2, offset_of_text(2, "the needle"), 0);
    shelf = open_shelf();
    assert_int_equal(stow_shelf_generation(shelf), 1);
    stow_shelf_discard(shelf);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_an_older_generation_that_one_comes_back_whole),
        cmocka_unit_test(with_no_older_generation_the_shelf_is_damaged),
        cmocka_unit_test(a_large_attribute_among_many_is_checked_too),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
