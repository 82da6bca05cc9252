/* Chains of derived layouts keep their owners. */
#include "support/cells.h"
#include "support/check.h"
#include "support/derived.h"
#include "support/property.h"
#include "support/random.h"

enum { GENERATIONS = 3 };

static stow_layout *lay_out(const stow_splay *splay, const stow_view *type, int parts) {
    stow_layout *layout = NULL;
    assert_ok(stow_layout_create(splay, type->ndim, type->shape, random_order(), parts, &layout));
    return layout;
}

static void list_boxes(const stow_layout *layout, int parts, stow_box *boxes) {
    for (int part = 0; part < parts; part++) assert_ok(stow_layout_box(layout, part, &boxes[part]));
}

static void assert_owners_come_first(const stow_layout *layout, const stow_view *type,
                                     const stow_box *boxes) {
    FOR_EACH_CELL(c, type->ndim, box_of_view(type)) {
        int owner = -1;
        assert_ok(stow_layout_owner(layout, c.index, &owner));
        for (int part = 0; part <= owner; part++)
            assert_int_equal(axes_outside(&c, boxes[part]) == 0, part == owner);
    }
}

/* Even a part without cells keeps its place. */
static void assert_grid_is_inherited(const lineage *l, const stow_layout *child, int part) {
    int grid[2][STOW_MAX_DIMS], position[2][STOW_MAX_DIMS];
    stow_status status = stow_layout_grid(l->splay.parent, part, grid[0], position[0]);
    assert_int_equal(stow_layout_grid(child, part, grid[1], position[1]), status);
    for (int a = 0, p = 0; a < l->child.ndim && status == STOW_OK; a++) {
        bool is_new = l->splay.derive[a].is_new;
        assert_int_equal(grid[1][a], is_new ? 1 : grid[0][p]);
        assert_int_equal(position[1][a], is_new ? 0 : position[0][p]);
        p += !is_new;
    }
}

static void derive_a_chain(void) {
    splay_tables tables;
    stow_view type = random_type(one_in(2) ? 20 : 200);
    int parts = 1 + random_below(MOST_PARTS);
    stow_splay splay = random_splay(type.ndim, type.shape, parts, &tables);
    stow_layout *layout = lay_out(&splay, &type, parts);
    for (int generation = 0; generation < GENERATIONS; generation++) {
        stow_box before[MOST_PARTS] = {0}, after[MOST_PARTS] = {0};
        lineage l = random_lineage(type, layout);
        stow_layout *child = lay_out(&l.splay, &l.child, parts);
        assert_grid_is_inherited(&l, child, random_below(parts));
        list_boxes(layout, parts, before);
        stow_layout_destroy(layout);
        list_boxes(child, parts, after);
        for (int part = 0; part < parts; part++)
            assert_box_is_inherited(&l, before[part], after[part]);
        assert_owners_come_first(child, &l.child, after);
        layout = child;
        type = l.child;
    }
    stow_layout_destroy(layout);
}

TEST(derived_layouts_keep_their_owners) { check_property(1000, derive_a_chain); }

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(derived_layouts_keep_their_owners)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
