/* The reverse update against the adjoint of the serial model. */
#include "support/boundaries.h"
#include "support/numbers.h"
#include "support/random.h"
#include "support/wrapped.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_FIELDS = 3, ROUNDS = 2, EXACT_IN_16_BITS = 256, STAGGER_MICROSECONDS = 300 };

typedef struct total {
    uint64_t real, imaginary, terms; /* terms that are not zero */
} total;

typedef struct field {
    stow_view type, totals;
    stow_array *array;
    uint64_t seed;
} field;

static bool has_16_bits(stow_dtype dtype) { return dtype == STOW_F16 || dtype == STOW_BF16; }

/* Floats are small, so that their sums are exact in any order. */
static total term_at(const field *f, int part, const cell *c) {
    uint64_t bits = f->seed + (uint64_t)part;
    for (int a = 0; a <= c->ndim; a++) {
        bits = (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9;
        if (a < c->ndim) bits += (uint64_t)c->index[a];
    }
    if (f->type.dtype < STOW_F16) return (total){bits ^ bits >> 32, 0, 1};
    uint64_t most = has_16_bits(f->type.dtype) ? 1 : 100,
             real = (bits >> 40) % (2 * most + 1) - most;
    return (total){real, (bits >> 20) % (2 * most + 1) - most, real != 0};
}

static void store(const field *f, total t, void *element) {
    store_number(f->type.dtype, (int64_t)t.real, (int64_t)t.imaginary, element);
}

static total *total_at(const field *f, const int64_t *index) {
    const cell c = across_seams(stow_array_spec(f->array), index);
    return (total *)element_at(&f->totals, c.index);
}

static void add_to(const field *f, const int64_t *index, total term) {
    total *t = total_at(f, index);
    *t = (total){t->real + term.real, t->imaginary + term.imaginary, t->terms + term.terms};
}

static bool is_by_node(const field *f) {
    return stow_array_spec(f->array)->grain == STOW_GRAIN_NODE;
}

static int part_of(const crew *c, const field *f) {
    return is_by_node(f) ? stow_team_node_of(c->team, c->rank) : c->rank;
}

static bool clones_a_part(const crew *c, const field *f) {
    int ndim = f->type.ndim, parts = is_by_node(f) ? stow_team_node_count(c->team) : c->size;
    stow_box boxes[MOST_PARTS];
    for (int part = 0; part < parts; part++) {
        assert_ok(stow_layout_box(stow_array_layout(f->array), part, &boxes[part]));
        int64_t cells = cells_in(ndim, boxes[part]);
        for (int other = 0; other < part && cells > 0 && cells < stow_view_count(&f->type); other++)
            if (same_box(ndim, boxes[other], boxes[part])) return true;
    }
    return false;
}

static field random_field(const crew *c, stow_dtype dtype) {
    field f = {.type = random_type(random_cell_limit(c))};
    f.type.dtype = dtype;
    f.type.itemsize = stow_dtype_size(dtype);
    for (f.array = random_array_in_any_memory(c, &f.type); clones_a_part(c, &f);) {
        stow_array_destroy(f.array);
        f.array = random_array_in_any_memory(c, &f.type);
    }
    assert_ok(stow_ghosts_allow_shared_add(f.array)); /* one rank of a node writes for all */
    f.totals = f.type;
    f.totals.dtype = STOW_OPAQUE;
    f.totals.itemsize = sizeof(total);
    f.totals = random_model(f.totals);
    return f;
}

static void destroy_field(field *f) {
    stow_array_destroy(f->array);
    free(f->totals.data);
}

/* Collective. Clones of the whole keep their sums to themselves. */
static void work_out_totals(const crew *c, const field *f) {
    const stow_spec *spec = stow_array_spec(f->array);
    stow_view tile = stow_array_tile(f->array);
    int64_t cells = stow_view_count(&f->type);
    int is_whole = stow_view_count(&tile) == cells;
    memset(f->totals.data, 0, (size_t)cells * sizeof(total));
    FOR_EACH_CELL(at, spec->ndim, box_with_ghosts(f->array, &tile)) {
        origin o = follow_boundaries(spec, at.index);
        if (o.is_open || o.is_fixed) continue;
        if (is_whole || !is_by_node(f) || leads_node(c))
            add_to(f, o.index, term_at(f, part_of(c, f), &at));
    }
    MPI_Allreduce(MPI_IN_PLACE, &is_whole, 1, MPI_INT, MPI_MAX, c->comm);
    if (!is_whole)
        MPI_Allreduce(MPI_IN_PLACE, f->totals.data, 3 * (int)cells, MPI_UINT64_T, MPI_SUM, c->comm);
}

/* At rank grain nothing waits here, so a rank writes as soon as its last addition has ended. */
static void load_terms(const crew *c, const field *f) {
    stow_view tile = stow_array_tile(f->array);
    if (is_by_node(f)) assert_ok(stow_array_sync(f->array));
    FOR_EACH_CELL(at, tile.ndim, box_with_ghosts(f->array, &tile)) {
        if (!is_by_node(f) || leads_node(c) || tile.ndim == 0)
            store(f, term_at(f, part_of(c, f), &at), element_at(&tile, at.index));
    }
    if (is_by_node(f)) assert_ok(stow_array_sync(f->array));
}

static void assert_totals(const crew *c, const field *f) {
    stow_view tile = stow_array_tile(f->array), local = stow_array_local(f->array);
    FOR_EACH_CELL(at, tile.ndim, box_with_ghosts(f->array, &tile)) {
        bool is_ghost = axes_outside(&at, box_of_view(&tile)) > 0;
        if (!is_ghost && axes_outside(&at, box_of_view(&local)) > 0) continue;
        total t = is_ghost ? term_at(f, part_of(c, f), &at) : *total_at(f, at.index);
        if (has_16_bits(f->type.dtype) && t.terms > EXACT_IN_16_BITS) continue;
        char expected[LARGEST_NUMBER_BYTES];
        store(f, t, expected);
        assert_that(!memcmp(element_at(&tile, at.index), expected, (size_t)tile.itemsize),
                    "%s of %s differs from the model", cell_text(&at), stow_dtype_name(tile.dtype));
    }
}

static void add_fields(const crew *c, int count, bool with_plan) {
    field fields[MOST_FIELDS];
    stow_array *arrays[MOST_FIELDS];
    stow_plan *plan = NULL;
    for (int i = 0; i < count; i++) {
        fields[i] = random_field(c, (stow_dtype)random_between(STOW_I8, STOW_C128));
        arrays[i] = fields[i].array;
    }
    if (with_plan) assert_ok(stow_ghosts_add_plan(count, arrays, &plan));
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < count; i++) {
            fields[i].seed = random_bits();
            load_terms(c, &fields[i]);
        }
        if (one_in(2) && plan) {
            assert_ok(stow_plan_begin(plan));
            assert_ok(stow_plan_end(plan));
        } else {
            assert_ok(plan ? stow_plan_run(plan) : stow_ghosts_add(arrays[0]));
        }
        for (int i = 0; i < count; i++) work_out_totals(c, &fields[i]);
        for (int i = 0; i < count; i++) assert_totals(c, &fields[i]);
    }
    stow_plan_destroy(plan);
    for (int i = 0; i < count; i++) destroy_field(&fields[i]);
}

static void add_one_array(const crew *c) { add_fields(c, 1, false); }
static void add_several_arrays(const crew *c) {
    add_fields(c, 1 + random_below(MOST_FIELDS), true);
}

/* The magnitudes differ so much that another order of additions would give other bits. */
static void load_rough_floats(const crew *c, const field *f) {
    stow_view tile = stow_array_tile(f->array);
    assert_ok(stow_array_sync(f->array));
    FOR_EACH_CELL(at, tile.ndim, box_with_ghosts(f->array, &tile)) {
        total t = term_at(f, part_of(c, f), &at);
        if (!is_by_node(f) || leads_node(c))
            *(float *)element_at(&tile, at.index) =
                ldexpf((float)(int64_t)t.real / 7, (int)(int64_t)t.imaginary / 10);
    }
    assert_ok(stow_array_sync(f->array));
}

static void add_with_latecomers(const crew *c) {
    field f = random_field(c, STOW_F32);
    stow_view first = random_model(f.type), local = stow_array_local(f.array);
    stow_view kept = first;
    memcpy(kept.shape, local.shape, sizeof kept.shape);
    memcpy(kept.start, local.start, sizeof kept.start);
    for (int round = 0; round < 4; round++) {
        int turns[MOST_PARTS];
        random_permutation(c->size, turns);
        load_rough_floats(c, &f);
        MPI_Barrier(c->comm);
        usleep((useconds_t)turns[c->rank] * STAGGER_MICROSECONDS);
        assert_ok(stow_ghosts_add(f.array));
        if (round == 0) copy_cells(&kept, &local);
        assert_cells_equal(&local, &kept);
    }
    free(first.data);
    destroy_field(&f);
}

TEST(additions_match_the_model) { check_crew_property(128, add_one_array); }
TEST(joint_additions_match_the_model) { check_crew_property(40, add_several_arrays); }
TEST(the_order_of_arrival_changes_no_bit) { check_crew_property(16, add_with_latecomers); }

TEST(ranks_that_share_a_tile_are_refused_unless_all_allow_it) {
    stow_array *u = create_array(world.team, (stow_spec){.dtype = STOW_F64,
                                                         .ndim = 1,
                                                         .shape = {40},
                                                         .axis = {STOW_PERIODIC(1)},
                                                         .grain = STOW_GRAIN_NODE});
    if (stow_team_node_count(world.team) < world.size) {
        assert_refused(stow_ghosts_add(u), STOW_ERR_ARGUMENT, "node grain", "race");
        assert_refused(stow_ghosts_add_plan(1, &u, &(stow_plan *){NULL}), STOW_ERR_ARGUMENT,
                       "race");
    }
    assert_ok(stow_ghosts_allow_shared_add(u));
    assert_ok(stow_ghosts_add(u));
    stow_array_destroy(u);
}

/* Cloud in cell, with one particle in each cell and no corners in the spec. */
TEST(a_uniform_deposit_gives_a_uniform_density) {
    for (int centrings = 0; centrings < 4; centrings++) {
        stow_spec spec = {
            .dtype = STOW_F64, .ndim = 2, .axis = {STOW_PERIODIC(1), STOW_PERIODIC(1)}};
        for (int a = 0; a < 2; a++)
            spec.shape[a] = 8 + (spec.axis[a].centring = centrings >> a & 1);
        stow_array *u = create_array(world.team, spec);
        const stow_view v = stow_array_local(u), all = stow_array_with_ghosts(u);
        assert_ok(stow_view_fill(&all, STOW_F64, &(double){0}));
        for (int i = 0; i < v.shape[0] && v.start[0] + i < 8; i++)
            for (int j = 0; j < v.shape[1] && v.start[1] + j < 8; j++)
                for (int k = 0; k < 4; k++) STOW_AT(double, v, i + k / 2, j + k % 2) += 0.25;
        assert_ok(stow_ghosts_add(u));
        assert_cells_equal(&v, &(stow_view){.data = &(double){1}});
        stow_array_destroy(u);
    }
}

static uint16_t sum_of_bits(stow_dtype dtype, uint16_t owned, uint16_t ghost) {
    stow_axis axis = {.width = {0, 1}, .boundary = {STOW_BOUNDARY_OPEN, STOW_BOUNDARY_MIRROR}};
    stow_array *array =
        create_array(NULL, (stow_spec){.dtype = dtype, .ndim = 1, .shape = {1}, .axis = {axis}});
    uint16_t *cells = stow_array_local(array).data;
    cells[0] = owned;
    cells[1] = ghost;
    assert_ok(stow_ghosts_add(array));
    uint16_t sum = cells[0];
    stow_array_destroy(array);
    return sum;
}

TEST(sums_of_16_bit_floats_are_rounded_to_nearest_even) {
    assert_int_equal(sum_of_bits(STOW_F16, 0x6800, 0x3c00), 0x6800); /* 2048 + 1 */
    assert_int_equal(sum_of_bits(STOW_F16, 0x6801, 0x3c00), 0x6802);
    assert_int_equal(sum_of_bits(STOW_F16, 0x6800, 0x3c01), 0x6801);
    assert_int_equal(sum_of_bits(STOW_F16, 0x03ff, 0x0001), 0x0400); /* leaves the subnormals */
    assert_int_equal(sum_of_bits(STOW_F16, 0x7bff, 0x4c00), 0x7c00); /* overflows */
    assert_int_equal(sum_of_bits(STOW_F16, 0x8000, 0x8000), 0x8000);
    assert_in_range(sum_of_bits(STOW_F16, 0x7c00, 0xfc00) & 0x7fff, 0x7c01, 0x7fff);
    assert_int_equal(sum_of_bits(STOW_BF16, 0x4380, 0x3f80), 0x4380); /* 256 + 1 */
    assert_int_equal(sum_of_bits(STOW_BF16, 0x4381, 0x3f80), 0x4382);
    assert_int_equal(sum_of_bits(STOW_BF16, 0x4380, 0x3f81), 0x4381);
    assert_int_equal(sum_of_bits(STOW_BF16, 0x007f, 0x0001), 0x0080);
    assert_int_equal(sum_of_bits(STOW_BF16, 0xff7f, 0xff7f), 0xff80);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(additions_match_the_model),
        cmocka_unit_test(joint_additions_match_the_model),
        cmocka_unit_test(the_order_of_arrival_changes_no_bit),
        cmocka_unit_test(ranks_that_share_a_tile_are_refused_unless_all_allow_it),
        cmocka_unit_test(a_uniform_deposit_gives_a_uniform_density),
        cmocka_unit_test(sums_of_16_bit_floats_are_rounded_to_nearest_even),
    };
    return RUN_ON_ALL_RANKS(tests);
}
