/* Where an array's cells are: boxes, owners, memory, and views of other ranks' cells. */
#include "support/arrays.h"
#include "support/random.h"

#include <stdlib.h>
#include <stowage/copy.h>
#include <string.h>

static int part_of(const crew *c, const stow_spec *spec, int rank) {
    return spec->grain == STOW_GRAIN_NODE ? stow_team_node_of(c->team, rank) : rank;
}

/* A layout that is made alone knows no nodes, and places in row-major order instead. Which block
 * goes to which node is tested in test_placement.c. */
static int part_without_nodes(const crew *c, const stow_spec *spec, const stow_array *array) {
    const stow_splay *splay = &spec->splay;
    bool by_default = splay->kind == STOW_SPLAY_GRID && !splay->placement && !splay->parts;
    if ((!by_default && splay->placement != STOW_PLACE_BY_NODE) || spec->ndim == 0 ||
        spec->grain == STOW_GRAIN_NODE || stow_team_node_count(c->team) == 1)
        return part_of(c, spec, c->rank);
    int grid[STOW_MAX_DIMS], position[STOW_MAX_DIMS], block = 0;
    assert_ok(stow_layout_grid(stow_array_layout(array), c->rank, grid, position));
    for (int a = 0; a < spec->ndim; a++) block = block * grid[a] + position[a];
    return block;
}

static void assert_tile_follows_layout(const crew *c, const stow_spec *spec,
                                       const stow_array *array) {
    stow_view tile = stow_array_tile(array);
    int parts = spec->grain == STOW_GRAIN_NODE ? stow_team_node_count(c->team) : c->size;
    stow_layout *layout = NULL;
    stow_box box;
    assert_ok(
        stow_layout_create(&spec->splay, spec->ndim, spec->shape, spec->order, parts, &layout));
    assert_ok(stow_layout_box(layout, part_without_nodes(c, spec, array), &box));
    assert_true(same_box(spec->ndim, box, box_of_view(&tile)));
    stow_layout_destroy(layout);
}

static void assert_ranks_share_tile(const crew *c, const stow_array *array, const stow_box *boxes) {
    const stow_spec *spec = stow_array_spec(array);
    stow_view tile = stow_array_tile(array);
    int64_t cells = 0;
    for (int rank = 0; rank < c->size; rank++)
        if (part_of(c, spec, rank) == part_of(c, spec, c->rank))
            cells += cells_in(spec->ndim, boxes[rank]);
    if (spec->ndim > 0) assert_int_equal(cells, stow_view_count(&tile));
}

static void assert_owners_match_boxes(const crew *c, const stow_array *array,
                                      const stow_box *boxes) {
    const stow_spec *spec = stow_array_spec(array);
    FOR_EACH_CELL(at, spec->ndim, box_of_shape(spec->ndim, spec->shape)) {
        int expected = -1, owner = -2;
        for (int rank = 0; rank < c->size; rank++)
            if (axes_outside(&at, boxes[rank]) == 0 &&
                (expected < 0 || part_of(c, spec, rank) < part_of(c, spec, expected)))
                expected = rank;
        assert_ok(stow_array_owner(array, at.index, &owner));
        assert_int_equal(owner, expected);
    }
}

/* The array is remade from its own spec, which must not point into the caller's tables. */
static void locate_cells(const crew *c) {
    splay_tables tables, kept;
    stow_view type = random_type(600);
    uint64_t seed = random_bits();
    random_seed(seed);
    stow_array *first = create_array(c->team, random_spec(c, &type, &tables));
    memset(&tables, 0xff, sizeof tables);
    stow_array *array = create_array(c->team, *stow_array_spec(first));
    stow_array_destroy(first);
    random_seed(seed);
    stow_spec spec = random_spec(c, &type, &kept);

    stow_view local = stow_array_local(array);
    stow_box mine = box_of_view(&local), boxes[MOST_PARTS];
    MPI_Allgather(&mine, sizeof mine, MPI_BYTE, boxes, sizeof mine, MPI_BYTE, c->comm);
    for (int rank = 0; rank < c->size; rank++)
        assert_true(same_box(type.ndim, box_of_rank(array, rank), boxes[rank]));
    assert_tile_follows_layout(c, &spec, array);
    assert_ranks_share_tile(c, array, boxes);
    assert_owners_match_boxes(c, array, boxes);
    stow_array_destroy(array);
}

static void assert_memory_follows_spec(const stow_spec *spec, const stow_view *tile) {
    if (stow_view_count(tile) == 0) return;
    assert_int_equal((uintptr_t)tile->data % (spec->alignment > 64 ? spec->alignment : 64), 0);
    int64_t packed = spec->itemsize;
    for (int i = 0; i < spec->ndim; i++) {
        int a = spec->order == STOW_ROW_MAJOR ? spec->ndim - 1 - i : i;
        assert_int_equal(tile->strides[a], spec->strides[a] ? spec->strides[a] : packed);
        packed *= tile->shape[a] + spec->axis[a].width[0] + spec->axis[a].width[1];
    }
}

static void assert_ghosts_surround_cells(const stow_spec *spec, const stow_array *array) {
    stow_view local = stow_array_local(array), whole = stow_array_with_ghosts(array);
    for (int a = 0; a < spec->ndim && local.data; a++) {
        const int *width = spec->axis[a].width;
        assert_int_equal(whole.start[a], local.start[a] - width[0]);
        assert_int_equal(whole.shape[a], local.shape[a] + width[0] + width[1]);
    }
}

/* Each case leaves dirty memory behind for the next. */
static void inspect_new_memory(const crew *c) {
    static const char zeros[256];
    splay_tables tables;
    stow_view model = random_model(random_type(random_cell_limit(c)));
    stow_spec spec = random_spec(c, &model, &tables);
    stow_array *array = create_array(c->team, spec);
    stow_view local = stow_array_local(array), tile = stow_array_tile(array);
    assert_memory_follows_spec(&spec, &tile);
    assert_ghosts_surround_cells(&spec, array);
    assert_int_equal(local.data == NULL, stow_view_count(&local) == 0);
    FOR_EACH_CELL(at, spec.ndim, box_with_ghosts(array, &tile)) {
        if (!spec.uninitialised)
            assert_memory_equal(element_at(&tile, at.index), zeros, (size_t)spec.itemsize);
    }
    paint_margin(c, array);
    load_array(array, &model);
    stow_array_destroy(array);
    free(model.data);
}

/* One rank of each node writes for all, and then all read everything. */
static void work_through_peers(const crew *c) {
    stow_view model = random_model(random_type(600)), peer;
    splay_tables tables;
    stow_spec spec = random_spec(c, &model, &tables);
    spec.memory = STOW_MEMORY_SHARED;
    stow_array *array = create_array(c->team, spec);
    paint_margin(c, array);
    for (int rank = 0; rank < c->size && leads_node(c); rank++) {
        if (!shares_node(c, rank)) continue;
        assert_ok(stow_array_peer(array, rank, &peer));
        copy_cells(&peer, &model);
    }
    assert_ok(stow_array_sync(array));
    assert_array_holds(array, &model);
    for (int rank = 0; rank < c->size; rank++) {
        if (shares_node(c, rank)) {
            assert_ok(stow_array_peer(array, rank, &peer));
            assert_true(same_box(model.ndim, box_of_view(&peer), box_of_rank(array, rank)));
            assert_cells_equal(&peer, &model);
        } else {
            assert_refused(stow_array_peer(array, rank, &peer), STOW_ERR_ARGUMENT, "another node");
        }
    }
    assert_ok(stow_array_sync(array));
    stow_array_destroy(array);
    free(model.data);
}

TEST(boxes_and_owners_follow_the_splay) { check_crew_property(120, locate_cells); }
TEST(memory_is_aligned_strided_and_zeroed) { check_crew_property(200, inspect_new_memory); }
TEST(peer_views_are_the_peers_cells) { check_crew_property(120, work_through_peers); }

TEST(nodes_are_runs_of_ranks_on_one_host) {
    char mine[MPI_MAX_PROCESSOR_NAME] = "", hosts[MOST_PARTS][MPI_MAX_PROCESSOR_NAME];
    int length = 0, nodes = 0, node_of[MOST_PARTS];
    MPI_Get_processor_name(mine, &length);
    MPI_Allgather(mine, sizeof mine, MPI_CHAR, hosts, sizeof mine, MPI_CHAR, world.comm);
    crew pairs = form_crew(0, (stow_team_options){.ranks_per_node = 2});
    for (int rank = 0; rank < pairs.size; rank++) {
        int earlier = 0, latest = 0;
        for (int other = 0; other < rank; other++)
            if (strcmp(hosts[other], hosts[rank]) == 0) earlier++, latest = other;
        node_of[rank] = earlier % 2 ? node_of[latest] : nodes++;
        assert_int_equal(stow_team_node_of(pairs.team, rank), node_of[rank]);
    }
    assert_int_equal(stow_team_node_count(pairs.team), nodes);
    assert_int_equal(stow_team_node_of(pairs.team, pairs.size), -1);
    assert_int_equal(stow_team_rank(pairs.team), pairs.rank);
    assert_int_equal(stow_team_size(pairs.team), pairs.size);
    disband_crew(&pairs);
}

TEST(a_cloned_table_is_filled_from_one_rank_and_shared_by_the_node) {
    random_seed(1);
    stow_view model =
        random_model((stow_view){.dtype = STOW_I32, .itemsize = 4, .ndim = 1, .shape = {100003}});
    stow_array *table = create_array(world.team, (stow_spec){.dtype = STOW_I32,
                                                             .ndim = 1,
                                                             .shape = {100003},
                                                             .grain = STOW_GRAIN_NODE,
                                                             .splay = {.kind = STOW_SPLAY_CLONE}});
    int root = world.size - 1;
    assert_ok(stow_scatter(table, world.rank == root ? &model : NULL, root));
    stow_view tile = stow_array_tile(table);
    assert_int_equal(stow_view_count(&tile), 100003);
    assert_array_holds(table, &model);

    STOW_AT(int32_t, tile, world.rank) = -1;
    assert_ok(stow_array_sync(table));
    for (int rank = 0; rank < world.size; rank++)
        assert_int_equal(STOW_AT(int32_t, tile, rank) == -1, shares_node(&world, rank));
    stow_array_destroy(table);
    free(model.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(boxes_and_owners_follow_the_splay),
        cmocka_unit_test(memory_is_aligned_strided_and_zeroed),
        cmocka_unit_test(peer_views_are_the_peers_cells),
        cmocka_unit_test(nodes_are_runs_of_ranks_on_one_host),
        cmocka_unit_test(a_cloned_table_is_filled_from_one_rank_and_shared_by_the_node),
    };
    return RUN_ON_ALL_RANKS(tests);
}
