/* All ranks update the same cells at once. A lost update shows in the totals. */
#include "access/boards.h"
#include "support/random.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_LIST = 600, TASKS = 4000 };

/* Operations through MPI are thousands of times slower. */
static int turns(int on_one_node, int on_several) {
    return stow_team_node_count(world.team) == 1 ? on_one_node : on_several;
}

typedef struct hammer {
    stow_array *array;
    stow_view tally, values; /* what this rank has added to each cell, and ones */
} hammer;

static stow_view ones_of_shape(const stow_spec *spec) {
    stow_view type = {.dtype = STOW_I64, .ndim = spec->ndim, .itemsize = 8};
    memcpy(type.shape, spec->shape, sizeof type.shape);
    stow_view view = random_model(type);
    for (int64_t i = 0; i < stow_view_count(&view); i++) ((int64_t *)view.data)[i] = 1;
    return view;
}

static void add_box(hammer *h) {
    stow_view part = h->values;
    int64_t scale = random_between(1, 2);
    for (int a = 0; a < part.ndim; a++) {
        part.start[a] = random_between(0, (part.shape[a] - 1) / 2);
        part.shape[a] = random_between(1, part.shape[a] - part.start[a]);
    }
    stow_box box = box_of_view(&part);
    assert_ok(stow_accumulate(h->array, &box, &part, STOW_OP_SUM, (double)scale, NULL));
    FOR_EACH_CELL(at, part.ndim, box) * (int64_t *)element_at(&h->tally, at.index) += scale;
}

static void choose_cell(hammer *h, int64_t *index, int64_t value) {
    for (int a = 0; a < h->tally.ndim; a++) index[a] = random_between(0, h->tally.shape[a] - 1);
    *(int64_t *)element_at(&h->tally, index) += value;
}

static void add_list(hammer *h) {
    int64_t indices[2 * LONGEST_LIST], values[LONGEST_LIST];
    stow_view view = line_of(values, 1 + random_below(one_in(8) ? LONGEST_LIST : 20));
    for (int64_t i = 0; i < view.shape[0]; i++)
        choose_cell(h, indices + i * h->tally.ndim, values[i] = random_between(-9, 9));
    assert_ok(stow_accumulate_cells(h->array, indices, &view, STOW_OP_SUM, 1, NULL));
}

static void add_element(hammer *h) {
    int64_t index[2] = {0}, value = random_between(1, 9);
    choose_cell(h, index, value);
    assert_ok(stow_fetch_add(h->array, index, STOW_I64, &value, NULL));
}

static void hammer_array(stow_spec spec, int count) {
    static void (*const ways[])(hammer *) = {add_box, add_box, add_list, add_element};
    spec.dtype = STOW_I64;
    spec.global_access = true;
    hammer h = {create_array(world.team, spec), ones_of_shape(&spec), ones_of_shape(&spec)};
    int cells = (int)stow_view_count(&h.tally);
    memset(h.tally.data, 0, (size_t)cells * sizeof(int64_t));
    random_seed((uint64_t)world.rank);
    MPI_Barrier(world.comm);
    for (int i = 0; i < count; i++) RANDOM_ITEM(ways)(&h);
    MPI_Allreduce(MPI_IN_PLACE, h.tally.data, cells, MPI_INT64_T, MPI_SUM, world.comm);
    stow_view local = stow_array_local(h.array);
    assert_cells_equal(&local, &h.tally);
    stow_array_destroy(h.array);
    free(h.tally.data);
    free(h.values.data);
}

TEST(sums_into_a_few_cells_are_exact) {
    hammer_array((stow_spec){.ndim = 2, .shape = {6, 5}}, turns(30000, 300));
    hammer_array((stow_spec){.ndim = 1, .shape = {1}}, turns(30000, 200));
}

/* A tile has many locks, and a box is added in several turns. */
TEST(sums_into_large_tiles_are_exact) {
    stow_spec spec = {.ndim = 2, .shape = {400, 300}, .splay.kind = STOW_SPLAY_EQUAL};
    hammer_array(spec, turns(200, 12));
    spec.grain = STOW_GRAIN_NODE;
    spec.order = STOW_COLUMN_MAJOR;
    spec.axis[0] = spec.axis[1] = (stow_axis)STOW_PERIODIC(1);
    hammer_array(spec, turns(200, 12));
}

/* In each round every rank beats the round before. */
static void race_for_maximum(stow_dtype dtype, uint64_t least) {
    stow_spec spec = board_spec;
    spec.dtype = dtype;
    stow_array *array = create_array(world.team, spec);
    stow_view local = stow_array_local(array);
    for (int round = 0; round < turns(40, 2); round++) {
        uint64_t base = least + (uint64_t)(round * world.size), mine = base + (uint64_t)world.rank;
        stow_view view = {&mine, dtype, 2, .itemsize = 8, .shape = {ROWS, COLUMNS}};
        assert_ok(stow_accumulate(array, NULL, &view, STOW_OP_MAX, 1, NULL));
        assert_ok(stow_array_sync(array));
        mine = base + (uint64_t)world.size - 1;
        assert_cells_equal(&local, &view);
        assert_ok(stow_array_sync(array));
    }
    stow_array_destroy(array);
}

TEST(a_maximum_is_never_lost) {
    race_for_maximum(STOW_I64, 1);
    race_for_maximum(STOW_U64, INT64_MAX - 3);
}

static void take_all_tasks(stow_tasks *tasks, int count) {
    int *takers = calloc((size_t)count, sizeof *takers);
    assert_non_null(takers);
    for (int64_t first = 0, next = 0; next < count;) {
        int64_t wanted = random_between(0, 3);
        assert_ok(stow_tasks_take(tasks, wanted, &first));
        assert_that(first >= next, "the counter went back to %" PRId64, first);
        for (next = first; next < first + wanted; next++)
            if (next < count) takers[next]++;
    }
    MPI_Allreduce(MPI_IN_PLACE, takers, count, MPI_INT, MPI_SUM, world.comm);
    for (int task = 0; task < count; task++)
        assert_that(takers[task] == 1, "task %d was taken %d times", task, takers[task]);
    free(takers);
}

TEST(every_task_is_taken_once) {
    stow_tasks *tasks = NULL;
    random_seed((uint64_t)world.rank);
    assert_ok(stow_tasks_create(world.team, &tasks));
    for (int round = 0; round < 2; round++) {
        take_all_tasks(tasks, turns(500 * TASKS, TASKS));
        assert_ok(stow_tasks_reset(tasks));
    }
    stow_tasks_destroy(tasks);
}

static bool swaps(stow_array *lock, stow_dtype dtype, uint64_t from, uint64_t to) {
    uint64_t old = 0; /* little-endian, like the two others */
    assert_ok(stow_compare_swap(lock, (int64_t[]){1}, dtype, &from, &to, &old));
    return old == from;
}

/* Under the lock, plain gets and puts on another array count. */
static void count_under_lock(stow_dtype dtype) {
    stow_array *lock = create_array(world.team, (stow_spec){dtype, 1, {3}, .global_access = true});
    stow_array *array = create_array(world.team, board_spec);
    const int64_t index[] = {ROWS - 1, COLUMNS - 1}, count = turns(5000, 6);
    const uint64_t me = (uint64_t)world.rank + 1;
    int64_t value = 0;
    for (int i = 0; i < count; i++) {
        while (!swaps(lock, dtype, 0, me)) sched_yield();
        assert_ok(stow_get_at(array, index, STOW_I64, &value));
        assert_ok(stow_put_at(array, index, STOW_I64, &(int64_t){value + 1}));
        assert_true(swaps(lock, dtype, me, 0));
    }
    assert_ok(stow_array_sync(array));
    assert_ok(stow_get_at(array, index, STOW_I64, &value));
    assert_int_equal(value, count * world.size);
    stow_array_destroy(array);
    stow_array_destroy(lock);
}

TEST(compare_and_swap_makes_a_lock) {
    count_under_lock(STOW_U8);
    count_under_lock(STOW_I32);
    count_under_lock(STOW_I64);
}

/* MPI reaches those in another way than hosts. */
TEST(so_it_is_between_nodes_of_one_host) {
    if (stow_team_node_count(world.team) > 1) return;
    crew all = world;
    world = form_crew(0, (stow_team_options){.ranks_per_node = 3});
    hammer_array((stow_spec){.ndim = 2, .shape = {12, 10}}, 20);
    a_maximum_is_never_lost(NULL);
    count_under_lock(STOW_I64);
    disband_crew(&world);
    world = all;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_into_a_few_cells_are_exact),
        cmocka_unit_test(sums_into_large_tiles_are_exact),
        cmocka_unit_test(a_maximum_is_never_lost),
        cmocka_unit_test(every_task_is_taken_once),
        cmocka_unit_test(compare_and_swap_makes_a_lock),
        cmocka_unit_test(so_it_is_between_nodes_of_one_host),
    };
    return RUN_ON_ALL_RANKS(tests);
}
