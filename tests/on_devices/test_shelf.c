/* A shelf passes between devices and the host, each time to another team with other devices. */
#include "on_devices/tiles.h"
#include "support/property.h"
#include "support/random.h"
#include "support/scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <stowage/commit.h>
#include <stowage/import.h>
#include <stowage/local.h>

typedef struct story {
    const char *path;
    stow_order order;
    stow_view stored, next;
} story;

static stow_spec spec_for(const crew *c, const story *s, bool on_devices, splay_tables *tables) {
    stow_spec spec;
    do spec = random_spec_in(c, &s->stored, on_devices, tables);
    while (spec.order != s->order);
    return spec;
}

static void check_import(const crew *c, const story *s) {
    char file[512];
    splay_tables tables;
    stow_array *array = create_array(c->team, spec_for(c, s, true, &tables));
    snprintf(file, sizeof file, "%s/latest.h5", s->path);
    load_cells(c, array, &s->next);
    assert_ok(stow_import(array, file, "u"));
    assert_holds(array, &s->stored);
    stow_array_destroy(array);
}

/* The array is overwritten as soon as the call returns. */
static stow_commit_info commit(const crew *c, stow_shelf *shelf, stow_array *u, const story *s,
                               bool may_be_local) {
    stow_commit_options options = {.asynchronous = one_in(2), .local = may_be_local && one_in(3)};
    stow_commit_info report;
    load_cells(c, u, &s->next);
    assert_ok(stow_shelf_commit_with(shelf, &options));
    load_cells(c, u, &s->stored);
    assert_ok(stow_shelf_wait(shelf));
    assert_ok(stow_shelf_describe_commit(shelf, &report));
    assert_int_equal(report.way, options.local          ? STOW_COMMIT_LOCAL
                                 : options.asynchronous ? STOW_COMMIT_BACKGROUND
                                                        : STOW_COMMIT_FOREGROUND);
    return report;
}

static void resume_and_commit(const crew *c, const story *s, int run, bool on_devices) {
    splay_tables tables;
    stow_spec spec = spec_for(c, s, on_devices, &tables);
    stow_shelf *shelf = NULL;
    stow_array *u = NULL;
    bool resumed = false;
    char local[512];
    stow_local_info info;
    snprintf(local, sizeof local, "%s/local", s->path);
    assert_ok(stow_shelf_open(c->team, s->path, &(stow_shelf_options){.local = local}, &shelf));
    assert_ok(stow_shelf_array(shelf, "u", &spec, &u));
    load_cells(c, u, &s->next);
    assert_ok(stow_shelf_restore(shelf, &resumed));
    assert_int_equal(resumed, run > 0);
    if (resumed) assert_updated(u, &s->stored);
    const bool is_in_file = resumed && stow_shelf_describe_local(shelf, &info) != STOW_OK;
    if (is_in_file && s->stored.dtype != STOW_OPAQUE && one_in(2)) check_import(c, s);
    commit(c, shelf, u, s, true);
    assert_ok(stow_shelf_close(shelf));
    stow_array_destroy(u);
}

static void pass_between_teams(stow_view type) {
    static const bool on_devices[] = {true, false, true, true, false};
    story s = {make_scratch(), random_order(), random_model(type), random_model(type)};
    for (int run = 0; run < COUNT_OF(on_devices); run++) {
        int colour = world.rank < random_between(1, world.size) ? 0 : MPI_UNDEFINED;
        crew c = form_crew(colour, (stow_team_options){.ranks_per_node = random_below(3)});
        uint64_t next_seed = random_bits(); /* only the crew's ranks draw its numbers */
        if (c.size > 0) resume_and_commit(&c, &s, run, on_devices[run]);
        disband_crew(&c);
        random_seed(next_seed);
        free(s.stored.data);
        s.stored = s.next;
        s.next = random_model(type);
    }
    free(s.stored.data);
    free(s.next.data);
    remove_scratch(s.path);
}

static void shelve_small_array(void) { pass_between_teams(random_type(2000)); }

/* Several rounds of them, which end in the middle of records. */
static void shelve_large_records(void) {
    pass_between_teams(
        (stow_view){.dtype = STOW_OPAQUE, .itemsize = 70001, .ndim = 2, .shape = {13, 11}});
}

TEST(arrays_come_back_anywhere) { check_property(10, shelve_small_array); }
TEST(large_arrays_of_odd_records_do_too) { check_property(1, shelve_large_records); }

static void shelve_steady_array(void) {
    const stow_view type = {.dtype = STOW_I32, .itemsize = 4, .ndim = 2, .shape = {301, 299}};
    const int64_t bytes = type.itemsize * stow_view_count(&type);
    story s = {make_scratch(), random_order(), random_model(type), random_model(type)};
    splay_tables tables;
    stow_spec spec = spec_for(&world, &s, true, &tables);
    stow_shelf *shelf = NULL;
    stow_array *u = NULL;
    assert_ok(stow_shelf_open(world.team, s.path, NULL, &shelf));
    assert_ok(stow_shelf_array(shelf, "u", &spec, &u));
    assert_ok(stow_shelf_set_steady(shelf, "u"));
    for (int i = 0; i < 4; i++)
        assert_int_equal(commit(&world, shelf, u, &s, false).bytes_linked, i < 2 ? 0 : bytes);
    ((char *)s.next.data)[random_below((int)bytes)] ^= 1;
    assert_int_equal(commit(&world, shelf, u, &s, false).bytes_linked, 0);
    assert_ok(stow_shelf_close(shelf));
    stow_array_destroy(u);

    /* As stored it is on the host, unless the spec says otherwise. */
    for (int on_devices = 0; on_devices < 2; on_devices++) {
        const stow_spec change = {.memory = STOW_MEMORY_DEVICE};
        assert_ok(stow_shelf_open(world.team, s.path, NULL, &shelf));
        assert_ok(stow_shelf_array(shelf, "u", on_devices ? &change : NULL, &u));
        assert_int_equal(stow_array_spec(u)->memory == STOW_MEMORY_DEVICE, on_devices);
        load_cells(&world, u, &s.stored);
        assert_ok(stow_shelf_restore(shelf, NULL));
        assert_updated(u, &s.next);
        assert_ok(stow_shelf_close(shelf));
        stow_array_destroy(u);
    }
    free(s.stored.data);
    free(s.next.data);
    remove_scratch(s.path);
}

TEST(a_steady_array_is_linked_until_a_bit_changes) { check_property(2, shelve_steady_array); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_come_back_anywhere),
        cmocka_unit_test(large_arrays_of_odd_records_do_too),
        cmocka_unit_test(a_steady_array_is_linked_until_a_bit_changes),
    };
    return RUN_ON_ALL_RANKS(tests);
}
