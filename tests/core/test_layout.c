/* How splays cut shapes. */
#include "support/cells.h"
#include "support/check.h"
#include "support/generate.h"
#include "support/property.h"
#include "support/random.h"

typedef struct problem {
    int ndim, parts;
    int64_t shape[STOW_MAX_DIMS];
    stow_order order;
    stow_splay splay;
} problem;

static problem random_problem(splay_tables *tables) {
    stow_view type = random_type(one_in(2) ? 20 : 500);
    problem p = {.ndim = type.ndim, .parts = 1 + random_below(MOST_PARTS)};
    p.order = one_in(2) ? STOW_ROW_MAJOR : STOW_COLUMN_MAJOR;
    for (int a = 0; a < p.ndim; a++) p.shape[a] = type.shape[a];
    p.splay = random_splay(p.ndim, p.shape, p.parts, tables);
    return p;
}

static stow_status try_layout(const problem *p, stow_layout **layout) {
    return stow_layout_create(&p->splay, p->ndim, p->shape, p->order, p->parts, layout);
}

static stow_box box_of_part(const stow_layout *layout, int part) {
    stow_box box;
    assert_ok(stow_layout_box(layout, part, &box));
    return box;
}

/* Deals the rows out in turn, and counts those that the blocks before `block` got. */
static int64_t dealt_before(int64_t rows, int blocks, int block) {
    int64_t count = 0;
    for (int64_t row = 0; row < rows; row++) count += row % blocks < block;
    return count;
}

static int64_t block_start(const problem *p, const int *grid, int a, int block) {
    if (p->splay.cuts[a] && block > 0 && block < grid[a]) return p->splay.cuts[a][block - 1];
    return dealt_before(p->shape[a], grid[a], block);
}

/* `number` counts the blocks in row-major order. */
static int part_placed_at(const problem *p, const int *grid, const cell *block, int number) {
    if (p->splay.parts) return p->splay.parts[number];
    if (p->splay.placement != STOW_PLACE_COLUMN_MAJOR) return number;
    int part = 0;
    for (int a = p->ndim - 1; a >= 0; a--) part = part * grid[a] + (int)block->index[a];
    return part;
}

static bool follows_grid(const problem *p, const stow_layout *layout, const int *grid) {
    stow_box blocks = {{0}, {0}};
    for (int a = 0; a < p->ndim; a++) blocks.hi[a] = grid[a];
    int number = 0, told[STOW_MAX_DIMS], position[STOW_MAX_DIMS];
    FOR_EACH_CELL(block, p->ndim, blocks) {
        int part = part_placed_at(p, grid, &block, number++);
        stow_box box = box_of_part(layout, part);
        assert_ok(stow_layout_grid(layout, part, told, position));
        for (int a = 0; a < p->ndim; a++)
            if (told[a] != grid[a] || position[a] != block.index[a] ||
                box.lo[a] != block_start(p, grid, a, (int)block.index[a]) ||
                box.hi[a] != block_start(p, grid, a, (int)block.index[a] + 1))
                return false;
    }
    return number == p->parts;
}

typedef struct merit {
    int64_t busy_parts, surface;
} merit;

/* The surface is that between blocks that hold something. */
static merit merit_of(const problem *p, const int *grid) {
    merit m = {1, 0};
    int64_t cells = cells_in(p->ndim, box_of_shape(p->ndim, p->shape));
    for (int a = 0; a < p->ndim; a++) {
        int64_t busy = grid[a] < p->shape[a] ? grid[a] : p->shape[a];
        m.busy_parts *= busy;
        if (cells > 0) m.surface += (busy - 1) * (cells / p->shape[a]);
    }
    return m;
}

typedef struct survey {
    const problem *problem;
    const stow_layout *layout;
    int grid[STOW_MAX_DIMS];
    merit best, chosen;
    bool is_a_grid;
} survey;

static void try_every_grid(survey *s, int a, int parts) {
    if (a < s->problem->ndim) {
        int fixed = s->problem->splay.grid[a];
        for (s->grid[a] = 1; s->grid[a] <= parts; s->grid[a]++)
            if (parts % s->grid[a] == 0 && (fixed == 0 || fixed == s->grid[a]))
                try_every_grid(s, a + 1, parts / s->grid[a]);
    } else if (parts == 1) {
        merit m = merit_of(s->problem, s->grid);
        if (m.busy_parts > s->best.busy_parts ||
            (m.busy_parts == s->best.busy_parts && m.surface < s->best.surface))
            s->best = m;
        if (!follows_grid(s->problem, s->layout, s->grid)) return;
        s->chosen = m;
        s->is_a_grid = true;
    }
}

static void assert_best_grid(const problem *p, const stow_layout *layout) {
    survey s = {.problem = p, .layout = layout};
    try_every_grid(&s, 0, p->parts);
    assert_true(s.is_a_grid);
    assert_int_equal(s.chosen.busy_parts, s.best.busy_parts);
    assert_int_equal(s.chosen.surface, s.best.surface);
}

static void assert_boxes_follow_splay(const problem *p, const stow_layout *layout) {
    stow_splay_kind kind = p->ndim == 0 ? STOW_SPLAY_CLONE : p->splay.kind;
    int grid[STOW_MAX_DIMS] = {0};
    for (int a = 0; a < p->ndim; a++) grid[a] = p->splay.grid[a] ? p->splay.grid[a] : 1;
    if (kind == STOW_SPLAY_EQUAL) grid[p->order == STOW_ROW_MAJOR ? 0 : p->ndim - 1] = p->parts;
    if (kind == STOW_SPLAY_GRID) {
        assert_best_grid(p, layout);
    } else if (kind == STOW_SPLAY_EQUAL || kind == STOW_SPLAY_CUTS) {
        assert_true(follows_grid(p, layout, grid));
    } else {
        const stow_box *given = p->splay.context, whole = box_of_shape(p->ndim, p->shape);
        for (int part = 0; part < p->parts; part++)
            assert_true(same_box(p->ndim, box_of_part(layout, part), given ? given[part] : whole));
    }
}

/* The first box that holds the cell; -1 if none does, or if two different ones do. */
static int sole_holder(const cell *c, const stow_box *boxes, int parts) {
    int first = -1;
    for (int part = 0; part < parts; part++) {
        if (axes_outside(c, boxes[part]) > 0) continue;
        if (first < 0) first = part;
        if (!same_box(c->ndim, boxes[first], boxes[part])) return -1;
    }
    return first;
}

static void assert_owners_match_boxes(const problem *p, const stow_layout *layout) {
    stow_box boxes[MOST_PARTS];
    for (int part = 0; part < p->parts; part++) boxes[part] = box_of_part(layout, part);
    FOR_EACH_CELL(c, p->ndim, box_of_shape(p->ndim, p->shape)) {
        int owner = -2;
        assert_ok(stow_layout_owner(layout, c.index, &owner));
        assert_true(owner >= 0);
        assert_int_equal(owner, sole_holder(&c, boxes, p->parts));
    }
}

static void check_layout(const problem *p) {
    stow_layout *layout = NULL;
    assert_ok(try_layout(p, &layout));
    assert_boxes_follow_splay(p, layout);
    assert_owners_match_boxes(p, layout);
    stow_layout_destroy(layout);
}

static void cut_random_shape(void) {
    splay_tables tables;
    problem p = random_problem(&tables);
    check_layout(&p);
}

static void choose_grid_of_many_parts(void) {
    problem p = {.ndim = 1 + random_below(4), .parts = 1 + random_below(256)};
    for (int a = 0; a < p.ndim; a++) p.shape[a] = random_between(1, 100);
    stow_layout *layout = NULL;
    assert_ok(stow_layout_create(NULL, p.ndim, p.shape, p.order, p.parts, &layout));
    assert_best_grid(&p, layout);
    stow_layout_destroy(layout);
}

static void move_one_side_of_a_box(void) {
    splay_tables tables;
    problem p = random_problem(&tables);
    while (p.splay.kind != STOW_SPLAY_CUSTOM) p = random_problem(&tables);
    stow_box *moved = &tables.boxes[random_below(p.parts)];
    int a = random_below(p.ndim);
    moved->hi[a] = random_between(moved->lo[a], p.shape[a]);
    bool is_tiling = true;
    FOR_EACH_CELL(c, p.ndim, box_of_shape(p.ndim, p.shape)) {
        is_tiling &= sole_holder(&c, tables.boxes, p.parts) >= 0;
    }
    stow_layout *layout = NULL;
    if (is_tiling)
        check_layout(&p);
    else
        assert_refused(try_layout(&p, &layout), STOW_ERR_ARGUMENT, "custom splay");
}

TEST(every_splay_tiles_its_shape_as_documented) { check_property(3000, cut_random_shape); }
TEST(the_default_grid_has_the_least_surface) { check_property(500, choose_grid_of_many_parts); }
TEST(boxes_are_accepted_only_if_they_tile) { check_property(2000, move_one_side_of_a_box); }

TEST(boxes_need_not_come_from_straight_cuts) {
    stow_box pinwheel[] = {
        {{0, 0}, {1, 2}}, {{0, 2}, {2, 3}}, {{2, 1}, {3, 3}}, {{1, 0}, {3, 1}}, {{1, 1}, {2, 2}}};
    check_layout(&(problem){2, 5, {3, 3}, STOW_ROW_MAJOR, splay_of_boxes(pinwheel)});
}

TEST(extents_may_exceed_32_bits) {
    const int64_t third = (int64_t)1 << 50, shape[] = {3 * third + 1};
    stow_layout *layout = NULL;
    int owner = -1;
    assert_ok(stow_layout_create(NULL, 1, shape, STOW_ROW_MAJOR, 3, &layout));
    assert_int_equal(box_of_part(layout, 2).lo[0], 2 * third + 1);
    assert_ok(stow_layout_owner(layout, (int64_t[]){2 * third}, &owner));
    assert_int_equal(owner, 1);
    stow_layout_destroy(layout);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_splay_tiles_its_shape_as_documented),
        cmocka_unit_test(the_default_grid_has_the_least_surface),
        cmocka_unit_test(boxes_are_accepted_only_if_they_tile),
        cmocka_unit_test(boxes_need_not_come_from_straight_cuts),
        cmocka_unit_test(extents_may_exceed_32_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
