/* Shelf round trips: each generation is restored and committed by another team, with other splays,
 * grains, ghosts and strides. */
#include "support/property.h"
#include "support/random.h"
#include "support/scratch.h"
#include "support/wrapped.h"

#include <stdlib.h>
#include <stowage/shelf.h>
#include <string.h>

enum { MOST_ITEMS = 4, GENERATIONS = 3 };

static const char *const names[MOST_ITEMS] = {"u", "fields/v", "fields/w", "température"};

typedef struct item {
    stow_view model;
    stow_order order;
} item;

typedef struct story {
    const char *path;
    int count;
    item items[MOST_ITEMS];
} story;

/* With the other order and the axes reversed, an array is the same on the shelf. */
static item mirrored(item original) {
    item other = {original.model,
                  original.order == STOW_ROW_MAJOR ? STOW_COLUMN_MAJOR : STOW_ROW_MAJOR};
    assert_ok(stow_view_transpose(&original.model, NULL, &other.model));
    return other;
}

static stow_array *declare(const crew *c, stow_shelf *shelf, const char *name, const item *it) {
    splay_tables tables;
    stow_spec spec = random_spec(c, &it->model, &tables);
    spec.order = it->order;
    if (spec.splay.kind == STOW_SPLAY_GRID || spec.splay.kind == STOW_SPLAY_EQUAL)
        for (int a = 0; a < spec.ndim; a++) spec.strides[a] = 0; /* they suited another order */
    stow_array *array = NULL;
    if (should_wrap(&it->model)) {
        array = random_wrapped_array(c, &it->model, it->order);
        assert_ok(stow_shelf_add(shelf, name, array));
    } else if (one_in(2)) {
        assert_ok(stow_shelf_array(shelf, name, &spec, &array));
    } else {
        array = create_array(c->team, spec);
        assert_ok(stow_shelf_add(shelf, name, array));
    }
    return array;
}

/* Also from the stored spec, and seen in the other order. */
static stow_array *choose_array(const crew *c, stow_shelf *shelf, int number, item *it) {
    stow_array *array = NULL;
    if (stow_shelf_generation(shelf) == 0) return declare(c, shelf, names[number], it);
    if (one_in(4)) *it = mirrored(*it);
    if (!one_in(4)) return declare(c, shelf, names[number], it);
    /* A derived splay is refused on other ranks. */
    stow_status status = stow_shelf_array(shelf, names[number], NULL, &array);
    if (status == STOW_ERR_MISMATCH && strstr(stow_error_message(), "derived"))
        return declare(c, shelf, names[number], it);
    assert_ok(status);
    if (stow_array_spec(array)->order != it->order) *it = mirrored(*it);
    return array;
}

static void resume_and_commit(const crew *c, const story *before, const story *after, int64_t run) {
    stow_shelf *shelf = NULL;
    stow_array *arrays[MOST_ITEMS] = {0};
    story seen = *before;
    int64_t runs_done = 0;
    bool resumed = false;
    assert_ok(stow_shelf_open(c->team, before->path, &(stow_shelf_options){.reversed_axes = true},
                              &shelf));
    assert_ok(stow_shelf_value(shelf, "runs", STOW_I64, &runs_done));
    for (int i = 0; i < seen.count; i++) {
        /* What a run does not declare, the shelf carries over. */
        if (run > 0 && after->items[i].model.data == seen.items[i].model.data && one_in(2))
            continue;
        arrays[i] = choose_array(c, shelf, i, &seen.items[i]);
    }
    assert_ok(stow_shelf_restore(shelf, &resumed));
    assert_int_equal(resumed, run > 0);
    assert_int_equal(runs_done++, run);
    for (int i = 0; i < seen.count; i++) {
        if (!arrays[i]) continue;
        const stow_view cells = stow_array_tile(arrays[i]);
        if (resumed) assert_cells_equal(&cells, &seen.items[i].model);
        assert_ok(stow_array_sync(arrays[i]));
        seen.items[i].model.data = after->items[i].model.data;
        load_array(arrays[i], &seen.items[i].model);
    }
    assert_ok(stow_shelf_commit(shelf));
    stow_shelf_discard(shelf);
    for (int i = 0; i < seen.count; i++) stow_array_destroy(arrays[i]);
}

static stow_view random_large_type(void) {
    static const int record_sizes[] = {13, 37, 1001, 70001, 1500007};
    stow_view type = {.dtype = STOW_OPAQUE, .itemsize = RANDOM_ITEM(record_sizes)};
    type.ndim = 1 + random_below(3);
    int64_t least = 3 * MIB / type.itemsize;
    do randomise_shape(&type, 3 * least);
    while (stow_view_count(&type) <= least);
    return type;
}

/* Only the crew's ranks draw its numbers, so all start afresh after it. */
static void run_on_random_crew(const story *before, const story *after, int run, bool large) {
    int64_t size = random_between(1, large ? 4 : world.size), first = random_below(world.size);
    stow_team_options options = random_team_options();
    options.max_message_bytes *= large ? 64 : 1;
    crew c = form_crew((world.rank + first) % world.size < size ? 0 : MPI_UNDEFINED, options);
    uint64_t next_seed = random_bits();
    if (c.size > 0) resume_and_commit(&c, before, after, run);
    disband_crew(&c);
    random_seed(next_seed);
}

static void pass_through_generations(bool large) {
    story now = {.path = make_scratch(), .count = 1 + random_below(MOST_ITEMS)};
    for (int i = 0; i < now.count; i++) {
        now.items[i].model =
            random_model(large && i == 0 ? random_large_type() : random_type(2000));
        now.items[i].order = one_in(2) ? STOW_ROW_MAJOR : STOW_COLUMN_MAJOR;
    }
    for (int run = 0; run < GENERATIONS; run++) {
        story next = now;
        for (int i = 0; i < now.count; i++)
            if (one_in(2)) next.items[i].model = random_model(now.items[i].model);
        run_on_random_crew(&now, &next, run, large);
        for (int i = 0; i < now.count; i++)
            if (next.items[i].model.data != now.items[i].model.data) free(now.items[i].model.data);
        now = next;
    }
    for (int i = 0; i < now.count; i++) free(now.items[i].model.data);
    remove_scratch(now.path);
}

static void shelve_small_arrays(void) { pass_through_generations(false); }
static void shelve_large_records(void) { pass_through_generations(true); }

TEST(arrays_come_back_on_any_team) { check_property(30, shelve_small_arrays); }
TEST(large_arrays_of_odd_records_do_too) { check_property(4, shelve_large_records); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_come_back_on_any_team),
        cmocka_unit_test(large_arrays_of_odd_records_do_too),
    };
    return RUN_ON_ALL_RANKS(tests);
}
