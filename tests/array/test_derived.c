/* Arrays with derived splays keep their owners at both grains, and work like any other. */
#include "support/boundaries.h"
#include "support/derived.h"
#include "support/random.h"
#include "support/wrapped.h"

#include <stdlib.h>
#include <stowage/copy.h>
#include <string.h>

enum { GENERATIONS = 2 };

static stow_array *create_child(const crew *c, const lineage *l, stow_grain grain) {
    stow_spec spec = {.dtype = l->child.dtype,
                      .itemsize = l->child.itemsize,
                      .ndim = l->child.ndim,
                      .order = random_order(),
                      .grain = grain,
                      .splay = l->splay};
    memcpy(spec.shape, l->child.shape, sizeof spec.shape);
    choose_ghosts(&spec);
    return create_array(c->team, spec);
}

static void assert_same_owners(const crew *c, const stow_array *a, const stow_array *b) {
    for (int rank = 0; rank < c->size; rank++)
        assert_true(same_box(stow_array_spec(a)->ndim, box_of_rank(a, rank), box_of_rank(b, rank)));
}

static void copy_in_and_update(const crew *c, stow_array *array, const stow_view *type) {
    stow_view model = random_model(*type);
    stow_array *source = random_array(c, type);
    load_array(source, &model);
    paint_margin(c, array);
    assert_ok(stow_copy(array, source, NULL));
    assert_array_holds(array, &model);
    assert_ok(stow_ghosts_update(array));
    assert_ghosts_match(array, &model);
    assert_ok(stow_ghosts_release(array));
    stow_array_destroy(source);
    free(model.data);
}

/* Destroys the parent before the child is used, and the child before its like is. */
static stow_array *replace_with_child(const crew *c, stow_array *parent, stow_view *type) {
    lineage l = random_lineage(*type, stow_array_layout(parent));
    stow_array *child = create_child(c, &l, stow_array_spec(parent)->grain), *like = NULL;
    stow_box before = box_of_rank(parent, c->rank);
    stow_array_destroy(parent);
    stow_view local = stow_array_local(child);
    assert_box_is_inherited(&l, before, box_of_view(&local));
    assert_ok(stow_array_like(child, &like));
    assert_same_owners(c, child, like);
    assert_ok(stow_array_swap(child, like));
    stow_array_destroy(child);
    copy_in_and_update(c, like, &l.child);
    *type = l.child;
    return like;
}

static void derive_a_chain(const crew *c) {
    stow_view type = random_type(one_in(2) ? 20 : 200);
    while (type.ndim == 0) type = random_type(200);
    stow_array *array = random_array_in_any_memory(c, &type);
    for (int i = 0; i < GENERATIONS; i++) array = replace_with_child(c, array, &type);
    stow_array_destroy(array);
}

/* A layout that is no array's has no slices for the ranks of a node to follow. */
static void derive_from_a_lone_layout(const crew *c) {
    splay_tables tables;
    stow_view type = random_type(200);
    while (type.ndim == 0) type = random_type(200);
    stow_grain grain = one_in(4) ? STOW_GRAIN_RANK : STOW_GRAIN_NODE;
    int parts = grain == STOW_GRAIN_RANK ? c->size : stow_team_node_count(c->team);
    stow_splay splay = random_splay(type.ndim, type.shape, parts, &tables);
    stow_layout *parent = NULL;
    assert_ok(stow_layout_create(&splay, type.ndim, type.shape, random_order(), parts, &parent));
    lineage l = random_lineage(type, parent);
    stow_array *child = create_child(c, &l, grain), *like = NULL;
    stow_box before;
    assert_ok(stow_layout_box(
        parent, grain == STOW_GRAIN_RANK ? c->rank : stow_team_node_of(c->team, c->rank), &before));
    stow_layout_destroy(parent);
    stow_view tile = stow_array_tile(child), local = stow_array_local(child);
    assert_box_is_inherited(&l, before, box_of_view(&tile));
    for (int a = 0; a < local.ndim; a++)
        if (l.splay.derive[a].is_new) assert_int_equal(local.shape[a], l.child.shape[a]);
    assert_ok(stow_array_like(child, &like));
    assert_same_owners(c, child, like);
    assert_ok(stow_array_swap(child, like));
    stow_array_destroy(child);
    stow_array_destroy(like);
}

TEST(derived_arrays_keep_their_owners) { check_crew_property(56, derive_a_chain); }
TEST(the_parent_need_not_be_an_array) { check_crew_property(40, derive_from_a_lone_layout); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(derived_arrays_keep_their_owners),
        cmocka_unit_test(the_parent_need_not_be_an_array),
    };
    return RUN_ON_ALL_RANKS(tests);
}
