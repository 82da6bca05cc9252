/* Which rank gets which block of a grid. */
#include "support/arrays.h"
#include "support/random.h"

typedef struct places {
    int ndim, grid[STOW_MAX_DIMS], of[MOST_PARTS][STOW_MAX_DIMS];
} places;

/* Each block has one cell, so a rank's box says where it is. */
static places place(const crew *c, int ndim, const int *grid, stow_splay splay) {
    stow_spec spec = {.dtype = STOW_U8, .ndim = ndim, .order = random_order(), .splay = splay};
    for (int a = 0; a < ndim; a++) spec.shape[a] = spec.splay.grid[a] = grid[a];
    stow_array *array = create_array(c->team, spec);
    places p = {.ndim = ndim};
    for (int rank = 0; rank < c->size; rank++) {
        int owner = -1;
        stow_box box = box_of_rank(array, rank);
        assert_ok(stow_layout_grid(stow_array_layout(array), rank, p.grid, NULL));
        assert_ok(stow_layout_grid(stow_array_layout(array), rank, NULL, p.of[rank]));
        assert_memory_equal(p.grid, grid, (size_t)ndim * sizeof *grid);
        for (int a = 0; a < ndim; a++) assert_int_equal(box.lo[a], p.of[rank][a]);
        assert_ok(stow_array_owner(array, box.lo, &owner));
        assert_int_equal(owner, rank);
    }
    stow_array_destroy(array);
    return p;
}

static int random_grid(const crew *c, int *grid) {
    int ndim = 1 + random_below(3);
    for (int a = 0; a < ndim; a++) grid[a] = 1;
    for (int factor = 2, left = c->size; left > 1; factor++)
        for (; left % factor == 0; left /= factor) grid[random_below(ndim)] *= factor;
    return ndim;
}

static int block_of(const places *p, int rank) {
    int block = 0;
    for (int a = 0; a < p->ndim; a++) block = block * p->grid[a] + p->of[rank][a];
    return block;
}

/* Column-major order is the Cartesian one of the reversed grid. */
static void compare_with_mpi(const crew *c) {
    int grid[3] = {0}, reversed[3] = {0}, periods[3] = {0}, position[3] = {0};
    int ndim = random_grid(c, grid);
    for (int a = 0; a < ndim; a++) reversed[a] = grid[ndim - 1 - a];
    bool by_rows = one_in(2);
    stow_splay splay = {.placement = by_rows ? STOW_PLACE_ROW_MAJOR : STOW_PLACE_COLUMN_MAJOR};
    places p = place(c, ndim, grid, splay);
    MPI_Comm cart;
    MPI_Cart_create(c->comm, ndim, by_rows ? grid : reversed, periods, 0, &cart);
    for (int rank = 0; rank < c->size; rank++) {
        MPI_Cart_coords(cart, rank, ndim, position);
        for (int a = 0; a < ndim; a++)
            assert_int_equal(p.of[rank][a], position[by_rows ? a : ndim - 1 - a]);
    }
    MPI_Comm_free(&cart);
}

static void place_by_table(const crew *c) {
    int grid[3] = {0}, parts[MOST_PARTS], ndim = random_grid(c, grid);
    random_permutation(c->size, parts);
    places p = place(c, ndim, grid, (stow_splay){.parts = parts});
    for (int block = 0; block < c->size; block++)
        assert_int_equal(block_of(&p, parts[block]), block);
}

/* The number of blocks in the smallest box around those of this node. */
static int blocks_around_node(const crew *c, const places *p) {
    int blocks = 1;
    for (int a = 0; a < p->ndim; a++) {
        int least = MOST_PARTS, most = 0;
        for (int rank = 0; rank < c->size; rank++) {
            if (!shares_node(c, rank)) continue;
            if (p->of[rank][a] < least) least = p->of[rank][a];
            if (p->of[rank][a] > most) most = p->of[rank][a];
        }
        blocks *= most - least + 1;
    }
    return blocks;
}

static void place_by_node(const crew *c) {
    int grid[3] = {0}, sizes[MOST_PARTS] = {0}, ndim = random_grid(c, grid);
    places p =
        place(c, ndim, grid,
              (stow_splay){.placement = one_in(2) ? STOW_PLACE_DEFAULT : STOW_PLACE_BY_NODE});
    int nodes = stow_team_node_count(c->team), next = 0;
    bool is_uniform = nodes > 1;
    for (int rank = 0; rank < c->size; rank++) sizes[stow_team_node_of(c->team, rank)]++;
    for (int node = 0; node < nodes; node++) is_uniform &= sizes[node] == sizes[0];
    if (is_uniform) assert_int_equal(blocks_around_node(c, &p), sizes[0]);
    for (int node = 0; node < nodes && !is_uniform; node++)
        for (int rank = 0; rank < c->size; rank++)
            if (stow_team_node_of(c->team, rank) == node)
                assert_int_equal(block_of(&p, rank), next++);
}

TEST(ordered_placements_match_mpi) { check_crew_property(24, compare_with_mpi); }
TEST(explicit_parts_get_their_blocks) { check_crew_property(16, place_by_table); }
TEST(a_node_gets_a_brick_or_consecutive_blocks) { check_crew_property(96, place_by_node); }

TEST(bricks_are_squares_rather_than_rows) {
    random_seed(1);
    crew c = form_crew(0, (stow_team_options){.ranks_per_node = 4});
    if (c.size == 8 && stow_team_node_count(c.team) == 2) {
        places p = place(&c, 2, (int[]){2, 4}, (stow_splay){0});
        assert_int_equal(p.of[c.rank][1] / 2, stow_team_node_of(c.team, c.rank));
    }
    disband_crew(&c);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordered_placements_match_mpi),
        cmocka_unit_test(explicit_parts_get_their_blocks),
        cmocka_unit_test(a_node_gets_a_brick_or_consecutive_blocks),
        cmocka_unit_test(bricks_are_squares_rather_than_rows),
    };
    return RUN_ON_ALL_RANKS(tests);
}
