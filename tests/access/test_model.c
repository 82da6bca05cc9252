/* Random operations on random arrays, against a serial model. Those of one round are under way at
 * once, on any ranks. */
#include "access/operations.h"
#include "support/derived.h"
#include "support/property.h"
#include "support/random.h"

#include <stdlib.h>
#include <stowage/ragged.h>

enum { ROUNDS = 8, MOST_AT_ONCE = 8 };

/* Open MPI 4.1 names a window's file after its communicator's number, which two crews may share. So
 * windows that they make at once on one host can collide, and only the first crew makes any. */
static bool is_second(const crew *c) { return c->rank != world.rank; }

static bool sits_out(const crew *c) { return is_second(c) && stow_team_node_count(c->team) > 1; }

static bool has_clones(const crew *c, const stow_array *array) {
    const stow_spec *spec = stow_array_spec(array);
    int64_t held = 0;
    for (int rank = 0; rank < c->size; rank++)
        held += cells_in(spec->ndim, box_of_rank(array, rank));
    return held > cells_in(spec->ndim, box_of_shape(spec->ndim, spec->shape));
}

static bool is_cloned(const stow_array *array) {
    const stow_spec *spec = stow_array_spec(array);
    return spec->ndim == 0 || spec->splay.kind == STOW_SPLAY_CLONE;
}

/* A splay of clones, or one derived from it, cannot be written even where there is only one. */
static bool is_writable(const crew *c, const subject *s, const stow_array *ancestor) {
    if (!is_cloned(ancestor) && !has_clones(c, s->array)) return true;
    assert_refused(stow_put(s->array, NULL, &s->model, NULL), STOW_ERR_UNSUPPORTED, "clone");
    return false;
}

static void begin_sums(subject *s) {
    for (int64_t i = 0; i < stow_view_count(&s->model); i++)
        s->spent[i] = magnitude(s->model.dtype, (char *)s->model.data + i * s->model.itemsize,
                                (double[2]){1});
}

/* It ends with a sync that finds requests still under way, or else with the test's own barrier. */
static void run_round(const crew *c, subject *s, action verb, stow_op op) {
    operation all[MOST_AT_ONCE];
    bool is_mine[MOST_AT_ONCE] = {0}, syncs = one_in(2);
    int count = verb == READING || verb == UPDATING ? 1 + random_below(MOST_AT_ONCE) : 1;
    if (verb == UPDATING) begin_sums(s);
    for (int i = 0; i < count; i++) {
        all[i] = random_operation(s, verb, op);
        all[i].checks_old = count == 1;
        is_mine[i] = random_below(c->size) == c->rank;
        apply_to_model(s, &all[i]);
    }
    for (int i = 0; i < count; i++)
        if (is_mine[i]) start_operation(s->array, &all[i]);
    if (syncs) {
        assert_ok(stow_array_sync(s->array));
        assert_array_holds(s->array, &s->model);
    }
    for (int i = count - 1; i >= 0; i--) {
        if (is_mine[i]) finish_operation(&all[i]);
        free_operation(&all[i]);
    }
    if (syncs) return;
    MPI_Barrier(c->comm);
    if (verb != READING) assert_array_holds(s->array, &s->model);
}

static subject subject_for(const crew *c, stow_array *array, stow_view type) {
    subject s = {array, random_model(type),
                 allocate(stow_view_count(&type) * (int64_t)sizeof *s.spent)};
    randomise_elements(&s.model);
    load_array(array, &s.model);
    paint_margin(c, array);
    return s;
}

static void free_subject(subject *s) {
    free(s->model.data);
    free(s->spent);
}

static void exercise(const crew *c, stow_array *array, stow_view type, const stow_array *ancestor) {
    static const action verbs[] = {READING,  READING,  WRITING, WRITING,
                                   UPDATING, UPDATING, SWAPPING};
    subject s = subject_for(c, array, type);
    bool writes = is_writable(c, &s, ancestor);
    for (int round = 0; round < (writes ? ROUNDS : 2); round++) {
        action verb = writes ? RANDOM_ITEM(verbs) : READING;
        stow_op op = one_in(2) ? STOW_OP_SUM : one_in(2) ? STOW_OP_MIN : STOW_OP_MAX;
        if (can_do(&s, verb, op)) run_round(c, &s, verb, op);
    }
    free_subject(&s);
}

static stow_spec random_global_spec(const crew *c, const stow_view *type, splay_tables *tables) {
    stow_spec spec = random_spec(c, type, tables);
    spec.memory = STOW_MEMORY_SHARED;
    spec.global_access = true;
    return spec;
}

static void use_random_array(const crew *c) {
    if (sits_out(c)) return;
    splay_tables tables;
    stow_view type = random_type(random_cell_limit(c));
    stow_spec spec = random_global_spec(c, &type, &tables);
    stow_array *array = create_array(c->team, spec);
    exercise(c, array, type, array);
    stow_array_destroy(array);
}

static void use_derived_array(const crew *c) {
    if (sits_out(c)) return;
    stow_view type = random_type(200);
    stow_array *parent = random_array(c, &type);
    lineage l = random_lineage(type, stow_array_layout(parent));
    stow_spec spec = {type.dtype,
                      l.child.ndim,
                      .itemsize = type.itemsize,
                      .splay = l.splay,
                      .grain = stow_array_spec(parent)->grain,
                      .global_access = true};
    for (int a = 0; a < spec.ndim; a++) spec.shape[a] = l.child.shape[a];
    choose_ghosts(&spec);
    stow_array *array = create_array(c->team, spec);
    exercise(c, array, l.child, parent);
    stow_array_destroy(array);
    stow_array_destroy(parent);
}

static int64_t random_rows(const crew *c) {
    int64_t mine = 0;
    for (int rank = 0; rank < c->size; rank++) {
        int64_t rows = one_in(3) ? 0 : random_below(20);
        if (rank == c->rank) mine = rows;
    }
    return mine;
}

static void use_ragged_array(const crew *c) {
    if (sits_out(c)) return;
    stow_view type = random_type(20);
    if (type.ndim == 0) type.ndim = 1;
    stow_spec spec = {type.dtype,
                      type.ndim,
                      .itemsize = type.itemsize,
                      .order = random_order(),
                      .splay.kind = STOW_SPLAY_RAGGED,
                      .global_access = true};
    for (int a = 0; a < spec.ndim; a++) spec.shape[a] = type.shape[a];
    spec.splay.rows = random_rows(c);
    stow_array *array = create_array(c->team, spec);
    for (int turn = 0; turn < 2; turn++) {
        assert_ok(stow_ragged_resize(array, random_rows(c)));
        for (int a = 0; a < spec.ndim; a++) type.shape[a] = stow_array_spec(array)->shape[a];
        exercise(c, array, type, array);
    }
    stow_array_destroy(array);
}

/* The limits are below, or no multiple of, the size of most elements. */
static void use_tiny_messages(const crew *c) {
    if (is_second(c)) return;
    crew tiny = *c;
    tiny.options = (stow_team_options){random_between(1, 40), .ranks_per_node = 1 + one_in(2)};
    assert_ok(stow_team_create(c->comm, &tiny.options, &tiny.team));
    use_random_array(&tiny);
    stow_team_destroy(tiny.team);
}

/* Between nodes each dtype and op is another loop of MPI's, and some of those have been wrong. */
static void update_every_dtype(const crew *c) {
    for (stow_dtype dtype = STOW_I8; dtype <= STOW_C128; dtype++) {
        stow_view type = {.dtype = dtype, .ndim = 1, .itemsize = stow_dtype_size(dtype)};
        type.shape[0] = random_between(1, 300);
        subject s = subject_for(
            c, create_array(c->team, (stow_spec){dtype, 1, {type.shape[0]}, .global_access = true}),
            type);
        for (stow_op op = STOW_OP_SUM; op <= STOW_OP_MAX; op++)
            if (can_do(&s, UPDATING, op)) run_round(c, &s, UPDATING, op);
        free_subject(&s);
        stow_array_destroy(s.array);
    }
}

static void update_on_nodes_of_one_rank(void) {
    crew c =
        form_crew(world.rank < 3 ? 0 : MPI_UNDEFINED, (stow_team_options){.ranks_per_node = 1});
    if (c.size > 0) update_every_dtype(&c);
    disband_crew(&c);
}

static void use_one_rank(const crew *c) {
    (void)c;
    use_random_array(&(crew){MPI_COMM_SELF, .size = 1});
}

TEST(operations_match_the_model) { check_crew_property(160, use_random_array); }
TEST(so_they_do_on_derived_splays) { check_crew_property(32, use_derived_array); }
TEST(and_after_a_resize) { check_crew_property(16, use_ragged_array); }
TEST(and_in_tiny_messages) { check_crew_property(16, use_tiny_messages); }
TEST(and_with_every_dtype_and_op) { check_property(2, update_on_nodes_of_one_rank); }
TEST(and_without_a_team) { check_crew_property(64, use_one_rank); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operations_match_the_model),
        cmocka_unit_test(so_they_do_on_derived_splays),
        cmocka_unit_test(and_after_a_resize),
        cmocka_unit_test(and_in_tiny_messages),
        cmocka_unit_test(and_with_every_dtype_and_op),
        cmocka_unit_test(and_without_a_team),
    };
    return RUN_ON_ALL_RANKS(tests);
}
