/* Ragged arrays against a list of rows that every rank holds. */
#include "support/arrays.h"
#include "support/property.h"
#include "support/random.h"
#include "support/scratch.h"

#include <stdlib.h>
#include <stowage/copy.h>
#include <stowage/ragged.h>
#include <stowage/shelf.h>
#include <string.h>

enum { MOST_ROWS = 20, STEPS = 4, GENERATIONS = 3 };

typedef struct table {
    stow_spec spec;
    int axis, ranks;
    int64_t row_bytes, rows[MOST_PARTS];
    char *data; /* all the rows, in rank order */
} table;

static int64_t rows_before(const table *t, int rank) {
    int64_t rows = 0;
    for (int other = 0; other < rank; other++) rows += t->rows[other];
    return rows;
}

static char *rows_of(const table *t, int rank) {
    return t->data + rows_before(t, rank) * t->row_bytes;
}

/* With other numbers of rows and other contents. */
static table redrawn(table t, int ranks) {
    bool is_empty = one_in(10);
    t.ranks = ranks;
    for (int rank = 0; rank < ranks; rank++)
        t.rows[rank] = is_empty || one_in(4) ? 0 : random_below(MOST_ROWS + 1);
    int64_t bytes = rows_before(&t, ranks) * t.row_bytes;
    t.data = allocate(bytes);
    free_after_case(t.data);
    random_bytes(t.data, bytes);
    for (int64_t i = 0; i < bytes && t.spec.dtype == STOW_BOOL; i++) t.data[i] &= 1;
    return t;
}

static table random_table(int ranks) {
    stow_view type = random_type(12);
    while (type.ndim == 0) type = random_type(12);
    table t = {.spec = {.dtype = type.dtype,
                        .ndim = type.ndim,
                        .itemsize = type.itemsize,
                        .order = random_order(),
                        .memory = (stow_memory)random_below(3),
                        .splay = {.kind = STOW_SPLAY_RAGGED}},
               .row_bytes = type.itemsize};
    memcpy(t.spec.shape, type.shape, sizeof type.shape);
    t.axis = t.spec.order == STOW_ROW_MAJOR ? 0 : type.ndim - 1;
    for (int a = 0; a < type.ndim; a++) t.row_bytes *= a == t.axis ? 1 : type.shape[a];
    return redrawn(t, ranks);
}

static stow_view view_of_table(const table *t) {
    stow_spec spec = t->spec;
    stow_view view;
    spec.shape[t->axis] = rows_before(t, t->ranks);
    assert_ok(stow_view_wrap(t->data, spec.dtype, spec.itemsize, spec.ndim, spec.shape, spec.order,
                             &view));
    return view;
}

static void load_table(stow_array *array, const table *t) {
    stow_view model = view_of_table(t);
    load_array(array, &model);
}

static stow_array *create_ragged(const crew *c, const table *t) {
    stow_spec spec = t->spec;
    spec.splay.rows = t->rows[c->rank];
    stow_array *array = create_array(c->team, spec);
    load_table(array, t);
    return array;
}

static void assert_holds_table(const crew *c, const stow_array *array, const table *t) {
    stow_view model = view_of_table(t), local = stow_array_local(array);
    assert_memory_equal(stow_array_spec(array)->shape, model.shape, sizeof model.shape);
    assert_int_equal(stow_array_spec(array)->splay.rows, t->rows[c->rank]);
    assert_int_equal(local.shape[t->axis], t->rows[c->rank]);
    for (int rank = 0; rank < c->size; rank++) {
        assert_int_equal(box_of_rank(array, rank).lo[t->axis], rows_before(t, rank));
        assert_int_equal(box_of_rank(array, rank).hi[t->axis], rows_before(t, rank + 1));
    }
    assert_cells_equal(&local, &model);
}

static table resize(const crew *c, stow_array *array, const table *old) {
    table t = redrawn(*old, c->size);
    memset(t.data, 0, (size_t)(rows_before(&t, c->size) * t.row_bytes));
    for (int rank = 0; rank < c->size; rank++) {
        int64_t kept = t.rows[rank] < old->rows[rank] ? t.rows[rank] : old->rows[rank];
        memcpy(rows_of(&t, rank), rows_of(old, rank), (size_t)(kept * t.row_bytes));
    }
    assert_ok(stow_ragged_resize(array, t.rows[c->rank]));
    return t;
}

static table send_rows(const crew *c, stow_array *array, const table *old) {
    int destinations[MOST_PARTS * MOST_ROWS] = {0},
                                  favourite = one_in(4) ? random_below(c->size) : -1;
    int64_t count = rows_before(old, c->size);
    for (int64_t row = 0; row < count; row++)
        destinations[row] = one_in(6)       ? STOW_DROP_ROW
                            : favourite < 0 ? random_below(c->size)
                                            : favourite;
    table t = *old;
    char *next = t.data = allocate(count * t.row_bytes);
    free_after_case(t.data);
    for (int rank = 0; rank < c->size; rank++) {
        t.rows[rank] = 0;
        for (int64_t row = 0; row < count; row++) {
            if (destinations[row] != rank) continue;
            memcpy(next, old->data + row * t.row_bytes, (size_t)t.row_bytes);
            next += t.row_bytes;
            t.rows[rank]++;
        }
    }
    assert_ok(stow_ragged_send(array, old->rows[c->rank] ? destinations + rows_before(old, c->rank)
                                                         : NULL));
    return t;
}

/* Returns the plan, which the next change of the rows makes stale. */
static stow_plan *copy_out(const crew *c, stow_array *array, const table *t, stow_array **copy) {
    stow_view model = view_of_table(t);
    stow_plan *plan = NULL;
    *copy = random_array(c, &model);
    paint_margin(c, *copy);
    assert_ok(stow_copy_plan(*copy, array, NULL, &plan));
    assert_ok(stow_plan_run(plan));
    assert_array_holds(*copy, &model);
    return plan;
}

static bool same_rows(const table *a, const table *b) {
    return !memcmp(a->rows, b->rows, sizeof a->rows) &&
           !memcmp(a->data, b->data, (size_t)(rows_before(a, a->ranks) * a->row_bytes));
}

static void change_rows(const crew *c) {
    table t = random_table(c->size);
    stow_array *array = create_ragged(c, &t), *copy = NULL;
    assert_holds_table(c, array, &t);
    for (int step = 0; step < STEPS; step++) {
        stow_plan *plan = one_in(3) ? copy_out(c, array, &t, &copy) : NULL;
        table old = t;
        t = one_in(3) ? resize(c, array, &t) : send_rows(c, array, &t);
        assert_holds_table(c, array, &t);
        if (!plan) continue;
        if (!same_rows(&old, &t)) /* otherwise the storage may have stayed */
            assert_refused(stow_plan_run(plan), STOW_ERR_STATE, "resized", "make the plan again");
        stow_plan_destroy(plan);
        stow_array_destroy(copy);
    }
    stow_array_destroy(array);
}

static void assert_stored_rows(const stow_shelf *shelf, const table *stored) {
    stow_shelf_info info;
    assert_ok(stow_shelf_describe(shelf, "rows", &info));
    assert_int_equal(info.stored_ranks, stored->ranks);
    assert_memory_equal(info.stored_rows, stored->rows, (size_t)stored->ranks * sizeof(int64_t));
}

static table split_for(table t, int ranks) {
    if (ranks == t.ranks) return t;
    int64_t count = rows_before(&t, t.ranks);
    t.ranks = ranks;
    for (int rank = 0; rank < ranks; rank++) t.rows[rank] = count / ranks + (rank < count % ranks);
    return t;
}

static void resume_and_commit(const crew *c, const char *path, const table *stored,
                              const table *next) {
    stow_shelf *shelf = NULL;
    stow_array *array = NULL;
    assert_ok(stow_shelf_open(c->team, path, NULL, &shelf));
    if (stored && one_in(2)) {
        assert_ok(stow_shelf_array(shelf, "rows", NULL, &array));
    } else {
        array = create_ragged(c, next);
        assert_ok(stow_shelf_add(shelf, "rows", array));
    }
    assert_ok(stow_shelf_restore(shelf, NULL));
    if (stored) {
        table expected = split_for(*stored, c->size);
        assert_holds_table(c, array, &expected);
        assert_stored_rows(shelf, stored);
    }
    assert_ok(stow_ragged_resize(array, next->rows[c->rank]));
    load_table(array, next);
    assert_ok(stow_shelf_commit(shelf));
    assert_stored_rows(shelf, next);
    stow_shelf_discard(shelf);
    stow_array_destroy(array);
}

/* Only the crew's ranks draw its numbers, so all start afresh after it. */
static void pass_through_generations(void) {
    const char *path = make_scratch();
    table stored = random_table(1 + random_below(world.size));
    for (int run = 0; run < GENERATIONS; run++) {
        table next = redrawn(stored, one_in(2) ? stored.ranks : 1 + random_below(world.size));
        bool joins = (world.rank + random_below(world.size)) % world.size < next.ranks;
        crew c = form_crew(joins ? 0 : MPI_UNDEFINED, random_team_options());
        uint64_t next_seed = random_bits();
        if (joins) resume_and_commit(&c, path, run > 0 ? &stored : NULL, &next);
        disband_crew(&c);
        random_seed(next_seed);
        stored = next;
    }
    remove_scratch(path);
}

TEST(resizing_and_sending_match_the_model) { check_crew_property(48, change_rows); }
TEST(rows_come_back_as_split_or_evenly) { check_property(6, pass_through_generations); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(resizing_and_sending_match_the_model),
        cmocka_unit_test(rows_come_back_as_split_or_evenly),
    };
    return RUN_ON_ALL_RANKS(tests);
}
