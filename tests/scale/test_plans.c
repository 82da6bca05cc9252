/* One rank's plans in jobs that are only pretended: from the spec to the compiled copies, but for
 * the buffers and the agreement. It judges their size, and prints the times. */
#include "pretend.h"

#include <math.h>

enum { RANKS_PER_NODE = 125, JOBS = 3, EDGE = 32, TRIES = 21, ANY = -1 };

/* 1,000, 100,000 and 1,000,000 ranks. */
static const int grids[JOBS][3] = {{10, 10, 10}, {50, 50, 40}, {100, 100, 100}};

typedef struct cost {
    double seconds;
    int64_t bytes, partners, layout_bytes;
} cost;

#define BYTES_OF(list) ((list).count * (int64_t)sizeof *(list).items)

/* A ghost update of `to` if `from` is NULL, and otherwise a copy. */
static cost plan_once(const stow_array *to, const stow_array *from) {
    const double start = stow_seconds();
    stow_exchange x = {.team = to->team, .is_whole = true};
    stow_route route = {&x, {.array = to}, {.array = from ? from : to}, .packs_thin_boxes = !from};
    stow_planner planner = stow_route_planner(&route);
    stow_halo halo = {&to->partition, to->spec.axis, to->spec.corners, NULL};
    stow_box whole = stow_whole_box(3, to->spec.shape);
    assert_ok(from ? stow_moves_copy(&planner, &to->partition, &from->partition,
                                     &(stow_box_map){whole, whole, {0, 1, 2}})
                   : stow_moves_ghosts(&planner, &halo));
    assert_ok(stow_exchange_make_links(&x));
    cost c = {stow_seconds() - start,
              BYTES_OF(x.transfers) + BYTES_OF(x.steps) + BYTES_OF(x.chunks) + BYTES_OF(x.links), 0,
              0};
    for (int64_t i = 0; i < x.links.count; i++) c.partners += x.links.items[i].is_outgoing;
    stow_exchange_free(&x);
    return c;
}

typedef void job_shaper(const int *grid, stow_spec *to, stow_spec *from);

/* Each rank has as many cells in every job. */
static cost plan(const char *name, job_shaper *shape, const int *grid) {
    stow_team team = pretend(grid[0] * grid[1] * grid[2], RANKS_PER_NODE);
    stow_spec specs[2] = {
        {STOW_F64, 3, {EDGE * grid[0], EDGE * grid[1], EDGE * grid[2]}, .corners = true}};
    for (int a = 0; a < 3; a++) specs[0].axis[a] = (stow_axis)STOW_PERIODIC(1);
    shape(grid, &specs[0], &specs[1]);
    stow_array to, from = {0};
    double designing = 1e30;
    const int64_t heap_before = heap_bytes();
    for (int i = 0; i < TRIES; i++) {
        if (i > 0) stow_partition_free(&to.partition);
        const double start = stow_seconds();
        design(&team, &specs[0], &to);
        designing = fmin(designing, stow_seconds() - start);
    }
    const int64_t layout_bytes = heap_bytes() - heap_before;
    if (specs[1].ndim) design(&team, &specs[1], &from);
    cost best = {.seconds = 1e30};
    for (int i = 0; i < TRIES; i++) {
        cost c = plan_once(&to, specs[1].ndim ? &from : NULL);
        if (c.seconds < best.seconds) best = c;
    }
    best.layout_bytes = layout_bytes;
    printf("%-22s %7d ranks: layout %6.1f us, plan %8.1f us, %8" PRId64 " bytes, %4" PRId64
           " partners\n",
           name, team.size, 1e6 * designing, 1e6 * best.seconds, best.bytes, best.partners);
    stow_partition_free(&to.partition);
    stow_partition_free(&from.partition);
    free(team.nodes.node_of);
    return best;
}

/* In the smallest job a node has fewer neighbours. */
static void assert_flat(const char *name, job_shaper *shape, int partners) {
    int64_t first = 0;
    for (int job = 0; job < JOBS; job++) {
        cost c = plan(name, shape, grids[job]);
        if (job == 0) first = c.bytes;
        if (partners != ANY) assert_int_equal(c.partners, partners);
        assert_in_range(c.bytes, 1, first + first / 4);
        assert_true(c.layout_bytes < 64 * STOW_KIB); /* malloc's caches count too */
    }
}

static void blocks(const int *grid, stow_spec *to, stow_spec *from) {
    (void)grid, (void)to, (void)from;
}

static void slabs(const int *grid, stow_spec *to, stow_spec *from) {
    (void)from;
    to->shape[0] = (int64_t)EDGE * grid[0] * grid[1] * grid[2];
    to->shape[1] = to->shape[2] = EDGE;
    to->splay.kind = STOW_SPLAY_EQUAL;
}

static void cuts(const int *grid, stow_spec *to, stow_spec *from) {
    (void)from;
    static int64_t places[100];
    for (int i = 0; i < 100; i++) places[i] = EDGE * (i + 1) + i % 3;
    to->splay = (stow_splay){
        STOW_SPLAY_CUTS, {grid[0], grid[1], grid[2]}, .cuts = {places, places, places}};
}

static void clones(const int *grid, stow_spec *to, stow_spec *from) {
    slabs(grid, to, from);
    to->shape[0] = EDGE;
    to->splay.kind = STOW_SPLAY_CLONE;
}

static void by_node(const int *grid, stow_spec *to, stow_spec *from) {
    blocks(grid, to, from);
    to->grain = STOW_GRAIN_NODE;
}

static void ghost_plans_do_not_grow(void **state) {
    (void)state;
    assert_flat("ghosts, grid", blocks, 26);
    assert_flat("ghosts, slabs", slabs, 2);
    assert_flat("ghosts, cuts", cuts, 26);
    assert_flat("ghosts, clones", clones, 0);
    assert_flat("ghosts, node grain", by_node, ANY);
}

static void shifted(const int *grid, stow_spec *to, stow_spec *from) {
    *from = *to;
    cuts(grid, to, from);
}

/* Along the first axis to along the last, as in a transform. */
static void pencils(const int *grid, stow_spec *to, stow_spec *from) {
    *to = *from = (stow_spec){.dtype = STOW_F64, .ndim = 3};
    const int across = grid[0] * grid[2] / 10;
    for (int a = 0; a < 3; a++) to->shape[a] = from->shape[a] = a == 1 ? 10 * grid[1] : across;
    to->splay = (stow_splay){.grid = {across, 10 * grid[1], 1}, .placement = STOW_PLACE_ROW_MAJOR};
    from->splay =
        (stow_splay){.grid = {1, 10 * grid[1], across}, .placement = STOW_PLACE_COLUMN_MAJOR};
}

static void copy_plans_grow_with_their_partners(void **state) {
    (void)state;
    for (int job = 0; job < JOBS; job++) {
        cost near = plan("copy, to other cuts", shifted, grids[job]);
        assert_true(near.partners <= 7 && near.bytes < 16384);
    }
    for (int job = 0; job < JOBS; job++) {
        cost far = plan("copy, between pencils", pencils, grids[job]);
        assert_int_equal(far.partners, grids[job][0] * grids[job][2] / 10 - 1);
        assert_true(far.bytes < 2048 * far.partners);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ghost_plans_do_not_grow),
        cmocka_unit_test(copy_plans_grow_with_their_partners),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
