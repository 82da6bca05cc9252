/* Creating and destroying: in any order, in great numbers, and side by side. */
#include "support/arrays.h"
#include "support/property.h"
#include "support/random.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <stowage/copy.h>
#include <stowage/reduce.h>

enum { MANY_ARRAYS = 2000, SLOTS = 6 };

typedef struct usage {
    int descriptors, mappings;
} usage;

/* Leaves out anonymous mappings, which come and go as malloc pleases. */
static usage current_usage(void) {
    usage u = {0};
    DIR *descriptors = opendir("/proc/self/fd");
    FILE *maps = fopen("/proc/self/maps", "r");
    assert_that(descriptors && maps, "cannot read /proc/self");
    while (readdir(descriptors)) u.descriptors++;
    for (char line[4200], mode[5]; fgets(line, sizeof line, maps);)
        u.mappings += sscanf(line, "%*s %4s", mode) == 1 && mode[3] == 's';
    closedir(descriptors);
    fclose(maps);
    return u;
}

static stow_spec ring_of(int64_t cells) {
    return (stow_spec){.dtype = STOW_I32, .ndim = 1, .shape = {cells}, .axis = {STOW_PERIODIC(1)}};
}

static double sum_of(const stow_array *array) {
    double sum = 0;
    assert_ok(stow_sum(array, &sum));
    return sum;
}

static void assert_ring_works(stow_array *ring, int32_t value) {
    assert_ok(stow_fill(ring, stow_array_spec(ring)->dtype, &value));
    assert_ok(stow_ghosts_update(ring));
    assert_int_equal(STOW_AT(int32_t, stow_array_local(ring), -1), value);
    assert_true(sum_of(ring) == (double)value * (double)stow_array_spec(ring)->shape[0]);
}

/* The plans may be under way, and whatever is left must keep working. */
static void destroy_in_random_order(void) {
    crew c = form_crew(0, random_team_options());
    stow_spec spec = ring_of(one_in(4) ? 600000 : 100);
    stow_array *a = create_array(c.team, spec), *b = create_array(c.team, spec);
    stow_array *survivor = create_array(c.team, spec);
    stow_plan *copy = NULL, *update = NULL;
    assert_ok(stow_copy_plan(a, b, NULL, &copy));
    assert_ok(stow_ghosts_plan(1, &b, &update));
    if (one_in(2)) assert_ok(stow_plan_begin(copy));
    if (one_in(2)) assert_ok(one_in(2) ? stow_plan_begin(update) : stow_ghosts_begin(b));
    int order[6];
    random_permutation(COUNT_OF(order), order);
    for (int i = 0; i < COUNT_OF(order); i++) {
        switch (order[i]) {
        case 0: disband_crew(&c); break;
        case 1: stow_array_destroy(a); break;
        case 2: stow_array_destroy(b); break;
        case 3: stow_plan_destroy(copy); break;
        case 4: stow_plan_destroy(update); break;
        default: stow_array_destroy(survivor); survivor = NULL;
        }
        if (survivor) assert_ring_works(survivor, i + 1);
    }
}

TEST(handles_may_be_destroyed_in_any_order) { check_property(40, destroy_in_random_order); }

static int mappings_of_a_window(void) {
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Win window = MPI_WIN_NULL;
    void *base = NULL;
    MPI_Comm_split_type(world.comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    const int before = current_usage().mappings;
    MPI_Win_allocate_shared(MIB, 1, MPI_INFO_NULL, node, &base, &window);
    const int mappings = current_usage().mappings - before;
    MPI_Win_free(&window);
    MPI_Comm_free(&node);
    return mappings + 1; /* the library maps it once more */
}

/* Only a doubling of the arena may take a new window. */
TEST(thousands_of_arrays_take_few_descriptors_and_mappings) {
    static stow_array *arrays[MANY_ARRAYS];
    const int most_mappings = 4 * mappings_of_a_window();
    stow_array_destroy(create_array(world.team, ring_of(8)));
    usage before = current_usage();
    for (int32_t i = 0; i < MANY_ARRAYS; i++) {
        arrays[i] = create_array(world.team, ring_of(4096));
        assert_ok(stow_fill(arrays[i], stow_array_spec(arrays[i])->dtype, &i));
    }
    usage after = current_usage();
    assert_in_range(after.descriptors, 0, before.descriptors + 4);
    assert_in_range(after.mappings, 0, before.mappings + most_mappings);
    for (int i = 0; i < MANY_ARRAYS; i++) {
        stow_view local = stow_array_local(arrays[i]);
        assert_int_equal(STOW_AT(int32_t, local, 0), i);
        assert_int_equal(STOW_AT(int32_t, local, local.shape[0] - 1), i);
        stow_array_destroy(arrays[i]);
    }
}

/* Each round opens new windows, in both halves at the same moment. */
TEST(sibling_teams_get_memory_of_their_own_and_give_it_back) {
    for (int i = 0; i < 40; i++) MPI_Barrier(world.comm); /* MPICH maps memory for frequent ones */
    usage before = current_usage();
    for (int round = 0; round < 20; round++) {
        crew half = form_crew(world.rank % 2, (stow_team_options){0});
        MPI_Barrier(world.comm);
        stow_array *ring = create_array(half.team, ring_of(200000));
        assert_ring_works(ring, 1 + world.rank % 2);
        MPI_Barrier(world.comm);
        assert_true(sum_of(ring) == 200000.0 * (1 + world.rank % 2));
        stow_array_destroy(ring);
        disband_crew(&half);
    }
    usage after = current_usage();
    assert_int_equal(after.descriptors, before.descriptors);
    assert_int_equal(after.mappings, before.mappings);
}

/* Arrays of all sizes come and go, so that the arena splits, joins and discards its free space. */
static void churn_arrays(const crew *c) {
    stow_array *arrays[SLOTS] = {0};
    for (int step = 0; step < 24; step++) {
        int32_t slot = random_below(SLOTS), mark = slot + 1;
        stow_spec spec = ring_of(random_between(1, (int64_t)1 << random_below(23)));
        spec.grain = one_in(2) ? STOW_GRAIN_RANK : STOW_GRAIN_NODE;
        if (arrays[slot])
            assert_true(sum_of(arrays[slot]) ==
                        (double)(mark * stow_array_spec(arrays[slot])->shape[0]));
        stow_array_destroy(arrays[slot]);
        arrays[slot] = create_array(c->team, spec);
        assert_true(sum_of(arrays[slot]) == 0);
        assert_ok(stow_fill(arrays[slot], stow_array_spec(arrays[slot])->dtype, &mark));
    }
    for (int slot = 0; slot < SLOTS; slot++) stow_array_destroy(arrays[slot]);
}

TEST(reused_memory_is_zeroed_and_never_shared) { check_crew_property(16, churn_arrays); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(handles_may_be_destroyed_in_any_order),
        cmocka_unit_test(thousands_of_arrays_take_few_descriptors_and_mappings),
        cmocka_unit_test(sibling_teams_get_memory_of_their_own_and_give_it_back),
        cmocka_unit_test(reused_memory_is_zeroed_and_never_shared),
    };
    return RUN_ON_ALL_RANKS(tests);
}
