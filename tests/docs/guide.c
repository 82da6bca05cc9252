/* Runs the samples of docs/guide.md. */
#include "docs/workplace.h"

enum { nx = 24, ny = 6, nz = 8 };

static int64_t position(int64_t i, int64_t j, int64_t k) { return (i * ny + j) * nz + k; }

TEST(teams_arrays_and_views) {
#include "guide/teams-1.inc"

#include "guide/arrays-1.inc"
    number_cells(u);
    assert_ok(stow_ghosts_update(u));
#include "guide/views-1.inc"
    assert_true(STOW_AT(double, w, 0, 1, 2) ==
                position((v.start[0] + nx - 1) % nx, 1, 2) + position(v.start[0], 1, 3));
#include "guide/views-2.inc"
    assert_true(part.ndim == 2 && part.shape[0] == 3 && part.shape[1] == 4);
    assert_true(STOW_AT(double, part, 2, 1) == position(v.start[0] + v.shape[0] - 1, 4, 4));
    stow_array_destroy(next);
    stow_array_destroy(u);
    stow_team_destroy(team);
}

TEST(splays_that_line_up) {
    stow_team *team = world.team;
    stow_array *cells = create_array(team, (stow_spec){STOW_F64, 2, {nx, ny}}), *fluxes;
#include "guide/splays-that-line-up-1.inc"
    stow_view faces = stow_array_local(fluxes), own = stow_array_local(cells);
    assert_true(faces.start[0] == own.start[0] && faces.shape[0] == own.shape[0] + is_last());
    assert_int_equal(faces.shape[2], 4);
    stow_array_destroy(fluxes);
    stow_array_destroy(cells);
}

/* Both shift the cells up by one. */
static void update_interior(const stow_array *u, stow_array *next) {
    stow_view v = stow_array_local(u), w = stow_array_local(next);
    for (int64_t i = 1; i < v.shape[0]; i++) STOW_AT(double, w, i) = STOW_AT(double, v, i - 1);
}

static void update_edges(const stow_array *u, stow_array *next) {
    STOW_AT(double, stow_array_local(next), 0) = STOW_AT(double, stow_array_local(u), -1);
}

TEST(ghosts) {
    stow_spec spec = {STOW_F64, 1, {nx}};
#include "guide/ghosts-1.inc"
    stow_array *u = create_array(world.team, spec), *next = create_array(world.team, spec);
    number_cells(u);
#include "guide/ghosts-2.inc"
    assert_true(sum_of(next) == 300 + (nx - 1) * (nx - 2) / 2.0);
    stow_view v = stow_array_local(u);
    if (is_last()) assert_true(STOW_AT(double, v, v.shape[0]) == nx - 2);
    stow_array_destroy(next);
    stow_array_destroy(u);
}

TEST(node_grain) {
    const int64_t n = 4;
    const int rank = world.rank;
    stow_team *team = world.team;
    stow_array *table;
    stow_view loaded = {(float[]){2, 3, 5, 7}, STOW_F32, 1, 4, {n}, {4}};
#include "guide/node-grain-1.inc"
    assert_int_equal(all.shape[0], n);
    assert_memory_equal(all.data, loaded.data, 4 * sizeof(float));
    stow_array_destroy(table);
}

TEST(ragged_arrays) {
    struct particle {
        double x, y;
    };
    const int64_t mine = 2, born = 1;
    const int destinations[] = {0, STOW_DROP_ROW, world.rank};
    stow_team *team = world.team;
    stow_array *particles;
#include "guide/ragged-arrays-1.inc"
    assert_int_equal(now.shape[0], world.rank == 0 ? 1 + world.size : 1);
    stow_array_destroy(particles);
}

TEST(copies) {
    stow_array *x_pencils =
        create_array(world.team, (stow_spec){STOW_F64, 3, {nx, ny, nz}, .splay.grid = {1}});
    stow_array *y_pencils =
        create_array(world.team, (stow_spec){STOW_F64, 3, {ny, nx, nz}, .splay.grid = {1}});
    number_cells(x_pencils);
#include "guide/copies-1.inc"
    stow_view v = stow_array_local(y_pencils);
    assert_true(STOW_AT(double, v, 4, 1, 0) == position(v.start[1] + 1, 4, v.start[2]));
    stow_array_destroy(x_pencils);
    stow_array_destroy(y_pencils);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(teams_arrays_and_views),
        cmocka_unit_test(splays_that_line_up),
        cmocka_unit_test(ghosts),
        cmocka_unit_test(node_grain),
        cmocka_unit_test(ragged_arrays),
        cmocka_unit_test(copies),
    };
    return RUN_ON_ALL_RANKS(tests);
}
