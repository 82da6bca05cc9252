/* Atomic updates of every dtype between nodes, for which MPI's components differ most. */
#include "support/arrays.h"
#include "support/numbers.h"

#include <stowage/access.h>

enum { TURNS = 10, CELL_COUNT = 64 };

static const stow_dtype dtypes[] = {STOW_I8,  STOW_U8,  STOW_I16, STOW_U16, STOW_I32,
                                    STOW_U32, STOW_I64, STOW_U64, STOW_F32, STOW_F64};

static uint64_t number(stow_dtype dtype, int64_t value) {
    uint64_t element = 0;
    store_number(dtype, value, 0, &element);
    return element;
}

static void assert_cell(stow_array *array, int64_t index, int64_t value) {
    const stow_dtype dtype = stow_array_spec(array)->dtype;
    uint64_t got = 0;
    assert_ok(stow_get_at(array, &index, dtype, &got));
    assert_that(got == number(dtype, value), "cell %" PRId64 " of %s is %#" PRIx64 ", not %" PRId64,
                index, stow_dtype_name(dtype), got, value);
}

static void for_each_dtype(void (*test)(stow_array *array, stow_dtype dtype)) {
    crew c = form_crew(0, (stow_team_options){.ranks_per_node = 2});
    for (int i = 0; i < COUNT_OF(dtypes); i++) {
        stow_array *array =
            create_array(c.team, (stow_spec){dtypes[i], 1, {CELL_COUNT}, .global_access = true});
        test(array, dtypes[i]);
        stow_array_destroy(array);
    }
    disband_crew(&c);
}

/* Cell 1 gets only fetches, so each old value comes up once. Cell 2 also gets accumulates. */
static void add(stow_array *array, stow_dtype dtype) {
    uint64_t one = number(dtype, 1), seen = 0;
    stow_view view = {&one, dtype, 1, .itemsize = stow_array_spec(array)->itemsize, .shape = {1}};
    for (int turn = 0; turn < TURNS; turn++) {
        uint64_t old = 0;
        assert_ok(stow_fetch_add(array, &(int64_t){1}, dtype, &one, &old));
        for (int n = 0; n < TURNS * world.size; n++)
            if (old == number(dtype, n)) seen |= UINT64_C(1) << n;
        assert_ok(stow_fetch_add(array, &(int64_t){2}, dtype, &one, NULL));
        assert_ok(stow_accumulate(array, &(stow_box){{2}, {3}}, &view, STOW_OP_SUM, 1, NULL));
    }
    assert_ok(stow_array_sync(array));
    MPI_Allreduce(MPI_IN_PLACE, &seen, 1, MPI_UINT64_T, MPI_BOR, world.comm);
    assert_int_equal(seen, (UINT64_C(1) << TURNS * world.size) - 1);
    for (int64_t i = 0; i < 4; i++) assert_cell(array, i, i % 3 * TURNS * world.size);
}

/* All count in one cell, while the last rank puts into the one beside it. */
static void swap(stow_array *array, stow_dtype dtype) {
    for (int64_t guess = 0, won = 0; won < TURNS; guess++) {
        uint64_t expected = number(dtype, guess), desired = number(dtype, guess + 1), old = 0;
        assert_in_range(guess, 0, TURNS * world.size);
        assert_ok(stow_compare_swap(array, &(int64_t){1}, dtype, &expected, &desired, &old));
        won += old == expected;
        uint64_t count = number(dtype, won);
        if (is_last()) assert_ok(stow_put_at(array, &(int64_t){2}, dtype, &count));
    }
    assert_ok(stow_array_sync(array));
    assert_cell(array, 0, 0);
    assert_cell(array, 1, (int64_t)TURNS * world.size);
    assert_cell(array, 2, TURNS);
}

TEST(sums_are_exact) { for_each_dtype(add); }
TEST(swaps_are_exact) { for_each_dtype(swap); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_are_exact),
        cmocka_unit_test(swaps_are_exact),
    };
    return RUN_ON_ALL_RANKS(tests);
}
